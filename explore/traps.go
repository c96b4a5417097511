package explore

import (
	"slices"

	"dq/internal/engine"
)

// This file decides finally properties where the system never comes to rest.

// findTrap returns the first state of a bottom component in which a finally property is false, or nil.
// A component of one state with no loop is at rest, and the search has tested it.
func (f *loopFinder) findTrap() (first *violation, err error) {
	w := f.search.checker.workers[0]
	err = digraph{len(f.graph.places), f.graph.withoutFaults}.eachCycle(f.search.checker.arena, f.search.pause, func(members []uint32) error {
		if !f.bottom(members) || !f.fair(members) {
			return nil
		}
		for _, node := range members {
			if first != nil && first.number < int(node) {
				continue
			}
			s := f.graph.stateOf(node)
			for p, property := range f.space.checks.Own {
				if property.Kind != engine.Finally {
					continue
				}
				if holds, err := w.holds(p, s[:len(f.space.nodes)]); err != nil {
					return err
				} else if !holds {
					first = &violation{witness{s, int(node)}, f.space.orderOf(p)}
					break
				}
			}
		}
		return nil
	})
	return first, err
}

// bottom reports whether only a fault can lead out of a component.
func (f *loopFinder) bottom(members []uint32) bool {
	defer f.mark(members)()
	return !slices.ContainsFunc(members, func(node uint32) bool {
		return slices.ContainsFunc(f.graph.withoutFaults(node), func(a arc) bool { return a.to != stillSet && !f.inside(a) })
	})
}
