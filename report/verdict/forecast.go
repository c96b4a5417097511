package verdict

import (
	"fmt"
	"math"
	"slices"
)

// A Forecast is a guess at the layers of a graph, from those searched so far. A layer
// is the states at one depth.
//
// In the graphs of most protocols, each layer is some times as large as the one before,
// and the logarithm of that factor falls by about the same amount with each step. So a
// straight line through the logarithms so far gives the rest. From a few percent of the
// states, that is mostly right within a factor of ten.
type Forecast struct {
	totals []float64 // the states within each depth, seen and then guessed
	// Endless says that the growth shows no sign of slowing, so the guess is only of the next layers.
	Endless bool
}

const (
	// fewestLayers is how many it takes to see how the growth changes.
	fewestLayers = 6
	// mostGuessed bounds the layers that are guessed.
	mostGuessed = 1000
)

// NewForecast takes the size of each layer so far. It returns nil if there are too few.
func NewForecast(layers []int64) *Forecast {
	if len(layers) < fewestLayers || slices.Contains(layers, 0) {
		return nil
	}
	f, total := new(Forecast), 0.0
	for _, size := range layers {
		total += float64(size)
		f.totals = append(f.totals, total)
	}
	// The first layers say little, as few hosts have begun.
	growth, slowing := fitGrowth(layers[len(layers)/4:])
	for size := float64(layers[len(layers)-1]); size >= 1; {
		if len(f.totals) == len(layers)+mostGuessed || total > 1e100 {
			f.Endless = true
			break
		}
		growth -= max(slowing, 0)
		size *= math.Exp(growth)
		total += size
		f.totals = append(f.totals, total)
	}
	return f
}

// fitGrowth returns the logarithm of the last layer's growth, and by how much that falls per step, by least squares.
func fitGrowth(layers []int64) (last, slowing float64) {
	middle := float64(len(layers)) / 2
	var moment, spread float64
	for i := 1; i < len(layers); i++ {
		last = math.Log(float64(layers[i]) / float64(layers[i-1]))
		moment += (float64(i) - middle) * last
		spread += (float64(i) - middle) * (float64(i) - middle)
	}
	return last, -moment / spread
}

// States is the number within some depth, or with a negative depth in the whole graph.
func (f *Forecast) States(depth int) float64 {
	if depth < 0 || depth >= len(f.totals) {
		depth = len(f.totals) - 1
	}
	return f.totals[depth]
}

// Depth is the greatest that has at most so many states within it.
func (f *Forecast) Depth(states float64) int {
	beyond, _ := slices.BinarySearch(f.totals, math.Floor(states)+0.5)
	return max(beyond-1, 0)
}

// EndsWithin reports whether at most so many states lie within some depth, as for States.
func (f *Forecast) EndsWithin(depth int, states float64) bool {
	return !f.openEnded(depth) && f.States(depth) <= states
}

func (f *Forecast) openEnded(depth int) bool {
	return f.Endless && (depth < 0 || depth >= len(f.totals))
}

// Size says in words how many states lie within some depth, as for States.
func (f *Forecast) Size(depth int) string {
	if f.openEnded(depth) {
		return "the graph shows no sign of an end"
	}
	return fmt.Sprintf("the graph looks to have very roughly 10^%.0f states", math.Log10(f.States(depth)))
}
