package simulate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
	"dq/simulate"
)

type ctx = model.Ctx[int]

// A toy is a host whose methods are given as functions. It has the abilities that they need.
type toy struct {
	*methods `dq:"-"`
	value    int
}

type methods struct {
	start, request, release, timeout func(h *toy, c *ctx)
	receive                          func(h *toy, c *ctx, from, m int)
	steps                            func(h *toy, s *model.Steps[int])
}

func (h *toy) call(f func(*toy, *ctx), c *ctx) {
	if f != nil {
		f(h, c)
	}
}

func (h *toy) Start(c *ctx)                { h.call(h.start, c) }
func (h *toy) Request(c *ctx)              { h.call(h.request, c) }
func (h *toy) Release(c *ctx)              { h.call(h.release, c) }
func (h *toy) Timeout(c *ctx, _ int)       { h.call(h.timeout, c) }
func (h *toy) Receive(c *ctx, from, m int) { h.receive(h, c, from, m) }
func (h *toy) Steps(s *model.Steps[int])   { h.steps(h, s) }

func (h *toy) Abilities() model.Ability {
	able := model.SetsTimers
	if h.request != nil {
		able |= model.Locks
	}
	if h.steps != nil {
		able |= model.TakesSteps
	}
	return able
}

func toyModel(t *testing.T, hosts int, f methods, properties ...model.Property) *model.Model {
	t.Helper()
	m, err := model.New(model.Def[int]{
		Name: "toy", Hosts: hosts, Properties: properties,
		Host: func(int) model.Host[int] { return &toy{methods: &f} },
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func valueIs(name string, kind model.PropertyKind, test func(value int) bool) model.Property {
	return model.Property{Name: name, Kind: kind, Holds: func(nodes []*model.Node) bool { return test(nodes[0].Host().(*toy).value) }}
}

func wantFailure(t *testing.T, r *simulate.Result, property string, hosts ...int) simulate.Failure {
	t.Helper()
	if len(r.Failures) != 1 || r.Failures[0].Property != property || !slices.Equal(r.Failures[0].Hosts, hosts) {
		t.Fatalf("the failures are %+v, want %s of %v", r.Failures, property, hosts)
	}
	return r.Failures[0]
}

func TestCollision(t *testing.T) {
	m := toyModel(t, 3, methods{request: func(_ *toy, c *ctx) { c.Tick(2); c.Enter() }})
	for _, c := range []struct {
		second, hold int64
		collides     bool
	}{{100, 0, true}, {101, 0, false}, {110, 10, true}, {111, 10, false}} {
		config := scripted(1000, 100, 0, c.second, 2)
		config.Hold = c.hold
		r, _ := run(t, m, config)
		if c.collides && wantFailure(t, r, model.MutualExclusion, 0, 2).Tick != c.second+2 || !c.collides && r.Failures != nil {
			t.Errorf("%+v gives %+v", c, r.Failures)
		}
	}
}

func TestCapacityAllowsSeveralTransmitters(t *testing.T) {
	m, err := ricart.Protocol.New(3, model.Settings{"k": "2"})
	if err != nil {
		t.Fatal(err)
	}
	c := scripted(1000, 0, 0, 0, 1, 0, 2)
	c.Hold = 200
	if r, s := run(t, m, c); r.Failures != nil || s[1].Transmit >= s[0].Transmit+200 || s[2].Transmit < s[0].Transmit+200 {
		t.Errorf("got %v and %+v", s, r.Failures)
	}
}

func TestDeadlock(t *testing.T) {
	c := scripted(1000, 40, 1, 900, 0)
	c.Loss = 1
	if r, _ := run(t, build(t, lamport.Protocol, 2), c); wantFailure(t, r, model.Deadlock, 1).Tick != 44 || r.Lost != 1 {
		t.Errorf("got %+v", r)
	}
	if r, _ := run(t, build(t, maekawa.Basic, 4), simulate.Defaults(1e7)); r.Failures == nil || r.Failures[0].Property != model.Deadlock {
		t.Errorf("maekawa-basic gives %+v", r.Failures)
	}
}

// Host 0 never gets in, and host 1 keeps so busy that the run never goes quiet.
func TestHostStuckWhileOthersGoOn(t *testing.T) {
	m := toyModel(t, 2, methods{
		request: func(_ *toy, c *ctx) {
			c.Tick(200)
			if c.ID() == 1 {
				c.Enter()
			}
		},
		release: func(_ *toy, c *ctx) { c.Send(1, 0) },
		receive: func(*toy, *ctx, int, int) {},
	})
	for _, measured := range []int{0, 1} {
		c := simulate.Defaults(100_000)
		c.Gap, c.Host = 2, measured
		if r, _ := run(t, m, c); wantFailure(t, r, model.Deadlock, 0).Tick <= c.Ticks || r.Ticks != c.Ticks {
			t.Errorf("got %+v", r)
		}
	}
}

// The coordinator, host 2, always prefers host 1, which always asks again in time.
func TestPassedOverInOverloadIsNotStuck(t *testing.T) {
	const asked, done, decide, busy = 0, 1, 2, 4
	m := toyModel(t, 3, methods{
		request: func(_ *toy, c *ctx) {
			if c.ID() < 2 {
				c.Send(2, asked)
			} else {
				c.Enter()
			}
		},
		release: func(_ *toy, c *ctx) { c.Send(2, done) },
		receive: func(h *toy, c *ctx, from, m int) {
			switch {
			case c.ID() < 2:
				c.Enter()
			case m == asked:
				h.value |= 1 << from
				c.Send(2, decide)
			case m == done:
				h.value &^= busy
				c.Send(2, decide)
			case h.value != 0 && h.value < busy:
				next := h.value >> 1
				h.value ^= busy | 1<<next
				c.Send(next, 0)
			}
		},
	})
	events := []int64{20, 0}
	for range 20_000 {
		events = append(events, 0, 1)
	}
	c := scripted(5000, events...)
	if r, samples := run(t, m, c); r.Failures != nil || slices.ContainsFunc(samples, func(s simulate.Sample) bool { return s.Host == 0 }) {
		t.Errorf("got %+v", r.Failures)
	}
	c.Host = 0
	if _, err := simulate.Run(t.Context(), m, c); !errors.Is(err, simulate.ErrNeverTransmits) || !strings.Contains(err.Error(), "others transmitted") {
		t.Errorf("waiting for host 0 gives %v", err)
	}
}

func TestEndlessRetransmissionIsGivenUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes millions of steps")
	}
	m, err := reliable.Wrap(build(t, ricart.Protocol, 2))
	if err != nil {
		t.Fatal(err)
	}
	c := scripted(50, 0, 1)
	c.Loss = 1
	r, _ := run(t, m, c)
	wantFailure(t, r, model.Starvation, 1)
}

func TestRunningOnGivesTheFirstTransmissionOfALongerRun(t *testing.T) {
	for _, p := range simulate.Locks {
		for host := range 5 {
			m, c := build(t, p, 5), simulate.Defaults(100_000)
			c.Host, c.Gap = host, 5000
			_, samples := run(t, m, c)
			want := samples[slices.IndexFunc(samples, func(s simulate.Sample) bool { return s.Host == host })]
			c.Ticks = want.Transmit / 2
			if r, _ := run(t, m, c); r.First == nil || *r.First != want || r.Ticks != c.Ticks {
				t.Errorf("%s: the first of host %d is %+v, want %+v", p.Name, host, r.First, want)
			}
		}
	}
}

func TestHostWithNoEventNeverTransmits(t *testing.T) {
	c := scripted(100, 0, 1)
	c.Host = 0
	_, err := simulate.Run(t.Context(), build(t, lamport.Protocol, 2), c)
	if !errors.Is(err, simulate.ErrNeverTransmits) || err.Error() != "host 0 never transmits: it has no event to serve" {
		t.Errorf("got %v", err)
	}
}

// A shy host keeps its timer going, and is never ready to request.
type shy struct{}

func (*shy) Start(c *ctx)           { c.SetTimer(0, 10) }
func (*shy) Timeout(c *ctx, _ int)  { c.SetTimer(0, 10) }
func (*shy) Ready() bool            { return false }
func (*shy) Request(*ctx)           {}
func (*shy) Release(*ctx)           {}
func (*shy) Receive(*ctx, int, int) {}

func TestHostThatIsNeverReadyNeverTransmits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes millions of steps")
	}
	m, err := model.New(model.Def[int]{Name: "shy", Hosts: 2, Host: func(int) model.Host[int] { return new(shy) }})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := simulate.Run(t.Context(), m, scripted(100, 5, 1)); !errors.Is(err, simulate.ErrNeverTransmits) {
		t.Errorf("got %v", err)
	}
}

