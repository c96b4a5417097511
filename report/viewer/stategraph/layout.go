package stategraph

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph/layout"
	"gonum.org/v1/gonum/graph/simple"
)

// LayOut sets each state's X, for a picture with a row for each depth. States in one row are at least 1 apart.
//
// Isomap places the states in a plane, those with few steps between them close together.
// X is the direction in that plane which has least to do with the depth.
func (g *Graph) LayOut() {
	links := simple.NewUndirectedGraph()
	// The states of depth 0 hang from one more node, since Isomap needs a connected graph.
	root := simple.Node(len(g.States))
	for i, s := range g.States {
		if s.Depth == 0 {
			links.SetEdge(simple.Edge{F: root, T: simple.Node(i)})
		}
	}
	for _, s := range g.Steps {
		links.SetEdge(simple.Edge{F: simple.Node(s.From), T: simple.Node(s.To)})
	}
	plane := layout.NewOptimizerR2(links, layout.IsomapR2{}.Update)
	plane.Update()

	var down struct{ x, y float64 } // how the depth grows in the plane, whose origin is the graph's middle
	for i, s := range g.States {
		at := plane.Coord2(int64(i))
		down.x, down.y = down.x+at.X*float64(s.Depth+1), down.y+at.Y*float64(s.Depth+1)
	}
	length := cmp.Or(math.Hypot(down.x, down.y), 1)
	for i := range g.States {
		at := plane.Coord2(int64(i))
		g.States[i].X = (at.X*down.y - at.Y*down.x) / length
	}
	for rest := g.States; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(s State) bool { return s.Depth > rest[0].Depth })
		if end < 0 {
			end = len(rest)
		}
		spread(rest[:end])
		rest = rest[end:]
	}
}

// spread moves the states of a row apart, and keeps their order and their mean.
func spread(row []State) {
	order := make([]*State, len(row))
	for i := range row {
		order[i] = &row[i]
	}
	slices.SortStableFunc(order, func(a, b *State) int { return cmp.Compare(a.X, b.X) })
	pushed := 0.0
	for i := 1; i < len(order); i++ {
		push := max(order[i-1].X+1-order[i].X, 0)
		order[i].X, pushed = order[i].X+push, pushed+push
	}
	for _, s := range order {
		s.X -= pushed / float64(len(order))
	}
}
