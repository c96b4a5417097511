package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dq/internal/engine"
	"dq/internal/words"
)

// A Violation is an answer that no order of the operations explains.
type Violation struct {
	// Spans are the operations on the culprit's key, in order of call, up to its answer.
	Spans []Span
	// Omitted counts earlier operations on that key that are not in Spans.
	Omitted int
	// Culprit is the index in Spans of the operation whose answer has no explanation.
	Culprit int
	// Allowed lists the answers that it could have had. It is known only for a short history.
	Allowed []engine.Value
}

// A Span is one operation of a history.
type Span struct {
	Host      int
	Operation engine.Operation
	Outcome   engine.OperationEventKind // Answered, Abandoned, or 0 if it is still open
	Result    engine.Value              // if Answered
	From, To  int64                     // the labels of its call and its end; To only if it has an Outcome
	// Left and Right place its bar: they number the calls and ends of all the Spans, from 0.
	// Those that are still open share the last number.
	Left, Right int
}

const (
	maxReplayed = 16 // the most operations for which a Monitor works out the allowed answers
	maxEarlier  = 10 // the most operations shown that ended before the culprit was called
)

func (h *History) violationAt(culprit *operation) *Violation {
	k := culprit.of
	ops := slices.Concat(k.recent, k.orders.pending)
	// An operation that is to be abandoned is not pending, and may not have ended yet.
	for _, op := range h.open {
		if op != nil && op.of == k {
			ops = append(ops, op)
		}
	}
	for _, e := range k.waiting {
		ops = append(ops, e.op)
	}
	slices.SortFunc(ops, byCall)
	ops = slices.Compact(ops)
	v := &Violation{Omitted: k.omitted}
	if k.omitted == 0 {
		if first, allowed := h.firstUnexplained(ops); first != nil {
			culprit, v.Allowed = first, allowed
			ops = asOf(ops, culprit.ended)
		}
	}
	ops = slices.DeleteFunc(ops, func(op *operation) bool { return op.called > culprit.ended })
	earlier := slices.DeleteFunc(slices.Clone(k.recent), func(op *operation) bool { return op.ended > culprit.called })
	if hidden := len(earlier) - maxEarlier; hidden > 0 {
		ops = slices.DeleteFunc(ops, func(op *operation) bool { return op.ended != 0 && op.ended <= earlier[hidden-1].ended })
		v.Omitted += hidden
	}
	v.Culprit = slices.IndexFunc(ops, func(op *operation) bool { return op.called == culprit.called })
	events := eventsOf(ops)
	for _, op := range ops {
		span := op.Span
		span.Left, span.Right = slices.Index(events, event{op, true}), slices.Index(events, event{op, false})
		if span.Outcome == 0 {
			span.Right = len(events)
		}
		v.Spans = append(v.Spans, span)
	}
	return v
}

// firstUnexplained replays the start of a history in a Monitor, if that is short enough. Unlike a
// History it does not look ahead, so it blames the same answer as a search does.
func (h *History) firstUnexplained(ops []*operation) (_ *operation, allowed []engine.Value) {
	m := NewMonitor()
	for _, e := range eventsOf(ops) {
		op, host := e.op, engine.ID(e.op.Host)
		if m.verdict == givenUp || slices.Index(ops, op) == maxReplayed {
			break
		}
		if e.isCall {
			m.Observe(h.spec, host, engine.OperationEvent{Kind: engine.Called, Operation: op.op})
			continue
		}
		allowed = m.allowed(host)
		m.Observe(h.spec, host, engine.OperationEvent{Kind: op.Outcome, Result: op.Result})
		if m.Violated() {
			return op, allowed
		}
	}
	return nil, nil
}

// asOf returns copies of the operations, without the ends that came after an event.
func asOf(ops []*operation, last int64) (copies []*operation) {
	for _, op := range ops {
		then := *op
		if then.ended > last {
			then.ended, then.Outcome, then.Result, then.To = 0, 0, "", 0
		}
		copies = append(copies, &then)
	}
	return copies
}

func eventsOf(ops []*operation) (events []event) {
	for _, op := range ops {
		events = append(events, event{op, true})
		if op.ended != 0 {
			events = append(events, event{op, false})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.number(), b.number()) })
	return events
}

func (e event) number() int64 {
	if e.isCall {
		return e.op.called
	}
	return e.op.ended
}

// Explain says in a clause which answer no order explains.
func (v *Violation) Explain(hostName func(host int) string) string {
	culprit := v.Spans[v.Culprit]
	text := fmt.Sprintf("no order of the operations explains the answer %s to %s's %s", culprit.Result.Text(), hostName(culprit.Host), culprit.Operation)
	var allowed []string
	for _, result := range v.Allowed {
		allowed = append(allowed, result.Text())
	}
	if allowed != nil {
		text += ", which could only be " + words.Or(allowed)
	}
	return words.Printable(text)
}

// Label is the operation and how it ended, such as get() = 1.
func (s Span) Label() string {
	switch {
	case s.Outcome == engine.Abandoned:
		return s.Operation.String() + ", abandoned"
	case s.Outcome != engine.Answered:
		return s.Operation.String() + ", still open"
	case s.Operation.Name == "put" && s.Result == engine.None:
		return s.Operation.String()
	}
	return s.Operation.String() + " = " + s.Result.Text()
}

// Timeline draws a line for each operation, with a bar from its call to its end. Time runs
// to the right, in order but not to scale. Dots follow where an operation may yet take effect.
func (v *Violation) Timeline(hostName func(host int) string) string {
	const widest = 48
	var names []string
	nameWidth, last := 0, 1
	for _, s := range v.Spans {
		names = append(names, words.Printable(hostName(s.Host)))
		nameWidth, last = max(nameWidth, utf8.RuneCountInString(names[len(names)-1])), max(last, s.Right)
	}
	scale := min(max(widest/last, 1), 4)
	var out strings.Builder
	if v.Omitted > 0 {
		fmt.Fprintf(&out, "(after %s)\n", words.Count(v.Omitted, "earlier operation"))
	}
	for i, s := range v.Spans {
		end, after := "|", " "
		if s.Outcome == engine.Abandoned {
			end, after = ".", "."
		} else if s.Outcome != engine.Answered {
			end = ">"
		}
		bar := strings.Repeat(" ", s.Left*scale) + "|" + strings.Repeat("-", (s.Right-s.Left)*scale-1) + end + strings.Repeat(after, (last-s.Right)*scale)
		fmt.Fprintf(&out, "%-*s  %s  %s", nameWidth, names[i], bar, words.Printable(s.Label()))
		if i == v.Culprit {
			out.WriteString("  <- no order explains this")
		}
		out.WriteByte('\n')
	}
	return out.String()
}
