package simulate_test

import (
	"math"
	"slices"
	"testing"

	"dq/model"
	"dq/protocols/central"
	"dq/simulate"
)

// A logbook notes, outside the model, each message handled and how many its host remembers.
type logbook struct{ heard [][2]int }

// ticking makes host 0 send its tick to host 1 every 10 ticks, from tick 10 on.
func ticking(t *testing.T, log *logbook, hosts int) *model.Model {
	return toyModel(t, hosts, methods{
		start: func(_ *toy, c *ctx) {
			if c.ID() == 0 {
				c.SetTimer(0, 10)
			}
		},
		timeout: func(h *toy, c *ctx) {
			h.value += 10
			c.SetTimer(0, 10)
			c.Send(1, h.value)
		},
		receive: func(h *toy, _ *ctx, _, m int) {
			h.value++
			log.heard = append(log.heard, [2]int{m, h.value})
		},
	})
}

func TestMessagesThatArriveDuringAFaultAreLost(t *testing.T) {
	on := func(hosts ...int) simulate.Target { return simulate.Target{Hosts: hosts} }
	// The messages arrive in ticks 15, 25 and so on.
	for _, c := range []struct {
		fault simulate.Fault
		want  [][2]int
	}{
		{simulate.Fault{Kind: simulate.Crash, Target: on(1), At: 26}, [][2]int{{10, 1}, {20, 2}}},
		{simulate.Fault{Kind: simulate.Crash, Target: on(0), At: 21}, [][2]int{{10, 1}, {20, 2}}}, // what it sent still arrives
		{simulate.Fault{Kind: simulate.Restart, Target: on(1), At: 25, Lasts: 11}, [][2]int{{10, 1}, {40, 1}}},
		{simulate.Fault{Kind: simulate.Restart, Target: on(1), At: 26, Lasts: 8}, [][2]int{{10, 1}, {20, 2}, {30, 1}, {40, 2}}},
		{simulate.Fault{Kind: simulate.Partition, Target: on(1), At: 25, Lasts: 10}, [][2]int{{10, 1}, {30, 2}, {40, 3}}},
		{simulate.Fault{Kind: simulate.Partition, Target: on(0, 1), At: 1, Lasts: 99}, [][2]int{{10, 1}, {20, 2}, {30, 3}, {40, 4}}},
		// It waits until some host has the value.
		{simulate.Fault{Kind: simulate.Crash, Target: simulate.Target{Variable: "value", Value: "3"}, At: 1}, [][2]int{{10, 1}, {20, 2}, {30, 3}}},
	} {
		var log logbook
		config := simulate.Defaults(50)
		config.Faults = []simulate.Fault{c.fault}
		if r, _ := run(t, ticking(t, &log, 3), config); !slices.Equal(log.heard, c.want) || r.Strikes[0] != 1 {
			t.Errorf("%s strikes %d times, and gives %v, want %v", c.fault, r.Strikes[0], log.heard, c.want)
		}
	}
}

func TestRandomFaultsKeepTheirMeanAndReachEveryHost(t *testing.T) {
	starts := make([]int, 4)
	m := toyModel(t, 4, methods{start: func(_ *toy, c *ctx) { starts[c.ID()]++ }})
	c := simulate.Defaults(1e6)
	c.Faults = []simulate.Fault{{Kind: simulate.Restart, Target: simulate.Target{Any: true, Hosts: []int{1, 2, 3}}, Mean: 300, Lasts: 5}}
	r, _ := run(t, m, c)
	if math.Abs(float64(r.Strikes[0])*300/1e6-1) > 0.06 || starts[0] != 1 || slices.Min(starts[1:]) < 1000 {
		t.Errorf("%d strikes started the hosts %v times", r.Strikes[0], starts)
	}
}

func TestRequestThatARestartCutsOffIsMadeAgain(t *testing.T) {
	m := toyModel(t, 2, methods{request: func(_ *toy, c *ctx) { c.SetTimer(0, 50) }, timeout: func(_ *toy, c *ctx) { c.Enter() }})
	c := scripted(1000, 10, 1)
	c.Faults = []simulate.Fault{{Kind: simulate.Restart, Target: simulate.Target{Hosts: []int{1}}, At: 20, Lasts: 100}}
	// It comes up in tick 120, which takes a tick.
	if _, samples := run(t, m, c); !slices.Equal(rows(samples), [][3]int64{{1, 10, 171}}) {
		t.Errorf("got %v", samples)
	}
}

func TestTimerRangesAreDrawnEvenly(t *testing.T) {
	m := toyModel(t, 1, methods{start: func(_ *toy, c *ctx) { c.SetTimerBetween(0, 10, 13) }})
	for _, cost := range []simulate.Cost{simulate.Statements, simulate.Steps} {
		rests := map[int64]int{}
		for seed := range uint64(400) {
			c := simulate.Defaults(100)
			c.Seed, c.Cost = seed, cost
			r, _ := run(t, m, c)
			rests[r.Rest]++
		}
		if len(rests) != 4 || min(rests[11], rests[12], rests[13], rests[14]) < 70 {
			t.Errorf("by %s, the runs rest at %v", cost, rests)
		}
	}
}

// The checker takes timers of one step as set at once, and so fires the shorter first.
func TestDueTimerWaitsForOneThatMustFireFirst(t *testing.T) {
	m := toyModel(t, 1, methods{start: func(_ *toy, c *ctx) { c.SetTimer(0, 10); c.Tick(5); c.SetTimer(1, 8) }})
	trace, err := simulate.Trace(t.Context(), m, simulate.Defaults(100), 0, 99)
	if err != nil || len(trace.Steps) != 2 || trace.Steps[0].Timer != 1 || *trace.Steps[0].Tick != 13 || *trace.Steps[1].Tick != 14 {
		t.Errorf("got %+v, %v", trace, err)
	}
}

func TestInboxLosesWhatDoesNotFit(t *testing.T) {
	// The requests of hosts 1 to 5 reach the coordinator in one tick.
	for size, lost := range map[int64]int64{5: 0, 4: 1, 2: 3} {
		c := scripted(1000, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5)
		c.Inbox = size
		if r, _ := run(t, build(t, central.Protocol, 6), c); r.Lost != lost || r.Entries != 5-lost || (r.Failures != nil) != (lost > 0) {
			t.Errorf("an inbox of %d gives %+v", size, r)
		}
	}
}

func TestWaitForTheEndOfAFaultIsGivenUpWithNoVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes millions of steps")
	}
	ask := func(_ *toy, c *ctx) { c.SetTimer(0, 10); c.Send(1, 0) }
	c := scripted(100, 50, 0)
	c.RunOn, c.Settle = false, true
	c.Faults = []simulate.Fault{{Kind: simulate.Partition, Target: simulate.Target{Hosts: []int{1}}, At: 1, Lasts: simulate.MaxTicks}}
	if r, _ := run(t, toyModel(t, 2, methods{request: ask, timeout: ask}), c); r.Failures != nil || r.Settled != nil || r.Unserved != 1 {
		t.Errorf("got %+v", r)
	}
}
