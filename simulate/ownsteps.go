package simulate

import (
	"errors"
	"slices"

	"dq/internal/engine"
)

// A stepper is what the simulator keeps for a host that takes steps of its own.
type stepper struct {
	own, events []engine.Move // on offer now: of the protocol, and of the environment
	eventAt     int64         // when one of the events is taken, or never
	queued      bool          // eventAt is that of the first event in the host's queue
	client      bool          // one of its events has called an operation
	// silent counts its latest steps, if all were its own and told nobody anything.
	silent int
}

// silentSteps is how many silent steps a host takes in a row before the simulator tries
// whether they still change anything, which is slow. In a model whose result is the tick
// of rest, every step is tried.
const silentSteps = 16

// listSteps finds the steps that a host offers after its last one.
func (p *player) listSteps(h *host) {
	s, fx := h.stepper, &h.effects
	s.silent++
	if kind := p.step.kind; kind != engine.OwnMove && kind != engine.EventMove || len(fx.Sends)+len(fx.Notices) > 0 {
		s.silent = 0
	}
	p.step.listing = true
	s.own, s.events = h.node.OwnSteps(s.own[:0]), s.events[:0]
	p.step.listing = false
	if len(s.own) > 0 {
		p.sortOffers(h)
	}
	switch {
	case len(s.events) == 0 || p.overtime.draining:
		s.eventAt, s.queued = never, false
	case !h.claim.locks && (p.config.Script != nil || s.client && h.node.Open == ""):
		s.eventAt, s.queued = h.events.next, true
	case s.eventAt == never || s.queued:
		s.eventAt, s.queued = h.free+int64(p.config.Arrivals.draw(&h.dice, p.config.Gap)), false
	}
	h.wake = min(h.wake, s.eventAt)
	if len(s.own) > 0 {
		h.wake, h.offers = h.free, true
	}
}

// sortOffers moves the events out of s.own, and drops either kind if it would change nothing.
func (p *player) sortOffers(h *host) {
	s := h.stepper
	isEvent := func(m engine.Move) bool { return m.Kind == engine.EventMove }
	for _, m := range s.own {
		if isEvent(m) {
			s.events = append(s.events, m)
		}
	}
	s.own = slices.DeleteFunc(s.own, isEvent)
	if (p.model.Lock || p.operations) && s.silent < silentSteps {
		return
	}
	changes := func(m engine.Move) bool { return p.referee.trial.Changes(h.node, m, p.config.grain()) }
	p.spend(len(s.own) + len(s.events))
	if !slices.ContainsFunc(s.own, changes) {
		s.own = s.own[:0]
	}
	if !slices.ContainsFunc(s.events, changes) {
		s.events = s.events[:0]
	}
}

// takeOwn fires a timer that is due, or else draws among all that is
// ready: each step of the protocol, an event, and the transmit code.
func (p *player) takeOwn(h *host) {
	t := h.began
	if next := h.timers.next(h.node); next.due <= t {
		p.fire(h, next.timer)
		return
	}
	s := h.stepper
	polls := h.node.Polling() && (p.config.Cost == Statements || h.entry != never)
	firstEvent, ready := len(s.own), len(s.own)
	if s.eventAt <= t {
		ready++
	}
	firstCode := ready
	if h.code <= t || polls {
		ready++
	}
	switch drawn := h.dice.below(ready); {
	case drawn < firstEvent:
		p.take(h, s.own[drawn])
	case drawn < firstCode:
		p.takeEvent(h)
	case polls && h.entry == t+1:
		p.fallThrough(h)
	case polls:
		if p.record != nil {
			p.recordPolls(h, t+1)
		}
		h.pollUntil(t + 1)
	case h.claim.inside:
		p.release(h)
	default:
		p.request(h)
	}
}

func (p *player) fire(h *host, timer int) {
	h.timers.remove(timer)
	p.begin(h, engine.TimerMove)
	p.step.move = engine.Move{Timer: timer}
	h.node.Fire(&h.effects, timer)
	p.finishUnusual(h, noSender)
}

func (p *player) takeEvent(h *host) {
	s := h.stepper
	if p.overtime.draining {
		p.step.host = h.id
		p.follow(h) // which forgets the event
		return
	}
	if s.queued {
		h.events.serve()
	} else if !h.claim.locks && !s.client {
		h.events.serving = s.eventAt
	}
	s.eventAt = never
	p.take(h, s.events[h.dice.below(len(s.events))])
}

func (p *player) take(h *host, step engine.Move) {
	p.begin(h, step.Kind)
	p.step.move = step
	taken := h.node.Take(&h.effects, step)
	if !taken {
		panic(errors.New("the host offered this step and then did not, though nothing had changed"))
	}
	p.finishUnusual(h, noSender)
}
