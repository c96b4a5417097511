package command

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"dq/internal/words"
	"dq/model"
)

// otherFlags is the title of the flags that explain themselves, and so share one line.
const otherFlags = "Also"

func (a *App) printHelp(c Definition) {
	a.Printf("%s\n", c.About)
	if len(c.Examples) > 0 {
		a.Printf("\nExamples:\n")
		var rows []string
		for _, e := range c.Examples {
			rows = append(rows, fmt.Sprintf("  %s %s\t# %s", a.name, e.Args, e.About))
		}
		a.PrintColumns(rows)
	}
	a.Printf("\nUsage:\n")
	for _, form := range c.Usage {
		a.Printf("  %s %s\n", a.name, form)
	}
	const formWidth = 25
	var others []string
	for _, g := range a.Flags.groups {
		if g.title == otherFlags {
			for _, f := range g.flags {
				others = append(others, f.form)
			}
			continue
		}
		a.Printf("\n%s:\n", g.title)
		for _, f := range g.flags {
			if len(f.form) > formWidth {
				a.Printf("  %s\n", f.form)
				f.form = ""
			}
			a.Printf("  %-*s %s\n", formWidth, f.form, f.about)
		}
	}
	a.Printf("\n%s: %s.\n", otherFlags, strings.Join(others, ", "))
	a.Printf("Exit status: 0 done, 1 a property is violated, 2 bad input, 3 stopped early.\n")
}

func (a *App) printProtocols(protocols []*model.Protocol) {
	width := 0
	for _, p := range protocols {
		width = max(width, len(p.Name))
	}
	for _, p := range protocols {
		a.Printf("%-*s  %s\n", width, words.Printable(p.Name), words.Printable(p.About))
		var rows []string
		for _, param := range p.Params {
			about := strings.TrimSpace(param.About + " (" + param.Values + ")")
			rows = append(rows, "    --set "+words.Printable(param.Name+"="+param.Default)+"\t"+words.Printable(about))
		}
		a.PrintColumns(rows)
	}
}

// PrintColumns aligns rows whose cells end with tabs.
func (a *App) PrintColumns(rows []string) {
	w := tabwriter.NewWriter(a, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, row)
	}
	_ = w.Flush() // the console keeps the error
}
