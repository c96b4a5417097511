package engine

import (
	"maps"
	"slices"
)

// A World is a whole state of a model: its hosts and monitors, the messages in flight,
// and the environment. It is the plain definition of which step may come next.
type World struct {
	Model    *Model
	Scope    Scope
	Nodes    []*Node
	Monitors []*Node
	Environment
	// Effects are those of the last move. Set Effects.Choose to draw the outcomes
	// that a move leaves open.
	Effects Effects
	// Taken is the message that the last move received, duplicated or lost.
	Taken Message

	channels map[Channel][]Message // oldest first, even if unordered; none is empty
}

// NewWorld returns a world whose hosts have not started. Apply a StartMove for
// each in turn, or call [Initial].
func NewWorld(m *Model, s Scope) (*World, error) {
	if err := s.Check(m); err != nil {
		return nil, err
	}
	w := &World{Model: m, Scope: s, channels: map[Channel][]Message{}}
	for id := range m.Hosts {
		n, err := m.NewNode(id, s.RequestsOf(id))
		if err != nil {
			return nil, err
		}
		if s.UnorderedTimers {
			n.able |= OneTimer
		}
		w.Nodes = append(w.Nodes, n)
	}
	return w, w.begin()
}

// begin puts all but the hosts in its first state.
func (w *World) begin() (err error) {
	w.Environment = Environment{Left: w.Scope.Budgets}
	clear(w.channels)
	w.Monitors, err = w.Model.NewMonitors()
	return err
}

// Initial returns the state after every host's start-up code, with the choices of [Run].Start.
func Initial(m *Model, s Scope, start [][]int) (*World, error) {
	w, err := NewWorld(m, s)
	for _, move := range (&Run{Start: start}).StartMoves(m) {
		if err == nil {
			err = w.Apply(move)
		}
	}
	return w, err
}

// EachInitial calls visit with each state that start-up can lead to, until it returns false.
func EachInitial(m *Model, s Scope, visit func(w *World, start [][]int) bool) error {
	outcomes := make([][][]int, m.Hosts)
	for id := range outcomes {
		var e Effects
		for choices := []int{}; choices != nil; choices = e.NextOutcomes() {
			n, err := m.NewNode(id, s.RequestsOf(id))
			if err == nil {
				err = n.Do(&e, Move{Kind: StartMove, Host: id, Choices: choices}, Message{}, s.Grain)
			}
			if err != nil {
				return err
			}
			outcomes[id] = append(outcomes[id], e.Outcomes())
		}
	}
	for picks := make([]int, m.Hosts); ; {
		var start [][]int
		for id, pick := range picks {
			if choices := outcomes[id][pick]; choices != nil {
				start = append(append(start, make([][]int, id-len(start))...), choices)
			}
		}
		w, err := Initial(m, s, start)
		if err != nil || !visit(w, start) {
			return err
		}
		id := m.Hosts - 1
		for ; id >= 0 && picks[id] == len(outcomes[id])-1; id-- {
			picks[id] = 0
		}
		if id < 0 {
			return nil
		}
		picks[id]++
	}
}

// Channels lists the channels that hold a message, in order.
func (w *World) Channels() []Channel {
	return slices.SortedFunc(maps.Keys(w.channels), Channel.Compare)
}

// Contents returns a channel's messages, oldest first. The caller must not change them.
func (w *World) Contents(c Channel) []Message { return w.channels[c] }

// InFlight reports whether any channel holds a message.
func (w *World) InFlight() bool { return len(w.channels) > 0 }

// InFlightBetweenHosts is InFlight without the messages of hosts to themselves.
func (w *World) InFlightBetweenHosts() bool {
	for c := range w.channels {
		if c.From != c.To {
			return true
		}
	}
	return false
}

// MessageOf returns the message that an enabled move would take, if any.
func (w *World) MessageOf(m Move) Message {
	if !m.Kind.TakesMessage() {
		return Message{}
	}
	return w.channels[m.Channel()][m.Index]
}

// Apply takes a move. The error wraps ErrNotEnabled or is a *Bug.
func (w *World) Apply(m Move) error {
	if err := w.Refusal(m); err != nil {
		return err
	}
	w.Taken = w.MessageOf(m)
	if err := w.Nodes[m.Host].Do(&w.Effects, m, w.Taken, w.Scope.Grain); err != nil {
		return err
	}
	for _, monitor := range w.Monitors {
		if err := monitor.Observe(m.Host, w.Effects.Notices); err != nil {
			return err
		}
	}
	w.Environment, _ = w.Environment.After(w.Model, &w.Scope, &m, w.Early(m), w.Effects.Timers) // Refusal has asked
	w.carry(m)
	return nil
}

// carry does to the channels what a move and its effects ask. No message to a crashed host is kept.
func (w *World) carry(m Move) {
	if w.Scope.Consumes(m.Kind) {
		w.remove(m.Channel(), m.Index)
	}
	if m.Kind == CrashMove {
		maps.DeleteFunc(w.channels, func(c Channel, _ []Message) bool { return c.To == m.Host })
	}
	for c, msg := range w.Effects.Deliveries() {
		if w.Nodes[c.To].Phase != Crashed && !(w.Scope.Any && slices.Contains(w.channels[c], msg)) {
			w.channels[c] = append(w.channels[c], msg)
		}
	}
}

func (w *World) remove(c Channel, i int) {
	switch contents := w.channels[c]; {
	case len(contents) == 1:
		delete(w.channels, c)
	case i == 0:
		w.channels[c] = contents[1:]
	default:
		w.channels[c] = slices.Concat(contents[:i], contents[i+1:])
	}
}

// After returns the state after a move and leaves w as it is. The two share the
// hosts that the move did not touch, so call Apply on neither afterwards.
func (w *World) After(m Move) (*World, error) {
	next := &World{Model: w.Model, Scope: w.Scope, Environment: w.Environment, Nodes: slices.Clone(w.Nodes)}
	next.channels = make(map[Channel][]Message, len(w.channels))
	for c, contents := range w.channels {
		next.channels[c] = slices.Clip(contents)
	}
	if uint(m.Host) < uint(len(w.Nodes)) {
		var err error
		if next.Nodes[m.Host], err = w.Nodes[m.Host].Clone(); err != nil {
			return nil, err
		}
	}
	for _, monitor := range w.Monitors {
		clone, err := monitor.Clone()
		if err != nil {
			return nil, err
		}
		next.Monitors = append(next.Monitors, clone)
	}
	return next, next.Apply(m)
}

// EachOutcome calls visit with each outcome of an enabled move, as After gives
// it, until visit returns false.
func (w *World) EachOutcome(m Move, visit func(m Move, next *World) bool) error {
	for m.Choices = []int{}; m.Choices != nil; {
		next, err := w.After(m)
		if err != nil {
			return err
		}
		m.Choices = next.Effects.Outcomes()
		following := next.Effects.NextOutcomes()
		if !visit(m, next) {
			break
		}
		m.Choices = following
	}
	return nil
}

// Key returns text that only an equal state shares. It is valid only in this process.
func (w *World) Key() (key string, err error) {
	defer Catch(&err, func() string { return "the state of a host" })
	var out []byte
	for _, n := range w.Watched() {
		out = n.AppendState(out)
	}
	out = w.Environment.append(out)
	for _, c := range w.Channels() {
		contents := slices.Clone(w.channels[c])
		w.Scope.Normalize(contents)
		out = appendNumbers(out, c.From, c.To, c.Port, len(contents))
		for _, m := range contents {
			out = m.Append(out)
		}
	}
	return string(out), nil
}
