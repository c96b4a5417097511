package live

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Own steps pause above highWater, and go on at lowWater.
	highWater = 2048
	lowWater  = highWater / 2
	// weightUnit is how many bytes of a message count as one message of the backlog.
	weightUnit = 256
	// longestPause is how long back-pressure may hold back every waiting host.
	longestPause = time.Second
)

func weightOf(size int) int32 { return int32((size + weightUnit - 1) / weightUnit) }

// flow is the back-pressure on own steps. It goes by the whole process's backlog,
// so that it reaches a producer through any number of relays.
type flow struct {
	load       atomic.Int64 // the weight of the messages that wait
	brokerFull atomic.Bool  // another process is far behind

	anyPaused atomic.Bool
	mutex     sync.Mutex
	paused    []*host

	// When relieve last let a host through, or found none waiting:
	reliefTime       time.Time
	reliefDeliveries int64
}

// admits reports whether a host may take an own step. If not, it is woken when it may.
func (f *flow) admits(h *host) bool {
	if f.load.Load() <= highWater && !f.brokerFull.Load() || h.pass.Swap(false) {
		return true
	}
	f.mutex.Lock()
	if !h.paused {
		h.paused, f.paused = true, append(f.paused, h)
		f.anyPaused.Store(true)
	}
	f.mutex.Unlock()
	f.release(0) // the load may have fallen meanwhile
	return false
}

func (f *flow) release(weight int32) {
	if f.load.Add(-int64(weight)) > lowWater || !f.anyPaused.Load() || f.brokerFull.Load() {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.passOne() // or the quickest host could take all the room every time
	for _, h := range f.paused {
		h.paused = false
		h.wake.raise()
	}
	f.paused = f.paused[:0]
	f.anyPaused.Store(false)
}

// relieve lets one step through when the backlog has been worked off once over
// and is still there. Messages that keep each other going may wait for that step.
func (f *flow) relieve(now time.Time, deliveries int64) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	turnedOver := deliveries-f.reliefDeliveries >= f.load.Load() && !f.brokerFull.Load()
	if len(f.paused) == 0 || turnedOver || now.Sub(f.reliefTime) >= longestPause {
		f.reliefTime, f.reliefDeliveries = now, deliveries
		f.passOne()
	}
}

func (f *flow) passOne() {
	if len(f.paused) > 0 {
		h := f.paused[rand.IntN(len(f.paused))]
		h.pass.Store(true)
		h.wake.raise()
	}
}

// burden adds a message to the backlog, and stops the run if that is past its limit.
func (r *run) burden(weight int32) {
	if r.flow.load.Add(int64(weight)) > r.Backlog {
		r.stop(ErrBacklog)
	}
}
