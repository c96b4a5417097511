package simulate

import (
	"fmt"
	"strings"

	"dq/invariants"
)

// overtime is the part of a lock's run beyond T, in which nothing is measured.
type overtime struct {
	runningOn bool
	passes    int64 // transmissions of others since Config.Host had an event to serve
	// The work done, the tick and the entries, when the run was last seen to progress.
	workThen, tickThen, entriesThen int64
}

// How long a host must be passed over, in transmissions of others, to look stuck
// at T, and for the wait for its first transmission to be given up.
func (e *player) suspiciousPasses() int64 { return 2 * int64(len(e.hosts)) }
func (e *player) hopelessPasses() int64   { return 20*int64(len(e.hosts)) + 10_000 }

// How much work, with no transmission, makes a run look stalled at T, and shows that it is.
func (e *player) suspiciousWork() int64 { return 20*int64(len(e.hosts)*len(e.hosts)) + 2*fuelPerLook }
func (e *player) hopelessWork() int64   { return e.suspiciousWork() + 2_000_000 }

// runOn waits for the first transmission of Config.Host if there has been none,
// and then makes sure that no host is stuck for good.
func (e *player) runOn() {
	e.runningOn = true
	e.runAheadTo(lastTick)
	if e.RunOn && e.result.Delay.Count == 0 {
		e.awaitFirst()
	}
	passedOver := func(h *host) bool { return isWaiting(h) && e.entries-h.entriesBefore > e.suspiciousPasses() }
	if e.hostsThat(passedOver) != nil || e.work-e.workThen > e.suspiciousWork() {
		e.drain()
	}
}

func (e *player) awaitFirst() {
	if !e.hasEventBy(never - 1) {
		e.giveUp("it has no event to serve")
	}
	e.play(lastTick)
	switch {
	case e.result.First != nil:
	case e.passes > e.hopelessPasses():
		e.drain()
		e.giveUp(fmt.Sprintf("others transmitted %d times while it had an event to serve", e.hopelessPasses()))
	default:
		e.giveUp("nothing is left to happen")
	}
}

// hasEventBy reports whether the first event of Config.Host comes by a tick.
func (e *player) hasEventBy(tick int64) bool {
	hosts := e.hosts
	if e.Host != AllHosts {
		hosts = hosts[e.Host:][:1]
	}
	for i := range hosts {
		if h := &hosts[i]; h.locks && (h.events.taken > 0 || h.events.next <= tick) {
			return true
		}
	}
	return false
}

func (e *player) giveUp(why string) {
	who := "the model"
	if e.Host != AllHosts {
		who = e.model.HostName(e.Host)
	}
	panic(halt{fmt.Errorf("%s %w: %s", who, ErrNeverTransmits, why)})
}

// drain lets the waiting hosts finish, with no new requests. One that cannot is deadlocked.
func (e *player) drain() {
	if e.draining = true; e.waiting > 0 {
		e.play(lastTick)
	}
}

// transmitLate ends play once the transmission has come that it waits for.
func (e *player) transmitLate(s Sample) {
	switch {
	case e.draining:
		if e.waiting == 0 {
			e.limit = 0
		}
	case e.result.First != nil:
	case e.Host == s.Host || e.Host == AllHosts:
		e.result.First, e.limit = &s, 0
	case e.hasEventBy(e.now):
		if e.passes++; e.passes > e.hopelessPasses() {
			e.limit = 0
		}
	}
}

// checkStall gives up on a protocol that keeps busy, say with retransmissions,
// and lets nobody in.
func (e *player) checkStall() {
	// Far longer than any message needs to visit every host.
	patience := min(100*int64(len(e.hosts))*(e.Latency+e.Jitter), lastTick)
	switch {
	case e.work-e.workThen <= e.hopelessWork() || e.now-e.tickThen <= patience:
	case e.waiting > 0:
		// A run cannot show "for ever", so say what it did show.
		v := invariants.Starved(e.model, e.hostsThat(isWaiting))
		who, _, _ := strings.Cut(v.Text, " for ever")
		v.Text = fmt.Sprintf("%s, and the protocol has let no host in since tick %d", who, e.tickThen)
		e.fail(v, e.now)
	default:
		e.giveUp("it is never ready to request")
	}
}

// noteProgress restarts the count toward a stall, unless some host is kept from transmitting.
func (e *player) noteProgress() {
	kept := e.waiting > 0 || e.runningOn && e.hasEventBy(e.now)
	if !kept || e.inside > 0 || e.entries != e.entriesThen {
		e.workThen, e.tickThen, e.entriesThen = e.work, e.now, e.entries
	}
}
