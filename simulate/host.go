package simulate

import "dq/internal/engine"

// A host is a node, and where it stands in time.
type host struct {
	node  *engine.Node
	id    int
	began int64 // the first tick of its last step
	free  int64 // the tick after that step
	// due is when the last step next shows, by a message that leaves or a transmission
	// that starts, or never. The host takes no further step until then.
	due int64
	// open is a tick up to which a handler may begin with nothing to come before it,
	// or closed. An open host has an empty inbox, and is scheduled for no later than
	// its own code next acts.
	open    int64
	spinner engine.Spinner
	sent    int   // how many of the last step's sends have left
	start   int64 // of a transmission that has yet to start, or never
	effects engine.Effects

	code  int64 // when its request or release is ready to begin, or never
	wake  int64 // when a timer or a step of a Stepper is, or never
	entry int64 // the tick after its wait loop falls through, or never

	active   int  // 1 if it counts in player.active
	restless bool // a timer is set, or a step of the protocol is on offer
	watched  bool // each step needs player.follow
	opens    bool // it is not watched, and every message arrives after Latency
	locks    bool
	inside   bool
	inbox

	event, requested, released int64 // of the latest request, and the latest release
	entriesBefore              int64 // of all hosts, when that request began
	events, counter            source
	timers                     timers
	stepper                    *stepper
	dice                       dice
}

const (
	closed = -1
	// notItsTurn stands for the present tick when a host advances in another's turn.
	notItsTurn = -1
	// noSender is the sender of a step that is no receipt.
	noSender = -1
)

// advance takes a host as far as it can go, and schedules its next turn.
//
// Others see only its sends, its transmissions and its releases, so only those wait
// for its turn. Any message still to be posted will come after those in its inbox,
// so until that is empty the host can run ahead of the present.
func (e *player) advance(h *host, now int64) {
	for h.open = closed; ; {
		if h.due <= now {
			e.show(h)
		}
		if h.due != never {
			e.hold(h)
			return
		}
		t := h.next()
		if min(t, h.entry) > now && (h.arrival == never || t >= e.horizon) {
			e.wait(h)
			return
		}
		if h.entry <= t {
			if e.fallThrough(h); h.start != now {
				continue
			}
			e.transmit(h)
			// With no hold, the release is mostly what comes next.
			if h.due = never; h.code == now && min(h.arrival, h.wake) > now {
				h.began = now
				e.release(h)
			}
			continue
		}
		if e.record != nil {
			e.recordPolls(h, t)
		}
		h.pollUntil(t)
		switch e.spend(1); {
		case h.arrival <= t:
			e.doing, e.doer = engine.ReceiveMove, h.id
			from, port, m := h.pop()
			h.node.Receive(&h.effects, from, port, m)
			if e.finish(h, from); h.parcels.len() >= leastBatch && !h.watched {
				e.receiveBatch(h)
			}
		case h.wake <= t:
			e.takeOwn(h)
		case !h.inside:
			e.request(h)
		case t > now:
			e.sleep(h, t, 1)
			return
		default:
			e.release(h)
		}
	}
}

// deliver gives a host one of the sender's messages. Most hosts are open to it, and
// nothing follows for their own code, so this is post and advance with all else left out.
func (e *player) deliver(h *host, s *engine.Send) {
	t := max(e.arrival, h.free)
	if t > h.open || h.due != never {
		if e.plainNetwork {
			e.post(h, e.arrival, e.sender, s)
		} else {
			e.route(h, s)
		}
		return
	}
	h.spinner.Pass(t - h.free)
	h.began, e.doing, e.doer = t, engine.ReceiveMove, h.id
	fx := &h.effects
	h.node.Receive(fx, e.sender, s.Port, s.Message)
	if !fx.OnlySent() {
		e.finish(h, e.sender)
		e.advance(h, notItsTurn)
		return
	}
	h.free = h.began + fx.Ticks
	if h.spinner.Heeds(e.sender) && e.foresee(h, e.sender) {
		e.wait(h)
	}
	if len(fx.Sends) > 0 {
		h.due, h.sent = h.began+fx.Sends[0].At, 0
		if h.due-e.now < wheelTicks && len(fx.Sends) < fuelPerLook {
			if e.wheel.ticks != 0 || !e.wheel.addOnly(h.id, h.due) {
				e.wheel.put(h.id, h.due)
			}
		} else {
			e.spend(len(fx.Sends))
			e.hold(h)
		}
	}
}

// next is the tick in which the host's next step begins, unless its wait loop falls through first.
func (h *host) next() int64 { return max(h.free, min(h.arrival, h.code, h.wake)) }

// goesOn reports whether a host has more to do once it has shown what was due.
func (h *host) goesOn() bool { return h.open == closed || h.due != never }

// goOn is advance for a host whose turn came from the wheel, and so needs no other turn set.
func (e *player) goOn(h *host) {
	if h.due-e.now >= wheelTicks {
		e.advance(h, e.now)
	} else if e.wheel.ticks != 0 || !e.wheel.addOnly(h.id, h.due) {
		e.wheel.put(h.id, h.due)
	}
}

