// Package sweep runs many simulations on all cores, and sums each point's runs up
// as a [Row]. The rows are the same for any number of workers, and for any split
// of the work into shares.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"dq/model"
	"dq/simulate"
)

// The limits of a sweep.
const (
	MaxPoints = 10_000
	MaxRuns   = 10_000_000
	// A point is run from MinPrecisionRuns to MaxPrecisionRuns times to reach a precision.
	MinPrecisionRuns = 10
	MaxPrecisionRuns = 10_000
)

// A Point is one model in one configuration.
type Point struct {
	// Build makes the model when its turn comes. Calls are made one at a time.
	Build func() (*model.Model, error)
	// Name, if set, replaces the protocol's in the results. With Settings and Size
	// it also describes a point whose model cannot be built.
	Name     string
	Settings model.Settings
	// Config is that of the first run. Later ones count up from its Replication.
	// Its Warmup also leaves out the events that come before it.
	Config simulate.Config
	// Size is the number of hosts. The greatest begin first, so that the cores finish together.
	Size int
}

// A Plan is some points, and what to find out about each.
type Plan struct {
	Points []Point
	// Runs is the number of replications of a point; 0 means 1.
	Runs int
	// Precision, if above 0, adds runs until the interval is within this fraction of the mean.
	Precision float64
	// Capacity searches for the shortest gap that a point sustains.
	Capacity bool
	// MeanOnly keeps nothing of a lock's samples but [Single.Integer], which saves a little time.
	MeanOnly bool
	// Shard of Shards is the share of the work to do. With no Shards, all is done.
	Shard, Shards int
	// Workers is the number of runs at once; 0 means one a core.
	Workers int
	// Progress, if set, is called often, from several goroutines.
	Progress func(Progress)
}

// Progress is how far a sweep has come.
type Progress struct {
	Points, Runs int64 // finished
	Tick         int64 // of some run in hand
}

// A RunError is the error of one run, such as a bug in the model.
type RunError struct {
	Setting Setting // with that run's Replication
	Cause   error
}

func (e *RunError) Error() string { return e.Cause.Error() }

func (e *RunError) Unwrap() error { return e.Cause }

// Run carries out the plan. It calls done with each point's outcome, in no fixed
// order, from several goroutines. When ctx ends, the points in hand are marked as
// stopped and the others are left out.
//
// An error at one point stops no other. Its outcome has it as a Mistake, and Run
// returns that of the first such point.
func (p *Plan) Run(ctx context.Context, done func(point int, o *Outcome)) error {
	workers := cmp.Or(p.Workers, runtime.GOMAXPROCS(0))
	r := &runner{Plan: p, ctx: ctx, slots: make(chan struct{}, workers)}
	order := make([]int, len(p.Points))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return p.Points[b].Size - p.Points[a].Size })

	errs := make([]error, len(p.Points))
	_ = inOrder(ctx, make(chan struct{}, workers), len(order), func(turn int) func() error {
		i := order[turn]
		if first, _ := p.share(i); first >= p.runs() {
			r.points.Add(1)
			return nil
		}
		j := &job{runner: r, point: i}
		j.model, errs[i] = p.Points[i].Build()
		return func() error {
			var o *Outcome
			if errs[i] == nil {
				o, errs[i] = j.run()
			}
			if errs[i] != nil {
				o = j.mistaken(errs[i])
			}
			if o.Runs > 0 || o.Mistake != nil {
				r.points.Add(1)
				done(i, o)
			}
			return nil
		}
	})
	return cmp.Or(errs...)
}

// Rows carries out the plan, and returns a row for each point, or nil for one that was left out.
func (p *Plan) Rows(ctx context.Context) ([]*Row, error) {
	rows := make([]*Row, len(p.Points))
	return rows, p.Run(ctx, func(point int, o *Outcome) { rows[point] = o.Row() })
}

// inOrder begins n tasks in turn, each once a slot is free, until one fails or ctx
// ends. It returns the error of the earliest, which so does not depend on timing.
func inOrder(ctx context.Context, slots chan struct{}, n int, prepare func(i int) (task func() error)) error {
	var (
		tasks    sync.WaitGroup
		mutex    sync.Mutex
		failed   atomic.Bool
		earliest = n
		first    error
	)
	fail := func(i int, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		failed.Store(true)
		if i < earliest {
			earliest, first = i, err
		}
	}
	for i := 0; i < n && ctx.Err() == nil && !failed.Load(); i++ {
		if task := prepare(i); task != nil {
			slots <- struct{}{}
			tasks.Go(func() {
				if err := task(); err != nil {
					fail(i, err)
				}
				<-slots
			})
		}
	}
	tasks.Wait()
	return first
}

func (p *Plan) runs() int { return max(p.Runs, 1) }

