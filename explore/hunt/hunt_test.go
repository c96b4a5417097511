package hunt

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/invariants"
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

// Each bug needs its kind of fault: the same hunt finds nothing in the mended model.
func TestFindsWhatEachKindOfFaultCauses(t *testing.T) {
	for name, c := range map[string]struct {
		file   string
		hosts  int
		broken model.Settings
		scope  func(*model.Scope)
		shows  engine.MoveKind
	}{
		"restart": {"raft.yml", 3, model.Settings{"forgets": "vote"}, func(s *model.Scope) { s.Restart, s.Any = 1, true }, engine.UpMove},
		"drift": {
			"lease.yml", 2, model.Settings{"margin": "5"}, func(s *model.Scope) { s.Timed, s.Drift = true, 0.1 }, engine.TimerMove,
		},
		"monitor": {"abd.yml", 3, model.Settings{"write_back": "false"}, func(s *model.Scope) { s.Any = true }, engine.ReceiveMove},
	} {
		t.Run(name, func(t *testing.T) {
			m, o := example(c.file, c.hosts, c.broken), Defaults()
			o.Walks, o.Depth = 500, 100
			c.scope(&o.Scope)
			r := run(t, m, o, usualMemo)
			if r.Run == nil || !slices.ContainsFunc(r.Run.Moves, func(m engine.Move) bool { return m.Kind == c.shows }) {
				t.Fatalf("%+v", r)
			}
			confirm(t, m, o, r)
			o.Walks = 20
			if r := run(t, example(c.file, c.hosts, nil), o, usualMemo); r.Verdict != explore.Incomplete {
				t.Errorf("the mended model: %+v", r.Violation)
			}
		})
	}
}

func TestTakesEveryKindOfStepThatTheScopeAllows(t *testing.T) {
	o := Defaults()
	o.Walks, o.Depth, o.Properties = 50, 100, []string{"one-leader-per-term"}
	o.Scope.Timed, o.Scope.Drift = true, 0.1
	o.Scope.Budgets = model.Budgets{Lose: 1, Duplicate: 1, Crash: 1, Restart: 1, Partition: 1, Pause: 1}
	w := newWalker(t.Context(), must(newSearch(example("raft.yml", 3, nil), o)), 0)
	taken := map[engine.MoveKind]bool{}
	for walk := range o.Walks {
		for _, s := range w.runOf(sighting{walk: walk}, nil).steps {
			taken[s.Kind] = true
		}
	}
	for _, kind := range engine.KindsThat(func(r *engine.Rule) bool {
		return r.Class != engine.ProtocolClass && r.Class != engine.EnvironmentClass
	}) {
		if !taken[kind] {
			t.Errorf("no walk took a step of the kind %s", kind)
		}
	}
}

func hastyRaft() *model.Model {
	raft := must(spec.Load("raft.yml", must(os.ReadFile("../../bench/baselines/raft.yml"))))
	return must(raft.New(5, model.Settings{"terms": "4", "entries": "2", "hasty": "true"}))
}

// huntHastyRaft returns whether a short hunt finds the bug, which takes some 30 steps of just the right kind.
func huntHastyRaft(t *testing.T, seed uint64) bool {
	m, o := hastyRaft(), Defaults()
	o.Scope.Any, o.Seed, o.Walks = true, seed, 150
	r := run(t, m, o, usualMemo)
	if r.Run == nil {
		return false
	}
	confirm(t, m, o, r)
	t.Logf("seed %d: %d steps, after %d in all", seed, len(r.Run.Moves), r.Transitions)
	for i := range r.Run.Moves {
		if violatesWithout(m, o, r.Run, i) {
			t.Errorf("seed %d: step %d is needless", seed, i+1)
		}
	}
	return true
}

// violatesWithout takes a run with one step left out, and the others on the same messages.
func violatesWithout(m *model.Model, o Options, run *engine.Run, omitted int) bool {
	whole, part := must(engine.Initial(m, o.Scope, nil)), must(engine.Initial(m, o.Scope, nil))
	var rest engine.Run
	for i, move := range run.Moves {
		if whole.Apply(move) != nil || i == omitted {
			continue
		}
		if move.Kind.TakesMessage() {
			move.Index = slices.Index(part.Contents(move.Channel()), whole.Taken)
		}
		if part.Apply(move) != nil {
			return false
		}
		rest.Moves = append(rest.Moves, move)
	}
	v, _, _ := must(invariants.Select(m, nil)).Run(m, o.Scope, rest)
	return v != nil
}

func TestLearnsItsWayToADeepBug(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	if !huntHastyRaft(t, 1) && !huntHastyRaft(t, 2) {
		t.Error("two hunts found nothing")
	}
}

func TestFindsAFinallyThatAHeartbeatHides(t *testing.T) {
	const heartbeat = `
templates: {t: {variables: {done: false}, init: {do: 'set_timer("t", 5); send(self.number, kind="x")'}, rules: {t: {on: timer, do: 'set_timer("t", 5); send(self.number, kind="x")'}, x: {do: pass}}}}
matrix: {t: {template: t}}
properties: {done: {finally: t.done}}
`
	m, o := must(must(spec.Load("heartbeat", []byte(heartbeat))).New(0, nil)), Defaults()
	o.Walks = 10
	r := run(t, m, o, usualMemo)
	if r.Run == nil || !r.Run.Trapped {
		t.Fatalf("%+v", r)
	}
	confirm(t, m, o, r)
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

func TestShardsDivideTheWalks(t *testing.T) {
	m, o := must(lamport.Protocol.New(5, nil)), Defaults()
	o.Scope.Unordered, o.Properties, o.Shards = true, []string{model.MutualExclusion}, 3
	for o.Shard = range o.Shards {
		h := run(t, m, o, noMemo).Hunt
		if h.Found == 0 || h.Failed != int64(o.Shard)+(h.Walks-1)*3 {
			t.Errorf("shard %d: %+v", o.Shard, h)
		}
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
	o.Walks, o.Depth = 300, 100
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
