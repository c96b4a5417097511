package explore

import (
	"fmt"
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
	debt  bool // the eventually being searched for is owed
	cut   bool // by a constraint
	owed  []engine.Action
	arcs  []naiveArc
}

type naiveArc struct {
	to   int // -1 if it is cut off
	move engine.Move
	paid []engine.Action
}

type naiveResult struct {
	verdict             Verdict
	states, transitions int64
	depth               int
	property            string
	length              int // of the counterexample up to any loop; -1 if it has no run
	loops               bool
	empty               bool // the check tests nothing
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

// build returns the states within limit steps, and those of them that a constraint cuts. With an
// eventually property it keeps each state's debt, and goes no further once that is paid for good.
func (n naive) build(limit, most int, p *engine.Property) (states, cut []*naiveState, depthCut bool) {
	numbers := map[string]int{}
	reach := func(w *engine.World, depth int, debt bool) int {
		debt = p != nil && (debt || p.Whenever != nil && p.Whenever.Holds(w.Watched())) && !p.Condition.Holds(w.Watched())
		key := fmt.Sprint(debt) + must(w.Key())
		if number, ok := numbers[key]; ok {
			return number
		}
		if depth > limit {
			depthCut = true
			return -1
		}
		s := &naiveState{world: w, depth: depth, debt: debt, cut: !must(n.checks.Admits(w.Watched())), owed: must(w.Owed())}
		if s.cut {
			cut = append(cut, s)
			return -1
		}
		numbers[key], states = len(states), append(states, s)
		return len(states) - 1
	}
	must(0, engine.EachInitial(n.model, n.options.Scope, func(w *engine.World, _ [][]int) bool {
		reach(w, 0, p != nil && p.Whenever == nil)
		return true
	}))
	for i := 0; i < len(states); i++ {
		if len(states) > most {
			return nil, nil, true
		}
		s := states[i]
		if p != nil && p.Whenever == nil && !s.debt {
			continue
		}
		for _, move := range must(s.world.Moves()) {
			must(0, s.world.EachOutcome(move, func(m engine.Move, next *engine.World) bool {
				s.arcs = append(s.arcs, naiveArc{reach(next, s.depth+1, s.debt), m, next.Paid(m)})
				return true
			}))
		}
	}
	return states, cut, depthCut
}

// stuck reports whether nothing is enabled but faults, steps that change nothing, futile polls
// and, if they are excused, the environment's steps. No budget or clock excuses a timer.
func (s *naiveState) stuck(excuseEnvironment bool) bool {
	free := *s.world
	free.Scope.Timed, free.Scope.Early, free.Left.Early = false, engine.Unlimited, engine.Unlimited
	key := must(free.Key())
	return !slices.ContainsFunc(must(free.Moves()), func(m engine.Move) (changes bool) {
		class := m.Kind.Class()
		if class == engine.FaultClass || excuseEnvironment && class == engine.EnvironmentClass || m.Kind == engine.PollMove && free.Nodes[m.Host].Spinning() {
			return false
		}
		must(0, free.EachOutcome(m, func(_ engine.Move, next *engine.World) bool {
			changes = must(next.Key()) != key || len(next.Effects.Notices) > 0 && m.Kind != engine.ReceiveMove
			return !changes
		}))
		return changes
	})
}

func (n naive) violates(s *naiveState, name string) bool {
	count := func(phase model.Phase) int { return len(invariants.InPhase(s.world.Nodes, phase)) }
	switch name {
	case model.MutualExclusion:
		return count(model.Transmitting) > n.model.Capacity
	case model.Deadlock:
		return !s.cut && count(model.Waiting) > 0 && s.stuck(true)
	}
	p := n.own(name)
	return p != nil && (p.Kind == model.Always || p.Kind == model.Finally && !s.cut && s.stuck(false)) && !p.Condition.Holds(s.world.Watched())
}

func (n naive) own(name string) *engine.Property {
	for _, p := range n.checks.Own {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// reachability returns a function that gives the states that some steps lead to from a state.
func reachability(states []*naiveState, follows func(naiveArc) bool) func(start int) map[int]bool {
	reachable := make([]map[int]bool, len(states))
	return func(start int) map[int]bool {
		if reachable[start] == nil {
			reachable[start] = map[int]bool{}
			for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
				for _, a := range states[queue[0]].arcs {
					if a.to >= 0 && !reachable[start][a.to] && follows(a) {
						reachable[start][a.to] = true
						queue = append(queue, a.to)
					}
				}
			}
		}
		return reachable[start]
	}
}

// onFairLoop reports whether a fair run can come back to a state for ever.
func onFairLoop(states []*naiveState, from func(int) map[int]bool, i int) bool {
	onLoop := func(j int) bool { return j >= 0 && from(i)[j] && from(j)[i] }
	return onLoop(i) && !slices.ContainsFunc(states[i].owed, func(owed engine.Action) bool {
		pays := func(a naiveArc) bool { return slices.Contains(a.paid, owed) && onLoop(a.to) }
		for j := range from(i) {
			if onLoop(j) && (!slices.Contains(states[j].owed, owed) || slices.ContainsFunc(states[j].arcs, pays)) {
				return false
			}
		}
		return true
	})
}

// fairEntry returns the least depth of a state on a fair loop of states that are inside, or -1.
func fairEntry(states []*naiveState, inside func(*naiveState) bool) int {
	from := reachability(states, func(a naiveArc) bool { return inside(states[a.to]) })
	for i, s := range states {
		if inside(s) && onFairLoop(states, from, i) {
			return s.depth
		}
	}
	return -1
}

// trapDepth returns the least depth of a bad state in a bottom component of the graph without faults, or -1.
func trapDepth(states []*naiveState, expanded, bad func(*naiveState) bool) int {
	healthy := func(a naiveArc) bool { return a.move.Kind.Class() != engine.FaultClass }
	from := reachability(states, healthy)
	for i, s := range states {
		trapped := bad(s) && onFairLoop(states, from, i)
		for j := range from(i) {
			leaves := func(a naiveArc) bool { return healthy(a) && a.to < 0 }
			trapped = trapped && from(j)[i] && expanded(states[j]) && !slices.ContainsFunc(states[j].arcs, leaves)
		}
		if trapped {
			return s.depth
		}
	}
	return -1
}

// naiveCheck returns false if the graph has more than most states.
func naiveCheck(t testing.TB, m *model.Model, o Options, most int) (naiveResult, bool) {
	checks, others := must(invariants.Select(m, o.Properties)).Within(&o.Scope)
	if others != nil && len(checks.Names()) == 0 {
		return naiveResult{}, false
	}
	n := naive{t, m, o, checks}
	limit := o.Depth
	if limit == NoDepthLimit {
		limit = math.MaxInt
	}
	states, cut, depthCut := n.build(limit, most, nil)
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
		for _, among := range [][]*naiveState{states, cut} {
			if depth := first(among, func(s *naiveState) bool { return n.violates(s, name) }); depth >= 0 {
				end = min(end, depth)
			}
		}
	}
	expanded := func(s *naiveState) bool { return !depthCut || s.depth < limit }
	ends := slices.ContainsFunc(slices.Concat(states, cut), func(s *naiveState) bool {
		return slices.ContainsFunc(n.checks.Names(), func(name string) bool { return n.violates(s, name) })
	})
	for _, name := range n.checks.Names() {
		for _, among := range [][]*naiveState{states, cut} {
			report(name, first(among, func(s *naiveState) bool { return n.violates(s, name) }), false)
		}
		switch p := n.own(name); {
		case p == nil:
		case p.Kind == model.Finally && !ends:
			report(name, trapDepth(states, expanded, func(s *naiveState) bool { return !p.Condition.Holds(s.world.Watched()) }), false)
		case p.Kind == model.Eventually:
			reach := math.MaxInt
			if depthCut {
				reach = limit
			}
			owing, _, cut := n.build(reach, 2*most, p)
			report(name, first(owing, func(s *naiveState) bool { return s.debt && s.stuck(true) }), false)
			report(name, fairEntry(owing, func(s *naiveState) bool { return s.debt && (!cut || s.depth < limit) }), true)
		}
	}
	for id := 0; id < m.Hosts && n.checks.Starvation; id++ {
		report(model.Starvation, fairEntry(states, func(s *naiveState) bool {
			return s.world.Nodes[id].Phase == model.Waiting && expanded(s)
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
	case depthCut || cut != nil:
		r.verdict = Bounded
	}
	for _, p := range n.checks.Own {
		if r.verdict == Holds && p.Kind == model.Sometimes && first(states, func(s *naiveState) bool { return p.Condition.Holds(s.world.Watched()) }) < 0 {
			r.verdict, r.property = Violated, p.Name
		}
	}
	transmits := func(s *naiveState) bool { return invariants.InPhase(s.world.Nodes, model.Transmitting) != nil }
	locks := checks.MutualExclusion || checks.Deadlock || checks.Starvation
	untriggered := len(checks.Names()) > 0 && !slices.ContainsFunc(checks.Names(), func(name string) bool {
		p := n.own(name)
		return p == nil || p.Whenever == nil || first(states, func(s *naiveState) bool { return p.Whenever.Holds(s.world.Watched()) }) >= 0
	})
	r.empty = r.verdict != Violated && !depthCut && (states == nil || locks && first(states, transmits) < 0 || untriggered)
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
