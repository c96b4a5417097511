// Package simpage draws the rows of a sweep: as a web page, or as a sheet of charts in SVG, PNG or PDF.
package simpage

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"dq/internal/words"
	"dq/report/simpage/simtext"
	"dq/simulate/sweep"
)

// Extensions are those of the formats that a Report can be written in.
var Extensions = []string{".html", ".htm", ".svg", ".png", ".pdf"}

// A Report shows at least one row.
type Report struct {
	Command string // the one that made the rows
	Rows    []*sweep.Row
	// Only names the charts that are wanted, among ChartNames. Nil means all that have something to show.
	Only []string
}

// Write writes the report as one file that needs no other, in the format of one of Extensions.
func (r *Report) Write(w io.Writer, extension string) error {
	charts, err := r.Charts()
	switch {
	case err != nil:
		return err
	case extension == ".html" || extension == ".htm":
		return r.writePage(w, charts)
	case charts == nil:
		return errors.New("these runs have no figure to draw")
	}
	return r.writeSheet(w, extension, charts)
}

// Charts returns the report's charts. It is an error if one that is named has nothing to show.
func (r *Report) Charts() ([]*Chart, error) {
	l := newLayout(r.Rows)
	charts := l.charts(r.Only)
	for _, name := range r.Only {
		if slices.ContainsFunc(charts, func(c *Chart) bool { return c.Name == name }) {
			continue
		}
		var others []string
		for _, c := range l.charts(nil) {
			others = append(others, c.Name)
		}
		if others == nil {
			return nil, fmt.Errorf("these runs have no chart %q, nor any other", name)
		}
		return nil, fmt.Errorf("these runs have no chart %q; they have %s", name, words.And(others))
	}
	return charts, nil
}

func (r *Report) title() string { return words.And(simtext.Protocols(r.Rows)) }

// notes are those of the terminal, after those that only charts need.
func (r *Report) notes() (notes []simtext.Note) {
	if omitted := newLayout(r.Rows).omitted; omitted > 0 {
		notes = append(notes, simtext.Note{Text: fmt.Sprintf("the charts show only the first %d curves of %d", len(palette), len(palette)+omitted)})
	}
	if unsure := len(slices.DeleteFunc(slices.Clone(r.Rows), func(r *sweep.Row) bool { return !simtext.Unsure(r) })); unsure > 0 {
		text := "at %s the runs are too short to tell whether there is a steady state, so there is no interval"
		notes = append(notes, simtext.Note{Text: fmt.Sprintf(text, words.Count(unsure, "point"))})
	}
	return append(notes, simtext.Notes(r.Rows)...)
}
