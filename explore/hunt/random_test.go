package hunt

import (
	"reflect"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/protocols/random"
)

func randomCase(seed uint64) (*model.Model, Options) {
	c, o := []func(uint64) random.Case{random.New, random.Rich}[seed%2](seed), Defaults()
	o.Scope, o.Properties, o.Depth, o.Walks, o.Workers, o.Seed = c.Scope, c.Properties, c.Depth, 20, 1, seed
	if o.Depth == explore.NoDepthLimit {
		o.Depth = 30
	}
	return c.Model, o
}

const noMemo, tinyMemo, usualMemo = 0, 12 << 10, 32 << 20

func run(t testing.TB, m *model.Model, o Options, memoBytes int64) *explore.Result {
	t.Helper()
	r, err := check(t.Context(), m, o, memoBytes)
	if err != nil {
		t.Fatalf("%s, seed %d: %v", m.Name, o.Seed, err)
	}
	r.Elapsed = 0
	return r
}

// confirm replays a counterexample on the plain model, within its constraints.
func confirm(t testing.TB, m *model.Model, o Options, r *explore.Result) {
	t.Helper()
	set, _ := invariants.Select(m, o.Properties)
	set, _ = set.Within(&o.Scope)
	v, steps, err := set.Run(m, o.Scope, *r.Run)
	if err != nil || !reflect.DeepEqual(v, r.Violation) || steps != len(r.Run.Moves) || steps > r.Hunt.Found || steps > r.Hunt.Depth {
		t.Fatalf("seed %d: %+v replays as %+v in %d steps, %v", o.Seed, r, v, steps, err)
	}
	w, _ := engine.Initial(m, o.Scope, r.Run.Start)
	for i := 0; ; i++ {
		if i == steps { // the last state may be one that a constraint cuts
			return
		}
		if admitted, err := set.Admits(w.Watched()); !admitted {
			t.Fatalf("seed %d: step %d leaves the constraints, %v", o.Seed, i, err)
		}
		if err := w.Apply(r.Run.Moves[i]); err != nil {
			t.Fatal(err)
		}
	}
}

func cases(full uint64) uint64 {
	if testing.Short() {
		return full / 5
	}
	return full
}

func TestFindsOnlyRealViolationsAndMostOfThose(t *testing.T) {
	found, possible := map[string]int{}, map[string]int{}
	for seed := range cases(600) {
		m, o := randomCase(seed)
		r := run(t, m, o, noMemo)
		if r.Verdict == explore.Violated {
			confirm(t, m, o, r)
		} else if r.Verdict != explore.Incomplete || r.Hunt.Walks != o.Walks || r.Depth > o.Depth {
			t.Fatalf("seed %d: %+v", seed, r)
		}
		shallow := o.Options
		shallow.Depth, shallow.Reduce, shallow.Memory = min(o.Depth, 5), false, 1<<40
		want, err := explore.Check(t.Context(), m, shallow)
		switch {
		case err != nil: // it tests nothing
		case want.Verdict == explore.Holds && !want.TimersHeld && r.Verdict == explore.Violated:
			t.Fatalf("seed %d: the properties hold, and the hunt found %+v", seed, r.Violation)
		case want.Run != nil && len(want.Run.Moves) <= o.Depth:
			if r.Run == nil { // only a few walks look for loops
				o.Walks *= 20
				r = run(t, m, o, noMemo)
			}
			possible[want.Violation.Property]++
			if r.Run != nil {
				confirm(t, m, o, r)
				found[want.Violation.Property]++
			}
		}
	}
	t.Log("found", found, "of", possible)
	for _, property := range []string{model.MutualExclusion, model.Deadlock, model.Starvation, "always", "finally", "eventually", "whenever"} {
		if !testing.Short() && (possible[property] < 4 || found[property] < possible[property]*3/4) {
			t.Errorf("%s: the hunt found %d of %d", property, found[property], possible[property])
		}
	}
}

func TestWorkersAndTheMemoChangeNothing(t *testing.T) {
	for seed := range cases(120) {
		m, o := randomCase(seed)
		want := run(t, m, o, noMemo)
		o.Workers = 3
		if got := run(t, m, o, [...]int64{usualMemo, tinyMemo}[seed/2%2]); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got, want)
		}
	}
}
