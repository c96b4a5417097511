package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"dq/internal/words"
	"dq/model"
)

func (a *app) printHelp(c command) {
	a.printf("%s\n", c.about)
	if len(c.examples) > 0 {
		a.printf("\nExamples:\n")
		var rows []string
		for _, e := range c.examples {
			rows = append(rows, fmt.Sprintf("  %s %s\t# %s", a.name, e.args, e.about))
		}
		a.printColumns(rows)
	}
	a.printf("\nUsage:\n")
	for _, form := range c.usage {
		a.printf("  %s %s\n", a.name, form)
	}
	const formWidth = 25
	for _, g := range a.flags.groups {
		a.printf("\n%s:\n", g.title)
		for _, f := range g.flags {
			if len(f.form) > formWidth {
				a.printf("  %s\n", f.form)
				f.form = ""
			}
			a.printf("  %-*s %s\n", formWidth, f.form, f.about)
		}
	}
	a.printf("\nExit status: 0 done, 1 a property is violated, 2 bad input, 3 stopped early.\n")
}

func (a *app) printProtocols(protocols []*model.Protocol) {
	width := 0
	for _, p := range protocols {
		width = max(width, len(p.Name))
	}
	for _, p := range protocols {
		a.printf("%-*s  %s\n", width, words.Printable(p.Name), words.Printable(p.About))
		var rows []string
		for _, param := range p.Params {
			about := strings.TrimSpace(param.About + " (" + param.Values + ")")
			rows = append(rows, "    --set "+words.Printable(param.Name+"="+param.Default)+"\t"+words.Printable(about))
		}
		a.printColumns(rows)
	}
}

// printColumns aligns rows whose cells end with tabs.
func (a *app) printColumns(rows []string) {
	w := tabwriter.NewWriter(a, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, row)
	}
	_ = w.Flush() // the console keeps the error
}
