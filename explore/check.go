// Package explore checks a model by trying every order of its steps.
//
// The search is breadth first over an exact set of states, so a verdict of Holds
// covers the whole graph and a counterexample is a shortest one. It knows no protocol.
package explore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/internal/memory"
	"dq/invariants"
	"dq/model"
)

// ErrMemory is Result.Stopped when the search would have passed its memory budget.
var ErrMemory = store.ErrFull

// The names of the reductions.
const canonicalForm, partialOrder = "canonical form", "partial order"

// tuning has the thresholds that tests lower, to reach every path on small graphs.
type tuning struct {
	// ampleLayer is the size of layer from which partial-order reduction pays.
	// Below it, counts and counterexamples need no second search.
	ampleLayer int
	keep       int64 // plan.keep at first
	keepOnRedo func(budget int64) int64
}

var defaultTuning = tuning{ampleLayer: 2000, keep: 16 << 20, keepOnRedo: func(budget int64) int64 { return budget / 3 }}

// Check searches a model's states. Cancel the context to get what is known so far.
// An error is a bad option, or a *BugError.
func Check(ctx context.Context, m *model.Model, o Options) (*Result, error) {
	return check(ctx, m, o, defaultTuning)
}

func check(ctx context.Context, m *model.Model, o Options, t tuning) (*Result, error) {
	began := time.Now()
	checks, err := invariants.Select(m, o.Properties)
	if err = errors.Join(err, o.Scope.Check(m)); err != nil {
		return nil, err
	}
	switch {
	case m.Hosts > MaxHosts:
		return nil, fmt.Errorf("an exhaustive search takes at most %d hosts, not %d", MaxHosts, m.Hosts)
	case o.Depth < NoDepthLimit || o.Workers < 0 || o.Memory < 0:
		return nil, errors.New("the depth, the number of workers or the memory budget is negative")
	}
	if o.Workers == 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	o.Workers, o.Memory = min(o.Workers, store.MaxWorkers), memory.Budget(o.Memory)
	result, err := checkReduced(ctx, m, o, checks, t, 0)
	if errors.Is(err, errNoReplay) && o.Reduce {
		// A step that changes only what the canonical form forgets looks like no step at all.
		o.Reduce = false
		result, err = checkReduced(ctx, m, o, checks, t, 0)
	}
	if err != nil {
		return nil, err
	}
	if o.Reduce && result.Run != nil && result.Run.Loop > 0 && slices.Contains(result.Reductions, canonicalForm) {
		// That loop returns only to a state of the same form. The plain graph's is
		// exact, but that graph may have no end.
		o.Reduce = false
		if plain, err := checkReduced(ctx, m, o, checks, t, 1<<20+8*result.States); err == nil && plain.Run != nil {
			result = plain
		}
	}
	result.Properties, result.Elapsed = checks.Names(), time.Since(began)
	return result, nil
}

// A checker is what the searches of one check share.
type checker struct {
	*space
	ctx           context.Context
	options       Options
	tuning        tuning
	arena         *store.Arena
	team          *store.Team
	workers       []*worker
	batches       []*store.Batch // the workers'
	links         *links
	initial       []state
	startFindings findings
	// When the memory was last checked, and progress last reported.
	measured, reported time.Time
}

// checkReduced tries partial-order reduction where it is sound, and does without
// it where it leaves a question open. Most is plan.most, for a check with no reductions.
func checkReduced(ctx context.Context, m *model.Model, o Options, checks invariants.Set, t tuning, most int64) (*Result, error) {
	sp, err := newSpace(m, o.Scope, checks, o.Reduce)
	if err != nil {
		return nil, &BugError{Cause: err}
	}
	c := &checker{space: sp, ctx: ctx, options: o, tuning: t, arena: store.NewArena(o.Memory), reported: time.Now()}
	c.team = store.NewTeam(o.Workers)
	defer c.team.Close()
	for range o.Workers {
		w := &worker{expander: newExpander(sp), batch: store.NewBatch(o.Workers), dropKinds: map[uint32]dropKind{}}
		c.workers, c.batches = append(c.workers, w), append(c.batches, w.batch)
	}
	if stopped, err := c.start(); err != nil {
		return nil, &BugError{Cause: err}
	} else if stopped != nil {
		return &Result{Verdict: Incomplete, Stopped: stopped, Covered: -1, Undecided: checks.Names()}, nil
	}
	if !o.Reduce || o.Depth != NoDepthLimit || !sp.reducible() {
		return c.decide(plan{stage: "searching", most: most})
	}
	c.links = newLinks(m)
	first, err := c.decide(plan{stage: "searching", ample: true})
	if errors.Is(err, errCycle) {
		return c.decide(plan{stage: "searching again, in every order, for loops"})
	}
	if err == nil && first.Verdict == Incomplete && errors.Is(first.Stopped, ErrMemory) && slices.Contains(first.Reductions, partialOrder) {
		// A part of a reduced graph vouches for no depth.
		return c.decide(plan{stage: "searching again, in every order, as deep as memory allows"})
	}
	if err != nil || first.Run == nil || first.Shortest {
		return first, err
	}
	second, err := c.decide(plan{stage: "searching again, in every order, for the shortest counterexample"})
	if err == nil && second.Verdict != Violated {
		return first, nil
	}
	return second, err
}

// start finds the initial states.
func (c *checker) start() (stopped, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = engine.NewBug("the initial state", r)
		}
	}()
	c.startFindings = c.newFindings()
	w, clock := c.workers[0], search{checker: c, layers: []int{0}}
	err = engine.EachInitial(c.model, c.scope, func(world *engine.World, start [][]int) bool {
		twin, err := engine.Initial(c.model, c.scope, start)
		if err != nil {
			panic(err)
		}
		s := w.stateOf(world)
		if !slices.Equal(s, w.stateOf(twin)) {
			panic(errTwoAnswers)
		}
		constraint, err := w.judge.broken(s[:len(c.hosts)])
		switch {
		case err != nil:
			panic(err)
		case constraint >= 0:
			c.startFindings.cut[constraint] = true
		default:
			c.initial = append(c.initial, s)
		}
		if len(c.initial)%1024 == 0 {
			stopped = clock.pause()
		}
		return stopped == nil
	})
	return stopped, err
}
