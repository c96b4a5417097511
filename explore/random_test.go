package explore

import (
	"context"
	"reflect"
	"testing"

	"dq/model"
	"dq/protocols/random"
)

func randomCase(seed uint64) (*model.Model, Options) {
	c := random.New(seed)
	return c.Model, Options{Scope: c.Scope, Properties: c.Properties, Depth: c.Depth, Reduce: true, Memory: 1 << 40}
}

// eager uses each reduction on the smallest graphs too.
var eager = tuning{keepOnRedo: func(int64) int64 { return 200 }}

// agreeWithNaive returns how often each verdict and reduction came up.
func agreeWithNaive(t *testing.T, first, count uint64, most int) map[string]int {
	seen := map[string]int{}
	for seed := first; seed < first+count; seed++ {
		m, o := randomCase(seed)
		want, ok := naiveCheck(t, m, o, most)
		if !ok {
			continue
		}
		run := func(reduce bool, workers int, tuned tuning) *Result {
			o.Reduce, o.Workers = reduce, workers
			r, err := check(context.Background(), m, o, tuned)
			if err != nil {
				t.Fatalf("seed %d, reduce %v: %v", seed, reduce, err)
			}
			r.Elapsed = 0
			return r
		}
		plain, reduced := run(false, 1, defaultTuning), run(true, 2, eager)
		if got := summarize(plain); got != want {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		if other := run(false, 3, eager); !reflect.DeepEqual(other, plain) {
			t.Fatalf("seed %d: three workers gave %+v, one gave %+v", seed, other, plain)
		}
		got := summarize(reduced).withoutCounts()
		// A smaller graph may fit within a depth that cuts the plain one.
		if want.verdict == Bounded && o.Depth != NoDepthLimit && got.verdict != Bounded {
			o.Depth = NoDepthLimit
			if want, ok = naiveCheck(t, m, o, 20*most); ok && want.verdict != got.verdict {
				t.Fatalf("seed %d: reduced and bounded, got %+v, but the whole graph gives %+v", seed, got, want)
			}
			continue
		}
		if got != want.withoutCounts() {
			t.Fatalf("seed %d: reduced, got %+v, want %+v", seed, got, want)
		}
		if want.verdict == Holds && plain.Verdict == Holds && len(reduced.Dropped) != len(plain.Dropped) {
			t.Fatalf("seed %d: reduced, dropped %v, want %v", seed, reduced.Dropped, plain.Dropped)
		}
		seen["cases"]++
		for _, name := range append(reduced.Reductions, string(got.verdict), got.property) {
			seen[name]++
		}
	}
	return seen
}

func TestAgreesWithTheNaiveChecker(t *testing.T) {
	count := uint64(4000)
	if testing.Short() {
		count = 400
	}
	seen := agreeWithNaive(t, 0, count, 150)
	t.Log(seen)
	for _, name := range []string{
		"holds", "bounded", "partial order", "always", "finally", "eventually", "sometimes",
		model.MutualExclusion, model.Deadlock, model.Starvation,
	} {
		if seen[name] == 0 {
			t.Errorf("no random case came to %s", name)
		}
	}
}
