package dqtest_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"dq/explore"
	"dq/explore/hunt"
	"dq/internal/engine"
	"dq/invariants"
	"dq/live"
	"dq/live/replay"
	"dq/model"
	"dq/protocols/random"
	"dq/simulate"
	"dq/trace"
)

var conformanceSeeds = flag.Uint64("conformance-seeds", 120, "how many random models the drivers must agree on")

// TestDriversAgree takes each random model through every driver. Whatever run a driver
// reports must replay from its file with the same verdict, and the checker must find
// every property violated that another driver does.
func TestDriversAgree(t *testing.T) {
	seeds := *conformanceSeeds
	if testing.Short() {
		seeds /= 5
	}
	taken, confirmed := map[string]int{}, map[string]int{}
	for seed := range seeds {
		for name, drive := range map[string]func(*comparison){
			"checker": (*comparison).check, "hunt": (*comparison).hunt, "simulator": (*comparison).simulate, "real run": (*comparison).run,
		} {
			t.Run(fmt.Sprintf("%d/%s", seed, name), func(t *testing.T) {
				c := &comparison{T: t, Case: []func(uint64) random.Case{random.New, random.Rich}[seed%2](seed), seed: seed}
				drive(c)
				taken[name]++
				confirmed[name] += c.confirmed
			})
		}
	}
	t.Log("violations confirmed:", confirmed)
	for name, count := range confirmed {
		if taken[name] >= 40 && count < taken[name]/5 {
			t.Errorf("only %d violations of the %s were confirmed, which tests too little", count, name)
		}
	}
}

// A comparison is one driver's work on one random model.
type comparison struct {
	*testing.T
	random.Case
	seed      uint64
	confirmed int // violations that both the replay and the checker also found
}

