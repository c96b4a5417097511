package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"dq/internal/engine"
	"dq/internal/words"
)

const (
	// mermaidLane is how many pixels of a note fit over one participant.
	mermaidLane = 130
	// mermaidSize is Mermaid's default maxTextSize. It draws an error in place of a longer diagram.
	mermaidSize = 50_000
	// longestMermaidText keeps one step, or one line of a conclusion, far below that size.
	longestMermaidText = 1000
)

// writeMermaid writes one sequence diagram, or refuses a run that needs more.
func (t *Trace) writeMermaid(w io.Writer) error {
	diagrams, err := t.mermaidDiagrams()
	if err != nil {
		return err
	}
	if len(diagrams) > 1 {
		return fmt.Errorf("Mermaid draws at most %s, and this run needs more; a .md file splits it into %d diagrams, and a .svg has it whole", //nolint:staticcheck // Mermaid is a name
			words.Count(mermaidSize, "character"), len(diagrams))
	}
	_, err = io.WriteString(w, diagrams[0])
	return err
}

// writeMarkdown writes as many diagrams as the run needs, each in a fenced block.
func (t *Trace) writeMarkdown(w io.Writer) error {
	diagrams, err := t.mermaidDiagrams()
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, "```mermaid\n"+strings.Join(diagrams, "```\n\n```mermaid\n")+"```\n")
	return err
}

// mermaidDiagrams splits the run between steps, into diagrams that Mermaid can draw.
func (t *Trace) mermaidDiagrams() (diagrams []string, err error) {
	const beginLoop, endLoop = "  loop for ever\n", "  end\n"
	lanes := t.lanes()
	heading := "sequenceDiagram\n"
	for i, l := range lanes.list {
		heading += fmt.Sprintf("  participant p%d as %s\n", i, mermaidText(inLane(lanes.hostName(t, l.host), l.name)))
	}
	var body strings.Builder
	looping := false
	add := func(lines string) {
		if len(heading)+len(beginLoop)+len(lines)+len(endLoop) > mermaidSize {
			err = errors.New("this run has too many hosts or too much text for a Mermaid diagram; a .svg has it whole")
		}
		if len(heading)+body.Len()+len(lines)+len(endLoop) > mermaidSize {
			if looping {
				body.WriteString(endLoop)
				lines = beginLoop + lines
			}
			diagrams = append(diagrams, heading+body.String())
			body.Reset()
		}
		body.WriteString(lines)
	}
	if t.LeadIn != nil {
		add(lanes.noteOverAll(fmt.Sprintf("%d earlier steps are not shown", t.LeadIn.Steps)))
	}
	for _, s := range t.shownStart() {
		if i, own := lanes.first[s.Host]; own {
			add(mermaidNote(i, s.Text))
		}
	}
	taken := t.takenFlights()
	for i := 0; i < len(t.Steps) && err == nil; i++ {
		lines := t.mermaidStep(lanes, i+1, taken[i+1])
		if i == len(t.Steps)-t.Loop {
			lines = beginLoop + lines
		}
		add(lines)
		looping = i >= len(t.Steps)-t.Loop
	}
	if looping {
		body.WriteString(endLoop) // add has left room for it
		looping = false
	}
	if lines := wrap(t.Conclusion(), mermaidLane*max(len(lanes.list), 2)); lines != nil {
		add(lanes.noteOverAll(lines...))
	}
	return append(diagrams, heading+body.String()), err
}

// takenFlights has the flight that each step took, or nil, by the step's number.
func (t *Trace) takenFlights() []*Flight {
	taken := make([]*Flight, len(t.Steps)+1)
	for i := range t.flights {
		if f := &t.flights[i]; f.Fate != Vanishes {
			taken[f.Ended] = f
		}
	}
	return taken
}

func mermaidNote(lane int, text string) string {
	return fmt.Sprintf("  Note over p%d: %s\n", lane, mermaidText(text))
}

func (l lanes) noteOverAll(lines ...string) string {
	over := "p0"
	if len(l.list) > 1 {
		over += fmt.Sprintf(",p%d", len(l.list)-1)
	}
	for i := range lines {
		lines[i] = mermaidText(lines[i])
	}
	return fmt.Sprintf("  Note over %s: %s\n", over, strings.Join(lines, "<br/>"))
}

// mermaidStep draws a message where it is taken, and names the step that sent it, since Mermaid's arrows cannot slant.
func (t *Trace) mermaidStep(lanes lanes, number int, f *Flight) string {
	s := &t.Steps[number-1]
	at, label := lanes.at(t, number, s.Host), fmt.Sprintf("%d. ", number)
	if when := s.When(); when != "" {
		label += when + ", "
	}
	if s.Kind.Rule().Needs == engine.NeedsNetwork {
		return lanes.noteOverAll(label + s.Actor(t.model) + " " + s.Text)
	}
	if f == nil {
		return mermaidNote(at, label+s.Text)
	}
	arrow := "->>"
	label += f.Message
	if f.Sent > 0 {
		label += fmt.Sprintf(" of step %d", f.Sent)
	}
	if f.Fate == Lost {
		arrow, label = "--x", label+" is LOST"
	}
	lines := fmt.Sprintf("  p%d%sp%d: %s\n", lanes.at(t, f.Sent, f.Channel.From), arrow, at, mermaidText(label))
	if s.sequel != "" {
		lines += mermaidNote(at, s.sequel)
	}
	return lines
}

// mermaidText writes as an entity each character that could mean something to Mermaid or to HTML.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range Clip(text, longestMermaidText) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ()[],.=_-+/'", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
