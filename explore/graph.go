package explore

import (
	"sort"

	"dq/explore/internal/store"
)

// A graph has the edges of a finished search, which only the search for loops needs.
// A node is a state's number.
type graph struct {
	*search
	places  []uint64 // by node: its page, where its arcs begin there, and how many they are
	pages   [][]arc
	used    int // of the last page
	scratch []uint64
}

const (
	placeBits = 22
	placeMask = 1<<placeBits - 1
)

func (g *graph) arcsOf(node uint32) []arc {
	place := g.places[node]
	if place&placeMask == 0 {
		return nil
	}
	return g.pages[place>>(2*placeBits)][place>>placeBits&placeMask:][:place&placeMask]
}

func (g *graph) digraph() digraph { return digraph{len(g.places), g.arcsOf} }

func (g *graph) free() {
	store.Free(g.arena, g.places)
	for _, page := range g.pages {
		store.Free(g.arena, page)
	}
}

func (g *graph) keyOf(node uint32) []uint64 { return g.store.Read(int(node), int(node)+1, &g.scratch) }

func (g *graph) stateOf(node uint32) state { return g.layout.Unpack(nil, g.keyOf(node)) }

func (g *graph) depthOf(node uint32) int { return sort.SearchInts(g.layers, int(node)+1) - 1 }

// A graphPart is what one worker adds to a graph in a round.
type graphPart struct {
	nodes, counts []uint32
	arcs          []arc
	_             [64]byte
}

// newGraph expands the wanted states again. Free the result even after an error.
func (s *search) newGraph(wanted func(w *worker) bool) (g *graph, err error) {
	g = &graph{search: s}
	if s.states(s.depth) >= nowhere {
		return g, ErrMemory
	}
	if g.places, err = store.Alloc[uint64](s.arena, s.store.Len()); err != nil {
		return g, err
	}
	parts := map[*worker]*graphPart{}
	for _, w := range s.workers {
		parts[w] = new(graphPart)
	}
	commit := func(int) error {
		for _, part := range parts {
			if err := g.take(part); err != nil {
				return err
			}
		}
		return nil
	}
	for depth := 0; depth <= s.depth && err == nil; depth++ {
		if depth < s.depth || !s.depthCut.Load() {
			err = s.sweep(depth, func(w *worker) {
				if wanted(w) && s.goesOn(w) {
					g.expand(w, parts[w], depth)
				}
			}, commit)
		}
	}
	return g, err
}

func (g *graph) expand(w *worker, part *graphPart, depth int) {
	g.successors(w, depth)
	for i, e := range w.edges {
		a := arc{to: nowhere}
		if number := g.store.Find(e.sum, w.keyOf(i)); number >= 0 {
			a.to = uint32(number)
		}
		if e.kind.Rule().Owed {
			a.action = g.effects.at(e.outcome.effect()).action
		}
		part.arcs = append(part.arcs, a)
	}
	part.nodes, part.counts = append(part.nodes, uint32(w.number)), append(part.counts, uint32(len(w.edges)))
	w.weight += len(w.edges)
}

func (g *graph) take(part *graphPart) error {
	if n := len(part.arcs); n > placeMask {
		return ErrMemory
	} else if len(g.pages) == 0 || g.used+n > len(g.pages[len(g.pages)-1]) {
		page, err := store.Alloc[arc](g.arena, max(n, min(int(g.transitions), 1<<20)))
		if err != nil {
			return err
		}
		g.pages, g.used = append(g.pages, page), 0
	}
	page := len(g.pages) - 1
	copy(g.pages[page][g.used:], part.arcs)
	for i, node := range part.nodes {
		g.places[node] = uint64(page)<<(2*placeBits) | uint64(g.used)<<placeBits | uint64(part.counts[i])
		g.used += int(part.counts[i])
	}
	part.nodes, part.counts, part.arcs = part.nodes[:0], part.counts[:0], part.arcs[:0]
	return nil
}
