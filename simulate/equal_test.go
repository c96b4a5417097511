package simulate

import (
	"flag"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"dq/model"
	"dq/protocols/central"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/random"
	"dq/protocols/raymond"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
	"dq/protocols/river"
	"dq/protocols/suzuki"
)

var repeat = flag.Int("scale", 1, "multiplies the number of random runs")

// Locks are the correct protocols, for the tests outside the package too.
var Locks = []*model.Protocol{lamport.Protocol, ricart.Protocol, maekawa.Protocol, suzuki.Protocol, raymond.Protocol, central.Protocol}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomConfig(r *rand.Rand, m *model.Model, ticks int64) Config {
	c := Defaults(1 + r.Int64N(ticks))
	c.Seed, c.Probes, c.Kinds = r.Uint64(), r.IntN(20), r.IntN(2) == 0
	c.Gap, c.Hold = pick[int64](r, 3, 50, 300, 1000), pick[int64](r, 0, 0, 1, 7, 100)
	c.Latency = pick[int64](r, 1, 2, 5, 5, 17, 60, 90)
	c.Card = pick(r, Multicast, Multicast, Broadcast, Unicast)
	if r.IntN(3) == 0 {
		c.Jitter, c.Unordered = pick[int64](r, 0, 1, 30), r.IntN(3) == 0
		c.Topology, c.Loss = pick(r, Full, Full, Ring, Line, Grid, Star), pick(r, 0, 0, 0.01, 0.2)
	}
	c.Cost, c.Arrivals = pick(r, Statements, Statements, Steps), pick(r, Uniform, Uniform, Periodic, Poisson)
	c.Inbox = pick[int64](r, 0, 0, 0, 0, 0, 1, 3)
	if r.IntN(3) == 0 {
		c.Faults = randomFaults(r, m, c.Ticks)
	}
	if r.IntN(2) == 0 {
		var events []Event
		for span := 1 + r.Int64N(c.Ticks); r.IntN(12) > 0; {
			if id := r.IntN(m.Hosts); must(m.NewNode(id, 1)).Can(model.Locks | model.TakesSteps) {
				events = append(events, Event{r.Int64N(span), id})
			}
		}
		c.Script = NewScript(events...)
	}
	return c
}

// randomFaults stops each host at most once, and splits them at most once.
func randomFaults(r *rand.Rand, m *model.Model, ticks int64) (faults []Fault) {
	add := func(kind FaultKind, hosts ...int) {
		faults = append(faults, Fault{Kind: kind, Target: Target{Hosts: hosts}, At: 1 + r.Int64N(ticks), Lasts: pick[int64](r, 1, 2, 7, 100)})
	}
	for _, id := range r.Perm(m.Hosts)[:r.IntN(3)] {
		add(pick(r, Crash, Restart, Restart), id)
	}
	if r.IntN(2) == 0 {
		add(Partition, r.Perm(m.Hosts)[:1+r.IntN(m.Hosts-1)]...)
	}
	return faults
}

// eachRandomRun calls test with seeded runs of every protocol, and of random ones.
func eachRandomRun(t *testing.T, runs int, test func(t *testing.T, m *model.Model, c Config)) {
	family := func(name string, runs int, ticks int64, build func(r *rand.Rand, seed uint64) *model.Model) {
		t.Run(name, func(t *testing.T) {
			runs *= *repeat
			if testing.Short() {
				runs /= 10
			}
			for seed := range uint64(runs) {
				r := rand.New(rand.NewPCG(seed, 1))
				m := build(r, seed)
				c := randomConfig(r, m, ticks)
				// Most protocols may panic at a message that a sound network never brings.
				if !survivesAnything(m) && !m.Layered() {
					c.Unordered, c.Loss, c.Inbox, c.Faults = false, 0, 0, nil
				} else if !survivesAnything(m) {
					c.Faults = slices.DeleteFunc(c.Faults, func(f Fault) bool { return f.Kind == Restart })
				}
				test(t, m, c)
				if t.Failed() {
					t.Fatalf("seed %d: %d hosts, layered %v, %+v, script %v", seed, m.Hosts, m.Layered(), c, c.Script)
				}
			}
		})
	}
	for _, p := range append([]*model.Protocol{lamport.Preemptive, maekawa.Basic, maekawa.Original}, Locks...) {
		family(p.Name, runs, 3000, func(r *rand.Rand, _ uint64) *model.Model {
			var settings model.Settings
			if p == ricart.Protocol {
				settings = model.Settings{"k": pick(r, "1", "2")}
			}
			m := must(p.New(pick(r, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 9, 12, 2+r.IntN(70)), settings))
			if m.Hosts < 12 && r.IntN(4) == 0 {
				return must(reliable.Wrap(m))
			}
			return m
		})
	}
	family("river", runs, 3000, func(r *rand.Rand, _ uint64) *model.Model {
		return must(river.Protocol.New(0, model.Settings{
			"scenario": pick(r, "lookup-drop", "lookup-lookup", "orphan", "notify-drop", "free"),
			pick(r, "recheck", "service-order", "lookup-order"): "false",
		}))
	})
	family("random", 10*runs, 300, func(_ *rand.Rand, seed uint64) *model.Model { return random.New(seed).Model })
	family("rich", 3*runs, 300, func(_ *rand.Rand, seed uint64) *model.Model { return random.Rich(seed).Model })
}

