package explore

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"dq/internal/engine"
)

// errNoReplay means that a path of the search is not one of the plain model.
var errNoReplay = errors.New("a path that the search found does not replay: the model's Canonical " +
	"forgets something that matters, or the model answers the same input in two ways")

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
	p := s.plan
	p.stage, p.limit = "rebuilding the counterexample", depth
	for _, p.keep = range [...]int64{s.tuning.keepOnRedo(s.arena.Budget()), 0} {
		again := s.newSearch(p)
		again.depthCut.Store(true)
		err := again.run()
		if err == nil {
			s.store, s.layers = again.store, again.layers
			return nil
		}
		if again.free(); !errors.Is(err, ErrMemory) {
			return err
		}
	}
	return ErrMemory
}

// errFound ends a sweep early.
var errFound = errors.New("found")

// parent finds the first state of a layer with a step to child.
func (s *search) parent(child state, depth int) (state, error) {
	var mu sync.Mutex
	var first *witness
	err := s.sweep(depth, func(w *worker) {
		differing := 0
		for i, id := range w.ids {
			if id != child[i] {
				differing++
			}
		}
		if differing > 1 || !s.goesOn(w) {
			return
		}
		s.successors(w, depth)
		key := s.layout.Pack(nil, child)
		for i := range w.edges {
			if slices.Equal(w.keyOf(i), key) && !s.overflow.Load() {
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

// goesOn reports whether the search expanded the open state.
func (s *search) goesOn(w *worker) bool {
	if s.until < 0 {
		return true
	}
	holds, _ := w.judge.holds(s.until, w.ids) // a fault would have ended the search
	return !holds
}

// replay finds the moves that take the plain model along a path, and the world at its end.
func (sp *space) replay(path []waypoint) (run *engine.Run, w *engine.World, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = engine.NewBug("the replay of a run", r)
		}
	}()
	run = new(engine.Run)
	err = engine.EachInitial(sp.model, sp.scope, func(initial *engine.World, start [][]int) bool {
		if sp.matches(initial, path[0].state) {
			w, run.Start = initial, start
		}
		return w == nil
	})
	for _, point := range path[1:] {
		if err != nil || w == nil {
			break
		}
		from := w
		w, err = extend(run, from, func(m engine.Move, next *engine.World) bool {
			return (point.action == 0 || *sp.actions.values.at(point.action) == sp.scope.Action(m, next.Taken)) && sp.matches(next, point.state)
		})
	}
	if err == nil && w == nil {
		err = errNoReplay
	}
	return run, w, err
}

// extend adds to a run the first move from w that fits, and returns the world after it, or nil.
func extend(run *engine.Run, w *engine.World, fits func(engine.Move, *engine.World) bool) (after *engine.World, err error) {
	moves, err := w.Moves()
	for _, move := range moves {
		// A fault in another step is not this path's concern.
		_ = w.EachOutcome(move, func(m engine.Move, next *engine.World) bool {
			if fits(m, next) {
				after, run.Moves = next, append(run.Moves, m)
			}
			return after == nil
		})
		if after != nil {
			break
		}
	}
	return after, err
}

// matches reports whether a world is a state, up to the canonical form.
func (sp *space) matches(w *engine.World, s state) bool {
	if w.Left != *sp.budgets.values.values.at(s[sp.budgets.index]) {
		return false
	}
	occupied := 0
	for _, c := range sp.active {
		id := s.at(c.index)
		if id == 0 {
			continue
		}
		occupied++
		contents := slices.Clone(w.Contents(c.Channel))
		if sp.scope.Normalize(contents); !slices.Equal(contents, sp.messages(c, id)) {
			return false
		}
	}
	if occupied != len(w.Channels()) {
		return false
	}
	for i, n := range w.Nodes {
		if sp.canonical {
			clone, err := n.Clone()
			if err != nil {
				panic(err)
			}
			n = clone
			n.Canonical()
		}
		if string(n.AppendState(nil)) != sp.hosts[i].bytes(s[i]) {
			return false
		}
	}
	return true
}

// stateOf numbers the parts of an initial world, whose hosts it may change.
func (r *runner) stateOf(w *engine.World) state {
	s := make(state, len(r.hosts)+1)
	for i, n := range w.Nodes {
		s[i] = r.intern(n, n.AppendState(nil))
	}
	for _, channel := range w.Channels() {
		c, contents := r.channel(channel), slices.Clone(w.Contents(channel))
		r.scope.Normalize(contents)
		s = append(s, make(state, len(r.slots)-len(s))...)
		s[c.index] = r.build(c, contents)
	}
	return s
}
