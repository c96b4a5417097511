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
)

// Actor is who takes a step: a host, a lane of one, or the network.
func (t *Trace) Actor(s *Step) string {
	if s.Kind == engine.LoseMove {
		return "network"
	}
	if s.Lane != "" {
		return t.model.HostName(s.Host) + "/" + s.Lane
	}
	return t.model.HostName(s.Host)
}

// Outcome lists the new phase and the new values, such as "now waiting, ticket=1".
func (s *Step) Outcome() string {
	var parts []string
	if s.Phase != "" && s.Kind != engine.CrashMove {
		parts = append(parts, "now "+s.Phase)
	}
	for _, c := range s.Changes {
		parts = append(parts, c.Name+"="+c.New)
	}
	return strings.Join(parts, ", ")
}

// Conclusion says what is violated and by whom, or what the model's fault is. It
// is empty if the run shows neither.
func (t *Trace) Conclusion() string {
	switch v := t.Violation; {
	case t.Fault != "":
		return t.Fault
	case v == nil:
		return ""
	case v.Property == engine.Deadlock || v.Property == engine.Starvation:
		return v.Property + ": " + v.Text
	default:
		return v.Property + " is violated: " + v.Text
	}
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

// WriteText writes one numbered line a step, and then the [Trace.Conclusion].
func (t *Trace) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	t.writeSteps(out)
	if conclusion := t.Conclusion(); conclusion != "" {
		fmt.Fprintln(out, words.Printable(conclusion))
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
			tickWidth = max(tickWidth, len(s.when()))
			actorWidth = max(actorWidth, width(words.Printable(t.Actor(s))))
			if n := width(words.Printable(s.Text)); n <= alignedText && s.Outcome() != "" {
				textWidth = max(textWidth, n)
			}
		}
	}
	numberWidth := len(strconv.Itoa(len(t.Steps))) + 3
	line := func(number string, s *Step) {
		fmt.Fprintf(out, "%*s ", numberWidth, number)
		if tickWidth > 0 {
			fmt.Fprintf(out, "%-*s  ", tickWidth, s.when())
		}
		fmt.Fprintf(out, "%-*s  ", actorWidth, words.Printable(t.Actor(s)))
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

func (s *Step) when() string {
	if s.Tick == nil {
		return ""
	}
	return "tick " + strconv.FormatInt(*s.Tick, 10)
}

func width(text string) int { return utf8.RuneCountInString(text) }