func TestBugsNameTheirStep(t *testing.T) {
	ask := func(_ *toy, c *ctx) { c.Send(1, 7) }
	crash := func(*toy, *ctx, int, int) { panic("oh") }
	for _, c := range []struct {
		f    methods
		want string
	}{
		{methods{request: ask, receive: crash}, "host 1, step 'receive 7 from host 0', at tick 15: panic: oh"},
		{methods{start: ask, receive: crash}, "host 1, step 'receive 7 from host 0', at tick 5: panic: oh"},
		{methods{start: func(_ *toy, c *ctx) { c.Send(9, 0) }}, "host 0, step 'start', at tick 0: it sent to host 9"},
		{methods{request: func(_ *toy, c *ctx) { c.Tick(-1) }}, "host 0, step 'request', at tick 10: it charged a cost"},
		{methods{start: func(_ *toy, c *ctx) { c.SetTimer(3, 20) }, timeout: func(_ *toy, c *ctx) { c.Enter() }}, "host 0, step 'timer 3', at tick 20"},
		{methods{steps: func(*toy, *model.Steps[int]) { panic("oh") }}, "host 0, listing its steps"},
		{methods{steps: func(_ *toy, s *model.Steps[int]) { s.Add("jump", func(*ctx) { panic("oh") }) }}, "host 0, step 'jump', at tick 0"},
	} {
		config := simulate.Defaults(100)
		if c.f.request != nil {
			config = scripted(100, 10, 0)
		}
		_, err := simulate.Run(t.Context(), toyModel(t, 2, c.f), config)
		if fault := new(engine.Bug); !errors.As(err, &fault) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a fault with %q", err, c.want)
		}
	}
}

