package reliable_test

import (
	"testing"

	"dq/explore"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
	"dq/simulate"
)

// A counter sends the numbers from 1 to last, or receives them.
type counter struct {
	to, last int `dq:"-"`
	received int
	disorder bool
}

func (h *counter) Start(c *model.Ctx[int]) {
	for n := 1; c.ID() == 0 && n <= h.last; n++ {
		c.Send(h.to, n)
	}
}

func (h *counter) Receive(_ *model.Ctx[int], _, n int) {
	h.received++
	h.disorder = h.disorder || n != h.received
}

func counting(t *testing.T, to, last int) *model.Model {
	t.Helper()
	receiver := func(nodes []*model.Node) *counter { return nodes[to].Host().(*counter) }
	m, err := model.New(model.Def[int]{
		Name: "counting", Hosts: 2,
		Host: func(int) model.Host[int] { return &counter{to: to, last: last} },
		// The link is one-way, and the layer must answer along it.
		Peers: func(id int) []int { return []int{max(id, to)} },
		Properties: []model.Property{
			{Name: "in-order", Kind: model.Always, Holds: func(nodes []*model.Node) bool { return !receiver(nodes).disorder }},
			{Name: "all-arrive", Kind: model.Eventually, Holds: func(nodes []*model.Node) bool { return receiver(nodes).received == last }},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wrap(t *testing.T, m *model.Model) *model.Model {
	t.Helper()
	wrapped, err := reliable.Wrap(m)
	if err != nil {
		t.Fatal(err)
	}
	return wrapped
}

func TestEachMessageArrivesOnceAndInOrder(t *testing.T) {
	for _, scope := range []model.Scope{
		{Budgets: model.Budgets{Lose: 3, Early: 1}},
		{Budgets: model.Budgets{Duplicate: 2, Early: 2}},
		{Unordered: true},
		{Unordered: true, Budgets: model.Budgets{Lose: 2, Duplicate: 1, Early: 1}},
		{Budgets: model.Budgets{Lose: model.Unlimited}},
	} {
		for to := range 2 {
			o, bare := explore.Defaults(), counting(t, to, 3)
			o.Scope = scope
			if scope.Lose == model.Unlimited {
				o.Properties = []string{"in-order"}
			}
			for m, want := range map[*model.Model]explore.Verdict{bare: explore.Violated, wrap(t, bare): explore.Holds} {
				if r, err := explore.Check(t.Context(), m, o); err != nil || r.Verdict != want {
					t.Errorf("to host %d, %+v, layer %q: got %+v, %v; want %s", to, scope, m.Origin.Layer, r, err, want)
				}
			}
		}
	}
}

func simulated(t *testing.T, p *model.Protocol, hosts int, cfg simulate.Config) *simulate.Result {
	t.Helper()
	m, err := p.New(hosts, nil)
	if err != nil {
		t.Fatal(err)
	}
	cfg.RunOn, cfg.Kinds = false, true
	r, err := simulate.Run(t.Context(), wrap(t, m), cfg)
	if err != nil || len(r.Failures) > 0 || r.Entries == 0 {
		t.Fatalf("%s, N=%d: %+v, %v", p.Name, hosts, r, err)
	}
	return r
}

// With no loss every resend is wasted, so there must be few.
func TestBacksOffUnderOverloadAndLatency(t *testing.T) {
	far := simulate.Defaults(2e7)
	far.Latency = 10_000
	for hosts, cfg := range map[int]simulate.Config{40: simulate.Defaults(3e5), 4: far} {
		r := simulated(t, lamport.Protocol, hosts, cfg)
		needed := 2 * 3 * int64(hosts-1) * r.Entries
		if r.Messages > needed*5/4 {
			t.Errorf("N=%d: %d messages where %d would do", hosts, r.Messages, needed)
		}
	}
}

func TestHeavyLossDoesNotSlowTheResends(t *testing.T) {
	cfg := simulate.Defaults(1e7)
	cfg.Loss, cfg.Gap, cfg.Host = 0.5, 100_000, simulate.AllHosts
	if delay := simulated(t, ricart.Protocol, 3, cfg).Delay.Mean(); delay > 3000 {
		t.Errorf("the mean delay is %.0f ticks", delay)
	}
}
