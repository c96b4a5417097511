package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"

	"dq/internal/words"
)

const (
	titleHeight = 34
	lineHeight  = 20
)

// writeSVG writes the diagram with a title, a legend, each step's changes and the conclusion.
func (t *Trace) writeSVG(w io.Writer) error {
	d, title := t.Diagram(), t.title()
	legend, width := legendOf(d.Bars, d.Width)
	var notes []string
	for i := range t.Steps {
		if note := Clip(t.Steps[i].Outcome(), longestNote); note != "" {
			notes = append(notes, label(d.Width, d.Top+(i+1)*rowHeight, "note", note))
			width = max(width, d.Width+textWidth(note)+margin)
		}
	}
	width = max(width, textWidth(title)*5/4+2*margin)
	timeline, timelineWidth, timelineHeight := t.timeline()
	if timeline != "" {
		notes = append(notes, fmt.Sprintf(`<g transform="translate(0 %d)">%s</g>`, d.Height, timeline))
	}
	width, height := max(width, timelineWidth), d.Height+timelineHeight
	conclusion := wrap(t.Conclusion(), (width-2*margin)*9/10)
	for i, line := range conclusion {
		notes = append(notes, label(margin, height+10+lineHeight*i, "conclusion", line))
	}

	out := bufio.NewWriter(w) // keeps the first error
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" class="dq" role="img" aria-label="%s" width="%d" height="%d" viewBox="0 0 %[2]d %[3]d">`+"\n",
		html.EscapeString(words.Printable(cmp.Or(t.Conclusion(), "a run of "+t.model.Name))), width, titleHeight+height+lineHeight*len(conclusion)+margin)
	fmt.Fprintf(out, "<style>\n%s</style>\n"+`<rect class="paper" width="100%%" height="100%%"/>`+"\n", fileStyle())
	fmt.Fprintf(out, "%s\n"+`<g transform="translate(0 %d)">`+"\n%s\n%s\n", label(margin, margin+6, "title", title), titleHeight, d.Heads, legend)
	for _, part := range d.Parts {
		fmt.Fprintln(out, part.SVG)
	}
	for _, note := range notes {
		fmt.Fprintln(out, note)
	}
	fmt.Fprint(out, "</g>\n</svg>\n")
	return out.Flush()
}

func (t *Trace) title() string {
	title := Clip(t.model.Name, longestNote) + ", " + words.Count(t.model.Hosts, "host")
	if t.LeadIn != nil {
		title += fmt.Sprintf(", after %d earlier steps", t.LeadIn.Steps)
	}
	return title
}

// legendOf draws a sample of each bar, from x to the right.
func legendOf(bars []string, x int) (svg string, right int) {
	for _, bar := range bars {
		svg += fmt.Sprintf(`<path class="%s" d="M%d %dv16"/>`, bar, x+5, nameY-8) + label(x+16, nameY, "note", bar)
		x += textWidth(bar) + 2*margin
	}
	return svg, x
}
