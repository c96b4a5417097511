package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Grain is how much of the wait loop is one step.
type Grain uint8

const (
	// StepGrain enters in one step, once nothing blocks the host.
	StepGrain Grain = iota
	// StatementGrain makes each statement of the wait loop a step.
	StatementGrain
)

func (g Grain) String() string { return [...]string{"step", "statement"}[g] }

// MarshalText writes the grain's name.
func (g Grain) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads the grain's name.
func (g *Grain) UnmarshalText(text []byte) error {
	for _, *g = range []Grain{StepGrain, StatementGrain} {
		if g.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("unknown grain %q; it is step or statement", text)
}

// Budgets say how often, in a whole run, each fault may happen. Any may be Unlimited.
type Budgets struct {
	Lose      int `json:"lose"`      // any one message in flight vanishes
	Duplicate int `json:"duplicate"` // a message is delivered and stays in place
	Crash     int `json:"crash"`     // a host stops for good, and messages to it vanish
	Early     int `json:"early"`     // a timer fires while a message is in flight
}

// Spend returns the budgets after a move of some kind, and whether they allow it.
func (b Budgets) Spend(kind MoveKind, inFlight bool) (Budgets, bool) {
	var left *int
	switch {
	case kind == LoseMove:
		left = &b.Lose
	case kind == DuplicateMove:
		left = &b.Duplicate
	case kind == CrashMove:
		left = &b.Crash
	case kind == TimerMove && inFlight:
		left = &b.Early
	default:
		return b, true
	}
	allowed := *left != 0
	if *left > 0 {
		*left--
	}
	return b, allowed
}

// Forced reports whether a fair run must take a move of this kind that stays
// enabled. Requests, faults and early timers are never forced.
func (k MoveKind) Forced(inFlight bool) bool {
	return k.Class() == ProtocolClass || k == TimerMove && !inFlight
}

// A Scope is what may happen in a run, besides the protocol's own steps.
type Scope struct {
	// Requests has each host's number of requests, or one number for all. A number
	// may be Unlimited. Empty means 1.
	Requests  []int `json:"requests"`
	Grain     Grain `json:"grain"`
	Unordered bool  `json:"unordered"`
	Budgets
}

// DefaultScope has one request a host, FIFO channels, no faults and one early timer.
func DefaultScope() Scope { return Scope{Requests: []int{1}, Budgets: Budgets{Early: 1}} }

// RequestsOf is how many requests a host may make.
func (s Scope) RequestsOf(id int) int {
	if len(s.Requests) == 0 {
		return 1
	}
	return s.Requests[min(id, len(s.Requests)-1)]
}

// Faulty reports whether any loss, duplication or crash may happen.
func (s Scope) Faulty() bool { return s.Lose != 0 || s.Duplicate != 0 || s.Crash != 0 }

// ExpectedKinds lists the kinds of move that a thorough search of a model sees, besides its Labels.
func (s Scope) ExpectedKinds(m *Model) (kinds []MoveKind) {
	for kind, expected := range [...]bool{
		RequestMove: m.Lock, ReleaseMove: m.Lock, DuplicateMove: s.Duplicate != 0, LoseMove: s.Lose != 0, CrashMove: s.Crash != 0,
	} {
		if expected {
			kinds = append(kinds, MoveKind(kind))
		}
	}
	return kinds
}

// Check reports whether the scope suits a model.
func (s Scope) Check(m *Model) error {
	if n := len(s.Requests); n > 1 && n != m.Hosts {
		return fmt.Errorf("requests are listed for %d hosts, but there are %d", n, m.Hosts)
	}
	if slices.Min(append([]int{s.Lose, s.Duplicate, s.Crash, s.Early}, s.Requests...)) < Unlimited {
		return errors.New("a number of requests or a budget is negative")
	}
	return nil
}

// A Channel carries messages from one host to another. Port 0 is the direct one.
type Channel struct{ From, To, Port int }

// Compare orders channels by receiver, sender and port.
func (c Channel) Compare(other Channel) int {
	return cmp.Or(cmp.Compare(c.To, other.To), cmp.Compare(c.From, other.From), cmp.Compare(c.Port, other.Port))
}

// ChannelName is what a channel is called in output.
func (m *Model) ChannelName(c Channel) string {
	name := m.HostName(c.From) + " → " + m.HostName(c.To)
	if c.Port > 0 {
		name += " (" + m.Queues[c.Port-1].Name + ")"
	}
	return name
}

// Takes reports whether a move of some kind may take message i of a channel. Of
// equal messages that would leave the same channel behind, only the first counts.
func (s Scope) Takes(kind MoveKind, contents []Message, i int) bool {
	switch {
	case i == 0:
		return true
	case s.Unordered:
		return !slices.Contains(contents[:i], contents[i])
	}
	return kind == LoseMove && contents[i-1] != contents[i]
}

// Normalize reorders a channel's contents in place, so that channels that behave
// alike are equal.
func (s Scope) Normalize(contents []Message) {
	if s.Unordered {
		slices.SortFunc(contents, Message.Compare)
	}
}
