package simpage

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"dq/internal/words"
	"dq/simulate/sweep"
)

//go:embed page.html
var pageHTML string

type page struct {
	Title, Command, Scope string
	Warnings              []string
	Charts                []drawnChart
	Titles                []string
	Lines                 []tableLine
	Failures              []failure
}

type drawnChart struct {
	Title string
	SVG   template.HTML
}

type tableLine struct {
	Class string
	Cells []string
}

type failure struct{ Text, Repeat string }

// WriteHTML writes at least one row as a page that needs no other file. Command is the one that made them.
func WriteHTML(w io.Writer, command string, rows []*sweep.Row) error {
	columns := tableColumns(rows)
	if slices.ContainsFunc(rows, func(r *sweep.Row) bool { return len(r.KindsPerEntry) > 0 }) {
		columns = append(columns, column{"messages by kind", func(r *sweep.Row) string { return kinds(r, 2) }})
	}
	l, label, lines := newLayout(rows), Labeller(rows), table(columns, rows)
	p := page{Title: title(rows), Command: command, Scope: scope(rows), Titles: lines[0]}
	for _, c := range l.charts(rows) {
		p.Charts = append(p.Charts, drawnChart{c.Title, template.HTML(c.SVG())}) // the SVG writer escapes text
	}
	counts := map[string]int{}
	for i, r := range rows {
		line := tableLine{Cells: lines[i+1]}
		switch {
		case len(r.Failures) > 0:
			line.Class = "failed"
		case r.Overloaded():
			line.Class = "overloaded"
		case unsure(r):
			line.Class = "unsure"
		}
		counts[line.Class]++
		if r.Stopped != "" {
			counts["stopped"]++
		}
		p.Lines = append(p.Lines, line)
		for _, f := range r.Failures {
			text := fmt.Sprintf("%s at tick %d of run %d: %s.", FailureName(f.Property), f.Tick, f.Replication, f.Text)
			p.Failures = append(p.Failures, failure{strings.TrimPrefix(label(r)+": "+text, ": "), f.Repeat})
		}
	}
	for _, warning := range [][2]string{
		{"failed", "A property failed at %s. The runs that failed have no figures."},
		{"overloaded", "No steady state at %s: events come faster than they are served, so the delay grows with the length of the run."},
		{"stopped", "The runs were stopped early at %s, and the figures there cover only what was done."},
		{"unsure", "At %s the runs are too short to tell whether there is a steady state, so there is no interval."},
	} {
		if n := counts[warning[0]]; n > 0 {
			p.Warnings = append(p.Warnings, fmt.Sprintf(warning[1], words.Count(n, "point")))
		}
	}
	if l.omitted > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The charts show the first %d curves of %d. The table has every point.", MaxCurves, MaxCurves+l.omitted))
	}
	return template.Must(template.New("").Parse(pageHTML)).Execute(w, p)
}

func title(rows []*sweep.Row) string {
	var names []string
	for _, r := range rows {
		if !slices.Contains(names, r.Protocol) {
			names = append(names, r.Protocol)
		}
	}
	return words.And(names)
}

// scope says what all the rows have in common.
func scope(rows []*sweep.Row) string {
	r, varied := rows[0], swept(rows)
	parts := []string{words.Count(r.Runs, "run") + " of " + words.Count(r.Ticks, "tick") + " a point"}
	if len(rows) == 1 {
		parts[0] = strings.TrimSuffix(parts[0], " a point")
	} else if r.Precision > 0 {
		parts[0] = "runs of " + words.Count(r.Ticks, "tick")
	}
	for _, a := range axes {
		unused := a.name == "gap" && (r.Capacity != nil || r.Scripted)
		if !unused && !slices.ContainsFunc(varied, func(v axis) bool { return v.name == a.name }) {
			parts = append(parts, a.name+"="+a.text(r))
		}
	}
	for _, option := range []struct {
		on   bool
		text string
	}{
		{r.Jitter > 0, fmt.Sprintf("jitter=%d", r.Jitter)},
		{r.Warmup > 0, fmt.Sprintf("warmup=%d", r.Warmup)},
		{r.Unordered, "unordered"},
		{r.Reliable, "retransmitting"},
	} {
		if option.on {
			parts = append(parts, option.text)
		}
	}
	parts = append(parts, r.Topology+" topology", r.Send+" sends", fmt.Sprintf("seed %d", r.Seed))
	if r.Lock {
		parts = append(parts, "measured at "+strings.Replace("host "+r.Host, "host all", "all hosts", 1))
	}
	return strings.Join(parts, " · ")
}
