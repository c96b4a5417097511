package simulate

import (
	"fmt"
	"strings"

	"dq/internal/engine"
	"dq/invariants"
)

// overtime is the part of a lock's run beyond T, in which no time is measured.
type overtime struct {
	begun    bool
	draining bool  // no new request or event begins
	passes   int64 // transmissions of others since Config.Host had an event to serve
	// The work done, the tick and the entries, when the run was last seen to progress.
	workThen, tickThen, entriesThen int64
}

// How long a host must be passed over, in transmissions of others, to look stuck
// at T, and for the wait for its first transmission to be given up.
func (p *player) suspiciousPasses() int64 { return 2 * int64(len(p.hosts)) }
func (p *player) hopelessPasses() int64   { return 20*int64(len(p.hosts)) + 10_000 }

// How much work, with no transmission, makes a run look stalled at T, and shows that it is.
func (p *player) suspiciousWork() int64 { return 20*int64(len(p.hosts)*len(p.hosts)) + 2*fuelPerCheck }
func (p *player) hopelessWork() int64   { return p.suspiciousWork() + 2_000_000 }

// patience is far longer than any message needs to visit every host.
func (p *player) patience() int64 {
	return min(100*int64(len(p.hosts))*(p.config.Latency+p.config.Jitter), lastTick)
}

// runOn waits for the first transmission of Config.Host if there has been none,
// and then makes sure that no host is stuck for good.
func (p *player) runOn() {
	p.overtime.begun, p.referee.mayEnd, p.turns.end = true, false, lastTick
	p.choosePace()
	if p.config.RunOn && p.result.Delay.Count == 0 {
		p.awaitFirst()
	}
	passedOver := func(h *host) bool {
		return isWaiting(h) && p.section.entries-h.claim.entriesBefore > p.suspiciousPasses()
	}
	if p.hostsThat(passedOver) != nil || p.budget.work-p.overtime.workThen > p.suspiciousWork() {
		p.drain()
	}
}

func isWaiting(h *host) bool { return h.node.Phase == engine.Waiting }

func (p *player) awaitFirst() {
	if !p.hasEventBy(never - 1) {
		p.giveUp("it has no event to serve")
	}
	p.play(lastTick)
	switch {
	case p.result.First != nil:
	case p.overtime.passes > p.hopelessPasses():
		p.drain()
		p.giveUp(fmt.Sprintf("others transmitted %d times while it had an event to serve", p.hopelessPasses()))
	default:
		p.giveUp("nothing is left to happen")
	}
}

// hasEventBy reports whether the first event of Config.Host comes by a tick.
func (p *player) hasEventBy(tick int64) bool {
	hosts := p.hosts
	if p.config.Host != AllHosts {
		hosts = hosts[p.config.Host:][:1]
	}
	for i := range hosts {
		if h := &hosts[i]; h.claim.locks && (h.events.taken > 0 || h.events.next <= tick) {
			return true
		}
	}
	return false
}

func (p *player) giveUp(why string) {
	who := "the model"
	if p.config.Host != AllHosts {
		who = p.model.HostName(p.config.Host)
	}
	haltOn(fmt.Errorf("%s %w: %s", who, ErrNeverTransmits, why))
}

// drain lets the waiting hosts finish, with no new requests. One that cannot is deadlocked.
func (p *player) drain() {
	p.overtime.draining = true
	if p.section.waiting > 0 {
		p.play(lastTick)
	}
}

// settle lets every request that has begun run its whole course, and notes the traffic by then.
func (p *player) settle() {
	p.drain()
	for p.section.inside > 0 {
		p.playOneTick()
	}
	p.play(p.lastStepEnds()) // the messages of the last release leave
	p.result.Settled = p.traffic()
	// Some protocols have yet to answer or confirm those. Others pass a token on for ever, which is no part of a request.
	for end := p.now + p.patience(); p.now < end; p.playOneTick() {
		if p.turns.active == 0 && p.turns.wheel.empty() {
			p.result.Settled = p.traffic()
			return
		}
	}
}

// playOneTick plays the next tick that has a turn.
func (p *player) playOneTick() {
	turn := min(p.turns.schedule.first(), p.turns.wheel.only)
	if p.turns.wheel.ticks != 0 {
		turn = min(turn, turnOf(p.turns.wheel.first(p.now), 0))
	}
	if turn>>hostBits >= lastTick {
		panic(halt{})
	}
	p.play(turn>>hostBits + 1)
}

// transmitLate ends play once the transmission has come that it waits for.
func (p *player) transmitLate(s Sample) {
	o := &p.overtime
	switch {
	case o.draining:
		if p.section.waiting == 0 {
			p.turns.limit = 0
		}
	case p.result.First != nil:
	case p.measures(s.Host):
		p.result.First, p.turns.limit = &s, 0
	case p.hasEventBy(p.now):
		o.passes++
		if o.passes > p.hopelessPasses() {
			p.turns.limit = 0
		}
	}
}

// checkStall gives up on a protocol that keeps busy, say with retransmissions,
// and lets nobody in.
func (p *player) checkStall() {
	o := &p.overtime
	switch {
	case p.budget.work-o.workThen <= p.hopelessWork() || p.now-o.tickThen <= p.patience():
	case p.faults.underWay > 0 && o.draining: // its end may free the hosts, but is too far off to wait for
		panic(halt{})
	case p.faults.underWay > 0:
		p.giveUp("a fault lasts too long to wait for its end")
	case p.section.waiting > 0:
		// A run cannot show "for ever", so say what it did show.
		v := invariants.Starved(p.model, p.hostsThat(isWaiting))
		who, _, _ := strings.Cut(v.Text, " for ever")
		v.Text = fmt.Sprintf("%s, and the protocol has let no host in since tick %d", who, o.tickThen)
		p.fail(p.now, v)
	case o.draining: // a fault has taken the last waiting host
		p.turns.limit = 0
	default:
		p.giveUp("it is never ready to request")
	}
}

// noteProgress restarts the count toward a stall, unless some host is kept from transmitting.
func (p *player) noteProgress() {
	o, c := &p.overtime, &p.section
	kept := c.waiting > 0 || o.draining || o.begun && p.hasEventBy(p.now)
	if !kept || c.inside > 0 || c.entries != o.entriesThen {
		o.workThen, o.tickThen, o.entriesThen = p.budget.work, p.now, c.entries
	}
}
