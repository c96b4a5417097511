// Package hunt looks for violations by seeded random walks, where a model has too
// many states for an exhaustive search. A violation that it reports is real, and
// has been replayed on the plain model. Finding none proves nothing.
package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dq/explore"
	"dq/explore/internal/store"
	"dq/internal/memory"
	"dq/invariants"
	"dq/model"
	"dq/trace"
)

// MaxDepth is the most steps of one walk.
const MaxDepth = trace.MaxSteps

// Options say which walks to take. Start from [Defaults].
type Options struct {
	// Options.Depth is the most steps of a walk; explore.NoDepthLimit means [DefaultDepth].
	// Reduce is ignored.
	explore.Options
	Seed uint64
	// Walks is how many there are in all shards together.
	Walks int64
	// Of Shards shares, this hunt takes walks Shard, Shard+Shards, and so on.
	Shard, Shards int
}

// Defaults are the options of dq-check --search hunt with no other flag.
func Defaults() Options {
	return Options{Options: explore.Defaults(), Seed: 1, Walks: 100_000, Shards: 1}
}

// DefaultDepth leaves room for each request to cost several messages to every host.
func DefaultDepth(m *model.Model, scope model.Scope) int {
	requests := int64(max(1, slices.Max(append([]int{0}, scope.Requests...))))
	return int(min(1000+8*int64(m.Hosts*m.Hosts)*min(requests, MaxDepth), MaxDepth))
}

// A search is what the walkers share.
type search struct {
	Options
	model *model.Model
	set   invariants.Set
	memo  *memo
	stop  context.CancelCauseFunc
	// stopAt is the lowest walk known to fail. Higher ones are abandoned.
	stopAt atomic.Int64
}

// Check takes the walks, and reports the lowest that fails, shortened. Its verdict is
// Violated or Incomplete, and is the same for any number of workers unless ctx ends.
// States counts a state each time that it is visited. A fault in the model is an
// [*explore.BugError].
func Check(ctx context.Context, m *model.Model, o Options) (*explore.Result, error) {
	return check(ctx, m, o, whenFaster)
}

func check(ctx context.Context, m *model.Model, o Options, use memoUse) (*explore.Result, error) {
	began := time.Now()
	h, err := newSearch(m, o, use)
	if err != nil {
		return nil, err
	}
	defer h.memo.close()
	ctx, h.stop = context.WithCancelCause(ctx)
	defer h.stop(nil)
	walkers := make([]*walker, cmp.Or(o.Workers, runtime.GOMAXPROCS(0)))
	for i := range walkers {
		walkers[i] = newWalker(ctx, h)
	}
	r := &explore.Result{Verdict: explore.Incomplete, Properties: h.set.Names()}
	r.Hunt = &explore.Hunt{Seed: o.Seed, Depth: h.Depth, Shard: o.Shard, Shards: o.Shards}
	failed, err := h.walkAll(ctx, walkers, r)
	if failed == nil {
		r.Stopped = err
		err = h.cover(walkers, r)
	} else {
		err = h.explain(walkers[0], failed, r)
	}
	if err != nil {
		return nil, err
	}
	r.Elapsed = time.Since(began)
	return r, nil
}

func newSearch(m *model.Model, o Options, use memoUse) (*search, error) {
	if o.Depth == explore.NoDepthLimit {
		o.Depth = DefaultDepth(m, o.Scope)
	}
	switch {
	case m.Hosts > explore.MaxHosts:
		return nil, fmt.Errorf("a hunt takes at most %d hosts", explore.MaxHosts)
	case o.Depth < 0 || o.Depth > MaxDepth:
		return nil, fmt.Errorf("the depth of a hunt is from 0 to %d", MaxDepth)
	case o.Shard < 0 || o.Shard >= o.Shards || o.Workers < 0:
		return nil, errors.New("a hunt needs a Shard below its Shards, and Workers that is not negative")
	case o.Walks <= int64(o.Shard):
		return nil, fmt.Errorf("of %d walks, none falls to shard %d", o.Walks, o.Shard)
	}
	set, err := invariants.Select(m, o.Properties)
	if err == nil {
		err = o.Scope.Check(m)
	}
	if err != nil {
		return nil, err
	}
	h := &search{Options: o, model: m, set: set, memo: newMemo(o.Memory, use)}
	h.stopAt.Store(math.MaxInt64)
	return h, nil
}

