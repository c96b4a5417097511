package family

import (
	"slices"
	"testing"

	"dq/model"
	"dq/protocols/central"
	"dq/protocols/maekawa"
	"dq/protocols/raymond"
	"dq/protocols/ricart"
	"dq/protocols/suzuki"
	"dq/simulate"
)

// The ticks are counted from the starred pseudo-code in docs/protocols.md. Hosts 1
// and 0 of two have an event at ticks 0 and 200.
func TestTicksFollowThePseudoCode(t *testing.T) {
	for _, c := range []struct {
		protocol *model.Protocol
		reliable bool
		delays   []int64 // of hosts 1 and 0
	}{
		// request 5, flight 4, its handler 6, flight 4, the reply's handler 6
		{protocol: ricart.Protocol, delays: []int64{25, 25}},
		// request 2, flight 4, its handler 7, flight 4, the grant's handler 5
		{protocol: maekawa.Protocol, delays: []int64{22, 22}},
		// request 3, flight 4, its handler 12, flight 4, the token's handler 4
		{protocol: suzuki.Protocol, delays: []int64{27, 27}},
		// request 5, flight 4, its handler 8, flight 4, the token's handler 7
		{protocol: raymond.Protocol, delays: []int64{28, 28}},
		// request 1, flight 4, its handler 5, flight 4, the grant's handler 3; or 3 and 2 at home
		{protocol: central.Protocol, delays: []int64{17, 5}},
		// and for each of two messages, 1 to number it and 4 to take it in
		{protocol: central.Protocol, reliable: true, delays: []int64{27, 5}},
	} {
		tr := trial{protocol: c.protocol, hosts: 2, reliable: c.reliable}
		cfg := simulate.Defaults(1000)
		cfg.Script = simulate.NewScript(simulate.Event{Tick: 0, Host: 1}, simulate.Event{Tick: 200, Host: 0})
		var got []int64
		cfg.Observe = func(s *simulate.Sample) { got = append(got, s.Delay()) }
		if _, err := simulate.Run(t.Context(), tr.model(t), cfg); err != nil || !slices.Equal(got, c.delays) {
			t.Errorf("%v: the delays are %v, want %v (error %v)", tr, got, c.delays, err)
		}
	}
}

// Only Suzuki-Kasami allocates, as it sends: its token has no fixed size.
func TestStepsDoNotAllocate(t *testing.T) {
	for _, p := range correct {
		if p == suzuki.Protocol {
			continue
		}
		m := trial{protocol: p, hosts: 8}.model(t)
		allocations := func(ticks int64) float64 {
			return testing.AllocsPerRun(1, func() {
				if _, err := simulate.Run(t.Context(), m, simulate.Defaults(ticks)); err != nil {
					t.Fatal(err)
				}
			})
		}
		// The longer run has about 15,000 more entries.
		if more := allocations(1e6) - allocations(5e4); more > 200 {
			t.Errorf("%s: the longer run allocates %.0f times more", p.Name, more)
		}
	}
}
