package engine

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNotEnabled is the cause when a move does not fit the state.
var ErrNotEnabled = errors.New("the step is not enabled")

// MoveKind is a kind of step.
type MoveKind uint8

// The kinds of step. EnterMove is the whole wait loop falling through, at step
// grain; PollMove is one of its statements. OwnMove and EventMove are a Stepper's.
const (
	StartMove MoveKind = iota
	RequestMove
	EnterMove
	PollMove
	ReleaseMove
	OwnMove
	EventMove
	TimerMove
	ReceiveMove
	DuplicateMove
	LoseMove
	CrashMove
)

var moveKindNames = []string{"start", "request", "enter", "poll", "release", "step", "event", "timer", "receive", "duplicate", "lose", "crash"}

func (k MoveKind) String() string { return moveKindNames[k] }

// MarshalText writes the kind's name.
func (k MoveKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads the kind's name.
func (k *MoveKind) UnmarshalText(text []byte) error {
	i := slices.Index(moveKindNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown kind of step %q", text)
	}
	*k = MoveKind(i)
	return nil
}

// Class says who is behind a step.
type Class uint8

// The classes of step.
const (
	ProtocolClass Class = iota
	EnvironmentClass
	TimerClass
	FaultClass
)

func (c Class) String() string { return [...]string{"protocol", "environment", "timer", "fault"}[c] }

// Class says who is behind a step of this kind.
func (k MoveKind) Class() Class {
	switch k {
	case RequestMove, EventMove:
		return EnvironmentClass
	case TimerMove:
		return TimerClass
	case DuplicateMove, LoseMove, CrashMove:
		return FaultClass
	}
	return ProtocolClass
}

// TakesMessage reports whether a step of this kind acts on a message in flight.
func (k MoveKind) TakesMessage() bool { return k == ReceiveMove || k == DuplicateMove || k == LoseMove }

// A Move picks one step, and its outcome, among those enabled in a state.
type Move struct {
	Kind MoveKind `json:"kind"`
	Host int      `json:"host"` // who takes the step, or would have received the message
	From int      `json:"from,omitempty"`
	Port int      `json:"port,omitempty"`
	// Index is a message's place in its channel, oldest first, or an own step's
	// place among those of its name.
	Index   int    `json:"index,omitempty"`
	Name    string `json:"name,omitempty"` // of an own step
	Timer   int    `json:"timer,omitempty"`
	Choices []int  `json:"choices,omitempty"`
}

// Channel is the channel of the message that the move takes.
func (m Move) Channel() Channel { return Channel{m.From, m.Host, m.Port} }

// An Action is what fairness is owed to: a named step of a host, a channel, or on
// an unordered network a message in a channel.
type Action struct {
	kind             MoveKind
	host, from, port int
	name             string
	timer            int
	message          Message
}

// Action returns the action of a move that takes msg, or no message.
func (s Scope) Action(m Move, msg Message) Action {
	if !s.Unordered {
		msg = Message{}
	}
	return Action{m.Kind, m.Host, m.From, m.Port, m.Name, m.Timer, msg}
}

// Label is the kind of step that coverage counts, for a move that took msg and had the effects e.
func (m *Model) Label(move Move, msg Message, e *Effects) string {
	switch {
	case e.Label != "":
		return e.Label
	case move.Kind == ReceiveMove || move.Kind == DuplicateMove:
		return "receive " + m.MessageKind(msg)
	case move.Kind == TimerMove:
		return m.TimerName(move.Timer)
	case move.Name != "":
		return move.Name
	}
	return move.Kind.String()
}

// StepName names a move that takes msg, or no message, in an error.
func (m *Model) StepName(move Move, msg Message) (name string) {
	defer func() {
		if recover() != nil { // the fault may lie in the very code that names messages
			name = fmt.Sprintf("%s, step '%s'", m.HostName(move.Host), move.Kind)
		}
	}()
	step := m.Label(move, msg, new(Effects))
	if move.Kind.TakesMessage() {
		step = fmt.Sprintf("%s %s from %s", move.Kind, m.MessageText(msg), m.HostName(move.From))
	}
	return fmt.Sprintf("%s, step '%s'", m.HostName(move.Host), step)
}

// A Run is a path through a model's states.
type Run struct {
	// Start has each host's choices in its start-up code. It is nil if there were none.
	Start [][]int
	Moves []Move
	// Loop is how many of the last moves repeat for ever, or 0.
	Loop int
}
