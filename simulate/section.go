package simulate

import (
	"dq/internal/engine"
	"dq/invariants"
)

// This file times a lock: its requests, wait loops, transmissions and releases.

// A section is the critical section, as it stands in the present tick. The nodes'
// own phases may be ahead of it.
type section struct {
	waiting int // hosts between a request and its transmission
	inside  int // hosts between that and their release
	entries int64

	lastRelease int64
	releases    int    // in that tick
	handOver    int64  // the last release, if no transmission has followed it
	sample      Sample // of the latest transmission
}

// A claim is one host's part in the section.
type claim struct {
	locks           bool // it ever requests
	waiting, inside bool
	requested       int64 // the tick of its latest request
	released        int64 // and of its latest release
	entriesBefore   int64 // of all hosts, when that request began
}

func (p *player) request(h *host) {
	h.code = never
	if p.overtime.draining {
		return
	}
	h.events.serve()
	h.claim.waiting, h.claim.requested, h.claim.entriesBefore = true, h.began, p.section.entries
	p.section.waiting++
	p.begin(h, engine.RequestMove)
	h.node.Request(&h.effects)
	p.finish(h, noSender)
}

// pollUntil lets a host poll, if it does, until its next step begins in tick t.
func (h *host) pollUntil(t int64) {
	h.spinner.Pass(t - h.free)
	h.began, h.free = t, t
}

// foreseeEntry works out when the wait loop falls through, if no later step changes the host.
func (h *host) foreseeEntry(from int) {
	mayHaveChanged := h.spinner.Follow(&h.effects, from)
	if !mayHaveChanged {
		return
	}
	h.entry = never
	if left := h.spinner.UntilEntry(); left != engine.Forever {
		h.entry = h.free + left
	}
}

// fallThrough ends a wait loop, whose last statement runs in the tick before the entry.
func (p *player) fallThrough(h *host) {
	start := h.entry
	if p.record != nil {
		p.recordEntry(h)
	}
	h.spinner.FallThrough()
	h.began, h.free, h.start, h.due, h.entry = start-1, start, start, start, never
	if h.watched {
		p.begin(h, engine.PollMove)
		p.follow(h)
	}
}

// transmit starts a host's transmission, in the present tick.
func (p *player) transmit(h *host) {
	c := &p.section
	h.start, h.code = never, p.now+p.config.Hold
	h.claim.waiting, h.claim.inside = false, true
	c.waiting--
	c.inside++
	c.entries++
	// A host that releases in this tick still counts, or with no hold none would ever collide.
	transmitting := c.inside
	if c.lastRelease == p.now {
		transmitting += c.releases
	}
	s := &c.sample
	s.Host, s.Event, s.Request, s.Transmit, s.Release = h.id, h.events.serving, h.claim.requested, p.now, None
	if s.Request < c.handOver && c.handOver < p.now {
		s.Release = c.handOver
	}
	c.handOver = None
	if p.overtime.begun {
		p.transmitLate(*s)
	} else {
		if p.measures(h.id) {
			p.result.Delay.Add(s.Delay())
		}
		if p.config.Observe != nil {
			p.step.host = nobody
			p.config.Observe(s)
			p.step.host = h.id
		}
	}
	if invariants.Collides(p.model, transmitting) {
		p.failCollision()
	}
}

func (p *player) failCollision() {
	transmitting := p.hostsThat(func(h *host) bool { return h.claim.inside || h.claim.released == p.now })
	p.fail(p.now, invariants.Collision(p.model, transmitting))
}

func (p *player) measures(host int) bool { return p.config.Host == host || p.config.Host == AllHosts }

func (p *player) release(h *host) {
	c := &p.section
	if c.lastRelease != p.now {
		c.lastRelease, c.releases = p.now, 0
	}
	c.releases++
	c.inside--
	c.handOver = p.now
	h.claim.inside, h.claim.released, h.code = false, p.now, h.events.next
	p.begin(h, engine.ReleaseMove)
	h.node.Release(&h.effects)
	p.finish(h, noSender)
}

// dropClaim takes a host that stops out of the section. The event of a request
// that was still waiting goes back to the head of its queue.
func (p *player) dropClaim(h *host) {
	if h.claim.waiting {
		p.section.waiting--
		h.events.putBack(h.events.serving)
	}
	if h.claim.inside {
		p.section.inside--
	}
	h.claim.waiting, h.claim.inside = false, false
}
