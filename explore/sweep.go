package explore

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A worker is one thread's part of a search.
type worker struct {
	expander
	found     findings
	batches   [][]uint64 // new keys, each after its hash, by shard
	weight    int        // words of work in this round
	steps     int64      // transitions in this round
	scratch   []uint64
	dropKinds map[uint32]dropKind // by input
	_         [64]byte
}

// A span is a range of one shard's states.
type span struct{ shard, from, to int }

// A round is the work between two checks of the layout, the memory and the clock.
// Its batches should fit the processor's caches.
const (
	roundWords    = 96 << 10
	roundInterned = 8 << 20
	chunkWords    = 256
)

// A visitor is given a state, open in the worker, with its shard and number.
type visitor func(w *worker, shard, number int)

// sweep visits each state of a layer, on all workers. After each round it calls
// commit, if any, with the layer's spans that remain. If ids outgrew the layout
// during a round, it is done again instead, so until commit a visitor may only
// note what is true whatever the successors' keys.
func (s *search) sweep(depth int, visit visitor, commit func(rest []span) error) error {
	spans := s.spans(depth)
	for remaining(spans) > 0 {
		chunk := max(1, chunkWords/s.layout.Words)
		var claimed atomic.Int64
		limit := s.interned.Load() + roundInterned
		s.parallel(remaining(spans) > 2*chunk, func(i int) {
			w := s.workers[i]
			for w.weight < roundWords && s.interned.Load() < limit {
				from := int(claimed.Add(int64(chunk))) - chunk
				if !s.visitRange(w, spans, from, from+chunk, visit) {
					return
				}
			}
		})
		var err error
		if s.overflow.Load() {
			err = s.refit()
		} else if skip(spans, int(claimed.Load())); commit != nil {
			err = commit(spans)
		}
		for _, w := range s.workers {
			w.weight, w.steps = 0, 0
			for shard := range w.batches {
				w.batches[shard] = w.batches[shard][:0]
			}
		}
		if err == nil {
			err = s.pause()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visitRange visits states by their places in spans, and reports whether there were any.
func (s *search) visitRange(w *worker, spans []span, from, to int, visit visitor) (visited bool) {
	words := s.layout.Words
	for _, sp := range spans {
		for number, end := sp.from+max(from, 0), min(sp.to, sp.from+to); number < end; visited = true {
			for keys := s.shards[sp.shard].Read(number, end, &w.scratch); len(keys) > 0; keys = keys[words:] {
				w.open(keys[:words])
				w.weight += words
				visit(w, sp.shard, number)
				number++
			}
		}
		from, to = from-(sp.to-sp.from), to-(sp.to-sp.from)
	}
	return visited
}

func remaining(spans []span) (n int) {
	for _, sp := range spans {
		n += sp.to - sp.from
	}
	return n
}

func skip(spans []span, n int) {
	for i := range spans {
		step := min(n, spans[i].to-spans[i].from)
		spans[i].from += step
		n -= step
	}
}

// parallel calls work with each worker's number: at once if that is worth it, or else in turn.
func (s *search) parallel(worthIt bool, work func(i int)) {
	var group sync.WaitGroup
	for i := range s.workers {
		if worthIt && i < len(s.workers)-1 {
			group.Go(func() { work(i) })
		} else {
			work(i)
		}
	}
	group.Wait()
}

// eachShard changes every shard, and returns the first error.
func (s *search) eachShard(worthIt bool, change func(shard int) error) error {
	errs := make([]error, len(s.shards))
	s.parallel(worthIt, func(shard int) { errs[shard] = change(shard) })
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) refit() error {
	s.fit()
	return s.eachShard(s.states > 1000, func(shard int) error { return s.shards[shard].Repack(s.layout) })
}

const (
	memoryInterval   = 2 * time.Millisecond
	progressInterval = 250 * time.Millisecond
)

// pause checks the context and the memory, and reports progress.
func (s *search) pause() error {
	if s.ctx.Err() != nil && !s.tracing {
		return context.Cause(s.ctx)
	}
	now := time.Now()
	if now.Sub(s.measured) < memoryInterval {
		return nil
	}
	s.measured = now
	if s.options.Progress != nil && now.Sub(s.reported) >= progressInterval {
		s.reported = now
		p := Progress{Stage: s.stage, States: s.states, Depth: s.depth, Memory: s.arena.Used()}
		if s.depth >= suspectDepth {
			p.Growing = s.growing()
		}
		s.options.Progress(p)
	}
	return s.arena.Check()
}
