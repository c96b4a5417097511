package sweep_test

import (
	"runtime"
	"testing"

	"dq/model"
	"dq/simulate"
	"dq/simulate/sweep"
)

// A caller answers its own operations, by a timer. A get takes 10 ticks and a put 30,
// and it abandons its fifth call after 500.
type caller struct {
	calls int
	open  bool
}

func (*caller) Receive(*model.Ctx[int], int, int) {}

func (h *caller) Steps(s *model.Steps[int]) {
	if !h.open {
		s.AddEvent("call", h.call)
	}
}

func (h *caller) call(c *model.Ctx[int]) {
	h.calls++
	h.open = true
	name, ticks := "get", int64(10)
	if h.calls%2 == 0 {
		name, ticks = "put", 30
	} else if h.calls == 5 {
		ticks = 500
	}
	c.Call(name, nil)
	c.SetTimer(0, ticks)
}

func (h *caller) Timeout(c *model.Ctx[int], _ int) {
	h.open = false
	if h.calls == 5 {
		c.Abandon()
	} else {
		c.Answer(nil)
	}
}

var service = &model.Protocol{Name: "service", Build: func(int, model.Settings) (*model.Model, error) {
	return model.New(model.Def[int]{Name: "service", Hosts: 1, Host: func(int) model.Host[int] { return new(caller) }})
}}

func TestFiguresOfOperationsAreWorkedByHand(t *testing.T) {
	row := func(ticks, warmup int64) *sweep.Row {
		var events []simulate.Event
		for _, tick := range []int64{0, 0, 2000, 3000, 4000, 4100} {
			events = append(events, simulate.Event{Tick: tick})
		}
		c := simulate.Defaults(ticks)
		c.Script, c.Warmup = simulate.NewScript(events...), warmup
		return rowsOf(t, seeds(1, point(service, 1, c)))[0]
	}
	// The calls run 0-10, 11-41, 2000-2010, 3000-3030, 4000-4500 (abandoned) and 4501-4531.
	type figures struct{ latency, delay, throughput, abandoned, outage float64 }
	for _, c := range []struct {
		what string
		of   *sweep.OperationRow
		want figures
	}{
		{"get", row(5000, 0).Operations["get"], figures{10, 10, 2.0 / 5000, 1.0 / 3, 500}},
		{"put", row(5000, 0).Operations["put"], figures{30, (41 + 30 + 431) / 3.0, 3.0 / 5000, 0, 30}},
		{"all", row(5000, 0).AllOperations, figures{22, (10 + 41 + 10 + 30 + 431) / 5.0, 5.0 / 5000, 1.0 / 6, 531}},
		{"all, cut off in the outage", row(4300, 0).AllOperations, figures{20, (10 + 41 + 10 + 30) / 4.0, 4.0 / 4300, 0, 300}},
		{"all, after a warm-up", row(5000, 2500).AllOperations, figures{30, (30 + 431) / 2.0, 2.0 / 2500, 1.0 / 3, 531}},
	} {
		if got := (figures{*c.of.Latency.Mean, *c.of.Delay.Mean, *c.of.Throughput, *c.of.Abandoned, *c.of.Outage.Mean}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.what, got, c.want)
		}
	}
}

// A client's calls take 21 ticks on average, with the step that ends them.
func TestCapacityOfAServiceIsOneOverItsLatency(t *testing.T) {
	r := rowsOf(t, sweep.Plan{Capacity: true, Points: []sweep.Point{point(service, 1, simulate.Defaults(200_000))}})[0]
	if steady, overloaded := *r.Capacity.Rate, *r.Capacity.OverloadRate; steady < 0.9/21 || steady > 1.0/21 || overloaded < 1.0/21 || overloaded > 1.1/21 {
		t.Errorf("the capacity is from %v to %v, and should be about %v", steady, overloaded, 1.0/21)
	}
}

func TestMemoryOfOperationsDoesNotGrowWithT(t *testing.T) {
	held := func(ticks int64) (bytes uint64) {
		c := simulate.Defaults(ticks)
		c.Gap = 20 // overloaded
		c.Faults = []simulate.Fault{{Kind: simulate.Restart, Target: simulate.Target{Any: true}, Mean: 10_000, Lasts: 10}}
		c.ObserveOperation = func(op *simulate.Operation) {
			if bytes == 0 && op.Call > ticks*9/10 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				bytes = memory.HeapAlloc
			}
		}
		rowsOf(t, seeds(1, point(service, 1, c)))
		return bytes
	}
	// The longer run has 200,000 operations more.
	if short, long := held(200_000), held(4_400_000); long > short+200_000 {
		t.Errorf("a run holds %d bytes near its end, and a longer one %d", short, long)
	}
}
