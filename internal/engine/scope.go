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
	Lose      int `json:"lose"`                // any one message in flight vanishes
	Duplicate int `json:"duplicate"`           // a message is delivered and stays in place
	Crash     int `json:"crash"`               // a host stops for good, and messages to it vanish
	Early     int `json:"early"`               // a timer fires while a message is in flight
	Restart   int `json:"restart,omitempty"`   // a host goes down, and comes up again with only what is durable
	Partition int `json:"partition,omitempty"` // the hosts split into two sides, until they heal
	Pause     int `json:"pause,omitempty"`     // a host's timers may fire late by any amount
}

// all lists the budgets, in the order of the table.
func (b Budgets) all() (budgets []int) {
	for i := range rules {
		if budget := rules[i].Budget; budget != nil {
			budgets = append(budgets, *budget(&b))
		}
	}
	return budgets
}

// Spend returns the budgets after a move of some kind, and whether they allow it.
// Only a timer that is early spends its budget.
func (b Budgets) Spend(kind MoveKind, early bool) (Budgets, bool) {
	if rules[kind].Budget == nil || kind == TimerMove && !early {
		return b, true
	}
	spent := b // declared only here, since the call below moves it to the heap
	left := rules[kind].Budget(&spent)
	allowed := *left != 0
	if *left > 0 {
		*left--
	}
	return spent, allowed
}

// A Scope is what may happen in a run, besides the protocol's own steps.
type Scope struct {
	// Requests has each host's number of requests, or one number for all. A number
	// may be Unlimited. Empty means 1.
	Requests  []int `json:"requests"`
	Grain     Grain `json:"grain"`
	Unordered bool  `json:"unordered"`
	// Any makes the network a set that only grows: a message may arrive any number of
	// times, in any order, or never, and a timer may fire at any moment.
	Any bool `json:"any_network,omitempty"`
	// Timed keeps time. A timer of d ticks then fires from d(1-Drift) to d(1+Drift) after it was set.
	Timed bool    `json:"timed,omitempty"`
	Drift float64 `json:"drift,omitempty"`
	Budgets
	// Islands, unless it is nil, has a number for each host, which it shares with the hosts
	// that it exchanges messages with. A timer is early only for messages on its own island.
	// The checker finds them itself.
	Islands []int `json:"islands,omitempty"`
	// UnorderedTimers lets one host's timers fire in any order, as in traces of version 1.
	UnorderedTimers bool `json:"-"`
}

// NewNode returns a host or a monitor that has not yet started, for a run in this scope.
// Where its timers may fire in any order, their lengths are left out of its state.
func (s *Scope) NewNode(m *Model, id int) (*Node, error) {
	n, err := m.NewNode(id, s.RequestsOf(id))
	if err == nil && (s.UnorderedTimers || s.Any && !s.Timed) {
		n.able |= OneTimer
	}
	return n, err
}

// Rations reports whether a timer spends the budget Early, if it fires while a message is in flight.
func (s *Scope) Rations(timer int) bool { return !s.Any && (!s.Timed || timer < 0) }

// SameIsland reports whether a message to or from one host makes the other's timers early.
func (s *Scope) SameIsland(a, b int) bool { return s.Islands == nil || s.Islands[a] == s.Islands[b] }

// Allows reports whether the scope has any step of some kind.
func (s *Scope) Allows(kind MoveKind) bool {
	switch kind {
	case HealMove:
		return s.Partition != 0
	case UpMove:
		return s.Restart != 0
	case MissMove:
		return !s.Any && (s.Partition != 0 || s.Restart != 0)
	}
	_, allowed := s.Spend(kind, false)
	return allowed
}

// Consumes reports whether a step of some kind takes its message out of the channel.
func (s *Scope) Consumes(kind MoveKind) bool { return rules[kind].Consumes && !s.Any }

// Ordered reports whether a channel's messages arrive in the order sent.
func (s *Scope) Ordered() bool { return !s.Unordered && !s.Any }

// DefaultScope has one request a host, FIFO channels, no faults and one early timer.
func DefaultScope() Scope { return Scope{Requests: []int{1}, Budgets: Budgets{Early: 1}} }

// RequestsOf is how many requests a host may make.
func (s Scope) RequestsOf(id int) int {
	if len(s.Requests) == 0 {
		return 1
	}
	return s.Requests[min(id, len(s.Requests)-1)]
}

// Faults lists the kinds of fault that have a budget.
func (s *Scope) Faults() []MoveKind {
	return KindsThat(func(r *Rule) bool { return r.Class == FaultClass && r.Budget != nil && *r.Budget(&s.Budgets) != 0 })
}

// Faulty reports whether any fault may happen.
func (s *Scope) Faulty() bool { return s.Any || s.Faults() != nil }

// ExpectedKinds lists the kinds of move that a thorough search of a model sees, besides its Labels.
func (s *Scope) ExpectedKinds(m *Model) []MoveKind {
	if m.Lock {
		return append([]MoveKind{RequestMove, ReleaseMove}, s.Faults()...)
	}
	return s.Faults()
}

// Check reports whether the scope suits a model.
func (s Scope) Check(m *Model) error {
	if n := len(s.Requests); n > 1 && n != m.Hosts {
		return fmt.Errorf("requests are listed for %d hosts, but there are %d", n, m.Hosts)
	}
	switch {
	case slices.Min(append(s.all(), s.Requests...)) < Unlimited:
		return errors.New("a number of requests or a budget is negative")
	case !(s.Drift >= 0 && s.Drift < 1) || s.Drift > 0 && !s.Timed:
		return errors.New("the drift must be at least 0 and below 1, in a scope that keeps time")
	case s.Pause != 0 && !s.Timed:
		return errors.New("a pause needs a drift; without one, timers may already fire at any time")
	case s.Any && (s.Lose != 0 || s.Duplicate != 0 || s.Crash != 0 || s.Partition != 0):
		return errors.New("any network already covers every loss, duplication, crash and partition; leave their budgets out")
	case s.Islands != nil && len(s.Islands) != m.Hosts:
		return fmt.Errorf("islands are listed for %d hosts, but there are %d", len(s.Islands), m.Hosts)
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
func (s *Scope) Takes(kind MoveKind, contents []Message, i int) bool {
	switch {
	case i == 0:
		return true
	case !s.Ordered():
		return !slices.Contains(contents[:i], contents[i])
	}
	return rules[kind].Needs == NeedsMessage && contents[i-1] != contents[i]
}

// Normalize reorders a channel's contents in place, so that channels that behave
// alike are equal.
func (s *Scope) Normalize(contents []Message) {
	if !s.Ordered() {
		slices.SortFunc(contents, Message.Compare)
	}
}
