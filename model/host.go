// Package model describes a distributed protocol once, for every driver.
//
// An author writes a [Host] as a plain struct with methods, which act through a
// [Ctx], and passes a [Def] to [New]. A [Protocol] gives the model a name and
// parameters for the command lines. A host does no I/O, reads no clock and draws no
// random number.
package model

import "dq/internal/engine"

// A Host is a pointer to a struct that holds one host's state. The library
// copies and compares every field, exported or not, as a value: nil and empty
// slices are the same state, and two fields that share memory are refused.
// Tag a field `dq:"-"` to leave it out if it never changes, and `dq:"durable"`
// if it outlives a restart. A type with AppendBinary and UnmarshalBinary methods captures itself.
//
// A host may also be a [Starter], [Locker], [Gate], [Poller], [Stepper], [Timed],
// [Keeper], [Canonicalizer], [Describer] or [Restricted].
type Host[M any] interface {
	// Receive handles one message, and is never interrupted.
	Receive(c *Ctx[M], from int, m M)
}

// A Starter runs code before the first step, and again after each restart.
type Starter[M any] interface{ Start(c *Ctx[M]) }

// A Locker competes for the critical section.
type Locker[M any] interface {
	// Request runs when the host, now waiting, has an event to serve. This step or
	// a later one calls [Ctx.Enter] or [Ctx.Await].
	Request(c *Ctx[M])
	// Release runs when the host, now idle, has transmitted.
	Release(c *Ctx[M])
}

// A Gate is a Locker that cannot always begin a request when it is idle.
type Gate interface{ Ready() bool }

// A Poller waits in the loop that [Ctx.Await] begins.
type Poller interface {
	// Blocks reports whether the entry for another host, j, keeps this one waiting.
	Blocks(j int) bool
}

// A Stepper takes steps of its own, with no message.
type Stepper[M any] interface {
	// Steps lists those enabled now. It must not change the host.
	Steps(s *Steps[M])
}

// A Timed host is told when a timer from [Ctx.SetTimer] fires.
type Timed[M any] interface{ Timeout(c *Ctx[M], timer int) }

// A Keeper says itself what outlives a restart, in place of tags. UnmarshalDurable is
// called on a new host, before Start. A real run stores the bytes on disk.
type Keeper interface {
	MarshalDurable() ([]byte, error)
	UnmarshalDurable(data []byte) error
}

// An ID is a host's number, for the states and messages of a model that sets [Def].Alike.
// Its zero value is host 0, so use -1 for nobody.
type ID = engine.ID

// A Canonicalizer can forget what no longer matters, so that the checker stores
// fewer states. The host must go on to send, enter and satisfy properties
// exactly as it would have. The checker verifies that, and otherwise does without.
type Canonicalizer interface{ Canonical(s Status) }

// A Describer shows its own variables in traces, in place of its fields.
type Describer interface{ Variables() []Variable }

// A Restricted host uses only some of the abilities that its methods give it.
// It lets one Go type stand for hosts of several kinds.
type Restricted interface{ Abilities() Ability }

// Ability is a set of optional host interfaces.
type Ability = engine.Ability

// The abilities of a Locker, Poller, Stepper and Timed host.
const (
	Locks      = engine.Locks
	Polls      = engine.Polls
	TakesSteps = engine.TakesSteps
	SetsTimers = engine.SetsTimers
	// OneTimer adds that the host has a single timer, whose length the checker then need not keep.
	OneTimer = engine.OneTimer
	// AlwaysReady adds that its Ready need not be asked.
	AlwaysReady = engine.AlwaysReady
)

// Phase is where a host stands toward the critical section.
type Phase = engine.Phase

// A host is idle until it requests. A crashed one takes no more steps, and one that is down will restart.
const (
	Idle         = engine.Idle
	Waiting      = engine.Waiting
	Transmitting = engine.Transmitting
	Crashed      = engine.Crashed
	Down         = engine.Down
)

// Status is what the library keeps for each host: its Phase, and in Left the
// requests that it may still make, or [Unlimited].
type Status = engine.Status

// Steps collects the steps that a [Stepper] can take.
type Steps[M any] struct{ offers engine.Offers[Ctx[M]] }

// Add offers a step of the protocol. Fairness goes by name: a step that stays
// enabled is taken in the end.
func (s *Steps[M]) Add(name string, run func(c *Ctx[M])) { s.offers.Add(engine.OwnMove, name, run) }

// AddEvent offers a step of the environment, which like a request need never happen.
func (s *Steps[M]) AddEvent(name string, run func(c *Ctx[M])) {
	s.offers.Add(engine.EventMove, name, run)
}
