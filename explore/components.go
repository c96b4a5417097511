package explore

import (
	"math"

	"dq/explore/internal/store"
)

// nowhere is the target of an arc that leaves the graph.
const nowhere = math.MaxUint32

// An arc is an edge of an explicit graph.
type arc struct {
	to     uint32
	action uint32 // what fairness owes it to, or 0 if it is never forced
}

// A digraph has nodes numbered from 0.
type digraph struct {
	nodes int
	arcs  func(node uint32) []arc
}

// eachCycle visits the strongly connected components that have a cycle, until
// visit fails. It is Pearce's form of Tarjan's algorithm, with one number a node.
func (g digraph) eachCycle(arena *store.Arena, pause func() error, visit func(members []uint32) error) error {
	const done = math.MaxUint32
	low, err := store.Alloc[uint32](arena, g.nodes)
	if err != nil {
		return err
	}
	defer store.Free(arena, low)
	type frame struct {
		node, next uint32
		root, loop bool
	}
	var frames []frame
	var open []uint32
	count := uint32(0)
	enter := func(node uint32) {
		count++
		low[node] = count
		frames = append(frames, frame{node: node, root: true})
	}
	for start := range uint32(g.nodes) {
		if len(g.arcs(start)) > 0 && low[start] == 0 {
			enter(start)
		}
	descend:
		for len(frames) > 0 {
			f := &frames[len(frames)-1]
			for arcs := g.arcs(f.node); int(f.next) < len(arcs); f.next++ {
				switch to := arcs[f.next].to; {
				case to == nowhere:
				case low[to] == 0:
					if enter(to); count%(1<<16) == 0 {
						if err := pause(); err != nil {
							return err
						}
					}
					continue descend
				case low[to] < low[f.node]:
					low[f.node], f.root = low[to], false
				case to == f.node:
					f.loop = true
				}
			}
			frames, open = frames[:len(frames)-1], append(open, f.node)
			if !f.root {
				continue
			}
			first := len(open) - 1
			for first > 0 && low[open[first-1]] >= low[f.node] {
				first--
			}
			members := open[first:]
			for _, node := range members {
				low[node] = done
			}
			if len(members) > 1 || f.loop {
				if err := visit(members); err != nil {
					return err
				}
			}
			open = open[:first]
		}
	}
	return nil
}