// A failure is a walk that ended in a violation or a fault.
type failure struct {
	walk int64
	ending
}

// walkAll takes the shard's walks in rounds, and counts them into r in order, up to
// the first that fails. The error is the context's cause.
func (h *search) walkAll(ctx context.Context, walkers []*walker, r *explore.Result) (*failure, error) {
	endings := make([]ending, max(4096, 64*len(walkers)))
	var done, steps atomic.Int64
	// A walk is as large as the model's state, which may grow with every step.
	arena := store.NewArena(memory.Budget(h.Memory))
	progress := time.NewTicker(50 * time.Millisecond)
	defer progress.Stop()
	for left := (h.Walks-1-int64(h.Shard))/int64(h.Shards) + 1; left > 0; left -= int64(len(endings)) {
		endings = endings[:min(left, int64(len(endings)))]
		clear(endings)
		first := r.Hunt.Walks
		index := func(i int) int64 { return int64(h.Shard) + (first+int64(i))*int64(h.Shards) }
		var next atomic.Int64
		var group sync.WaitGroup
		for _, w := range walkers {
			group.Go(func() {
				for i := int(next.Add(1) - 1); i < len(endings) && !w.abandons(index(i)); i = int(next.Add(1) - 1) {
					endings[i] = w.hunt(index(i))
					done.Add(1)
					steps.Add(int64(endings[i].length))
				}
			})
		}
		finished := make(chan struct{})
		go func() { group.Wait(); close(finished) }()
		for waiting := true; waiting; {
			select {
			case <-finished:
				waiting = false
			case <-progress.C:
				h.report(explore.Progress{Stage: "hunting", Walks: done.Load(), States: steps.Load()})
				if err := arena.Check(); err != nil {
					h.stop(err)
				}
			}
		}
		for i, e := range endings {
			if !e.finished {
				continue
			}
			r.Hunt.Walks++
			r.States, r.Transitions, r.Depth = r.States+int64(e.length)+1, r.Transitions+int64(e.length), max(r.Depth, e.length)
			if r.DepthCut = r.DepthCut || e.cut; e.failed() {
				return &failure{index(i), e}, nil
			}
		}
		if r.Hunt.Walks-first < int64(len(endings)) {
			return nil, context.Cause(ctx)
		}
	}
	return nil, nil
}

func (h *search) report(p explore.Progress) {
	if h.Progress != nil {
		h.Progress(p)
	}
}

var errUnrepeatable = errors.New("the model answers the same steps in two ways; it may read a clock, a random number, " +
	"a map's order or a variable outside its host")

// explain takes a failing walk again, shortens it, and has the plain model confirm it.
func (h *search) explain(w *walker, f *failure, r *explore.Result) error {
	found := w.repeat(f.walk, nil)
	if !found.like(f.ending) {
		return &explore.BugError{Cause: cmp.Or(f.fault, found.fault, errUnrepeatable)}
	}
	r.Hunt.Failed, r.Hunt.Found = f.walk, len(found.steps)
	best := w.shrink(found, shrinkWork)
	run := best.run()
	if best.fault != nil {
		if best.inStartUp {
			return &explore.BugError{Cause: best.fault}
		}
		if best.inStep {
			run.Moves = run.Moves[:len(run.Moves)-1]
		}
		return &explore.BugError{Cause: best.fault, Run: run}
	}
	v, steps, err := h.set.Run(h.model, h.Scope, *run)
	if err != nil || v == nil || v.Property != best.violation.Property || steps != len(run.Moves) {
		return &explore.BugError{Cause: errUnrepeatable}
	}
	r.Verdict, r.Violation, r.Run = explore.Violated, v, run
	return nil
}
