package simulate

import (
	"bytes"
	"errors"
	"slices"

	"dq/internal/engine"
)

// A stepper is what the simulator keeps for a host that takes steps of its own.
type stepper struct {
	own, events []engine.Move // on offer now
	eventAt     int64         // when one of the events is taken, or never
	// silent counts its latest steps, if all were its own and sent nothing.
	silent int
	trial  *engine.Node // on which steps are tried
	before []byte
	after  []byte
}

// silentSteps is how many steps a lock's host takes in a row, sending nothing,
// before the simulator looks whether they still change anything. Other models are
// always looked at, since when they come to rest is their result.
const silentSteps = 16

// listSteps finds the steps that a host offers after its last one.
func (e *player) listSteps(h *host) {
	s, own := h.stepper, e.doing == engine.OwnMove || e.doing == engine.EventMove
	if s.silent++; !own || len(h.effects.Sends) > 0 {
		s.silent = 0
	}
	e.listing = true
	s.own, s.events = h.node.OwnSteps(s.own[:0]), s.events[:0]
	e.listing = false
	s.own = slices.DeleteFunc(s.own, func(m engine.Move) bool {
		if m.Kind == engine.EventMove {
			s.events = append(s.events, m)
		}
		return m.Kind == engine.EventMove
	})
	if !e.model.Lock || s.silent >= silentSteps {
		s.own, s.events = e.unlessIdle(h, s.own), e.unlessIdle(h, s.events)
	}
	switch {
	case len(s.events) == 0 || e.draining:
		s.eventAt = never
	case e.Script != nil && !h.locks:
		s.eventAt = h.events.next
	case s.eventAt == never:
		s.eventAt = h.free + h.dice.upTo(e.Gap)
	}
	h.wake = min(h.wake, s.eventAt)
	if len(s.own) > 0 {
		h.wake, h.restless = h.free, true
	}
}

// unlessIdle returns the steps, or none if no outcome of any would change anything.
func (e *player) unlessIdle(h *host, steps []engine.Move) []engine.Move {
	if len(steps) == 0 {
		return steps
	}
	s := h.stepper
	if s.trial == nil {
		var err error
		if s.trial, err = h.node.Clone(); err != nil {
			panic(halt{err})
		}
	}
	s.before = h.node.AppendState(s.before[:0])
	s.trial.LoadState(string(s.before), false)
	for _, step := range steps {
		for step.Choices = []int{}; step.Choices != nil; step.Choices = e.trial.NextOutcomes() {
			// A step with a fault is reported when it is drawn.
			if s.trial.Do(&e.trial, step, engine.Message{}, engine.StatementGrain) != nil || len(e.trial.Sends) > 0 {
				return steps
			}
			if s.after = s.trial.AppendState(s.after[:0]); !bytes.Equal(s.before, s.after) {
				return steps
			}
			e.spend(1)
		}
	}
	return steps[:0]
}

// takeOwn fires a timer that is due, or else draws among all that is
// ready: each step of the protocol, an event, and the transmit code.
func (e *player) takeOwn(h *host) {
	t := h.began
	e.doer = h.id
	if h.timers.due() <= t {
		e.doing, e.step = engine.TimerMove, engine.Move{Timer: h.timers.pop()}
		h.node.Fire(&h.effects, e.step.Timer)
		e.finish(h, noSender)
		if !h.watched {
			e.follow(h)
		}
		return
	}
	s := h.stepper
	event, ready := len(s.own), len(s.own)
	if s.eventAt <= t {
		ready++
	}
	code := ready
	if h.code <= t || h.node.Polling() {
		ready++
	}
	switch drawn := h.dice.below(ready); {
	case drawn < event:
		e.take(h, s.own[drawn])
	case drawn < code && e.draining:
		e.follow(h)
	case drawn < code:
		if s.eventAt = never; e.Script != nil && !h.locks {
			h.events.take()
		}
		e.take(h, s.events[h.dice.below(len(s.events))])
	case h.node.Polling():
		if h.entry == t+1 {
			e.fallThrough(h)
		} else {
			if e.record != nil {
				e.recordPolls(h, t+1)
			}
			h.pollUntil(t + 1)
		}
	case h.inside:
		e.release(h)
	default:
		e.request(h)
	}
}

func (e *player) take(h *host, step engine.Move) {
	e.doing, e.step = step.Kind, step
	if !h.node.Take(&h.effects, step) {
		panic(errors.New("the host offered this step and then did not, though nothing had changed"))
	}
	e.finish(h, noSender)
}
