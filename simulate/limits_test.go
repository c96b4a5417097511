package simulate_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"dq/model"
	"dq/protocols/central"
	"dq/protocols/lamport"
	"dq/simulate"
)

func TestNothingOverflowsAtTheLimits(t *testing.T) {
	c := simulate.Defaults(simulate.MaxTicks)
	c.Gap, c.Latency, c.Topology, c.Host, c.Probes = simulate.MaxTicks, 1000, simulate.Line, model.MaxHosts-1, 4
	r, samples := run(t, build(t, central.Protocol, model.MaxHosts), c)
	last := samples[len(samples)-1]
	if r.Failures != nil || r.Entries < 15_000 || last.Transmit < 0.99*simulate.MaxTicks || r.Delay.Rounded() < 2*9999*1000 {
		t.Errorf("%d entries end with %+v; the mean is %d", r.Entries, last, r.Delay.Rounded())
	}

	// Far too many events to draw one by one.
	c = simulate.Defaults(simulate.MaxTicks)
	c.Gap, c.Hold = 1, simulate.MaxTicks/10
	r, _ = run(t, build(t, lamport.Protocol, 3), c)
	if r.Entries != 10 || math.Abs(float64(r.Unserved)/(3*2*simulate.MaxTicks)-1) > 1e-6 {
		t.Errorf("%d entries leave %d events", r.Entries, r.Unserved)
	}
}

func TestTallyIsExactBeyond64Bits(t *testing.T) {
	var tally simulate.Tally
	tally.Add(simulate.MaxTicks)
	tally.Add(simulate.MaxTicks - 1)
	for range 40 {
		tally.Merge(tally)
	}
	if tally.Rounded() != simulate.MaxTicks || tally.Mean() != simulate.MaxTicks-0.5 {
		t.Errorf("the mean is %v, rounded %d", tally.Mean(), tally.Rounded())
	}
}

func TestMemoryDoesNotGrowWithT(t *testing.T) {
	m := build(t, lamport.Protocol, 20) // overloaded
	for _, jitter := range []int64{0, 10} {
		allocated := func(ticks int64) uint64 {
			var before, after runtime.MemStats
			c := simulate.Defaults(ticks)
			c.Jitter = jitter
			runtime.ReadMemStats(&before)
			if _, err := simulate.Run(t.Context(), m, c); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if short, long := allocated(10_000), allocated(500_000); long > 2*short {
			t.Errorf("with jitter %d, a run allocates %d bytes, and one 50 times as long %d", jitter, short, long)
		}
	}
}

func TestMemoryBudgetStopsTheRun(t *testing.T) {
	// The first outgrows it with its hosts, and the second with its messages.
	for _, m := range []*model.Model{
		build(t, lamport.Protocol, model.MaxHosts),
		toyModel(t, 100, methods{
			start:   func(_ *toy, c *ctx) { c.Broadcast(0) },
			receive: func(_ *toy, c *ctx, _, _ int) { c.Broadcast(0) },
		}),
	} {
		c := simulate.Defaults(1e9)
		c.Memory = 96 << 20
		r, _ := run(t, m, c)
		var used runtime.MemStats
		runtime.ReadMemStats(&used)
		if !errors.Is(r.Stopped, simulate.ErrMemory) || int64(used.Sys-used.HeapReleased) > c.Memory*11/10 {
			t.Errorf("%s stopped for %v, holding %d MiB", m.Name, r.Stopped, (used.Sys-used.HeapReleased)>>20)
		}
	}
}

func TestCancellingKeepsWhatIsKnown(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	enough, c := errors.New("enough"), simulate.Defaults(simulate.MaxTicks)
	c.Progress = func(tick int64) {
		if tick > 10_000 {
			cancel(enough)
		}
	}
	r, err := simulate.Run(ctx, build(t, lamport.Protocol, 5), c)
	if err != nil || !errors.Is(r.Stopped, enough) || r.Ticks < 10_000 || r.Ticks == c.Ticks || r.Delay.Count == 0 {
		t.Errorf("got %+v and error %v", r, err)
	}
}

func TestBadConfigurations(t *testing.T) {
	for want, change := range map[string]func(*simulate.Config){
		"the number of ticks is 0":    func(c *simulate.Config) { c.Ticks = 0 },
		"the gap is 0":                func(c *simulate.Config) { c.Gap = 0 },
		"the hold is -1":              func(c *simulate.Config) { c.Hold = -1 },
		"the latency is 0":            func(c *simulate.Config) { c.Latency = 0 },
		"the jitter is 1000000001":    func(c *simulate.Config) { c.Jitter = simulate.MaxLatency + 1 },
		"the loss is NaN":             func(c *simulate.Config) { c.Loss = math.NaN() },
		"there is no host 2":          func(c *simulate.Config) { c.Host = 2 },
		"there is no host 5":          func(c *simulate.Config) { *c = scripted(100, 0, 5) },
		"an event of host 1 is not a": func(c *simulate.Config) { *c = scripted(100, -1, 1) },
	} {
		c := simulate.Defaults(100)
		change(&c)
		if _, err := simulate.Run(t.Context(), build(t, lamport.Protocol, 2), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Of two equal messages of one step, either may be the one that is lost.
func TestTraceLosesTheRightMessage(t *testing.T) {
	m := toyModel(t, 2, methods{
		start:   func(_ *toy, c *ctx) { c.Broadcast(1); c.Broadcast(2); c.Broadcast(1) },
		receive: func(*toy, *ctx, int, int) {},
	})
	for seed := range uint64(30) {
		c := simulate.Defaults(100)
		c.Seed, c.Loss = seed, 0.4
		if _, err := simulate.Trace(t.Context(), m, c, 0, 100); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// A hoarder's timer adds to its state for ever. It counts how often it is fired, also on a copy.
type hoarder struct {
	fired *int `dq:"-"`
	log   []int
}

func (h *hoarder) Receive(*ctx, int, int) {}
func (h *hoarder) Start(c *ctx)           { c.SetTimer(0, 10) }

func (h *hoarder) Timeout(c *ctx, _ int) {
	*h.fired++
	h.log = append(h.log, 0)
	c.SetTimer(0, 10)
}

func TestLookingForRestSeldomCopiesAHost(t *testing.T) {
	var fired int
	m, err := model.New(model.Def[int]{Name: "hoarder", Hosts: 1, Host: func(int) model.Host[int] { return &hoarder{fired: &fired} }})
	if err != nil {
		t.Fatal(err)
	}
	if r, _ := run(t, m, simulate.Defaults(200_000)); r.Rest != simulate.None || fired > 22_000 {
		t.Errorf("20,000 timers were fired %d times, and the run rests at %d", fired, r.Rest)
	}
}
