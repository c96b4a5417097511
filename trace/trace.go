// Package trace is a run of a model as data: its file format, its replay, and its
// text and diagrams.
//
// A [Trace] is always made by running the steps on a [engine.World], so what it
// shows is what the model does. [New] makes one from a checker's run, a [Recorder]
// from a timed run, and [File.Replay] from what [Read] gives.
package trace

import (
	"errors"
	"fmt"

	"dq/internal/engine"
	"dq/model"
)

// MaxSteps is the most steps that a trace may have, not counting its lead-in.
const MaxSteps = 1_000_000

var errTooLong = fmt.Errorf("a trace may have at most %d steps", MaxSteps)

// A Trace is a run with all that each step did. Its File is what gets saved.
type Trace struct {
	File
	model   *model.Model
	flights []Flight
	phases  []engine.Phase // before the first step
}

// A Step is a move and what came of it. Steps are numbered from 1.
type Step struct {
	engine.Move
	// Tick is when the step began, in a timed run.
	Tick *int64 `json:"tick,omitempty"`
	// Repeat, if above 1, is how many statements of the wait loop a poll stands for.
	Repeat int `json:"repeat,omitempty"`
	// Text says what the host did. It is for people, and a replay ignores it.
	Text    string   `json:"text"`
	Lane    string   `json:"lane,omitempty"`
	Message string   `json:"message,omitempty"` // the one received, duplicated or lost
	Sends   []Send   `json:"sends,omitempty"`
	Phase   string   `json:"phase,omitempty"` // the host's new phase, if it changed
	Changes []Change `json:"changes,omitempty"`

	caption string // Text for a diagram, where arrows show the senders and receivers
	sequel  string // what Text says after the receipt of a message
	marked  bool   // it is a fault, an overtaking, a drop or an early timer
}

// A Send is a message that a step sent to some hosts.
type Send struct {
	Message string `json:"message"`
	To      []int  `json:"to"`
	Queue   string `json:"queue,omitempty"`
}

// A Change is a variable, or a part of one such as msgq[1], that a step changed.
type Change struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// A Flight is one message's time in a channel. The copy that a duplication leaves
// behind is a flight of its own.
type Flight struct {
	Channel engine.Channel
	Message string
	Kind    string // of the message
	// Sent is the step that sent it, or 0 if it was in flight before the first.
	// Ended is the step that took it out of its channel, or 0 if none did.
	Sent, Ended int
	Fate        Fate
	// Copied is the step whose duplication left it behind, or 0.
	Copied int
}

// Fate is what became of a message.
type Fate uint8

// A message Vanishes when its receiver has crashed. One that Overtakes is received
// before an older one in its channel.
const (
	InFlight Fate = iota
	Received
	Overtakes
	Lost
	Vanishes
)

// Model is the model that took the steps.
func (t *Trace) Model() *model.Model { return t.model }

// Flights lists the messages in the order sent.
func (t *Trace) Flights() []Flight { return t.flights }

// New runs a run on the plain model, and judges it by the named properties, or by
// all if there are none. The trace ends at the first violation.
//
// If a step does not fit or the model has a fault, the error is an
// [*invariants.MisfitError], and comes with the trace of the steps before it.
func New(m *model.Model, scope model.Scope, properties []string, run engine.Run) (*Trace, error) {
	if len(run.Moves) > MaxSteps {
		return nil, errTooLong
	}
	p, err := newPlayer(m, scope, properties)
	if err != nil {
		return nil, err
	}
	violation, steps, misfit := p.set.Run(m, scope, run)
	if err := p.start(run.Start); err != nil {
		return p.stop(err)
	}
	for _, move := range run.Moves[:steps] {
		if err := p.step(Step{Move: move}); err != nil {
			return p.stop(err)
		}
	}
	if misfit != nil {
		return p.stop(misfit)
	}
	p.trace.Violation = violation
	if steps == len(run.Moves) {
		p.trace.Loop = run.Loop
	}
	return p.trace, nil
}

// stop ends the trace at an error, and notes it there if it is the model's fault.
func (p *player) stop(err error) (*Trace, error) {
	if fault, ok := errors.AsType[*engine.Bug](err); ok {
		p.trace.Fault = fault.Error()
	}
	return p.trace, err
}

// EachState calls visit with the state before the first step, as step 0, and the
// state after each step. The world is the same one each time.
func (t *Trace) EachState(visit func(step int, w *engine.World)) error {
	w, err := engine.Initial(t.model, t.Scope, t.startChoices())
	if err == nil {
		err = t.LeadIn.play(w)
	}
	for i := 0; err == nil; i++ {
		visit(i, w)
		if i == len(t.Steps) {
			break
		}
		err = apply(w, t.Steps[i].Move, t.Steps[i].Repeat)
	}
	return err
}
