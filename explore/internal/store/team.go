package store

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
)

// MaxWorkers is the most workers in a Team.
const MaxWorkers = 256

// A Team is some workers that take the phases of a search together. A phase lasts
// a fraction of a millisecond, so a worker keeps its goroutine, and with it its
// core's cache, and waits awake for a moment before it sleeps.
type Team struct {
	size    int
	helpers []chan func(worker int) // all workers but the first, started on first use
	done    chan struct{}
	working atomic.Int32
	spin    time.Duration
}

// NewTeam returns a team. Close it after use.
func NewTeam(workers int) *Team {
	t := &Team{size: workers, done: make(chan struct{}, 1)}
	if workers <= runtime.GOMAXPROCS(0) {
		t.spin = 100 * time.Microsecond
	}
	return t
}

// Do calls work with each worker's number: at once if that is worth it, or else in turn.
func (t *Team) Do(worthIt bool, work func(worker int)) {
	if !worthIt || t.size == 1 {
		for worker := range t.size {
			work(worker)
		}
		return
	}
	for worker := len(t.helpers) + 1; worker < t.size; worker++ {
		t.helpers = append(t.helpers, make(chan func(int), 1))
		go t.help(worker, t.helpers[worker-1])
	}
	t.working.Store(int32(len(t.helpers)))
	for _, helper := range t.helpers {
		helper <- work
	}
	work(0)
	await(t.done, t.spin)
}

func (t *Team) help(worker int, phases chan func(int)) {
	for work := await(phases, t.spin); work != nil; work = await(phases, t.spin) {
		work(worker)
		if t.working.Add(-1) == 0 {
			t.done <- struct{}{}
		}
	}
}

func await[T any](c chan T, spin time.Duration) T {
	for began := time.Now(); time.Since(began) < spin; {
		select {
		case value := <-c:
			return value
		default:
		}
	}
	return <-c
}

// Close ends the team's goroutines.
func (t *Team) Close() {
	for _, helper := range t.helpers {
		close(helper)
	}
}

// Apart makes a slice that shares no cache line with any other. Small slices lie
// side by side, and two workers that write to neighbours take turns at the line.
func Apart[T any](n int) []T {
	var item T
	pad := 1 + 128/int(unsafe.Sizeof(item))
	return make([]T, n+2*pad)[pad : pad+n : pad+n]
}