// hold schedules a host whose last step has yet to show.
func (e *player) hold(h *host) {
	if h.due == e.now || h.due-e.now >= wheelTicks { // the wheel may be past this tick
		h.open = closed
		e.sleep(h, min(h.due, never), 1)
		return
	}
	if e.wheel.ticks != 0 || !e.wheel.addOnly(h.id, h.due) {
		e.wheel.put(h.id, h.due)
	}
	if min(h.arrival, h.start) == never && h.opens {
		e.wait(h)
	} else {
		h.open = closed
		e.sleep(h, never, 1)
	}
}

// wait schedules a host for its next step.
func (e *player) wait(h *host) {
	t, active := min(max(h.free, min(h.code, h.wake)), h.entry), 1
	if h.arrival != never {
		t = min(t, max(h.free, h.arrival))
	} else {
		if h.entry == never && !h.restless && !h.inside {
			active = 0
		}
		if h.opens {
			h.open = min(t, e.horizon) - 1
		}
	}
	e.sleep(h, t, active)
}

func (e *player) sleep(h *host, until int64, active int) {
	e.active += active - h.active
	h.active = active
	e.schedule.set(h.id, until)
}

// pollUntil lets a host poll, if it does, until its next step begins in tick t.
func (h *host) pollUntil(t int64) {
	h.spinner.Pass(t - h.free)
	h.began, h.free = t, t
}

// foresee finds when the wait loop falls through after a step, and reports whether that may have changed.
func (e *player) foresee(h *host, from int) bool {
	if !h.spinner.Follow(&h.effects, from) {
		return false
	}
	h.entry = never
	if left := h.spinner.UntilEntry(); left != engine.Forever {
		h.entry = h.free + left
	}
	return true
}

// fallThrough ends a wait loop, whose last statement runs in the tick before the entry.
func (e *player) fallThrough(h *host) {
	start := h.entry
	if e.record != nil {
		e.recordPolls(h, start-1)
		h.pollUntil(start - 1)
		e.recordPolls(h, start)
	}
	h.spinner.FallThrough()
	h.began, h.free, h.start, h.due, h.entry = start-1, start, start, start, never
	if h.watched {
		e.doing, e.doer = engine.PollMove, h.id
		e.follow(h)
	}
}

func (e *player) request(h *host) {
	if h.code = never; e.draining {
		return
	}
	h.event, h.requested, h.entriesBefore = h.events.take(), h.began, e.entries
	e.waiting++
	e.doing, e.doer = engine.RequestMove, h.id
	h.node.Request(&h.effects)
	e.finish(h, noSender)
}

func (e *player) release(h *host) {
	if e.lastRelease != e.now {
		e.lastRelease, e.releases = e.now, 0
	}
	e.releases++
	e.inside--
	e.handOver = e.now
	h.inside, h.released, h.code = false, e.now, h.events.next
	e.doing, e.doer = engine.ReleaseMove, h.id
	h.node.Release(&h.effects)
	e.finish(h, noSender)
}

// finish books the effects of a host's step.
func (e *player) finish(h *host, from int) {
	fx := &h.effects
	h.free, h.sent = h.began+fx.Ticks, 0
	if len(fx.Sends) > 0 {
		h.due = h.began + fx.Sends[0].At
	}
	if h.node.Polling() && from == noSender || !fx.OnlySent() || h.spinner.Heeds(max(from, 0)) {
		e.foresee(h, from)
	}
	if !fx.OnlySent() || h.watched || len(fx.Sends) > fuelPerLook {
		e.finishUnusual(h)
	}
}

func (e *player) finishUnusual(h *host) {
	fx := &h.effects
	if fx.Entered {
		h.start = h.began + fx.EnteredAt
		h.due = min(h.due, h.start)
	}
	if h.watched || len(fx.Timers) > 0 {
		for _, c := range fx.Timers {
			h.timers.change(c, h.began)
		}
		if e.record != nil {
			e.recordStep(h)
		}
		e.follow(h)
	}
	e.spend(len(fx.Sends))
}

// follow finds out what a step has enabled, and whether the properties still hold.
func (e *player) follow(h *host) {
	n := h.node
	h.wake, h.restless = h.timers.due(), len(h.timers) > 0
	if n.Phase == engine.Idle {
		if h.code = never; n.CanRequest() {
			h.code = h.events.next
		}
	}
	if h.stepper != nil {
		e.listSteps(h)
	}
	if e.watcher != nil && e.doing != engine.StartMove {
		e.judge(h.began, h.node)
	}
}

// show lets the others see what a host's last step does in the present tick.
func (e *player) show(h *host) {
	if h.start == e.now {
		e.transmit(h)
	}
	e.sender, e.arrival = h.id, e.now+e.Latency
	for first := true; ; first = false {
		sends := h.effects.Sends
		if uint(h.sent) >= uint(len(sends)) {
			h.due = h.start
			return
		}
		s := &sends[h.sent]
		if leaves := h.began + s.At; leaves > e.now {
			h.due = min(h.start, leaves)
			return
		}
		if first {
			e.counts.sends++
		}
		if e.Kinds {
			e.countKind(s)
		}
		if s.To != engine.Everyone {
			e.counts.messages++
			e.deliver(&e.hosts[s.To], s)
		} else {
			e.counts.messages += int64(len(e.hosts) - 1)
			e.fuel -= len(e.hosts)
			for to := 0; to < len(e.hosts); to++ {
				if to != e.sender {
					e.deliver(&e.hosts[to], s)
				}
			}
		}
		h.sent++
	}
}
