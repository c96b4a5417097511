package explore

import "slices"

// This file turns a set of states that a fair run can stay in into one loop through them.

// tour walks the best lasso from its entry back to it, paying each action that is owed there.
func (f *loopFinder) tour() []waypoint {
	defer f.mark(f.best.members)()
	var walk []arc
	at := f.best.entry
	follow := func(arcs []arc) {
		walk = append(walk, arcs...)
		if len(arcs) > 0 {
			at = arcs[len(arcs)-1].to
		}
	}
	for _, action := range slices.Clone(f.forced(at)) {
		takes := func(a arc) bool { return a.action == action }
		pays := func(a arc) bool { return takes(a) || !slices.ContainsFunc(f.graph.arcsOf(a.to), takes) }
		if !slices.ContainsFunc(walk, pays) {
			follow(f.shortestWalk(at, pays))
		}
	}
	if at != f.best.entry || len(walk) == 0 {
		follow(f.shortestWalk(at, func(a arc) bool { return a.to == f.best.entry }))
	}
	loop := make([]waypoint, len(walk))
	for i, a := range walk {
		loop[i].state = f.graph.stateOf(a.to)
		if a.owed() {
			loop[i].action = a.action
		}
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
		for _, a := range f.graph.arcsOf(queue[i].by.to) {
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
