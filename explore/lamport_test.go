package explore

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
)

func options(change func(o *Options)) Options {
	o := Defaults()
	change(&o)
	return o
}

func mustCheck(t testing.TB, m *model.Model, o Options) *Result {
	t.Helper()
	r, err := Check(context.Background(), m, o)
	if err != nil {
		t.Fatal(err)
	}
	r.Elapsed = 0
	return r
}

func checkKnownCount(t *testing.T, hosts, requests, limit int, want naiveResult) {
	o := options(func(o *Options) { o.Reduce, o.Depth, o.Scope.Requests = false, limit, []int{requests} })
	want.length = -1
	if got := summarize(mustCheck(t, must(lamport.Protocol.New(hosts, nil)), o)); got != want {
		t.Errorf("%d hosts, %d requests: got %+v, want %+v", hosts, requests, got, want)
	}
}

func TestLamportHasTheKnownCounts(t *testing.T) {
	checkKnownCount(t, 2, 1, NoDepthLimit, naiveResult{verdict: Holds, states: 160, transitions: 230, depth: 12})
	checkKnownCount(t, 2, 1, 12, naiveResult{verdict: Holds, states: 160, transitions: 230, depth: 12})
	checkKnownCount(t, 2, 2, NoDepthLimit, naiveResult{verdict: Holds, states: 2417, transitions: 4248, depth: 24})
	checkKnownCount(t, 2, 4, NoDepthLimit, naiveResult{verdict: Holds, states: 32319, transitions: 62035, depth: 48})
	if !testing.Short() {
		checkKnownCount(t, 3, 1, NoDepthLimit, naiveResult{verdict: Holds, states: 1973016, transitions: 4727415, depth: 27})
	}
}

func TestLamportsCanonicalFormChangesNoVerdict(t *testing.T) {
	for _, p := range []*model.Protocol{lamport.Protocol, lamport.Preemptive} {
		for variant := range 64 {
			if testing.Short() && variant%5 != 0 {
				continue
			}
			bit := func(i int) int { return variant >> i & 1 }
			o := options(func(o *Options) {
				o.Scope.Unordered, o.Scope.Grain = bit(0) == 1, engine.Grain(bit(1))
				o.Scope.Budgets = model.Budgets{Lose: bit(2), Duplicate: bit(3), Crash: bit(4)}
				o.Scope.Requests = []int{2 - bit(1)*bit(3), 1}
				if bit(5) == 1 {
					o.Properties = []string{model.MutualExclusion}
				}
			})
			m := must(p.New(2, nil))
			reduced := summarize(mustCheck(t, m, o)).withoutCounts()
			o.Reduce = false
			if plain := summarize(mustCheck(t, m, o)).withoutCounts(); reduced != plain {
				t.Errorf("%s, %+v: reduced %+v, plain %+v", p.Name, o.Scope, reduced, plain)
			}
		}
	}
}

func TestLargeSearchesAreTheSameAtAnyNumberOfWorkers(t *testing.T) {
	for name, o := range map[string]Options{
		"partial order": Defaults(),
		"bounded":       options(func(o *Options) { o.Depth, o.Scope.Grain = 14, model.StatementGrain }),
		"collision":     options(func(o *Options) { o.Scope.Lose, o.Properties = 1, []string{model.MutualExclusion} }),
	} {
		m := must(lamport.Protocol.New(3, nil))
		o.Workers = 1
		want := mustCheck(t, m, o)
		o.Workers = 5
		if got := mustCheck(t, m, o); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: five workers gave %+v, one gave %+v", name, got, want)
		}
	}
}

func BenchmarkLamport(b *testing.B) {
	for _, c := range []struct {
		hosts, requests, depth int
		reduce                 bool
	}{{3, 1, NoDepthLimit, false}, {3, 1, NoDepthLimit, true}, {3, 2, 22, false}, {50, 1, 3, true}} {
		b.Run(fmt.Sprintf("N%d_R%d_reduce=%v", c.hosts, c.requests, c.reduce), func(b *testing.B) {
			m := must(lamport.Protocol.New(c.hosts, nil))
			for b.Loop() {
				r := mustCheck(b, m, options(func(o *Options) { o.Reduce, o.Depth, o.Scope.Requests = c.reduce, c.depth, []int{c.requests} }))
				b.ReportMetric(float64(r.States), "states")
			}
		})
	}
}
