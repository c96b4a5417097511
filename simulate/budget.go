package simulate

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A halt is panicked to leave a run from the middle of a step, and never escapes
// the package. It keeps a test for failure out of every hot path.
type halt struct{ cause error }

// A budget rations the looks at the clock, the context and the memory.
type budget struct {
	fuel     int   // the work left until the next look
	work     int64 // steps and sends, up to the last look
	reserved int   // bytes since the last look at the memory
	lookedAt time.Time
}

const (
	fuelPerLook    = 1024
	timeBetween    = 2 * time.Millisecond
	bytesPerLook   = 1 << 20
	collectPercent = 95 // of the memory budget, above which garbage is collected
	stopPercent    = 85 // above which too little is then left to go on
)

func (e *player) spend(work int) {
	if e.fuel -= work; e.fuel < 0 {
		e.look()
	}
}

func (e *player) look() {
	e.work += int64(fuelPerLook - e.fuel)
	e.fuel = fuelPerLook
	if e.noteProgress(); e.runningOn {
		e.checkStall()
	}
	if e.ctx.Err() != nil {
		e.stop(context.Cause(e.ctx))
	}
	if time.Since(e.lookedAt) < timeBetween {
		return
	}
	e.checkMemory(0)
	if e.Progress != nil {
		e.doer = nobody
		e.Progress(e.now)
	}
	e.lookedAt = time.Now()
}

// reserve stops the run unless it can afford so many more bytes.
func (e *player) reserve(bytes int) {
	if e.reserved += bytes; e.reserved > bytesPerLook {
		e.checkMemory(int64(bytes))
	}
}

func (e *player) checkMemory(more int64) {
	if e.reserved = 0; e.Memory <= 0 || memoryInUse()+more <= e.Memory/100*collectPercent {
		return
	}
	if debug.FreeOSMemory(); memoryInUse()+more > e.Memory/100*stopPercent {
		e.stop(ErrMemory)
	}
}

func (e *player) stop(cause error) {
	e.result.Stopped = cause
	panic(halt{})
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
