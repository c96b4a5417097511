package explore

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dq/invariants"
	"dq/model"
	"dq/protocols/random"
)

func optionsOf(c random.Case) Options {
	return Options{Scope: c.Scope, Properties: c.Properties, Depth: c.Depth, Reduce: true, Memory: 1 << 40, Fixed: Fixed{true, true}}
}

// eager uses each reduction on the smallest graphs too.
var eager = tuning{keepOnRedo: func(int64) int64 { return 200 }}

// checkRandom returns nil if the check is refused for testing nothing.
func checkRandom(t *testing.T, name string, m *model.Model, o Options, tuned tuning) *Result {
	r, err := check(context.Background(), m, o, tuned)
	if err != nil && strings.HasSuffix(err.Error(), "was checked") {
		return nil
	} else if err != nil {
		t.Fatalf("%s, reduce %v: %v", name, o.Reduce, err)
	}
	r.Elapsed = 0
	return r
}

// agreeWithNaive returns how often each verdict and reduction came up.
func agreeWithNaive(t *testing.T, draw func(seed uint64) random.Case, first, count uint64, most int) map[string]int {
	seen := map[string]int{}
	for seed := first; seed < first+count; seed++ {
		c := draw(seed)
		for _, name := range agreeOn(t, fmt.Sprintf("seed %d, %+v", seed, c.Scope), c.Model, optionsOf(c), most) {
			seen[name]++
		}
	}
	return seen
}

func agreeOn(t *testing.T, name string, m *model.Model, o Options, most int) (seen []string) {
	want, ok := naiveCheck(t, m, o, most)
	if !ok {
		return nil
	}
	run := func(reduce bool, workers int, tuned tuning) *Result {
		o := o
		o.Reduce, o.Workers, o.MaxWork = reduce, workers, 1<<22
		return checkRandom(t, name, m, o, tuned)
	}
	plain, reduced := run(false, 1, defaultTuning), run(true, 2, eager)
	if plain == nil {
		if !want.empty {
			t.Fatalf("%s: it was refused as empty, want %+v", name, want)
		}
		return []string{"empty"}
	}
	if plain.Scope.Islands != nil {
		o.Scope.Islands, seen = plain.Scope.Islands, []string{"islands"}
		if want, ok = naiveCheck(t, m, o, most); !ok {
			return nil
		}
	}
	if plain.TimersCut && (want.verdict == Holds || want.length < 0) {
		want.verdict, want.property, want.empty = Bounded, "", false
	}
	if got := summarize(plain); got != want {
		t.Fatalf("%s: got %+v, want %+v", name, got, want)
	}
	if other := run(false, 3, eager); !reflect.DeepEqual(other, plain) {
		t.Fatalf("%s: three workers gave %+v, one gave %+v", name, other, plain)
	}
	if other := run(true, 1, eager); !reflect.DeepEqual(other, reduced) {
		t.Fatalf("%s: reduced, one worker gave %+v, two gave %+v", name, other, reduced)
	}
	// A smaller graph may fit within a depth that cuts the plain one.
	if want.verdict == Bounded && o.Depth != NoDepthLimit && (reduced == nil || reduced.Verdict != Bounded) {
		o.Depth = NoDepthLimit
		want, ok = naiveCheck(t, m, o, 20*most)
		if ok && reduced != nil && want.verdict != reduced.Verdict && reduced.Scope.Islands == nil {
			t.Fatalf("%s: reduced and bounded, got %+v, but the whole graph gives %+v", name, summarize(reduced), want)
		}
		return nil
	}
	if reduced == nil || summarize(reduced).withoutCounts() != want.withoutCounts() {
		t.Fatalf("%s: reduced, want %+v, got %+v", name, want, reduced)
	}
	if reduced.Verdict == Holds && (len(reduced.Dropped) > 0 != (len(plain.Dropped) > 0) || !slices.Equal(reduced.NeverRan, plain.NeverRan)) {
		t.Fatalf("%s: reduced, the coverage is %+v, want %+v", name, reduced.Coverage, plain.Coverage)
	}
	for _, unused := range reduced.Unused {
		seen = append(seen, "no "+unused.Name)
	}
	if reduced.Run != nil && reduced.Run.Trapped {
		seen = append(seen, "trap")
	}
	return append(append(seen, reduced.Reductions...), "cases", string(want.verdict), want.property)
}

// apart draws a case beside two hosts that keep a message in flight for ever.
func apart(seed uint64) random.Case {
	c := random.New(seed)
	c.Scope.Grain, c.Scope.Budgets = model.StepGrain, model.Budgets{Early: c.Scope.Early}
	return c.Beside(random.Batters)
}

func TestAgreesWithTheNaiveChecker(t *testing.T) {
	for name, c := range map[string]struct {
		draw  func(uint64) random.Case
		count uint64
		most  int
		want  []string
	}{
		"plain": {random.New, 1000, 150, []string{
			"holds", "bounded", "empty", partialOrder, canonicalForm, "always", "finally", "eventually", "sometimes",
			model.MutualExclusion, model.Deadlock, model.Starvation,
		}},
		"rich":  {random.Rich, 900, 150, []string{"holds", "whenever", "trap", deadMessages, saturation}},
		"apart": {apart, 300, 200, []string{"islands"}},
		"alike": {random.Alike, 300, 300, []string{"holds", "always", symmetric, "no " + symmetric, deadMessages, saturation}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if testing.Short() {
				c.count, c.want = c.count/10, []string{"holds"}
			}
			seen := agreeWithNaive(t, c.draw, 0, c.count, c.most)
			t.Log(seen)
			for _, name := range c.want {
				if seen[name] == 0 {
					t.Errorf("no random case came to %s", name)
				}
			}
		})
	}
}

// Hosts that never talk to the others must not turn a property from violated to holding, or back.
func TestTheBystanderLaw(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under the race detector")
	}
	compared := map[Verdict]int{}
	for seed := range uint64(400) {
		c := random.New(seed)
		c.Scope.Grain, c.Scope.Budgets, c.Depth = model.StepGrain, model.Budgets{Early: c.Scope.Early}, NoDepthLimit
		var asked [][]string
		for _, p := range must(invariants.Select(c.Model, nil)).Names() {
			if p == model.Deadlock {
				asked = append(asked, []string{p, model.Starvation}) // one may become the other
			} else if p != model.Starvation {
				asked = append(asked, []string{p})
			}
		}
		for _, c.Properties = range asked {
			verdict := func(c random.Case) Verdict {
				o := optionsOf(c)
				o.Workers, o.MaxWork = 1, 50_000
				if r := checkRandom(t, fmt.Sprint("seed ", seed), c.Model, o, defaultTuning); r != nil && (r.Verdict == Holds || r.Verdict == Violated) {
					return r.Verdict
				}
				return Incomplete
			}
			kind := random.Bystander(seed % random.Bystanders)
			if alone := verdict(c); alone == Incomplete {
				continue
			} else if beside := verdict(c.Beside(kind)); beside != Incomplete && beside != alone {
				t.Errorf("seed %d, %v: %s alone, and %s beside bystander %d", seed, c.Properties, alone, beside, kind)
			} else {
				compared[beside]++
			}
		}
	}
	if compared[Holds] < 100 || compared[Violated] < 100 {
		t.Errorf("too few cases were compared: %v", compared)
	}
}