func (c *comparison) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// propertiesOf lists all that a violation names, in order.
func propertiesOf(violations ...*invariants.Violation) (names []string) {
	for _, v := range violations {
		if v != nil {
			names = append(append(names, v.Property), propertiesOf(v.Also...)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// replayed saves a trace, reads it back and replays it, which must change nothing.
func (c *comparison) replayed(t *trace.Trace, err error) *trace.Trace {
	c.Helper()
	c.must(err)
	var saved bytes.Buffer
	c.must(t.WriteJSON(&saved))
	file, err := trace.Read(&saved)
	c.must(err)
	again, err := file.Replay(c.Model)
	c.must(err)
	if !slices.Equal(propertiesOf(again.Violation), propertiesOf(t.Violation)) {
		c.Fatalf("this run replays from its file violating %q:\n%s", propertiesOf(again.Violation), t)
	}
	return again
}

func (c *comparison) options() explore.Options {
	o := explore.Defaults()
	o.Scope, o.Properties, o.Depth, o.Workers = c.Scope, c.Properties, c.Depth, 1
	return o
}

// search returns nil for a model that the checker refuses, as one that tests nothing.
func (c *comparison) search(o explore.Options) *explore.Result {
	c.Helper()
	o.MaxWork = 100_000
	r, err := explore.Check(c.Context(), c.Model, o)
	if err != nil && (strings.Contains(err.Error(), "was checked") || strings.Contains(err.Error(), "nothing is left to check")) {
		return nil
	}
	c.must(err)
	return r
}

// confirm has the checker look for the violation of a run, in the run's scope.
func (c *comparison) confirm(t *trace.Trace) {
	c.Helper()
	if t.Violation == nil {
		return
	}
	o := c.options()
	o.Scope, o.Properties, o.Depth = t.Scope, []string{t.Violation.Property}, explore.NoDepthLimit
	switch r := c.search(o); {
	case r == nil:
	case r.Verdict == explore.Holds:
		c.Fatalf("the checker says that %s holds, but there is this run:\n%s", t.Violation.Property, t)
	case r.Verdict == explore.Violated:
		c.confirmed++
	}
}

// showsItsRun replays the counterexample of a search or a hunt, and returns nil if there is none.
func (c *comparison) showsItsRun(r *explore.Result) *trace.Trace {
	c.Helper()
	if r == nil || r.Run == nil {
		return nil
	}
	t := c.replayed(trace.New(c.Model, r.Scope, r.Properties, *r.Run))
	if !slices.Contains(propertiesOf(t.Violation), r.Violation.Property) || len(t.Steps) != len(r.Run.Moves) {
		c.Fatalf("%d steps that violate %s replay as\n%s", len(r.Run.Moves), r.Violation.Property, t)
	}
	return t
}

func (c *comparison) check() {
	if c.showsItsRun(c.search(c.options())) != nil {
		c.confirmed++
	}
}

func (c *comparison) hunt() {
	o := hunt.Defaults()
	o.Options, o.Seed, o.Walks = c.options(), c.seed, 12
	o.Depth = 40
	r, err := hunt.Check(c.Context(), c.Model, o)
	c.must(err)
	if t := c.showsItsRun(r); t != nil {
		c.confirm(t)
	}
}

// agree compares what a driver's own judge found with the replay of its run, which ends at the first violation.
func (c *comparison) agree(found []string, t *trace.Trace) {
	c.Helper()
	replayed := propertiesOf(t.Violation)
	shared := slices.ContainsFunc(found, func(name string) bool { return slices.Contains(replayed, name) })
	if !shared && len(found)+len(replayed) > 0 {
		c.Fatalf("the driver found %q violated, and the replay of its run %q:\n%s", found, replayed, t)
	}
	c.confirm(t)
}

func (c *comparison) simulate() {
	dice := rand.New(rand.NewPCG(c.seed, 1))
	config := simulate.Defaults(400)
	config.Seed, config.Gap, config.RunOn = c.seed, 100, false
	config.Latency, config.Jitter, config.Unordered = 1+dice.Int64N(5), dice.Int64N(10), c.Scope.Unordered
	if c.Scope.Lose != 0 {
		config.Loss = 0.2
	}
	for kind, budget := range map[simulate.FaultKind]int{simulate.Crash: c.Scope.Crash, simulate.Restart: c.Scope.Restart, simulate.Partition: c.Scope.Partition} {
		if budget != 0 {
			config.Faults = append(config.Faults, simulate.Fault{Kind: kind, Target: simulate.Target{Any: true}, Mean: 100, Lasts: 30})
		}
	}
	slices.SortFunc(config.Faults, func(a, b simulate.Fault) int { return int(a.Kind) - int(b.Kind) })
	r, err := simulate.Run(c.Context(), c.Model, config)
	c.must(err)
	var found []string
	last := config.Ticks - 1
	for _, f := range r.Failures {
		// The simulator gives up on a host that has waited very long, which no replay can confirm.
		if f.Property != model.Starvation {
			found, last = append(found, propertiesOf(&f.Violation)...), max(last, f.Tick)
		}
	}
	t := c.replayed(simulate.Trace(c.Context(), c.Model, config, 0, last))
	// A transmission starts some ticks into its step, by when another may have ended. So
	// timing can hide a collision that the order of the steps has, but never the reverse.
	if slices.Contains(propertiesOf(t.Violation), model.MutualExclusion) {
		c.confirm(t)
		return
	}
	c.agree(found, t)
}

func (c *comparison) run() {
	var saved bytes.Buffer
	o := live.Defaults()
	o.Seed, o.Tick, o.Deliveries, o.Trace = c.seed, time.Microsecond, 100, &saved
	o.Requests = slices.Clone(c.Scope.Requests)
	if i := slices.Index(o.Requests, engine.Unlimited); i >= 0 {
		o.Requests[i] = 3
	}
	ctx, stop := context.WithTimeout(c.Context(), 10*time.Millisecond) // a host may have steps without end
	defer stop()
	r, err := live.Run(ctx, c.Model, o)
	c.must(err)
	file, err := trace.Read(&saved)
	c.must(err)
	t, err := replay.Check(c.Model, []*trace.File{file}, nil)
	t = c.replayed(t, err)
	if r.Stopped != nil && !errors.Is(r.Stopped, live.ErrDeliveries) {
		c.confirm(t)
		return
	}
	c.agree(propertiesOf(r.Violation), t)
}
