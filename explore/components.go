package explore

import (
	"math"

	"dq/explore/internal/store"
)

// The targets of an arc that leads to no node.
const (
	// nowhere is that of a step to a state that the search has cut off.
	nowhere = math.MaxUint32
	// stillSet is that of an arc that is no step, and says only that a timer is set.
	stillSet = nowhere - 1
)

// An arc is an edge of an explicit graph.
type arc struct {
	to uint32
	// action is what the step pays, if a fair run owes that; or else unowed or byFault.
	action uint32
}

const (
	unowed  = 0
	byFault = math.MaxUint32
)

func (a arc) leadsToNode() bool { return a.to != nowhere && a.to != stillSet }
func (a arc) owed() bool        { return a.action != unowed && a.action != byFault }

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
				case !arcs[f.next].leadsToNode():
				case low[to] == 0:
					enter(to)
					if count%(1<<16) == 0 {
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
