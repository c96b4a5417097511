package live

import (
	"dq/internal/engine"
	"dq/invariants"
)

// A host that waits while only requests and events can happen is deadlocked, even if
// one of those would free it. So the run of a lock counts what keeps it from being
// quiet: the messages in flight, and the hosts that are busy.

// followsQuiet reports whether the process can count every message in flight. It
// cannot know what a broker holds from other clients, or from before a restart.
func (r *run) followsQuiet() bool {
	return r.model.Lock && r.whole() && (r.Broker == "" || !r.resumed && len(r.model.Queues) == 0)
}

// stir is how much a host's last step has added to that count.
func (h *host) stir(taken *envelope) (change int64, err error) {
	for range h.effects.Deliveries() {
		change++
	}
	if taken != nil && (taken.receipt == nil || taken.receipt.outside == nil) {
		change--
	}
	// With more messages in hand it will take another step, so it need not find out now.
	activity := invariants.Busy
	if taken == nil || taken == &h.batch[len(h.batch)-1] {
		activity, err = h.trial.ActivityOfHost(h.node, engine.StepGrain)
	}
	busy := activity == invariants.Busy
	switch {
	case busy && !h.busy:
		change++
	case h.busy && !busy:
		change--
	}
	h.busy = busy
	return change, err
}
