// Package engine steps a model. It is the one definition of what a state is, which
// steps are enabled in it, and what each does.
//
// A driver steps one [Node] at a time and reads the [Effects], or steps a whole
// [World]. The table in kinds.go says what each kind of step is. Authors see none of
// this: package model is their side of it. Nothing here does I/O, reads a clock or
// draws a random number.
package engine

// Ability is a set of the optional things that a host can do.
type Ability uint8

// A host that Locks requests and releases, and one that Polls has a wait loop.
const (
	Locks Ability = 1 << iota
	Polls
	TakesSteps
	SetsTimers
	// OneTimer says that the host never sets more than one, so that its length is no part of the state.
	OneTimer
	// AlwaysReady says that the host's Ready is always true.
	AlwaysReady
)

// Phase is where a host stands toward the critical section.
type Phase uint8

// A host is idle until it requests. A crashed one takes no more steps, and one that is down will restart.
const (
	Idle Phase = iota
	Waiting
	Transmitting
	Crashed
	Down

	// Phases is how many there are.
	Phases = iota
)

func (p Phase) String() string {
	return [Phases]string{Idle: "idle", Waiting: "waiting", Transmitting: "transmitting", Crashed: "crashed", Down: "down"}[p]
}

// Unlimited is a number of requests, or a budget, that never runs out.
const Unlimited = -1

// Status is what the library keeps for each host.
type Status struct {
	Phase Phase
	Left  int // requests that it may still make, or Unlimited
}

// A ReadOnlyNode is a host as a property sees it. Its fields are copies.
type ReadOnlyNode struct {
	Status
	ID   int
	host any
}

// Host returns the author's host, which must not be changed.
func (n *ReadOnlyNode) Host() any { return n.host }

// These are the optional methods of a host that do not depend on its type of message.
type (
	gate          interface{ Ready() bool }
	poller        interface{ Blocks(j int) bool }
	canonicalizer interface{ Canonical(s Status) }
	describer     interface{ Variables() []Variable }
	restricted    interface{ Abilities() Ability }
)

// Offers collects the steps that a host can take by itself. C is the author's Ctx.
type Offers[C any] struct{ list []offer[C] }

type offer[C any] struct {
	name string
	kind MoveKind
	run  func(*C)
}

// Add offers an OwnMove or an EventMove.
func (o *Offers[C]) Add(kind MoveKind, name string, run func(*C)) {
	o.list = append(o.list, offer[C]{name, kind, run})
}

// Len is how many steps there are.
func (o *Offers[C]) Len() int { return len(o.list) }

// At returns what Add was given for one step.
func (o *Offers[C]) At(i int) (kind MoveKind, name string, run func(*C)) {
	return o.list[i].kind, o.list[i].name, o.list[i].run
}
