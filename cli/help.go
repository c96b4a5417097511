package cli

import (
	"fmt"
	"text/tabwriter"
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

func (a *app) printProtocols() {
	width := 0
	for _, p := range a.protocols {
		width = max(width, len(p.Name))
	}
	for _, p := range a.protocols {
		if a.protocolNamed(p.Name) != p {
			continue // hidden by the program's own
		}
		a.printf("%-*s  %s\n", width, p.Name, p.About)
		var rows []string
		for _, param := range p.Params {
			rows = append(rows, fmt.Sprintf("    --set %s=%s\t%s (%s)", param.Name, param.Default, param.About, param.Values))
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
