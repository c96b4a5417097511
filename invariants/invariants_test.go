package invariants_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A puppet offers the own steps that a test gives it.
type puppet struct {
	steps []string `dq:"-"`
	bit   bool
	done  bool
}

type ctx = model.Ctx[int]

func (*puppet) Receive(*ctx, int, int) {}
func (*puppet) Request(*ctx)           {}
func (*puppet) Release(*ctx)           {}

func (p *puppet) Steps(s *model.Steps[int]) {
	for _, name := range p.steps {
		switch {
		case name == "flip":
			s.Add(name, func(*ctx) { p.bit = !p.bit })
		case name == "idle":
			s.Add(name, func(*ctx) {})
		case name == "enter":
			s.Add(name, (*ctx).Enter)
		case name == "finish" && !p.done, name == "finish if set" && p.bit:
			s.Add(name, func(*ctx) { p.done = true })
		}
	}
}

func done(kind model.PropertyKind, want bool) []model.Property {
	return []model.Property{{Name: "p", Kind: kind, Holds: func(nodes []*model.Node) bool { return nodes[0].Host().(*puppet).done == want }}}
}

func puppets(t *testing.T, steps string, capacity int, properties []model.Property) *model.Model {
	m, err := model.New(model.Def[int]{
		Name: "puppets", Hosts: 2, Capacity: capacity, Properties: properties,
		Host: func(id int) model.Host[int] {
			if id == 1 && steps != "enter" {
				return &puppet{}
			}
			return &puppet{steps: strings.Split(steps, ",")}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestRunsAreJudged(t *testing.T) {
	request := func(host int) engine.Move { return engine.Move{Kind: engine.RequestMove, Host: host} }
	own := func(host int, name string) engine.Move {
		return engine.Move{Kind: engine.OwnMove, Host: host, Name: name}
	}
	run := func(loop int, moves ...engine.Move) engine.Run { return engine.Run{Moves: moves, Loop: loop} }
	flip, both := own(0, "flip"), run(0, request(0), own(0, "enter"), request(1), own(1, "enter"))
	for _, c := range []struct {
		name, steps        string
		capacity, requests int
		properties         []model.Property
		only               []string
		run                engine.Run
		want               string
	}{
		{name: "two transmit", steps: "enter", requests: 1, only: []string{"mutual-exclusion"}, run: both, want: "mutual-exclusion"},
		{name: "two may transmit", steps: "enter", requests: 1, capacity: 2, only: []string{"mutual-exclusion"}, run: both},
		{name: "nothing answers", requests: 1, run: run(0, request(0)), want: "deadlock"},
		{name: "nobody waits", run: run(0)},
		{name: "a step that changes nothing", steps: "idle", requests: 1, run: run(0, request(0)), want: "deadlock"},
		{name: "a step is left", steps: "flip", requests: 1, run: run(0, request(0))},
		{name: "a fair loop", steps: "flip", requests: 1, run: run(2, request(1), flip, flip), want: "starvation"},
		{name: "an unfair loop", steps: "flip,finish", requests: 1, run: run(2, request(1), flip, flip)},
		{name: "fairness is weak", steps: "flip,finish if set", requests: 1, run: run(2, request(1), flip, flip), want: "starvation"},
		{name: "always", steps: "finish", properties: done(model.Always, false), run: run(0, own(0, "finish")), want: "p"},
		{name: "finally, not at rest", steps: "finish", properties: done(model.Finally, true), run: run(0)},
		{name: "finally, with a request left", requests: 1, properties: done(model.Finally, true), run: run(0)},
		{name: "finally, at rest", properties: done(model.Finally, true), run: run(0), want: "p"},
		{name: "eventually, once", steps: "finish", properties: done(model.Eventually, false), run: run(0, own(0, "finish"))},
		{name: "eventually, at rest", properties: done(model.Eventually, true), run: run(0), want: "p"},
		{name: "eventually, in a loop", steps: "flip", properties: done(model.Eventually, true), run: run(2, flip, flip), want: "p"},
	} {
		m := puppets(t, c.steps, c.capacity, c.properties)
		set, err := invariants.Select(m, c.only)
		if err != nil {
			t.Fatal(err)
		}
		v, steps, err := set.Run(m, model.Scope{Requests: []int{c.requests}}, c.run)
		got := ""
		if v != nil {
			got = v.Property
		}
		if err != nil || got != c.want || steps != len(c.run.Moves) {
			t.Errorf("%s: got %q after %d steps and the error %v, want %q", c.name, got, steps, err, c.want)
		}
	}
}

func TestARunThatDoesNotFitNamesItsStep(t *testing.T) {
	m := puppets(t, "flip", 0, nil)
	flip := engine.Move{Kind: engine.OwnMove, Name: "flip"}
	for step, run := range map[int]engine.Run{
		2: {Moves: []engine.Move{flip, {Kind: engine.ReleaseMove}, flip}},
		1: {Moves: []engine.Move{flip}, Loop: 1},
	} {
		_, _, err := invariants.Set{}.Run(m, model.Scope{}, run)
		if misfit, ok := errors.AsType[*invariants.MisfitError](err); !ok || misfit.Step != step {
			t.Errorf("the error is %v, want step %d", err, step)
		}
	}
}

func TestSelect(t *testing.T) {
	m := puppets(t, "", 0, done(model.Always, true))
	if all, _ := invariants.Select(m, nil); !slices.Equal(all.Names(), []string{"mutual-exclusion", "p", "deadlock", "starvation"}) {
		t.Errorf("the properties are %v", all.Names())
	}
	if _, err := invariants.Select(m, []string{"q"}); err == nil || !strings.Contains(err.Error(), "it has mutual-exclusion, deadlock, starvation, p") {
		t.Errorf("the error is %v", err)
	}
	bounded, _ := invariants.Select(puppets(t, "", 0, done(model.Constraint, true)), []string{"deadlock"})
	if len(bounded.Constraints) != 1 || !slices.Equal(bounded.Names(), []string{"deadlock"}) {
		t.Errorf("a constraint must apply whatever is chosen: %+v", bounded)
	}
}
