package explore

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"dq/internal/store"
	"dq/invariants"
	"dq/model"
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
}

// A search is one breadth-first pass over a space. It finishes each layer before it
// draws a conclusion, so its result does not depend on the timing of threads.
type search struct {
	*checker
	plan
	shards []*store.Set // one for each worker, which alone adds to it
	bounds []int        // where each layer begins in each shard, and where the last ends

	depth               int // the deepest layer that is whole
	states, transitions int64
	lastSize            int         // of the deepest layer
	lastTransitions     int64       // into it
	ampleFrom           int         // the first layer with the reduction, or -1
	revisits            atomic.Bool // some step leads to no later layer, as every cycle has to
	depthCut            atomic.Bool
	settled             atomic.Bool // a violation is known, so successors are not needed
	tracing             bool        // a run is being rebuilt from layers in memory, which is worth finishing
	found               findings
}

func (c *checker) newSearch(p plan) *search {
	for _, w := range c.workers {
		w.found = c.newFindings()
	}
	return &search{checker: c, plan: p, ampleFrom: -1, found: c.newFindings()}
}

func (s *search) free() {
	for _, shard := range s.shards {
		shard.Free()
	}
	s.shards = nil
}

func (s *search) spans(depth int) []span {
	n := len(s.shards)
	spans := make([]span, n)
	for shard := range spans {
		spans[shard] = span{shard, s.bounds[depth*n+shard], s.bounds[(depth+1)*n+shard]}
	}
	return spans
}

// closeLayer makes a layer of the states added since the last, and returns its size.
func (s *search) closeLayer() int {
	size := 0
	for _, shard := range s.shards {
		size += shard.Len() - s.bounds[len(s.bounds)-len(s.shards)]
		s.bounds = append(s.bounds, shard.Len())
	}
	s.states, s.lastSize = s.states+int64(size), size
	return size
}

// run searches until a violation, a fault, the limit or the graph's end. The error says why it stopped short.
func (s *search) run() error {
	if err := s.seed(); err != nil {
		return err
	}
	for size, previous := s.closeLayer(), 1; size > 0; s.depth++ {
		if s.ample && s.ampleFrom < 0 && size > s.tuning.ampleLayer {
			s.ampleFrom = s.depth
		}
		if s.depth == s.limit {
			err := s.sweep(s.depth, s.visitLast, nil)
			s.gather()
			return err
		}
		transitions, err := s.expandLayer(size, previous)
		if s.gather(); s.found.ends() || err != nil {
			return err
		}
		s.transitions, s.lastTransitions = s.transitions+transitions, transitions
		if previous, size = size, s.closeLayer(); size == 0 {
			break
		}
	}
	return nil
}

