package live

import (
	"sync/atomic"
	"time"

	"dq/internal/engine"
)

// A lock's run is over once every request is served. But its last messages may
// still be on their way, and some properties can be judged only at rest. So it gets
// a short while to come to rest, which a token that circles for ever uses up.
const (
	windDownTime         = time.Second // with no message waiting
	windDownSteps        = 100
	windDownStepsPerHost = 10
)

// A windDown ends the run of a lock that has all its hosts.
type windDown struct {
	unserved  atomic.Int64 // hosts with a request to make or to finish
	served    atomic.Bool
	stepsLeft atomic.Int64
	lastBusy  time.Time // when checkServed last saw a request or a message
}

func wantsLock(n *engine.Node) bool { return n.Left != 0 || n.Phase != engine.Idle }

// expectRequests is called once the hosts have started.
func (r *run) expectRequests() {
	if !r.model.Lock || !r.whole() {
		return
	}
	unserved := int64(1) // so that the call below sees to a run with no requests
	for _, h := range r.local {
		if wantsLock(h.node) {
			unserved++
		}
	}
	r.windDown.unserved.Store(unserved)
	r.noteServed()
}

// noteServed is told of each host that has had its last turn in the critical section.
func (r *run) noteServed() {
	w := &r.windDown
	unserved := w.unserved.Add(-1)
	if unserved == 0 {
		// Each message that waits may yet be answered.
		w.stepsLeft.Store(windDownSteps + windDownStepsPerHost*int64(len(r.hosts)) + r.flow.load.Load())
		w.served.Store(true)
	}
}

// noteProgress is told of each step. One that only uses up a message is not counted.
func (r *run) noteProgress(h *host, kind engine.MoveKind) {
	switch w := &r.windDown; {
	case kind == engine.ReleaseMove && !wantsLock(h.node):
		r.noteServed()
	case !w.served.Load() || kind == engine.ReceiveMove && len(h.effects.Sends) == 0:
	default:
		left := w.stepsLeft.Add(-1)
		if left < 0 {
			r.stop(ErrServed)
		}
	}
}

// checkServed ends a run that has only its timers left to wait for.
func (r *run) checkServed(now time.Time) {
	switch w := &r.windDown; {
	case !w.served.Load() || r.flow.load.Load() > 0 || w.lastBusy.IsZero():
		w.lastBusy = now
	case now.Sub(w.lastBusy) > windDownTime && r.work.Load() > 0:
		r.stop(ErrServed)
	}
}
