package explore

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/invariants"
)

// A plan is what one search is for.
type plan struct {
	stage string
	limit int  // the deepest layer, or NoDepthLimit
	ample bool // partial-order reduction may be used
	// until, unless it is -1, is a watched eventually property. The search then stops
	// at each state where that holds, and looks only for states at rest.
	until int
	// keep is how many bytes of a ranked graph's old layers stay in memory.
	keep int64
	// most, unless it is 0, is the number of states past which the search is not worth going on with.
	most int64
}

// A search is one breadth-first pass over a space. States are numbered as a single
// thread would find them, and each layer is finished before a conclusion is drawn,
// so the result does not depend on the timing of threads.
type search struct {
	*checker
	plan
	store  *store.Set
	layers []int // the number of each layer's first state, and then of the first state after them

	depth int // the deepest layer that is whole
	// transitions count those out of all layers before it, and earlierTransitions of all but the last of those.
	transitions, earlierTransitions int64

	diamonds  bool        // steps that close a diamond can be left out
	ampleFrom int         // the first layer with the reduction, or -1
	revisits  atomic.Bool // some step leads to no later layer, as every cycle has to
	depthCut  atomic.Bool
	settled   atomic.Bool // a violation is known, so successors are not needed
	tracing   bool        // a run is being rebuilt from layers in memory, which is worth finishing
	moved     int         // states, by changes of layout
	found     findings
}

func (c *checker) newSearch(p plan) *search {
	for _, w := range c.workers {
		w.found = c.newFindings()
	}
	c.fit(false)
	s := &search{checker: c, plan: p, layers: []int{0}, ampleFrom: -1, found: c.newFindings()}
	s.diamonds = p.until < 0 && c.independent()
	s.store = store.NewSet(c.arena, c.layout, c.team)
	s.store.KeepNotes = s.diamonds
	return s
}

func (s *search) free() { s.store.Free() }

// states counts those within some depth.
func (s *search) states(depth int) int64 { return int64(s.layers[min(depth+1, len(s.layers)-1)]) }

func (s *search) layerSize(depth int) int { return s.layers[depth+1] - s.layers[depth] }

// run searches until a violation, a fault, the limit or the graph's end. The error says why it stopped short.
func (s *search) run() error {
	if err := s.seed(); err != nil {
		return err
	}
	for ; ; s.depth++ {
		s.layers = append(s.layers, s.store.Len())
		s.store.EndLayer()
		if s.ample && s.ampleFrom < 0 && s.layerSize(s.depth) > s.tuning.ampleLayer {
			s.ampleFrom, s.diamonds = s.depth, false
		}
		if s.depth == s.limit {
			err := s.sweep(s.depth, s.visitLast, nil)
			s.gather()
			return err
		}
		if s.most > 0 && s.states(s.depth) > s.most {
			return ErrMemory
		}
		s.store.KeepNotes = s.diamonds && s.depth+1 != s.limit // the last layer is not expanded
		transitions, err := s.expandLayer()
		if s.gather(); s.found.ends() || err != nil {
			return err
		}
		s.transitions, s.earlierTransitions = s.transitions+transitions, s.transitions
		if s.store.Len() == s.layers[s.depth+1] {
			return nil
		}
	}
}

