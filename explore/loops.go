package explore

import (
	"errors"
	"slices"

	"dq/explore/internal/store"
	"dq/internal/engine"
)

// errCycle means that a graph made with partial-order reduction has a cycle, and so proves nothing.
var errCycle = errors.New("the reduced graph has a cycle")

// A lasso is a set of states that a fair run can stay in for ever.
type lasso struct {
	members []uint32
	entry   uint32 // its first member, and so a shallowest
}

// A loopFinder looks for the fair loop with the shortest way in.
type loopFinder struct {
	*graph
	marks []uint32 // by node: 1 plus its place in the set being examined, or 0
	owed  []uint32
	best  *lasso
}

// findLoop returns the states of a fair loop that violates a property, from its
// entry round to its entry again, and the entry's depth; or nil. In a search for an
// eventually property any fair loop does, and otherwise one in which a host waits.
func (s *search) findLoop() (loop []waypoint, depth int, err error) {
	reduced := s.ampleFrom >= 0
	if !reduced && s.until < 0 && !s.checks.Starvation && !s.surveys() {
		return nil, 0, nil
	}
	recurrent, err := s.recurrent()
	if recurrent == nil {
		return nil, 0, err
	}
	s.stage = "looking for loops"
	// A fair loop takes each channel's oldest message, so it avoids the states where no loop can.
	g, err := s.newGraph(func(w *worker) bool {
		return reduced || !slices.ContainsFunc(w.channels, func(c occupied) bool {
			return !recurrent[c.contents.at(c.id).oldest]
		})
	})
	defer g.free()
	if err != nil {
		return nil, 0, err
	}
	if reduced {
		return nil, 0, g.digraph().eachCycle(s.arena, s.pause, func([]uint32) error { return errCycle })
	}
	f := loopFinder{graph: g}
	if f.marks, err = store.Alloc[uint32](s.arena, len(g.places)); err != nil {
		return nil, 0, err
	}
	defer store.Free(s.arena, f.marks)
	if err := g.digraph().eachCycle(s.arena, s.pause, f.examine); err != nil || f.best == nil {
		return nil, 0, err
	}
	return f.tour(), g.depthOf(f.best.entry), nil
}

// maxSurveyed is the most states among which a loop is sought that no property asks for.
const maxSurveyed = 1 << 20

// surveys reports whether any fair loop is wanted, to show what a model with no property does.
func (s *search) surveys() bool {
	return s.states(s.depth) <= maxSurveyed && len(s.checks.Names()) == 0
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

func (f *loopFinder) inside(a arc) bool { return a.to != nowhere && f.marks[a.to] != 0 }

func (f *loopFinder) examine(component []uint32) error {
	// An action that is owed in a whole component is owed in each part of it.
	if f.best != nil && slices.Min(component) > f.best.entry || !f.fair(component) {
		return nil
	}
	if f.until >= 0 || f.surveys() {
		f.consider(component)
		return nil
	}
	for _, h := range f.hosts {
		waits := slices.DeleteFunc(slices.Clone(component), func(node uint32) bool {
			return h.states.at(h.Get(f.keyOf(node))).phase != engine.Waiting
		})
		err := f.induced(waits).eachCycle(f.arena, f.pause, func(places []uint32) error {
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
		for _, a := range f.arcsOf(node) {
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
	for _, a := range f.arcsOf(node) {
		if a.action != 0 && !slices.Contains(f.owed, a.action) {
			f.owed = append(f.owed, a.action)
		}
	}
	return f.owed
}

// excuses reports whether an action is disabled at a node, or can be taken from it within the marked set.
func (f *loopFinder) excuses(node, action uint32) bool {
	enabled := false
	for _, a := range f.arcsOf(node) {
		if a.action == action {
			if enabled = true; f.inside(a) {
				return true
			}
		}
	}
	return !enabled
}

// fair reports whether a run that tours a strongly connected set is weakly fair.
func (f *loopFinder) fair(members []uint32) bool {
	defer f.mark(members)()
	for _, action := range f.forced(members[0]) {
		if !slices.ContainsFunc(members, func(node uint32) bool { return f.excuses(node, action) }) {
			return false
		}
	}
	return true
}

// consider keeps the best lasso. On a tie the first stays, which is that of the lowest host.
func (f *loopFinder) consider(members []uint32) {
	if entry := slices.Min(members); f.best == nil || entry < f.best.entry {
		f.best = &lasso{slices.Clone(members), entry}
	}
}

// tour walks the best lasso from its entry back to it, paying each action that is owed there.
func (f *loopFinder) tour() []waypoint {
	defer f.mark(f.best.members)()
	var walk []arc
	at := f.best.entry
	follow := func(arcs []arc) {
		if walk = append(walk, arcs...); len(arcs) > 0 {
			at = arcs[len(arcs)-1].to
		}
	}
	for _, action := range slices.Clone(f.forced(at)) {
		takes := func(a arc) bool { return a.action == action }
		pays := func(a arc) bool { return takes(a) || !slices.ContainsFunc(f.arcsOf(a.to), takes) }
		if !slices.ContainsFunc(walk, pays) {
			follow(f.shortestWalk(at, pays))
		}
	}
	if at != f.best.entry || len(walk) == 0 {
		follow(f.shortestWalk(at, func(a arc) bool { return a.to == f.best.entry }))
	}
	loop := make([]waypoint, len(walk))
	for i, a := range walk {
		loop[i] = waypoint{f.stateOf(a.to), a.action}
	}
	return loop
}

// shortestWalk stays in the marked set, and ends with the first arc that is wanted.
func (f *loopFinder) shortestWalk(from uint32, wanted func(arc) bool) []arc {
	type visit struct {
		by     arc
		parent int
	}
	queue := []visit{{arc{to: from}, -1}}
	seen := make([]bool, len(f.best.members)+1)
	for i := 0; ; i++ {
		for _, a := range f.arcsOf(queue[i].by.to) {
			if !f.inside(a) {
				continue
			}
			if wanted(a) {
				walk := []arc{a}
				for ; i > 0; i = queue[i].parent {
					walk = append(walk, queue[i].by)
				}
				slices.Reverse(walk)
				return walk
			}
			if !seen[f.marks[a.to]] {
				seen[f.marks[a.to]] = true
				queue = append(queue, visit{a, i})
			}
		}
	}
}