func (s *search) seed() error {
	s.fit()
	for range s.workers {
		s.shards = append(s.shards, store.NewSet(s.arena, s.layout))
		s.bounds = append(s.bounds, 0)
	}
	s.found.merge(&s.startFindings, s.space)
	for _, initial := range s.initial {
		batch := s.layout.Pack(make([]uint64, 1), initial)
		batch[0] = store.Hash(s.layout.Sum(batch[1:]))
		if _, err := s.shards[store.Shard(batch[0], len(s.shards))].Add(batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) expandLayer(size, previous int) (transitions int64, err error) {
	n := len(s.shards)
	ends := s.bounds[len(s.bounds)-n:]
	dropping := false
	if s.ranked {
		// No state of an earlier layer can come again.
		growth := min(float64(size)/float64(previous), 2)
		err = s.eachShard(size > 10_000, func(shard int) error { return s.shards[shard].Forget(int(float64(size) * growth / float64(n))) })
		if err != nil {
			return 0, err
		}
		dropping = s.dropOldLayers()
	}
	err = s.sweep(s.depth, s.visit, func(rest []span) error {
		var steps int64
		for _, w := range s.workers {
			steps += w.steps
		}
		transitions += steps
		return s.eachShard(steps > 500, func(shard int) error {
			if dropping && !s.settled.Load() {
				s.shards[shard].DropBefore(rest[shard].from)
			}
			for _, w := range s.workers {
				oldest, err := s.shards[shard].Add(w.batches[shard])
				if err != nil {
					return err
				}
				if oldest < ends[shard] {
					s.revisits.Store(true)
				}
			}
			return nil
		})
	})
	return transitions, err
}

// dropOldLayers frees the layers that pass plan.keep, and reports whether the one
// about to be expanded is too large to keep as well.
func (s *search) dropOldLayers() bool {
	room := s.keep / int64(8*s.layout.Words)
	if s.states <= room {
		return false
	}
	for depth := s.depth; depth >= 0 && s.holdsLayer(depth); depth-- {
		spans := s.spans(depth)
		if room -= int64(remaining(spans)); room >= 0 {
			continue
		}
		for _, sp := range spans {
			if depth == s.depth {
				sp.to = sp.from
			}
			s.shards[sp.shard].DropBefore(sp.to)
		}
		return depth == s.depth
	}
	return false
}

func (s *search) holdsLayer(depth int) bool {
	return len(s.shards) > 0 && len(s.bounds) > (depth+1)*len(s.shards) &&
		!slices.ContainsFunc(s.spans(depth), func(sp span) bool { return sp.from < s.shards[sp.shard].First() })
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
			if phase == model.Transmitting {
				w.found.transmitted[i] = true
			}
		}
	}
	order, goesOn, err := s.violated(w)
	switch {
	case err != nil:
		w.found.noteFault(w, err, true)
	case order >= 0 && !s.overflow.Load():
		w.found.noteViolation(w, order)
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
		if property.Kind == model.Eventually || property.Kind == model.Finally && w.activity() != invariants.AtRest {
			continue
		}
		holds, err := w.judge.holds(p, w.ids)
		switch {
		case err != nil:
			return -1, false, err
		case holds:
			w.found.reached[p] = true
		case property.Kind != model.Sometimes:
			return first + p, false, nil
		}
	}
	if checks.Deadlock && w.waiting > 0 && w.activity() != invariants.Busy {
		return first + len(checks.Own), false, nil
	}
	return -1, true, nil
}

func (s *search) visit(w *worker, _, _ int) {
	if !s.inspect(w) {
		return
	}
	s.successors(w, s.depth)
	constrained := len(s.checks.Constraints) > 0
	for i, e := range w.edges {
		if e.outcome.effect() == faultEffect {
			w.found.noteFault(w, *s.faults.at(e.outcome.next()), false)
			continue
		}
		w.found.noteStep(w, e)
		if constrained && !w.found.admit(w, e) {
			continue
		}
		hash := store.Hash(e.sum)
		batch := &w.batches[store.Shard(hash, len(w.batches))]
		grown := append(*batch, hash)
		for _, word := range w.keyOf(i) {
			grown = append(grown, word)
		}
		*batch = grown
		w.steps++
	}
	w.weight += len(w.keys) + len(w.edges)
}

// visitLast tests a state at the limit, and whether anything lies beyond it.
func (s *search) visitLast(w *worker, _, _ int) {
	if !s.inspect(w) || s.depthCut.Load() {
		return
	}
	w.expand(everyHost)
	for i, e := range w.edges {
		if e.outcome.effect() == faultEffect || s.ranked {
			s.depthCut.Store(true)
		} else if _, number := s.find(w, i); number < 0 && !s.overflow.Load() {
			s.depthCut.Store(true)
		} else {
			s.revisits.Store(true)
		}
	}
	w.weight += len(w.keys) + len(w.edges)
}

// find returns the shard and the number of the state that an edge leads to; the number is -1 if it is new.
func (s *search) find(w *worker, edge int) (shard, number int) {
	hash := store.Hash(w.edges[edge].sum)
	shard = store.Shard(hash, len(s.shards))
	return shard, s.shards[shard].Find(hash, w.keyOf(edge))
}

// gather takes in what the workers found in this layer.
func (s *search) gather() {
	for _, w := range s.workers {
		s.found.merge(&w.found, s.space)
	}
	s.found.closeLayer(s.depth)
}
