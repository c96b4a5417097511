package explore

import (
	"cmp"
	"errors"
	"slices"
	"sync"
)

// A waypoint is a state on a path. Action, unless it is 0, is the fair action that must lead to it.
type waypoint struct {
	state  state
	action uint32
}

// pathTo returns a shortest path to a state of some layer. States keep no link
// to a parent: the layer before is expanded again to find one.
func (s *search) pathTo(target state, depth int) ([]waypoint, error) {
	s.tracing = true
	defer func() { s.tracing = false }()
	path := make([]waypoint, depth+1)
	for path[depth].state = target; depth > 0; depth-- {
		if !s.holdsLayer(depth - 1) {
			if err := s.redo(depth - 1); err != nil {
				return nil, err
			}
		}
		parent, err := s.parent(path[depth].state, depth-1)
		if err != nil {
			return nil, err
		}
		path[depth-1].state = parent
	}
	return path, nil
}

// redo searches again up to a layer that was dropped, keeping as many as fit.
func (s *search) redo(depth int) error {
	s.free()
	s.checker.options.MaxWork = 0 // that work has been done once
	p := s.plan
	p.stage, p.limit = "rebuilding the counterexample", depth
	for _, p.keep = range [...]int64{s.checker.tuning.keepOnRedo(s.checker.arena.Budget()), 0} {
		again := s.checker.newSearch(p)
		again.depthCut.Store(true)
		err := again.run()
		if err == nil {
			s.store, s.layers = again.store, again.layers
			return nil
		}
		again.free()
		if !errors.Is(err, ErrMemory) {
			return err
		}
	}
	return ErrMemory
}

// errFound ends visitLayer early.
var errFound = errors.New("found")

// parent finds the first state of a layer with a step to child.
func (s *search) parent(child state, depth int) (state, error) {
	var mu sync.Mutex
	var first *witness
	err := s.visitLayer(depth, func(w *worker) {
		differing := 0
		for i, id := range w.ids[:len(w.space.hosts)] {
			differing += bit(id != child[i])
		}
		if differing > 1 && s.space.symmetry == nil || !s.goesOn(w) {
			return
		}
		s.successors(w, depth)
		w.weight += len(w.keys)
		key := s.space.layout.Pack(nil, child)
		for i := range w.edges {
			if slices.Equal(w.keyOf(i), key) && w.edges[i].outcome.effect() != bugEffect && !s.space.overflow.Load() {
				mu.Lock()
				if first == nil || w.number < first.number {
					first = new(w.witness())
				}
				mu.Unlock()
			}
		}
	}, func(int) error {
		if first != nil {
			return errFound
		}
		return nil
	})
	if first == nil {
		return nil, cmp.Or(err, errNoReplay)
	}
	return first.state, nil
}
