package engine

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
)

// A World is a whole state of a model: its hosts, the messages in flight and the
// budgets left. It is the plain definition of which step may come next.
type World struct {
	Model *Model
	Scope Scope
	Nodes []*Node
	Left  Budgets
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
	w := &World{Model: m, Scope: s, Left: s.Budgets, channels: map[Channel][]Message{}}
	for id := range m.Hosts {
		n, err := m.NewNode(id, s.RequestsOf(id))
		if err != nil {
			return nil, err
		}
		w.Nodes = append(w.Nodes, n)
	}
	return w, nil
}

// Initial returns the state after every host's start-up code, with the choices of [Run].Start.
func Initial(m *Model, s Scope, start [][]int) (*World, error) {
	w, err := NewWorld(m, s)
	for id := 0; id < m.Hosts && err == nil; id++ {
		move := Move{Kind: StartMove, Host: id}
		if id < len(start) {
			move.Choices = start[id]
		}
		err = w.Apply(move)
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

// Moves lists the enabled moves in a fixed order, with their choices left open.
func (w *World) Moves() ([]Move, error) {
	var moves []Move
	for _, n := range w.Nodes {
		var err error
		if moves, err = n.Moves(moves, w.Scope.Grain); err != nil {
			return nil, err
		}
	}
	channels := w.Channels()
	for _, kind := range [...]MoveKind{ReceiveMove, DuplicateMove, LoseMove} {
		if !w.affords(kind) {
			continue
		}
		for _, c := range channels {
			contents := w.channels[c]
			for i := range contents {
				if w.Scope.Takes(kind, contents, i) {
					moves = append(moves, Move{Kind: kind, Host: c.To, From: c.From, Port: c.Port, Index: i})
				} else if kind != LoseMove && !w.Scope.Unordered {
					break
				}
			}
		}
	}
	for _, n := range w.Nodes {
		if n.Phase != Crashed && w.affords(CrashMove) {
			moves = append(moves, Move{Kind: CrashMove, Host: n.ID})
		}
	}
	return slices.DeleteFunc(moves, func(m Move) bool { return !w.affords(m.Kind) }), nil
}

func (w *World) affords(kind MoveKind) bool {
	_, ok := w.Left.Spend(kind, w.InFlight())
	return ok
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
	if m.Host < 0 || m.Host >= len(w.Nodes) {
		return fmt.Errorf("%w: there is no host %d", ErrNotEnabled, m.Host)
	}
	left, ok := w.Left.Spend(m.Kind, w.InFlight())
	if !ok {
		return fmt.Errorf("%w: its budget is spent", ErrNotEnabled)
	}
	c := m.Channel()
	if m.Kind.TakesMessage() {
		if m.Index < 0 || m.Index >= len(w.channels[c]) {
			return fmt.Errorf("%w: no such message is in flight", ErrNotEnabled)
		}
		if m.Index > 0 && m.Kind != LoseMove && !w.Scope.Unordered {
			return fmt.Errorf("%w: an earlier message is first in its channel", ErrNotEnabled)
		}
	}
	w.Taken = w.MessageOf(m)
	if err := w.Nodes[m.Host].Do(&w.Effects, m, w.Taken, w.Scope.Grain); err != nil {
		return err
	}
	w.Left = left
	w.carry(m)
	return nil
}

// carry does to the channels what a move and its effects ask.
func (w *World) carry(m Move) {
	switch m.Kind {
	case ReceiveMove, LoseMove:
		w.remove(m.Channel(), m.Index)
	case CrashMove:
		maps.DeleteFunc(w.channels, func(c Channel, _ []Message) bool { return c.To == m.Host })
	}
	for c, msg := range w.Effects.Deliveries() {
		if w.Nodes[c.To].Phase != Crashed {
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
	next := &World{Model: w.Model, Scope: w.Scope, Left: w.Left, Nodes: slices.Clone(w.Nodes)}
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
	numbers := func(values ...int) {
		for _, v := range values {
			out = binary.AppendVarint(out, int64(v))
		}
	}
	for _, n := range w.Nodes {
		out = n.AppendState(out)
	}
	numbers(w.Left.Lose, w.Left.Duplicate, w.Left.Crash, w.Left.Early)
	for _, c := range w.Channels() {
		contents := slices.Clone(w.channels[c])
		w.Scope.Normalize(contents)
		numbers(c.From, c.To, c.Port, len(contents))
		for _, m := range contents {
			out = m.Append(out)
		}
	}
	return string(out), nil
}
