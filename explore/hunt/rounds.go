package hunt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"dq/explore"
	"dq/explore/internal/store"
	"dq/internal/memory"
)

// The hunt goes in rounds. The walks of a round run in parallel, and know only what earlier
// rounds have learned, so that no walk depends on the number of workers or their timing.

// roundAfter is the size of the round that follows so many walks. Small rounds learn
// sooner, and large ones keep more workers busy.
func roundAfter(walks int64) int64 { return min(max(8, walks/16), 256) }

// walkAll takes the shard's walks, and counts them into r in order. It returns the first that fails, or nil.
func (h *search) walkAll(walkers []*walker, stop context.CancelCauseFunc, r *explore.Result) *walkResult {
	// A walk is as large as the model's state, which may grow with every step.
	arena := store.NewArena(memory.Budget(h.Memory))
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	var walks, steps atomic.Int64
	for share := (h.Walks-1-int64(h.Shard))/int64(h.Shards) + 1; r.Hunt.Walks < share; {
		results := make([]walkResult, min(share-r.Hunt.Walks, roundAfter(r.Hunt.Walks)))
		finished := h.startRound(walkers, r.Hunt.Walks, results, func(done *walkResult) {
			walks.Add(1)
			steps.Add(done.steps)
		})
		for waiting := true; waiting; {
			select {
			case <-finished:
				waiting = false
			case <-ticker.C:
				h.report(explore.Progress{Stage: "hunting", Walks: walks.Load(), States: steps.Load()})
				if err := arena.Check(); err != nil {
					stop(err)
				}
			}
		}
		if failed := tally(results, r); failed != nil {
			return failed
		}
		if r.Hunt.Walks < share && walkers[0].ctx.Err() != nil {
			r.Stopped = context.Cause(walkers[0].ctx)
			break
		}
		h.lessons.learn(results)
	}
	return nil
}

// startRound fills in the results of the shard's walks from some number on, and then closes the channel.
func (h *search) startRound(walkers []*walker, first int64, results []walkResult, done func(*walkResult)) <-chan struct{} {
	var taken atomic.Int64
	var group sync.WaitGroup
	for _, w := range walkers[:min(len(walkers), len(results))] {
		group.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(results)); i = taken.Add(1) - 1 {
				results[i] = w.walk(int64(h.Shard)+(first+i)*int64(h.Shards), first+i)
				done(&results[i])
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		group.Wait()
		close(finished)
	}()
	return finished
}

// tally counts walks into r, up to the first that fails, which it returns.
func tally(results []walkResult, r *explore.Result) *walkResult {
	for i := range results {
		walk := &results[i]
		if !walk.finished {
			continue
		}
		r.Hunt.Walks++
		r.States += walk.steps + walk.runs
		r.Transitions += walk.steps
		r.Depth, r.DepthCut = max(r.Depth, walk.longest), r.DepthCut || walk.cut
		if walk.end.failed() {
			return walk
		}
	}
	return nil
}
