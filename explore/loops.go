package explore

import (
	"slices"

	"dq/explore/internal/store"
	"dq/internal/engine"
)

// A lasso is a set of states that a fair run can stay in for ever.
type lasso struct {
	members []uint32
	entry   uint32 // its first member, and so a shallowest
}

// A loopFinder looks for the fair loop with the shortest way in.
type loopFinder struct {
	graph       *graph
	search      *search
	space       *space
	marks       []uint32 // by node: 1 plus its place in the set being examined, or 0
	owed        []uint32
	best        *lasso
	heldForEver bool // as in loops
}

// loops are what the cycles of a searched graph show.
type loops struct {
	// fair has the states of a fair loop that violates a property, from its entry round to
	// its entry again. In a search for an eventually property that is any loop in which it is
	// owed, and otherwise one in which a host waits.
	fair []waypoint
	// trap is a state that the system keeps coming back to, and that violates a finally property.
	trap  *violation
	depth int // of the entry, or of the trap
	// heldForEver says that a loop was unfair only since the budget of early timers was spent.
	heldForEver bool
}

// findLoops returns a setback if the graph has cycles, and a reduction makes them meaningless.
func (s *search) findLoops() (found loops, err error) {
	matter := s.until >= 0 || s.space.checks.Starvation || s.space.asks(engine.Finally) || s.surveys()
	reduced := s.ampleFrom >= 0 || s.space.symmetry != nil && matter
	if !reduced && !matter {
		return found, nil
	}
	recurrent, err := s.recurrent()
	if recurrent == nil {
		return found, err
	}
	s.stage = "looking for loops"
	// A fair loop takes each channel's oldest message, so it avoids the states where no loop can.
	g, err := s.newGraph(func(w *worker) bool {
		owed := s.until < 0 || w.space.debt.Get(w.key) != 0
		return reduced && s.goesOn(w) || owed && !slices.ContainsFunc(w.channels, func(c occupied) bool {
			return !recurrent[c.contents.at(c.id).oldest]
		})
	})
	defer g.free()
	if err != nil {
		return found, err
	}
	if reduced {
		return found, g.digraph().eachCycle(s.checker.arena, s.pause, func([]uint32) error { return errCycle })
	}
	f := loopFinder{graph: g, search: s, space: s.space}
	if f.marks, err = store.Alloc[uint32](s.checker.arena, len(g.places)); err != nil {
		return found, err
	}
	defer store.Free(s.checker.arena, f.marks)
	if s.until < 0 && s.space.asks(engine.Finally) {
		if found.trap, err = f.findTrap(); err != nil {
			return found, err
		} else if found.trap != nil {
			found.depth = g.depthOf(uint32(found.trap.number))
			return found, nil
		}
	}
	if s.until >= 0 || s.space.checks.Starvation || s.surveys() {
		err = g.digraph().eachCycle(s.checker.arena, s.pause, f.examine)
	}
	if err == nil && f.best != nil {
		found.fair, found.depth = f.tour(), g.depthOf(f.best.entry)
	}
	found.heldForEver = f.heldForEver
	return found, err
}

// maxSurveyed is the most states among which a loop is sought that no property asks for.
const maxSurveyed = 1 << 20

// surveys reports whether any fair loop is wanted, to show what a model with no property does.
func (s *search) surveys() bool {
	return s.states(s.depth) <= maxSurveyed && s.space.asksForNothing()
}

func (f *loopFinder) mark(members []uint32) (unmark func()) {
	for i, node := range members {
		f.marks[node] = uint32(i + 1)
	}
	return func() {
		for _, node := range members {
			f.marks[node] = 0
		}
	}
}

func (f *loopFinder) inside(a arc) bool { return a.leadsToNode() && f.marks[a.to] != 0 }

func (f *loopFinder) examine(component []uint32) error {
	if err := f.checkTimePasses(component); err != nil {
		return err
	}
	// An action that is owed in a whole component is owed in each part of it.
	if f.best != nil && slices.Min(component) > f.best.entry || !f.fair(component) {
		return nil
	}
	if f.search.until >= 0 || f.search.surveys() {
		f.consider(component)
		return nil
	}
	for _, h := range f.space.hosts {
		waits := slices.DeleteFunc(slices.Clone(component), func(node uint32) bool {
			return h.states.at(h.Get(f.graph.keyOf(node))).phase != engine.Waiting
		})
		err := f.induced(waits).eachCycle(f.search.checker.arena, f.search.pause, func(places []uint32) error {
			members := make([]uint32, len(places))
			for i, place := range places {
				members[i] = waits[place]
			}
			if f.fair(members) {
				f.consider(members)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// induced returns the graph among some nodes, numbered by their places.
func (f *loopFinder) induced(members []uint32) digraph {
	defer f.mark(members)()
	var arcs []arc
	ends := make([]int, len(members)+1)
	for i, node := range members {
		for _, a := range f.graph.arcsOf(node) {
			if f.inside(a) {
				arcs = append(arcs, arc{to: f.marks[a.to] - 1})
			}
		}
		ends[i+1] = len(arcs)
	}
	return digraph{len(members), func(node uint32) []arc { return arcs[ends[node]:ends[node+1]] }}
}

// forced lists the actions that a fair run cannot put off for ever at a node.
func (f *loopFinder) forced(node uint32) []uint32 {
	f.owed = f.owed[:0]
	for _, a := range f.graph.arcsOf(node) {
		if a.owed() && !slices.Contains(f.owed, a.action) {
			f.owed = append(f.owed, a.action)
		}
	}
	return f.owed
}

// excuses reports whether an action is disabled at a node, or can be taken from it within the marked set.
func (f *loopFinder) excuses(node, action uint32) bool {
	enabled := false
	for _, a := range f.graph.arcsOf(node) {
		if a.action == action {
			if f.inside(a) {
				return true
			}
			enabled = true
		}
	}
	return !enabled
}

// fair reports whether a run that tours a strongly connected set is weakly fair.
func (f *loopFinder) fair(members []uint32) bool {
	defer f.mark(members)()
	fair := true
	for _, action := range f.forced(members[0]) {
		if slices.ContainsFunc(members, func(node uint32) bool { return f.excuses(node, action) }) {
			continue
		}
		if !f.heldBack(members, action) {
			return false
		}
		fair = false
	}
	f.heldForEver = f.heldForEver || !fair && !f.search.surveys() && f.waitsIn(members)
	return fair
}

// heldBack reports whether an action is a timer's that the budget of early timers keeps from firing in some state.
func (f *loopFinder) heldBack(members []uint32, action uint32) bool {
	return f.search.found.heldTimer && slices.ContainsFunc(members, func(node uint32) bool {
		return !slices.ContainsFunc(f.graph.arcsOf(node), func(a arc) bool { return a.action == action && a.to != stillSet })
	})
}

// waitsIn reports whether a property could be violated by staying among some states.
func (f *loopFinder) waitsIn(members []uint32) bool {
	key := f.graph.keyOf(members[0])
	return f.search.until >= 0 || f.space.asks(engine.Finally) ||
		slices.ContainsFunc(f.space.hosts, func(h *hostTable) bool { return h.states.at(h.Get(key)).phase == engine.Waiting })
}

// consider keeps the best lasso. On a tie the first stays, which is that of the lowest host.
func (f *loopFinder) consider(members []uint32) {
	if entry := slices.Min(members); f.best == nil || entry < f.best.entry {
		f.best = &lasso{slices.Clone(members), entry}
	}
}
