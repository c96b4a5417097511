package hunt

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dq/explore"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/river"
	"dq/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(name string, hosts int, settings model.Settings) *model.Model {
	return must(must(spec.Load(name, must(os.ReadFile("../../examples/"+name)))).New(hosts, settings))
}

func TestFindsTheKnownFaults(t *testing.T) {
	for _, c := range []struct {
		model     *model.Model
		unordered bool
		property  string
	}{
		{must(lamport.Preemptive.New(8, nil)), false, model.MutualExclusion},
		{must(lamport.Protocol.New(8, nil)), true, model.MutualExclusion},
		{must(lamport.Protocol.New(8, nil)), true, model.Deadlock},
		{must(maekawa.Original.New(8, nil)), false, model.Deadlock},
		{example("unfair-token.yml", 5, nil), false, model.Starvation},
		{must(river.Protocol.New(0, model.Settings{"scenario": "orphan", "lookup-order": "false"})), false, "no-false-removed"},
	} {
		found, left := 0, 0
		for seed := range uint64(5) {
			o := Defaults()
			o.Scope.Unordered, o.Properties, o.Seed, o.Walks = c.unordered, []string{c.property}, seed, 3000
			r := run(t, c.model, o, usualMemo)
			if r.Verdict != explore.Violated || r.Shortest {
				t.Fatalf("%s, seed %d: %+v", c.model.Name, seed, r)
			}
			confirm(t, c.model, o, r)
			found, left = found+r.Hunt.Found, left+len(r.Run.Moves)
		}
		// River's walks have no step to spare.
		if left > found/2 && c.model.Name != "river" {
			t.Errorf("%s, %s: walks of %d steps in all were shortened only to %d", c.model.Name, c.property, found, left)
		}
	}
}

func TestNeverSaysHolds(t *testing.T) {
	o := Defaults()
	o.Walks = 200
	for _, m := range []*model.Model{must(lamport.Protocol.New(2, nil)), example("unfair-token.yml", 2, model.Settings{"fair": "true"})} {
		r := run(t, m, o, usualMemo)
		if r.Verdict != explore.Incomplete || r.Stopped != nil || len(r.Undecided) != 3 || r.NeverRan != nil || r.NeverTransmitted != nil {
			t.Errorf("%s: %+v", m.Name, r)
		}
	}
}

func TestSaysWhatNoWalkSaw(t *testing.T) {
	o := Defaults()
	o.Walks, o.Depth = 200, 2
	r := run(t, must(lamport.Protocol.New(3, nil)), o, noMemo)
	if !r.DepthCut || !slices.Equal(r.NeverRan, []string{"release", "receive ack", "receive release"}) || !slices.Equal(r.NeverTransmitted, []int{1, 2}) {
		t.Errorf("%+v", r)
	}
}

func TestShardsShareTheSameWalks(t *testing.T) {
	m, o := must(lamport.Protocol.New(5, nil)), Defaults()
	o.Scope.Unordered, o.Properties, o.Seed = true, []string{model.MutualExclusion}, 3
	whole := run(t, m, o, noMemo)
	o.Shards, o.Walks = 3, whole.Hunt.Failed+1
	var walks, steps int64
	for o.Shard = range o.Shards {
		r := run(t, m, o, noMemo)
		walks, steps = walks+r.Hunt.Walks, steps+r.Transitions
		if mine := whole.Hunt.Failed%3 == int64(o.Shard); mine != (r.Verdict == explore.Violated) || mine && !reflect.DeepEqual(r.Run, whole.Run) {
			t.Errorf("shard %d: %+v", o.Shard, r)
		}
	}
	if walks != whole.Hunt.Walks || steps != whole.Transitions {
		t.Errorf("the shards took %d walks and %d steps, the whole %d and %d", walks, steps, whole.Hunt.Walks, whole.Transitions)
	}
}

// A counter counts its own ticks, and runs a function at each.
type counter struct {
	tick  func(c *model.Ctx[int], h *counter) `dq:"-"`
	count int
}

func (h *counter) Receive(*model.Ctx[int], int, int) {}

func (h *counter) Steps(s *model.Steps[int]) {
	s.Add("tick", func(c *model.Ctx[int]) { h.count++; h.tick(c, h) })
}

func counters(tick func(*model.Ctx[int], *counter)) *model.Model {
	return must(model.New(model.Def[int]{Name: "counters", Hosts: 4, Host: func(int) model.Host[int] { return &counter{tick: tick} }}))
}

func TestAFaultInTheModelIsNoVerdict(t *testing.T) {
	var clock atomic.Int64
	for want, tick := range map[string]func(*model.Ctx[int], *counter){
		"step 'tick': panic: three": func(_ *model.Ctx[int], h *counter) {
			if h.count == 3 {
				panic("three")
			}
		},
		"in two ways": func(c *model.Ctx[int], h *counter) {
			if h.count == 3 {
				c.Send(0, int(clock.Add(1)))
			}
		},
	} {
		r, err := Check(t.Context(), counters(tick), Defaults())
		fault, ok := errors.AsType[*explore.BugError](err)
		if r != nil || !ok || !strings.Contains(err.Error(), want) || len(fault.Run.Moves) != 2 {
			t.Errorf("got %+v and %v, want %q after 2 steps", r, err, want)
		}
	}
}

func TestTheMemoSparesTheModelsCode(t *testing.T) {
	var calls atomic.Int64
	m, o := counters(func(c *model.Ctx[int], h *counter) { calls.Add(1); h.count = c.Choose(3) }), Defaults()
	o.Walks, o.Depth = 300, 200
	if r := run(t, m, o, usualMemo); calls.Load() > r.Transitions*3/4 {
		t.Errorf("the model's code ran %d times in %d steps", calls.Load(), r.Transitions)
	}
}

func TestStopsWhenItsContextEnds(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	var calls atomic.Int64
	errEnough := errors.New("enough")
	m, o := counters(func(*model.Ctx[int], *counter) {
		if calls.Add(1) == 20_000 {
			stop(errEnough)
		}
	}), Defaults()
	o.Walks = 1 << 62
	if r := must(Check(ctx, m, o)); r.Verdict != explore.Incomplete || !errors.Is(r.Stopped, errEnough) || r.Hunt.Walks == 0 {
		t.Errorf("%+v", r)
	}
}

// costly has a step that computes for a while.
const costly = `
templates: {t: {variables: {n: 0}, rules: {mix: {when: self.n >= 0, do: "self.n = len([i for i in range(200) if i % (self.n + 2)]) % 7"}}}}
matrix: {t: {template: t, count: N}}
`

func BenchmarkSteps(b *testing.B) {
	for name, m := range map[string]*model.Model{
		"go-8": must(lamport.Protocol.New(8, nil)), "go-64": must(lamport.Protocol.New(64, nil)),
		"yaml-3": example("beeper.yml", 3, nil), "yaml-8": example("beeper.yml", 8, nil), "election-12": example("election.yml", 12, nil),
		"costly": must(must(spec.Load("costly", []byte(costly))).New(4, nil)),
	} {
		for useName, use := range map[string]int64{"memo": usualMemo, "plain": noMemo} {
			b.Run(name+"/"+useName, func(b *testing.B) {
				o := Defaults()
				o.Walks, o.Workers = int64(b.N), 1
				r := run(b, m, o, use)
				b.ReportMetric(float64(b.Elapsed())/float64(r.Transitions), "ns/step")
			})
		}
	}
}