func TestRestAndOwnProperties(t *testing.T) {
	// Host 0 counts to 3 by messages to itself, each 5 ticks on its way and 1 to send.
	m := toyModel(t, 1, methods{
		start: func(_ *toy, c *ctx) { c.Send(0, 0) },
		receive: func(h *toy, c *ctx, _, _ int) {
			h.value++
			if h.value < 3 {
				c.Send(0, 0)
			}
		},
	},
		valueIs("below 2", model.Always, func(v int) bool { return v < 2 }),
		valueIs("below 9", model.Always, func(v int) bool { return v < 9 }),
		valueIs("ends at 2", model.Finally, func(v int) bool { return v == 2 }),
		valueIs("ends at 3", model.Finally, func(v int) bool { return v == 3 }),
		valueIs("passes 1", model.Eventually, func(v int) bool { return v == 1 }),
		valueIs("passes 4", model.Eventually, func(v int) bool { return v == 4 }),
		valueIs("can be 0", model.Sometimes, func(v int) bool { return v == 0 }),
		valueIs("can be 5", model.Sometimes, func(v int) bool { return v == 5 }),
		valueIs("bound", model.Constraint, func(int) bool { return false }),
	)
	for _, c := range []struct {
		ticks, rest       int64
		failed, unreached []string
	}{
		{16, 16, []string{"below 2", "ends at 2", "passes 4"}, []string{"can be 5"}},
		{15, simulate.None, []string{"below 2"}, []string{"passes 4", "can be 5"}},
	} {
		r, _ := run(t, m, simulate.Defaults(c.ticks))
		var failed []string
		for _, f := range r.Failures {
			failed = append(failed, f.Property)
		}
		if r.Rest != c.rest || !slices.Equal(failed, c.failed) || !slices.Equal(r.Unreached, c.unreached) || r.Failures[0].Tick != 10 {
			t.Errorf("T=%d gives %+v", c.ticks, r)
		}
	}
}

func TestLockEndsAtItsOwnProperty(t *testing.T) {
	m := toyModel(t, 2, methods{request: func(h *toy, c *ctx) { h.value++; c.Enter() }}, valueIs("once", model.Always, func(v int) bool { return v < 2 }))
	if r, _ := run(t, m, scripted(1000, 10, 0, 20, 1, 30, 0, 40, 1)); wantFailure(t, r, "once").Tick != 30 || r.Entries != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestSeedsGiveEveryOrderOfStepsAndChoices(t *testing.T) {
	// The value gains a digit for each step: 1 and 2 of the protocol, and an event's 3 or 4.
	f := methods{steps: func(h *toy, s *model.Steps[int]) {
		s.Add("idle", func(*ctx) {})
		if h.value < 10 {
			for _, digit := range []int{1, 2} {
				s.Add("add", func(*ctx) { h.value = 10*h.value + digit })
			}
		} else if h.value < 100 {
			s.AddEvent("event", func(c *ctx) { h.value = 10*h.value + 3 + c.Choose(2) })
		}
	}}
	ends, rests := map[int]bool{}, map[int64]bool{}
	m := toyModel(t, 1, f, valueIs("seen", model.Finally, func(v int) bool { ends[v] = true; return true }))
	for seed := range uint64(100) {
		c := simulate.Defaults(2000)
		c.Seed = seed
		r, _ := run(t, m, c)
		rests[r.Rest] = true
	}
	if len(ends) != 8 || len(rests) < 80 || rests[simulate.None] {
		t.Errorf("the runs end in %v, at %d different ticks", ends, len(rests))
	}
}
