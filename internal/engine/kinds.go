package engine

import (
	"fmt"
	"slices"
)

// MoveKind is a kind of step. Its number means nothing: files hold its name.
type MoveKind uint8

// The kinds of step. The table below says what each is.
const (
	StartMove   MoveKind = iota // start-up code, before the first step
	RequestMove                 // a host begins a request
	EnterMove                   // the whole wait loop falls through, at step grain
	PollMove                    // one statement of the wait loop, at statement grain
	ReleaseMove
	OwnMove   // a step that a host offers by Steps.Add
	EventMove // a step that a host offers by Steps.AddEvent
	TimerMove
	ReceiveMove
	DuplicateMove // a message is received and stays in its channel
	LoseMove
	CrashMove // a host stops for good
	DownMove  // a host goes down, and loses what is not durable
	UpMove    // it comes up again, and runs its start-up code
	SplitMove // the hosts split into two sides
	HealMove
	MissMove  // a message arrives at a host that is down or across the split, and is lost
	PauseMove // a host stalls, so that its timers may fire late

	// Kinds is how many kinds there are.
	Kinds = iota
)

// Class says who is behind a step.
type Class uint8

// The classes of step. A step of RecoveryClass ends a fault.
const (
	ProtocolClass Class = iota
	EnvironmentClass
	TimerClass
	FaultClass
	RecoveryClass
)

// A Need is what must be there for a step to be enabled, besides its budget.
type Need uint8

const (
	// NeedsOffer is met if the host lists the step in Node.Moves.
	NeedsOffer Need = iota
	// NeedsArrival is met by a message that may arrive next, at a host that can hear it.
	NeedsArrival
	// NeedsBlockedArrival is met by one that may arrive next, at a host that cannot.
	NeedsBlockedArrival
	// NeedsMessage is met by any message in flight.
	NeedsMessage
	// NeedsHost is met by any host in one of Rule.Phases.
	NeedsHost
	// NeedsNetwork leaves it to the Environment. The step belongs to no host.
	NeedsNetwork
)

// A Rule says what a kind of step is, needs, spends and is owed.
type Rule struct {
	Name   string
	Class  Class
	Needs  Need
	Phases []Phase // for NeedsHost
	// Budget picks the budget that the step spends, or is nil. A timer spends its own only when early.
	Budget func(*Budgets) *int
	// Owed says that a fair run cannot put the step off for ever.
	Owed bool
	// Handles says that the receiver's code runs on the message; Consumes, that the message leaves its channel.
	Handles, Consumes bool
	// Stops says that the host loses its timers.
	Stops bool
}

var running = []Phase{Idle, Waiting, Transmitting}

// rules is the one table of steps. World and the checker's expander both read it.
// What a step does to its host is in Node.Do, and to all else in Environment.After.
var rules = [Kinds]Rule{
	StartMove:   {Name: "start", Owed: true},
	RequestMove: {Name: "request", Class: EnvironmentClass},
	EnterMove:   {Name: "enter", Owed: true},
	PollMove:    {Name: "poll", Owed: true},
	ReleaseMove: {Name: "release", Owed: true},
	OwnMove:     {Name: "step", Owed: true},
	EventMove:   {Name: "event", Class: EnvironmentClass},
	TimerMove:   {Name: "timer", Class: TimerClass, Owed: true, Budget: func(b *Budgets) *int { return &b.Early }},
	ReceiveMove: {Name: "receive", Needs: NeedsArrival, Owed: true, Handles: true, Consumes: true},
	DuplicateMove: {
		Name: "duplicate", Class: FaultClass, Needs: NeedsArrival, Handles: true,
		Budget: func(b *Budgets) *int { return &b.Duplicate },
	},
	LoseMove: {
		Name: "lose", Class: FaultClass, Needs: NeedsMessage, Consumes: true,
		Budget: func(b *Budgets) *int { return &b.Lose },
	},
	CrashMove: {
		Name: "crash", Class: FaultClass, Needs: NeedsHost, Phases: append(slices.Clip(running), Down), Stops: true,
		Budget: func(b *Budgets) *int { return &b.Crash },
	},
	DownMove: {
		Name: "down", Class: FaultClass, Needs: NeedsHost, Phases: running, Stops: true,
		Budget: func(b *Budgets) *int { return &b.Restart },
	},
	UpMove: {Name: "up", Class: RecoveryClass, Owed: true},
	SplitMove: {
		Name: "split", Class: FaultClass, Needs: NeedsNetwork,
		Budget: func(b *Budgets) *int { return &b.Partition },
	},
	HealMove: {Name: "heal", Class: RecoveryClass, Needs: NeedsNetwork, Owed: true},
	MissMove: {Name: "miss", Class: FaultClass, Needs: NeedsBlockedArrival, Consumes: true},
	PauseMove: {
		Name: "pause", Class: FaultClass, Needs: NeedsHost, Phases: running,
		Budget: func(b *Budgets) *int { return &b.Pause },
	},
}

// Strikes reports whether a step of NeedsHost can happen to a host in some phase.
func (r *Rule) Strikes(p Phase) bool { return slices.Contains(r.Phases, p) }

// Rule returns the kind's row of the table, which must not be changed.
func (k MoveKind) Rule() *Rule { return &rules[k] }

// Class says who is behind a step of this kind.
func (k MoveKind) Class() Class { return rules[k].Class }

// TakesMessage reports whether a step of this kind acts on a message in flight.
func (k MoveKind) TakesMessage() bool { return rules[k].Handles || rules[k].Consumes }

// KindsThat lists the kinds whose rules pass a test.
func KindsThat(test func(*Rule) bool) (kinds []MoveKind) {
	for kind := range MoveKind(Kinds) {
		if test(kind.Rule()) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (k MoveKind) String() string { return rules[k].Name }

// MarshalText writes the kind's name.
func (k MoveKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads the kind's name.
func (k *MoveKind) UnmarshalText(text []byte) error {
	named := KindsThat(func(r *Rule) bool { return r.Name == string(text) })
	if named == nil {
		return fmt.Errorf("unknown kind of step %q", text)
	}
	*k = named[0]
	return nil
}
