package trace

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// Actor is who takes a step: a host, a lane of one, or the network.
func (s *Step) Actor(m *model.Model) string {
	if s.OfNetwork() {
		return "network"
	}
	return inLane(m.HostName(s.Host), s.Lane)
}

// inLane names one lane of a host.
func inLane(host, lane string) string {
	if lane == "" {
		return host
	}
	return host + "/" + lane
}

// Conclusion says what is violated and by whom, a line for each property, or what the
// model's bug is. It is printable, and empty if the run shows neither.
func (t *Trace) Conclusion() string {
	if t.Fault != "" {
		return PrintableLines(t.Fault)
	}
	var lines []string
	for _, v := range t.Violations() {
		verb := " is violated"
		if v.Property == engine.Deadlock || v.Property == engine.Starvation {
			verb = "" // the name is that of the violation
		}
		lines = append(lines, words.Printable(v.Property+verb+": "+v.Text))
	}
	return strings.Join(lines, "\n")
}

// PrintableLines is [words.Printable] for a text of several lines, such as an error that quotes its source.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = words.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// loopTitle introduces the loop.
func (t *Trace) loopTitle() string {
	if t.Loop == 1 {
		return fmt.Sprintf("step %d repeats for ever", len(t.Steps))
	}
	return fmt.Sprintf("steps %d to %d repeat for ever", len(t.Steps)-t.Loop+1, len(t.Steps))
}

// shownStart is the start-up that the steps follow on from.
func (t *Trace) shownStart() []Step {
	if t.LeadIn != nil {
		return nil
	}
	return t.Start
}

// WriteText writes one numbered line a step, the operations if they are not linearizable, and the [Trace.Conclusion].
func (t *Trace) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	t.writeSteps(out)
	if h := t.history(); h != nil {
		fmt.Fprintf(out, "\n%s\n", h.Timeline(t.model.HostName))
	}
	if conclusion := t.Conclusion(); conclusion != "" {
		fmt.Fprintln(out, conclusion)
	}
	return out.Flush()
}

// WriteSteps is WriteText without the conclusion.
func (t *Trace) WriteSteps(w io.Writer) error {
	out := bufio.NewWriter(w)
	t.writeSteps(out)
	return out.Flush()
}

// String is the text that WriteText writes.
func (t *Trace) String() string {
	var text strings.Builder
	_ = t.WriteText(&text) // a Builder cannot fail
	return text.String()
}

// alignedText is the widest step text that the column of changes makes room for.
const alignedText = 64

func (t *Trace) writeSteps(out *bufio.Writer) {
	start := t.shownStart()
	var tickWidth, actorWidth, textWidth int
	for _, steps := range [][]Step{start, t.Steps} {
		for i := range steps {
			s := &steps[i]
			tickWidth = max(tickWidth, len(s.When()))
			actorWidth = max(actorWidth, width(words.Printable(s.Actor(t.model))))
			if n := width(words.Printable(s.Text)); n <= alignedText && s.Outcome() != "" {
				textWidth = max(textWidth, n)
			}
		}
	}
	numberWidth := len(strconv.Itoa(len(t.Steps))) + 3
	line := func(number string, s *Step) {
		fmt.Fprintf(out, "%*s ", numberWidth, number)
		if tickWidth > 0 {
			fmt.Fprintf(out, "%-*s  ", tickWidth, s.When())
		}
		fmt.Fprintf(out, "%-*s  ", actorWidth, words.Printable(s.Actor(t.model)))
		if outcome := s.Outcome(); outcome != "" {
			fmt.Fprintf(out, "%-*s  | %s\n", textWidth, words.Printable(s.Text), words.Printable(outcome))
		} else {
			fmt.Fprintln(out, words.Printable(s.Text))
		}
	}
	if t.LeadIn != nil {
		fmt.Fprintf(out, "%*s (%d earlier steps are not shown)\n", numberWidth, "", t.LeadIn.Steps)
	}
	for i := range start {
		line("", &start[i])
	}
	for i := range t.Steps {
		if i == len(t.Steps)-t.Loop {
			fmt.Fprintf(out, "%*s -- %s --\n", numberWidth, "", t.loopTitle())
		}
		line(strconv.Itoa(i+1)+".", &t.Steps[i])
	}
}

func width(text string) int { return utf8.RuneCountInString(text) }
