package trace

import (
	"fmt"
	"strings"

	"dq/internal/engine"
	"dq/internal/linear"
	"dq/internal/words"
)

// history is that of the first linearizable property that the trace violates, or nil.
func (t *Trace) history() *linear.Violation {
	for _, v := range t.Violations() {
		if v.History != nil {
			return v.History
		}
	}
	return nil
}

// Timeline draws the operations of a violation of linearizability, each as a bar from its call to
// its end. Time runs to the right, in order but not to scale. It is an svg element, to be styled as a
// [Diagram] is, or empty if there is no such violation.
func (t *Trace) Timeline() string {
	body, width, height := t.timeline()
	if body == "" {
		return ""
	}
	return fmt.Sprintf(`<svg class="dq" role="img" aria-label="The operations" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+
		`<rect class="paper" width="100%%" height="100%%"/>%s</svg>`, width, height, body)
}

// Sizes of a timeline, in pixels.
const (
	spanRow       = 22
	spanThickness = 12
	spansWidth    = 300
)

func (t *Trace) timeline() (body string, width, height int) {
	h := t.history()
	if h == nil {
		return "", 0, 0
	}
	left, last := 0, 1
	for _, s := range h.Spans {
		left, last = max(left, textWidth(Clip(t.model.HostName(s.Host), longestPill))+2*margin), max(last, s.Right)
	}
	x := func(place int) int { return left + place*spansWidth/last }
	var out strings.Builder
	y := margin
	if h.Omitted > 0 {
		out.WriteString(label(left, y, "note", "after "+words.Count(h.Omitted, "earlier operation")))
		y += spanRow
	}
	for i, s := range h.Spans {
		class, text, textClass := "span", Clip(s.Label(), longestNote), "note"
		if i == h.Culprit {
			class, text, textClass = "span unexplained", text+": no order explains this", "conclusion"
		} else if s.Outcome != engine.Answered {
			class = "span unanswered"
		}
		out.WriteString(label(left-12, y, "row", Clip(t.model.HostName(s.Host), longestPill)))
		if s.Outcome == engine.Abandoned { // it may yet take effect
			fmt.Fprintf(&out, `<path class="life faint" d="M%d %dH%d"/>`, x(s.Right), y, x(last))
		}
		fmt.Fprintf(&out, `<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="3">%s</rect>`,
			class, x(s.Left), y-spanThickness/2, max(x(s.Right)-x(s.Left), 2), spanThickness, tooltip(s.Label(), t.spanTime(s)))
		out.WriteString(label(x(last)+margin, y, textClass, text))
		width, y = max(width, x(last)+textWidth(text)+2*margin), y+spanRow
	}
	return out.String(), width, y - spanRow + margin
}

// spanTime is empty in a window, where the operations before it have no step's number.
func (t *Trace) spanTime(s linear.Span) string {
	switch {
	case t.LeadIn != nil:
		return ""
	case s.Outcome == 0:
		return fmt.Sprint("from step ", s.From)
	}
	return fmt.Sprintf("from step %d to step %d", s.From, s.To)
}
