package simulate

import (
	"fmt"

	"dq/model"
)

// A host is a node, and where it stands in time.
type host struct {
	node  *model.Node
	id    int
	began int64 // the first tick of its last step
	free  int64 // the tick after that step
	// due is when the last step next shows, by a message that leaves or a transmission
	// that starts, or never. The host takes no further step until then.
	due   int64
	sent  int   // how many of the step's sends have left
	start int64 // of a transmission that has yet to start, or never
	code  int64 // when its request or release is ready to begin, or never
	wake  int64 // when a timer or a step of a Stepper is, or never
	entry int64 // the tick after its wait loop falls through, or blocked or unknown

	active   bool // see engine.active
	restless bool // a timer is set, or a step of the protocol is on offer
	watched  bool // each step needs engine.follow
	locks    bool
	inside   bool
	inbox
	effects model.Effects

	event, requested, released int64 // of the latest request, and the latest release
	entriesBefore              int64 // of all hosts, when it was first seen waiting
	events, counter            source
	timers                     timers
	stepper                    *stepper
	dice                       dice
}

// The values of host.entry that are no tick.
const (
	blocked = never + 1
	unknown = never + 2
)

// notItsTurn stands for the present tick when a host advances in another's turn.
const notItsTurn = -1

// advance takes a host as far as it can go, and schedules its next turn.
//
// Others see only its sends, its transmissions and its releases, so only those wait
// for its turn. Any message still to be posted will come after those in its inbox,
// so until that is empty the host can run ahead of the present.
func (e *engine) advance(h *host, now int64) {
	n := h.node
	for {
		if h.due != never {
			if h.due > now {
				e.sleep(h, h.due, true)
				return
			}
			e.show(h)
			continue
		}
		t := h.free
		if h.arrival > t {
			t = min(h.arrival, max(t, min(h.code, h.wake)))
		}
		runs := t <= now || h.arrival != never && t < e.horizon
		if t > h.free && n.Polling() {
			e.doing, e.doer = model.PollMove, h.id
			if !runs && h.entry == unknown {
				h.entry = blocked
				if left := n.UntilEntry(); left != model.Forever {
					h.entry = h.free + left
				}
			}
			if h.entry <= t {
				if !runs && h.entry > now {
					e.sleep(h, h.entry, true)
					return
				}
				e.fallThrough(h)
				continue
			}
			if runs && e.spin(h, t) {
				continue
			}
		}
		switch {
		case !runs:
			e.sleep(h, t, h.arrival != never || h.restless || h.inside || h.entry < never)
			return
		case h.arrival <= t:
			h.pop()
			e.doing, e.doer = model.ReceiveMove, h.id
			from, port, m := h.last()
			n.Receive(&h.effects, from, port, m)
			e.finish(h, t)
		case h.wake <= t:
			e.takeOwn(h, t)
		case !h.inside:
			e.request(h, t)
		case t > now:
			e.sleep(h, t, true)
			return
		default:
			e.release(h)
		}
	}
}

func (e *engine) sleep(h *host, until int64, active bool) {
	e.setActive(&h.active, active)
	e.schedule.set(h.id, until)
}

// spin polls up to a tick, and reports whether the loop fell through on the way.
func (e *engine) spin(h *host, until int64) bool {
	if after := h.node.Spin(until - h.free); after > 0 {
		e.enter(h, h.free+after)
		return true
	}
	if e.record != nil {
		e.recordPolls(h, until)
	}
	return false
}

func (e *engine) fallThrough(h *host) {
	h.node.FallThrough()
	e.enter(h, h.entry)
}

// enter ends a wait loop, whose last statement ran in the tick before start.
func (e *engine) enter(h *host, start int64) {
	if e.record != nil {
		e.recordPolls(h, start-1)
		h.free = start - 1
		e.recordPolls(h, start)
	}
	h.began, h.free, h.start, h.due = start-1, start, start, start
	if h.watched {
		e.follow(h)
	}
}

func (e *engine) request(h *host, t int64) {
	if h.code = never; e.closed {
		return
	}
	h.event, h.requested, h.entriesBefore = h.events.take(), t, e.entries
	e.waiting++
	e.doing, e.doer = model.RequestMove, h.id
	h.node.Request(&h.effects)
	e.finish(h, t)
}

func (e *engine) release(h *host) {
	if e.lastRelease != e.now {
		e.lastRelease, e.releases = e.now, 0
	}
	e.releases++
	e.inside--
	e.handOver = e.now
	h.inside, h.released, h.code = false, e.now, h.events.next
	e.doing, e.doer = model.ReleaseMove, h.id
	h.node.Release(&h.effects)
	e.finish(h, e.now)
}

// finish books the effects of a step that began in tick t.
func (e *engine) finish(h *host, t int64) {
	fx := &h.effects
	h.began, h.free, h.entry, h.sent = t, t+fx.Ticks, unknown, 0
	if len(fx.Sends) > 0 {
		h.due = t + fx.Sends[0].At
	}
	if fx.Entered {
		h.start = t + fx.EnteredAt
		h.due = min(h.due, h.start)
	}
	if h.watched || len(fx.Timers) > 0 || fx.Ticks > MaxTicks || h.due < t {
		e.finishRare(h)
	}
	e.spend(1 + len(fx.Sends))
}

func (e *engine) finishRare(h *host) {
	if h.effects.Ticks > MaxTicks || h.due < h.began {
		panic(fmt.Errorf("a step must cost from 1 to %d ticks", int64(MaxTicks)))
	}
	for _, c := range h.effects.Timers {
		h.timers.change(c, h.began)
	}
	if e.record != nil {
		e.recordStep(h)
	}
	e.follow(h)
}

// follow finds out what a step has enabled, and whether the properties still hold.
func (e *engine) follow(h *host) {
	n := h.node
	h.wake, h.restless = h.timers.due(), len(h.timers) > 0
	if n.Phase == model.Idle {
		if h.code = never; n.CanRequest() {
			h.code = h.events.next
		}
	}
	if h.stepper != nil {
		e.listSteps(h)
	}
	if e.watcher != nil && e.doing != model.StartMove {
		e.watch(h)
	}
}

// show lets the others see what a host's last step does in the present tick.
func (e *engine) show(h *host) {
	if h.start <= e.now {
		e.transmit(h)
	}
	sends, due := h.effects.Sends, h.start
	for first := h.sent; h.sent < len(sends); h.sent++ {
		s := &sends[h.sent]
		if leaves := h.began + s.At; leaves > e.now {
			due = min(due, leaves)
			break
		}
		if h.sent == first {
			e.counts.sends++
		}
		e.send(h.id, s)
	}
	h.due = due
}