// share says which of a point's runs belong to this share: every step-th from first.
// A search decides its own runs, so it is never split.
func (p *Plan) share(point int) (first, step int) {
	shards := max(p.Shards, 1)
	if p.Precision == 0 && !p.Capacity {
		before := int(int64(point) * int64(p.runs()) % int64(shards))
		return (p.Shard - before + shards) % shards, shards
	}
	if point%shards == p.Shard {
		return 0, 1
	}
	return p.runs(), 1
}

type runner struct {
	*Plan
	ctx   context.Context
	slots chan struct{} // one for each run in hand
	// memory is shared by the runs in hand, or held by one that needs all of it.
	memory           sync.RWMutex
	points, finished atomic.Int64
}

func (r *runner) report(tick int64) {
	if r.Progress != nil {
		r.Progress(Progress{r.points.Load(), r.finished.Load(), tick})
	}
}

// A job is the work on one point.
type job struct {
	*runner
	point int
	model *model.Model
	large atomic.Bool // a run did not fit in memory beside others
}

func (j *job) newOutcome(c simulate.Config) *Outcome { return &Outcome{Setting: j.setting(&c)} }

// mistaken is the outcome of a point that ended in an error.
func (j *job) mistaken(err error) *Outcome {
	o := j.newOutcome(j.Points[j.point].Config)
	o.Mistake = &Mistake{Text: err.Error(), Replication: -1}
	if e, ok := errors.AsType[*RunError](err); ok {
		o.Setting.Gap, o.Mistake.Replication = e.Setting.Gap, e.Setting.Replication
	}
	return o
}

func (j *job) run() (*Outcome, error) {
	c := j.Points[j.point].Config
	switch {
	case j.Capacity:
		return j.findCapacity(c)
	case j.Precision > 0:
		return j.reachPrecision(c)
	}
	first, step := j.share(j.point)
	o := j.newOutcome(c)
	return o, j.replicate(o, c, first, j.runs(), step)
}

func (j *job) reachPrecision(c simulate.Config) (*Outcome, error) {
	o := j.newOutcome(c)
	for want := max(j.runs(), MinPrecisionRuns); ; {
		if err := j.replicate(o, c, o.Runs, want, 1); err != nil {
			return nil, err
		}
		r := o.Row()
		if o.Stopped != "" || !r.HasIntervals() || !r.Imprecise() || o.Runs >= MaxPrecisionRuns {
			return o, nil
		}
		// An interval narrows with the root of the runs. Early estimates of its width are rough.
		excess := 0.0
		for _, s := range r.Headlines() {
			if !s.Within(j.Precision) {
				excess = max(excess, (*s.High-*s.Mean)/(*s.Mean*j.Precision))
			}
		}
		want = min(int(math.Ceil(float64(o.Runs)*min(max(excess*excess, 1.1), 4))), MaxPrecisionRuns)
	}
}

// replicate adds every step-th run from first up to end to o. A run that is cut
// short counts only if there is no other.
func (j *job) replicate(o *Outcome, c simulate.Config, first, end, step int) error {
	var mutex sync.Mutex
	var partial *Outcome
	ctx, skipRest := context.WithCancel(j.ctx)
	defer skipRest()
	n, complete := (end-first+step-1)/step, 0
	err := inOrder(ctx, j.slots, n, func(i int) func() error {
		c := c
		c.Replication += first + i*step
		return func() error {
			if ctx.Err() != nil {
				return nil
			}
			run, err := j.measureWithinMemory(c)
			if err != nil {
				return &RunError{j.setting(&c), err}
			}
			j.finished.Add(1)
			j.report(run.last.reached)
			mutex.Lock()
			defer mutex.Unlock()
			if run.Stopped != "" {
				partial = run
				skipRest()
			} else {
				complete++
				o.merge(run)
			}
			return nil
		}
	})
	if partial != nil {
		if o.Runs == 0 {
			o.merge(partial)
		}
		o.Stopped = partial.Stopped
	} else if err == nil && complete < n {
		o.Stopped = context.Cause(ctx).Error()
	}
	return err
}

// measureWithinMemory plays a run again, alone, if others may have used up its budget.
func (j *job) measureWithinMemory(c simulate.Config) (*Outcome, error) {
	if !j.large.Load() {
		j.memory.RLock()
		o, err := j.measure(c)
		j.memory.RUnlock()
		onlyRun := len(j.Points) == 1 && j.runs() == 1 && j.Precision == 0
		if err != nil || !errors.Is(o.last.cause, simulate.ErrMemory) || onlyRun {
			return o, err
		}
		j.large.Store(true)
	}
	j.memory.Lock()
	defer j.memory.Unlock()
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	return j.measure(c)
}
