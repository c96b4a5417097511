package trace

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"dq/internal/engine"
	"dq/internal/words"
)

// mermaidLane is how many pixels of a note fit over one participant.
const mermaidLane = 130

// writeMermaid writes a sequence diagram. Its arrows cannot slant, so each is drawn
// where the message is taken, and names the step that sent it.
func (t *Trace) writeMermaid(w io.Writer, before, after string) error {
	out, lanes := bufio.NewWriter(w), t.lanes()
	fmt.Fprintln(out, before+"sequenceDiagram")
	for i, l := range lanes.list {
		fmt.Fprintf(out, "  participant p%d as %s\n", i, mermaidText(t.Actor(&Step{Move: engine.Move{Host: l.host}, Lane: l.name})))
	}
	everyone := fmt.Sprintf("p0,p%d", len(lanes.list)-1)
	if len(lanes.list) == 1 {
		everyone = "p0"
	}
	if t.LeadIn != nil {
		fmt.Fprintf(out, "  Note over %s: %d earlier steps are not shown\n", everyone, t.LeadIn.Steps)
	}
	for _, s := range t.shownStart() {
		if i, drawn := lanes.first[s.Host]; drawn {
			fmt.Fprintf(out, "  Note over p%d: %s\n", i, mermaidText(s.Text))
		}
	}
	taken := make([]*Flight, len(t.Steps)+1)
	for i := range t.flights {
		if f := &t.flights[i]; f.Fate != Vanishes {
			taken[f.Ended] = f
		}
	}
	for i := range t.Steps {
		if i == len(t.Steps)-t.Loop {
			fmt.Fprintln(out, "  loop for ever")
		}
		t.mermaidStep(out, lanes, i+1, taken[i+1])
	}
	if t.Loop > 0 {
		fmt.Fprintln(out, "  end")
	}
	if lines := wrap(t.Conclusion(), mermaidLane*max(len(lanes.list), 2)); lines != nil {
		for i := range lines {
			lines[i] = mermaidText(lines[i])
		}
		fmt.Fprintf(out, "  Note over %s: %s\n", everyone, strings.Join(lines, "<br/>"))
	}
	fmt.Fprint(out, after)
	return out.Flush()
}

func (t *Trace) mermaidStep(out io.Writer, lanes lanes, number int, f *Flight) {
	s := &t.Steps[number-1]
	at, label := lanes.at(t, number, s.Host), fmt.Sprintf("%d. ", number)
	if s.Tick != nil {
		label += s.when() + ", "
	}
	if f == nil {
		fmt.Fprintf(out, "  Note over p%d: %s\n", at, mermaidText(label+s.Text))
		return
	}
	arrow := "->>"
	if label += f.Message; f.Sent > 0 {
		label += fmt.Sprintf(" of step %d", f.Sent)
	}
	if f.Fate == Lost {
		arrow, label = "--x", label+" is LOST"
	}
	fmt.Fprintf(out, "  p%d%sp%d: %s\n", lanes.at(t, f.Sent, f.Channel.From), arrow, at, mermaidText(label))
	if s.sequel != "" {
		fmt.Fprintf(out, "  Note over p%d: %s\n", at, mermaidText(s.sequel))
	}
}

// mermaidText writes as an entity each character that could mean something to Mermaid or to HTML.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range words.Printable(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ()[],.=_-+/'", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
