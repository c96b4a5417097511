package simulate

import "dq/internal/engine"

// This file books a step once its code has run: when it ends, what it has yet to show,
// and what the host can do next.

// finish books the step that a host has just taken, on a message from some host or noSender.
func (p *player) finish(h *host, from int) {
	fx := &h.effects
	if !fx.OnlySent() || h.watched || len(fx.Sends) > fuelPerCheck {
		p.finishUnusual(h, from)
		return
	}
	h.bookTicks()
	if h.spinner.Heeds(max(from, 0)) || from == noSender && h.node.Polling() {
		h.foreseeEntry(from)
	}
}

func (h *host) bookTicks() {
	fx := &h.effects
	h.free, h.sent = h.began+fx.Ticks, 0
	if len(fx.Sends) > 0 {
		h.due = h.began + fx.Sends[0].At
	}
}

// finishUnusual is finish for any step: also one that did more than send, or that is watched.
func (p *player) finishUnusual(h *host, from int) {
	fx := &h.effects
	if p.config.Cost == Steps {
		p.bookAsOneStep(h)
	} else {
		h.bookTicks()
		h.foreseeEntry(from)
	}
	if fx.Entered {
		h.start = h.began + fx.EnteredAt
		h.due = min(h.due, h.start)
	}
	if len(fx.Notices) > 0 {
		p.notice(h)
	}
	for _, c := range fx.Timers {
		h.timers.change(c, h.began)
	}
	if p.record != nil {
		p.recordStep(h)
	}
	if h.watched || len(fx.Timers) > 0 || p.step.kind == engine.TimerMove || p.step.kind == engine.StartMove {
		p.follow(h)
	}
	p.spend(len(fx.Sends))
}

// bookAsOneStep books a step by the costing [Steps].
func (p *player) bookAsOneStep(h *host) {
	costAsOneStep(&h.effects, p.step.kind, p.config.Card, p.model.Layered())
	h.bookTicks()
	h.entry = never
	if h.node.Polling() && h.node.Clear() {
		h.entry = h.free + 1
	}
}

// costAsOneStep replaces the ticks that a step's code has charged: one for the step, except for
// start-up, and then one per send statement. Its timers and its transmission start after it.
func costAsOneStep(fx *engine.Effects, kind engine.MoveKind, card Card, layered bool) {
	fx.Ticks = 1
	if kind == engine.StartMove {
		fx.Ticks = 0
	}
	var previous engine.Send
	for i, s := range fx.Sends {
		// Ctx.Cost puts several statements in one tick, while a layer makes several messages of one.
		if i == 0 || s.At != previous.At || card == Unicast || !layered && s.Message != previous.Message {
			fx.Ticks++
		}
		previous, fx.Sends[i].At = s, fx.Ticks-1
	}
	fx.EnteredAt = fx.Ticks
	for i, c := range fx.Timers {
		if c.Due >= 0 {
			fx.Timers[i].Due = fx.Ticks + min(c.Least, lastTick)
			if c.Most > c.Least {
				fx.Timers[i].Due += fx.DrawTicks(min(c.Most-c.Least, lastTick))
			}
		}
	}
}

// follow finds out what a step has enabled, and has the new state judged.
func (p *player) follow(h *host) {
	n := h.node
	h.wake, h.offers = h.timers.next(n).due, false
	h.timers.tried = false
	if n.Phase == engine.Idle {
		h.code = never
		if n.CanRequest() {
			h.code = h.events.next
		}
	}
	if h.stepper != nil && h.runs() {
		p.listSteps(h)
	}
	if p.referee.follows && p.step.kind != engine.StartMove {
		p.judge(h.began, h.id)
	}
	if p.faults.waiting != nil {
		p.retryFaults(h)
	}
}
