package live

import (
	"fmt"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/trace"
)

// Level is how much a log entry matters.
type Level uint8

// Steps are logged at Info, dropped messages and lost connections at Warning, and
// bad messages at Error. Critical is for the caller, when a run fails.
const (
	Debug Level = iota
	Info
	Warning
	Error
	Critical
)

func (l Level) String() string {
	return [...]string{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}[l]
}

// An Entry is a line of the log.
type Entry struct {
	Level Level
	Node  string // empty if it is about the process
	Text  string
	// Action marks what a step did, as against what set it off.
	Action bool
}

func (r *run) logs(level Level) bool { return r.Log != nil && level >= r.Level }

func (r *run) logf(level Level, format string, args ...any) {
	if r.logs(level) {
		r.Log(Entry{Level: level, Text: fmt.Sprintf(format, args...)})
	}
}

// report logs the step just taken, and returns its line of the trace if there is one.
func (h *host) report(move engine.Move, taken *envelope, phase engine.Phase, inFull bool) ([]byte, error) {
	r, e := h.run, &h.effects
	s := trace.Step{Move: move, Lane: e.Lane}
	if taken != nil {
		s.Message = r.model.MessageText(taken.message)
	}
	s.Text = h.cause(&s)
	entry := Entry{Level: Info, Node: r.model.HostName(move.Host), Text: s.Text}
	if e.Dropped {
		entry.Level = Warning
	}
	if !inFull {
		r.Log(entry)
		return nil, nil
	}
	after := engine.Record(h.node.Variables())
	s.Choices, s.Sends, s.Changes = e.Outcomes(), trace.SendsOf(r.model, e, nil), trace.ChangesOf(h.variables, after)
	h.variables = after
	if h.node.Phase != phase {
		s.Phase = h.node.Phase.String()
	}
	if r.logs(entry.Level) {
		r.Log(entry)
	}
	if r.logs(Info) {
		for _, text := range h.actions(&s) {
			r.Log(Entry{Level: Info, Node: entry.Node, Text: text, Action: true})
		}
	}
	if r.recorder == nil {
		return nil, nil
	}
	return r.recorder.line(h, s, taken)
}

// cause says what set a step off, and which rule took it.
func (h *host) cause(s *trace.Step) (text string) {
	m, e := h.run.model, &h.effects
	switch s.Kind {
	case engine.ReceiveMove:
		text = "received " + s.Message + " from " + m.HostName(s.From)
		if s.Port > 0 {
			text += " on " + m.Queues[s.Port-1].Name
		}
	case engine.TimerMove:
		text = m.TimerName(s.Timer) + " fired"
	case engine.OwnMove, engine.EventMove:
		text = "took the step " + s.Name
	default:
		text = map[engine.MoveKind]string{
			engine.StartMove: "started", engine.RequestMove: "requested", engine.EnterMove: "ended its wait", engine.ReleaseMove: "released",
		}[s.Kind]
	}
	switch {
	case e.Dropped:
		text += ": dropped, since no rule takes it"
	case e.Label != "" && e.Label != s.Name:
		text += ": rule " + e.Label
	}
	return text
}

func (h *host) actions(s *trace.Step) (lines []string) {
	const mostNames = 8
	m := h.run.model
	for _, send := range s.Sends {
		var names []string
		for _, id := range send.To[:min(len(send.To), mostNames)] {
			names = append(names, m.HostName(id))
		}
		if more := len(send.To) - len(names); more > 0 {
			names = append(names, fmt.Sprint(more, " more"))
		}
		switch {
		case send.Queue == "":
			lines = append(lines, "sent "+send.Message+" to "+words.And(names))
		case len(send.To) == 1:
			lines = append(lines, "sent "+send.Message+" on "+send.Queue)
		default:
			lines = append(lines, fmt.Sprintf("sent %s on %s, %d times", send.Message, send.Queue, len(send.To)))
		}
	}
	for _, u := range h.unread {
		lines = append(lines, "sent "+m.Bare().MessageText(u.message)+" on "+m.Queues[u.queue].Name+", which no node reads")
	}
	if len(s.Changes) > 0 {
		var parts []string
		for _, c := range s.Changes {
			parts = append(parts, c.Name+" = "+c.New)
		}
		lines = append(lines, "set "+strings.Join(parts, ", "))
	}
	if h.effects.Entered {
		lines = append(lines, "entered the critical section")
	}
	return lines
}
