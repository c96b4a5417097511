package engine

import (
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

	channels     map[channelKey][]Message // oldest first, even if unordered; none is empty
	betweenHosts int                      // how many of them lead from one host to another
}

// A channelKey is a Channel in one word, which a map finds several times faster.
type channelKey uint64

func (c Channel) key() channelKey {
	return channelKey(uint16(c.To)) | channelKey(uint16(c.From))<<16 | channelKey(c.Port)<<32
}

func (k channelKey) channel() Channel {
	return Channel{int(int16(k >> 16)), int(int16(k)), int(k >> 32)}
}

// NewWorld returns a world whose hosts have not started. Apply a StartMove for
// each in turn, or call [Initial].
func NewWorld(m *Model, s Scope) (*World, error) {
	if err := s.Check(m); err != nil {
		return nil, err
	}
	w := &World{Model: m, Scope: s, channels: map[channelKey][]Message{}}
	for id := range m.Hosts {
		n, err := s.NewNode(m, id)
		if err != nil {
			return nil, err
		}
		w.Nodes = append(w.Nodes, n)
	}
	return w, w.begin()
}

// begin puts all but the hosts in its first state.
func (w *World) begin() (err error) {
	w.Environment = Environment{Left: w.Scope.Budgets}
	clear(w.channels)
	w.betweenHosts = 0
	w.Monitors, err = w.Model.NewMonitors()
	return err
}

// Channels lists the channels that hold a message, in order.
func (w *World) Channels() []Channel {
	channels := make([]Channel, 0, len(w.channels))
	for key := range w.channels {
		channels = append(channels, key.channel())
	}
	slices.SortFunc(channels, Channel.Compare)
	return channels
}

// Contents returns a channel's messages, oldest first. The caller must not change them.
func (w *World) Contents(c Channel) []Message {
	if c.key().channel() != c { // its numbers are out of all range
		return nil
	}
	return w.channels[c.key()]
}

// InFlight reports whether any channel holds a message.
func (w *World) InFlight() bool { return len(w.channels) > 0 }

// InFlightBetweenHosts is InFlight without the messages of hosts to themselves.
func (w *World) InFlightBetweenHosts() bool { return w.betweenHosts > 0 }

// MessageOf returns the message that an enabled move would take, if any.
func (w *World) MessageOf(m Move) Message {
	if !m.Kind.TakesMessage() {
		return Message{}
	}
	return w.channels[m.Channel().key()][m.Index]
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
		for key := range w.channels {
			if c := key.channel(); c.To == m.Host {
				w.empty(c)
			}
		}
	}
	for c, msg := range w.Effects.Deliveries() {
		contents := w.channels[c.key()]
		if w.Nodes[c.To].Phase == Crashed || w.Scope.Any && slices.Contains(contents, msg) {
			continue
		}
		if contents == nil && c.From != c.To {
			w.betweenHosts++
		}
		w.channels[c.key()] = append(contents, msg)
	}
}

func (w *World) remove(c Channel, i int) {
	switch contents := w.channels[c.key()]; {
	case len(contents) == 1:
		w.empty(c)
	case i == 0:
		w.channels[c.key()] = contents[1:]
	default:
		w.channels[c.key()] = slices.Concat(contents[:i], contents[i+1:])
	}
}

// empty drops all that a channel holds, which must be something.
func (w *World) empty(c Channel) {
	delete(w.channels, c.key())
	if c.From != c.To {
		w.betweenHosts--
	}
}

// After returns the state after a move and leaves w as it is. The two share the
// hosts that the move did not touch, so call Apply on neither afterwards.
func (w *World) After(m Move) (*World, error) {
	next := &World{Model: w.Model, Scope: w.Scope, Environment: w.Environment, betweenHosts: w.betweenHosts, Nodes: slices.Clone(w.Nodes)}
	next.channels = make(map[channelKey][]Message, len(w.channels))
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
	out = w.appendEnvironment(out)
	for _, c := range w.Channels() {
		contents := slices.Clone(w.Contents(c))
		w.Scope.Normalize(contents)
		out = appendNumbers(out, c.From, c.To, c.Port, len(contents))
		for _, m := range contents {
			out = m.Append(out)
		}
	}
	return string(out), nil
}