func survivesAnything(m *model.Model) bool { return m.Name == "random" || m.Name == "lamport" }

// measured plays the first T ticks, and no overtime.
func measured(t *testing.T, m *model.Model, c Config) (*Result, []Sample) {
	var samples []Sample
	c.Observe = func(s *Sample) { samples = append(samples, *s) }
	p := newPlayer(t.Context(), m, c)
	if err := p.guard(p.measure); err != nil {
		t.Error(err)
	}
	p.sumUp()
	return p.result, samples
}

func TestPlayerEqualsPlainStepping(t *testing.T) {
	eachRandomRun(t, 100, func(t *testing.T, m *model.Model, c Config) {
		r, samples := measured(t, m, c)
		got := outcome{samples, nil, r.Messages, r.Lost, r.Sends, r.Unserved, r.Rest, r.Kinds}
		for _, f := range r.Failures {
			got.Failures = append(got.Failures, plainFailure{f.Property, f.Tick})
		}
		want := runPlain(m, c)
		if !c.Kinds {
			want.Kinds = nil
		}
		if m.Lock && want.Failures != nil {
			got, want = outcome{Samples: got.Samples, Failures: got.Failures}, outcome{Samples: want.Samples, Failures: want.Failures}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("\nplayer %v\nplain  %v", got, want)
		}
		for _, probe := range r.Backlog {
			if want := backlogAt(m, &c, samples, probe.Tick); probe.Tick < c.Ticks && c.Faults == nil && probe.Unserved != want {
				t.Errorf("the backlog at tick %d is %d, want %d", probe.Tick, probe.Unserved, want)
			}
		}
	})
}

func backlogAt(m *model.Model, c *Config, samples []Sample, tick int64) (backlog int64) {
	for id := 0; id < m.Hosts && m.Lock; id++ {
		for events := newSource(c, id); events.take() < tick; {
			backlog++
		}
	}
	served, _ := slices.BinarySearchFunc(samples, tick, func(s Sample, tick int64) int { return int(s.Transmit - tick) })
	return backlog - int64(served)
}

// Trace applies each step to a engine.World, which is the checker's graph.
func TestEveryRunIsAPathOfTheCheckersGraph(t *testing.T) {
	eachRandomRun(t, 20, func(t *testing.T, m *model.Model, c Config) {
		if dice := rand.New(rand.NewPCG(c.Seed, 2)); survivesAnything(m) && dice.IntN(2) == 0 {
			for range 1 + dice.IntN(3) {
				kind := pick(dice, Crash, Restart, Restart, Partition, Partition)
				c.Faults = append(c.Faults, Fault{Kind: kind, Target: Target{Any: true}, Mean: pick[int64](dice, 5, 40, 300), Lasts: pick[int64](dice, 1, 4, 30)})
			}
		}
		r, _ := measured(t, m, c)
		from, to := int64(0), c.Ticks-1
		if r.Failures != nil {
			to = r.Failures[0].Tick
		}
		if m.Hosts > 6 || c.Seed%2 == 0 {
			from = max(to-int64(c.Seed%97), 0)
		}
		trace, err := Trace(t.Context(), m, c, from, to)
		if err != nil {
			t.Error(err)
			return
		}
		last := from
		for _, step := range trace.Steps {
			if *step.Tick < last || *step.Tick > to {
				t.Errorf("a step at tick %d follows tick %d in the window %d..%d", *step.Tick, last, from, to)
			}
			last = *step.Tick
		}
		switch {
		// In the checker's graph a script does not run out, so there a run may not be at rest.
		case r.Failures != nil && trace.Violation == nil && r.Failures[0].Tick != r.Rest:
			t.Errorf("the trace does not show %v", r.Failures[0])
		case r.Failures == nil && trace.Violation != nil && slices.ContainsFunc(Locks, func(p *model.Protocol) bool { return p.Name == m.Name }) && !c.Unordered && c.Loss == 0 && c.Inbox == 0 && c.Faults == nil:
			t.Error("only the trace shows", trace.Violation)
		}
	})
}
