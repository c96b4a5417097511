package simulate_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"dq/model"
	"dq/protocols/central"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/ricart"
	"dq/protocols/suzuki"
	"dq/simulate"
)

func build(t testing.TB, p *model.Protocol, hosts int) *model.Model {
	t.Helper()
	m, err := p.New(hosts, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func run(t testing.TB, m *model.Model, c simulate.Config) (*simulate.Result, []simulate.Sample) {
	t.Helper()
	var samples []simulate.Sample
	c.Observe = func(s *simulate.Sample) { samples = append(samples, *s) }
	r, err := simulate.Run(t.Context(), m, c)
	if err != nil {
		t.Fatal(err)
	}
	return r, samples
}

func atHost0(ticks int64) simulate.Config {
	c := simulate.Defaults(ticks)
	c.Host = 0
	return c
}

// scripted has events given as a tick and a host, in turn.
func scripted(ticks int64, pairs ...int64) simulate.Config {
	var events []simulate.Event
	for pair := range slices.Chunk(pairs, 2) {
		events = append(events, simulate.Event{Tick: pair[0], Host: int(pair[1])})
	}
	c := simulate.Defaults(ticks)
	c.Script = simulate.NewScript(events...)
	return c
}

func rows(samples []simulate.Sample) (table [][3]int64) {
	for _, s := range samples {
		table = append(table, [3]int64{int64(s.Host), s.Event, s.Transmit})
	}
	return table
}

func TestKnownTransmissions(t *testing.T) {
	for _, c := range []struct {
		hosts  int
		events []int64
		want   [][3]int64
	}{
		{2, []int64{0, 0}, [][3]int64{{0, 0, 12}}},
		{2, []int64{0, 1}, [][3]int64{{1, 0, 30}}},
		{3, []int64{12, 0, 10, 0, 10, 1, 10, 2}, [][3]int64{{0, 10, 47}, {1, 10, 76}, {2, 10, 99}, {0, 12, 124}}},
	} {
		if _, samples := run(t, build(t, lamport.Protocol, c.hosts), scripted(1000, c.events...)); !slices.Equal(rows(samples), c.want) {
			t.Errorf("events %v give %v, want %v", c.events, rows(samples), c.want)
		}
	}
}

// knownMeans are Lamport's delays at host 0 over 10^8 ticks, from N=2 on.
var knownMeans = []float64{34.7, 45.5, 57.0, 69.7, 84.2, 101.2, 122.6, 152.8, 213}

func checkMeans(t *testing.T, ticks int64, tolerance float64) {
	check := func(hosts, host int, want float64) {
		c := simulate.Defaults(ticks)
		c.Host = host
		r, err := simulate.Run(t.Context(), build(t, lamport.Protocol, hosts), c)
		if err != nil || math.Abs(r.Delay.Mean()/want-1) > tolerance {
			t.Errorf("N=%d: host %d has %+v (error %v), want a mean of %v", hosts, host, r, err, want)
		}
	}
	for i, want := range knownMeans {
		check(i+2, 0, want)
	}
	check(10, 9, 225)
}

func TestKnownMeans(t *testing.T) {
	if testing.Short() {
		t.Skip("it has no concurrency to check")
	}
	checkMeans(t, 5e6, 0.04)
}

func TestOverloadGrowsInStepWithT(t *testing.T) {
	for hosts, want := range map[int]float64{11: 0.03, 40: 0.45} {
		r, _ := run(t, build(t, lamport.Protocol, hosts), atHost0(2e6))
		if got := r.Delay.Mean() / 2e6; math.Abs(got-want) > 0.012 {
			t.Errorf("N=%d: the mean is %.3f T, want %v T", hosts, got, want)
		}
	}
}

func TestTransmissionCountsIfItsWhileRanBeforeT(t *testing.T) {
	m := build(t, lamport.Protocol, 2)
	if r, samples := run(t, m, scripted(30, 0, 1)); len(samples) != 1 || r.First != nil || r.Unserved != 0 {
		t.Errorf("T=30 gives %v and %+v", samples, r)
	}
	if r, samples := run(t, m, scripted(29, 0, 1)); samples != nil || r.First.Delay() != 30 || r.Delay.Rounded() != simulate.None || r.Unserved != 1 {
		t.Errorf("T=29 gives %v and %+v", samples, r)
	}
}

func TestMeasuresOfAHandOver(t *testing.T) {
	c := scripted(1000, 10, 0, 10, 1, 10, 2, 12, 0)
	c.Kinds = true
	r, samples := run(t, build(t, lamport.Protocol, 3), c)
	if _, waited := samples[0].SyncDelay(); waited {
		t.Error("the first transmission has a synchronization delay")
	}
	// Host 0 releases in ticks 47 to 50 and then asks again; host 2 releases at 99.
	last := samples[3]
	if sync, waited := last.SyncDelay(); !waited || sync != 124-99 || last.Responsiveness() != 124-51 || last.Delay() != 124-12 {
		t.Errorf("the last transmission is %+v", last)
	}
	if want := map[string]int64{"request": 8, "ack": 8, "release": 8}; !reflect.DeepEqual(r.Kinds, want) || r.Sends != 16 {
		t.Errorf("%d send statements sent %v", r.Sends, r.Kinds)
	}
}

func TestExactMessageCounts(t *testing.T) {
	for hosts, quorum := range map[int64]int64{4: 3, 12: 5, 24: 7, 40: 9} {
		var alone, together []int64
		for id := range hosts {
			alone, together = append(alone, 10_000*id, id), append(together, 0, id)
		}
		for _, c := range []struct {
			protocol *model.Protocol
			events   []int64
			want     int64
		}{
			{lamport.Protocol, together, hosts * 3 * (hosts - 1)},
			{ricart.Protocol, together, hosts * 2 * (hosts - 1)},
			{maekawa.Protocol, alone, hosts * 3 * (quorum - 1)},
			{suzuki.Protocol, together, (hosts - 1) * hosts}, // host 0 begins with the token
			{central.Protocol, together, (hosts - 1) * 3},
		} {
			if r, _ := run(t, build(t, c.protocol, int(hosts)), scripted(1e6, c.events...)); r.Messages != c.want || r.Entries != hosts {
				t.Errorf("%s, N=%d: %d messages for %d entries, want %d", c.protocol.Name, hosts, r.Messages, r.Entries, c.want)
			}
		}
	}
}

func TestEveryProtocolFacesTheSameEvents(t *testing.T) {
	events := func(p *model.Protocol, hosts int, change func(*simulate.Config)) (ticks []int64) {
		c := simulate.Defaults(50_000)
		change(&c)
		_, samples := run(t, build(t, p, hosts), c)
		for _, s := range samples {
			if s.Host == 1 && len(ticks) < 50 {
				ticks = append(ticks, s.Event)
			}
		}
		return ticks
	}
	want := events(lamport.Protocol, 2, func(*simulate.Config) {})
	if got := events(maekawa.Protocol, 5, func(c *simulate.Config) { c.Jitter, c.Hold = 9, 3 }); len(got) != 50 || !slices.Equal(got, want) {
		t.Errorf("host 1 has the events %v, and under Lamport %v", got, want)
	}
	if slices.Equal(want, events(lamport.Protocol, 2, func(c *simulate.Config) { c.Seed++ })) ||
		slices.Equal(want, events(lamport.Protocol, 2, func(c *simulate.Config) { c.Replication++ })) {
		t.Error("another seed or replication has the same events")
	}
}

func TestGapsIncludeBothEnds(t *testing.T) {
	c := simulate.Defaults(100_000)
	c.Gap = 3
	_, samples := run(t, build(t, central.Protocol, 2), c)
	var last int64
	gaps := map[int64]int{}
	for _, s := range samples {
		if s.Host == 0 {
			gaps[s.Event-last]++
			last = s.Event
		}
	}
	for gap := range int64(4) {
		if share := float64(gaps[gap]) / float64(gaps[0]+gaps[1]+gaps[2]+gaps[3]); len(gaps) != 4 || math.Abs(share-0.25) > 0.03 {
			t.Errorf("the gaps are %v", gaps)
		}
	}
}

// One request to the coordinator and its grant cross the distance twice.
func TestLatencyIsPerHop(t *testing.T) {
	delay := func(topology simulate.Topology, host int64) int64 {
		c := scripted(1000, 0, host)
		c.Topology = topology
		_, samples := run(t, build(t, central.Protocol, 9), c)
		return samples[0].Delay()
	}
	for _, c := range []struct {
		topology   simulate.Topology
		host, hops int64
	}{{simulate.Line, 8, 8}, {simulate.Ring, 8, 1}, {simulate.Ring, 5, 4}, {simulate.Grid, 8, 4}, {simulate.Grid, 3, 1}, {simulate.Grid, 5, 3}, {simulate.Star, 8, 1}} {
		if got, want := delay(c.topology, c.host)-delay(simulate.Full, c.host), 2*5*(c.hops-1); got != want {
			t.Errorf("on a %s host %d waits %d ticks more, want %d", c.topology, c.host, got, want)
		}
	}
}

func TestWarmupRestartsTheCounts(t *testing.T) {
	c := scripted(1000, 0, 0, 500, 1)
	c.Warmup = 400
	if r, _ := run(t, build(t, lamport.Protocol, 2), c); r.Entries != 1 || r.Messages != 3 || r.Unserved != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestArrivalsHaveOneMeanAndTheirOwnSpread(t *testing.T) {
	m := toyModel(t, 1, methods{request: func(_ *toy, c *ctx) { c.Enter() }})
	for arrivals, deviation := range map[simulate.Arrivals]float64{simulate.Uniform: 101 / math.Sqrt(12), simulate.Periodic: 0.5, simulate.Poisson: 50.5} {
		c := simulate.Defaults(1e6)
		c.Gap, c.Arrivals = 101, arrivals
		_, samples := run(t, m, c)
		var gaps []float64
		for i := range samples[1:] {
			gaps = append(gaps, float64(samples[i+1].Event-samples[i].Event))
		}
		if mean, got := stat.MeanStdDev(gaps, nil); math.Abs(mean-50.5) > 1 || math.Abs(got/deviation-1) > 0.04 {
			t.Errorf("%s gaps have the mean %v and the deviation %v, want 50.5 and %v", arrivals, mean, got, deviation)
		}
	}
}

func TestCostingByStepsIsWorkedByHand(t *testing.T) {
	// The request leaves in tick 1, and is handled in 6. The answer leaves in 7, and is handled in 12.
	// Lamport's host then passes its wait loop in tick 13.
	for p, want := range map[*model.Protocol]int64{ricart.Protocol: 13, lamport.Protocol: 14} {
		c := scripted(100, 0, 1)
		c.Cost = simulate.Steps
		if _, samples := run(t, build(t, p, 2), c); samples[0].Delay() != want {
			t.Errorf("%s has the delay %d, want %d", p.Name, samples[0].Delay(), want)
		}
	}
}

func TestBacklogLeavesOutTheWarmup(t *testing.T) {
	c := scripted(2000, slices.Repeat([]int64{0, 0}, 20)...)
	c.Warmup, c.Probes = 1500, 10
	r, _ := run(t, build(t, lamport.Protocol, 2), c)
	if r.Backlog[0].Tick != 1550 || slices.ContainsFunc(r.Backlog, func(p simulate.Probe) bool { return p.Unserved != 0 }) {
		t.Errorf("got %v", r.Backlog)
	}
}

func TestSettledTrafficIsThatOfWholeRequests(t *testing.T) {
	for p, each := range map[*model.Protocol]int64{lamport.Protocol: 3, ricart.Protocol: 2} {
		for seed := range uint64(40) {
			hosts := 2 + int(seed)
			c := simulate.Defaults(700 + 13*int64(seed))
			c.Seed, c.Warmup, c.Settle, c.Kinds = seed, int64(seed%3)*100, true, true
			r, _ := run(t, build(t, p, hosts), c)
			if s := r.Settled; s.Messages != s.Entries*each*int64(hosts-1) || s.Kinds["request"] != s.Entries*int64(hosts-1) {
				t.Errorf("%s, N=%d: got %+v", p.Name, hosts, s)
			}
		}
	}
}