func (s *search) seed() error {
	s.found.merge(&s.startFindings)
	batch := s.workers[0].batch
	for part := range slices.Chunk(s.initial, 4096) {
		for _, initial := range part {
			key := s.layout.Pack(nil, initial)
			batch.Put(s.layout.Sum(key), key, uint8(unknownArrival))
		}
		batch.EndChunk(0)
		_, err := s.store.Add(s.batches)
		if batch.Reset(); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) expandLayer() (transitions int64, err error) {
	end, dropping := s.layers[s.depth+1], false
	if s.ranked {
		// No state of an earlier layer can come again.
		size := float64(s.layerSize(s.depth))
		growth := min(size/float64(max(1, s.layerSize(max(s.depth-1, 0)))), 2)
		if err := s.store.Forget(int(size*growth) + min(int(size), roundWords)); err != nil {
			return 0, err
		}
		dropping = s.dropOldLayers()
	}
	err = s.sweep(s.depth, s.visit, func(next int) error {
		for _, w := range s.workers {
			transitions += int64(w.batch.Len() + w.skipped)
		}
		if dropping {
			s.store.DropBefore(next)
		}
		oldest, err := s.store.Add(s.batches)
		if oldest < end {
			s.revisits.Store(true)
		}
		return err
	})
	return transitions, err
}

// dropOldLayers frees the layers that pass plan.keep, and reports whether the one
// about to be expanded is too large to keep as well.
func (s *search) dropOldLayers() bool {
	earliest := s.layers[s.depth+1] - int(s.keep/int64(8*s.layout.Words))
	depth, _ := slices.BinarySearch(s.layers, earliest)
	s.store.DropBefore(s.layers[min(depth, s.depth)])
	return depth > s.depth
}

func (s *search) holdsLayer(depth int) bool {
	return depth+1 < len(s.layers) && s.layers[depth] >= s.store.First()
}

// successors expands the open state as this search does at some depth.
func (s *search) successors(w *worker, depth int) {
	movers := everyHost
	// Now and then all move, or one endless host could hide the others' violations.
	if s.ampleFrom >= 0 && depth >= s.ampleFrom && (depth < 256 || bits.OnesCount(uint(depth)) > 1) {
		movers = w.ample(s.links)
	}
	w.expand(movers)
}

// inspect tests the open state, and reports whether the search goes on from it.
func (s *search) inspect(w *worker) bool {
	if w.transmitting > 0 {
		for i, phase := range w.phases {
			if phase == engine.Transmitting {
				w.found.transmitted[i] = true
			}
		}
	}
	order, goesOn, err := s.violated(w)
	switch {
	case err != nil:
		w.found.noteFault(w, err, true)
	case order >= 0 && !s.overflow.Load():
		w.found.keepViolation(&violation{w.witness(), order})
		s.settled.Store(true)
	}
	return goesOn && !s.settled.Load()
}

// violated returns the place among the chosen properties of the first that the open state violates, or -1.
func (s *search) violated(w *worker) (order int, goesOn bool, err error) {
	checks, first := &s.checks, 0
	if checks.MutualExclusion {
		first = 1
	}
	if s.until >= 0 {
		holds, err := w.judge.holds(s.until, w.ids)
		if err != nil || holds || w.activity() != invariants.AtRest {
			return -1, !holds && err == nil, err
		}
		return first + s.until, false, nil
	}
	if checks.MutualExclusion && invariants.Collides(s.model, w.transmitting) {
		return 0, false, nil
	}
	for p, property := range checks.Own {
		if property.Kind == engine.Eventually || property.Kind == engine.Finally && w.activity() != invariants.AtRest {
			continue
		}
		holds, err := w.judge.holds(p, w.ids)
		switch {
		case err != nil:
			return -1, false, err
		case holds:
			w.found.reached[p] = true
		case property.Kind != engine.Sometimes:
			return first + p, false, nil
		}
	}
	if checks.Deadlock && w.waiting > 0 && w.activity() != invariants.Busy {
		return first + len(checks.Own), false, nil
	}
	return -1, true, nil
}

func (s *search) visit(w *worker) {
	if !s.inspect(w) {
		return
	}
	if s.diamonds {
		w.skipped += w.expandNew(arrival(s.store.Note(w.number)))
	} else {
		s.successors(w, s.depth)
	}
	constrained := len(s.checks.Constraints) > 0
	for i := range w.edges {
		e := &w.edges[i]
		if e.outcome.effect() == faultEffect {
			w.found.noteFault(w, *s.faults.at(e.outcome.next()), false)
			continue
		}
		effect := w.effects.at(e.outcome.effect())
		if w.found.ran[effect.label], w.found.took[e.kind] = true, true; effect.dropped && e.kind == engine.ReceiveMove {
			w.found.noteDrop(w, e)
		}
		if !constrained || w.found.admit(w, e) {
			w.batch.Put(e.sum, w.keyOf(i), uint8(arrivalBy(e, effect)))
		}
	}
	w.weight += len(w.keys) + len(w.edges)
}

// visitLast tests a state at the limit, and whether anything lies beyond it.
func (s *search) visitLast(w *worker) {
	if !s.inspect(w) || s.depthCut.Load() {
		return
	}
	w.expand(everyHost)
	for i, e := range w.edges {
		if e.outcome.effect() == faultEffect || s.ranked {
			s.depthCut.Store(true)
		} else if s.store.Find(e.sum, w.keyOf(i)) < 0 && !s.overflow.Load() {
			s.depthCut.Store(true)
		} else {
			s.revisits.Store(true)
		}
	}
	w.weight += len(w.keys) + len(w.edges)
}

// gather takes in what the workers found in this layer.
func (s *search) gather() {
	for _, w := range s.workers {
		s.found.merge(&w.found)
	}
	s.found.closeLayer(s.depth)
}
