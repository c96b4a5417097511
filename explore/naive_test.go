package explore

import (
	"math"
	"slices"
	"testing"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// The naive checker is the definition of each verdict, with nothing done for speed.
// It shares no code with the search: only the plain engine.World.

type naiveState struct {
	world *engine.World
	depth int
	arcs  []naiveArc
}

type naiveArc struct {
	to     int // -1 if it is cut off
	move   engine.Move
	action engine.Action
	forced bool
	same   bool // it changes nothing
}

type naiveResult struct {
	verdict             Verdict
	states, transitions int64
	depth               int
	property            string
	length              int // of the counterexample up to any loop; -1 if it has no run
	loops               bool
}

type naive struct {
	t       testing.TB
	model   *model.Model
	options Options
	checks  invariants.Set
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// build returns the states within limit steps, going no further from those where stop holds.
func (n naive) build(limit, most int, stop *engine.Property) (states []*naiveState, depthCut, constrained bool) {
	numbers := map[string]int{}
	reach := func(w *engine.World, depth int) int {
		key := must(w.Key())
		if number, ok := numbers[key]; ok {
			return number
		}
		if depth > limit {
			depthCut = true
			return -1
		}
		if !must(n.checks.Admits(w.Nodes)) {
			constrained = true
			return -1
		}
		numbers[key] = len(states)
		states = append(states, &naiveState{world: w, depth: depth})
		return len(states) - 1
	}
	must(0, engine.EachInitial(n.model, n.options.Scope, func(w *engine.World, _ [][]int) bool {
		reach(w, 0)
		return true
	}))
	for i := 0; i < len(states); i++ {
		if len(states) > most {
			return nil, true, true
		}
		s := states[i]
		if stop != nil && stop.Condition.Holds(s.world.Nodes) {
			continue
		}
		for _, move := range must(s.world.Moves()) {
			must(0, s.world.EachOutcome(move, func(m engine.Move, next *engine.World) bool {
				to := reach(next, s.depth+1)
				s.arcs = append(s.arcs, naiveArc{to, m, n.options.Scope.Action(m, next.Taken), m.Kind.Rule().Owed, to == i})
				return true
			}))
		}
	}
	return states, depthCut, constrained
}

// stuck reports whether nothing is enabled but faults, steps that change nothing,
// futile polls and, if they are excused, the environment's steps.
func (s *naiveState) stuck(excuseEnvironment bool) bool {
	return !slices.ContainsFunc(s.arcs, func(a naiveArc) bool {
		class := a.move.Kind.Class()
		excused := a.same || class == engine.FaultClass || excuseEnvironment && class == engine.EnvironmentClass
		return !excused && (a.move.Kind != engine.PollMove || !s.world.Nodes[a.move.Host].Spinning())
	})
}

func (n naive) violates(s *naiveState, name string) bool {
	count := func(phase model.Phase) int { return len(invariants.InPhase(s.world.Nodes, phase)) }
	switch name {
	case model.MutualExclusion:
		return count(model.Transmitting) > n.model.Capacity
	case model.Deadlock:
		return count(model.Waiting) > 0 && s.stuck(true)
	}
	p := n.own(name)
	return p != nil && (p.Kind == model.Always || p.Kind == model.Finally && s.stuck(false)) && !p.Condition.Holds(s.world.Nodes)
}

func (n naive) own(name string) *engine.Property {
	for _, p := range n.checks.Own {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// fairEntry returns the least depth of a state on a fair loop of states that are inside, or -1.
func fairEntry(states []*naiveState, inside func(*naiveState) bool) int {
	reachable := make([]map[int]bool, len(states))
	from := func(start int) map[int]bool {
		if reachable[start] == nil {
			reachable[start] = map[int]bool{}
			for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
				for _, a := range states[queue[0]].arcs {
					if a.to >= 0 && !reachable[start][a.to] && inside(states[a.to]) {
						reachable[start][a.to] = true
						queue = append(queue, a.to)
					}
				}
			}
		}
		return reachable[start]
	}
	for i, s := range states {
		if !inside(s) || !from(i)[i] {
			continue
		}
		onLoop := func(j int) bool { return j >= 0 && from(i)[j] && from(j)[i] }
		unpaid := func(owed naiveArc) bool {
			for j := range from(i) {
				is := func(a naiveArc) bool { return a.forced && a.action == owed.action }
				taken := func(a naiveArc) bool { return is(a) && onLoop(a.to) }
				if onLoop(j) && (!slices.ContainsFunc(states[j].arcs, is) || slices.ContainsFunc(states[j].arcs, taken)) {
					return false
				}
			}
			return owed.forced
		}
		if !slices.ContainsFunc(s.arcs, unpaid) {
			return s.depth
		}
	}
	return -1
}

// naiveCheck returns false if the graph has more than most states.
func naiveCheck(t testing.TB, m *model.Model, o Options, most int) (naiveResult, bool) {
	n := naive{t, m, o, must(invariants.Select(m, o.Properties))}
	limit := o.Depth
	if limit == NoDepthLimit {
		limit = math.MaxInt
	}
	states, depthCut, constrained := n.build(limit, most, nil)
	if len(states) == 0 && depthCut {
		return naiveResult{}, false
	}
	r := naiveResult{verdict: Holds, length: -1}
	report := func(name string, depth int, loops bool) {
		if depth >= 0 && (r.length < 0 || r.loops && !loops || r.loops == loops && depth < r.length) {
			r.property, r.length, r.loops = name, depth, loops
		}
	}
	first := func(states []*naiveState, bad func(*naiveState) bool) int {
		if i := slices.IndexFunc(states, bad); i >= 0 {
			return states[i].depth
		}
		return -1
	}
	end := limit // the search of the whole graph ends at its first violation
	for _, name := range n.checks.Names() {
		depth := first(states, func(s *naiveState) bool { return n.violates(s, name) })
		if report(name, depth, false); depth >= 0 {
			end = min(end, depth)
		}
		if p := n.own(name); p != nil && p.Kind == model.Eventually {
			reach := math.MaxInt
			if depthCut {
				reach = limit
			}
			avoiding, cut, _ := n.build(reach, most, p)
			avoids := func(s *naiveState) bool { return !p.Condition.Holds(s.world.Nodes) }
			report(name, first(avoiding, func(s *naiveState) bool { return avoids(s) && s.stuck(false) }), false)
			report(name, fairEntry(avoiding, func(s *naiveState) bool { return avoids(s) && (!cut || s.depth < limit) }), true)
		}
	}
	for id := 0; id < m.Hosts && n.checks.Starvation; id++ {
		report(model.Starvation, fairEntry(states, func(s *naiveState) bool {
			return s.world.Nodes[id].Phase == model.Waiting && (!depthCut || s.depth < limit)
		}), true)
	}
	for _, s := range states {
		if s.depth <= end {
			r.states, r.depth = r.states+1, s.depth
		}
		for _, a := range s.arcs {
			if s.depth < end && a.to >= 0 {
				r.transitions++
			}
		}
	}
	switch {
	case r.length >= 0:
		r.verdict = Violated
	case depthCut || constrained:
		r.verdict = Bounded
	}
	for _, p := range n.checks.Own {
		if r.verdict == Holds && p.Kind == model.Sometimes && first(states, func(s *naiveState) bool { return p.Condition.Holds(s.world.Nodes) }) < 0 {
			r.verdict, r.property = Violated, p.Name
		}
	}
	return r, true
}

func summarize(r *Result) naiveResult {
	s := naiveResult{verdict: r.Verdict, states: r.States, transitions: r.Transitions, depth: r.Depth, length: -1}
	if r.Violation != nil {
		s.property = r.Violation.Property
	}
	if r.Run != nil {
		s.length, s.loops = len(r.Run.Moves)-r.Run.Loop, r.Run.Loop > 0
	}
	return s
}

func (r naiveResult) withoutCounts() naiveResult {
	r.states, r.transitions, r.depth = 0, 0, 0
	return r
}
