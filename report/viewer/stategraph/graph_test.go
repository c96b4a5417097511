package stategraph

import (
	"errors"
	"math"
	"testing"

	"dq/explore"
	"dq/protocols/random"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheStatesAreThoseOfThePlainSearch(t *testing.T) {
	compared := 0
	for seed := range uint64(60) {
		c, o := random.New(seed), explore.Defaults()
		o.Scope, o.Properties, o.Reduce, o.Workers = c.Scope, c.Properties, false, 1
		g, err := New(t.Context(), c.Model, o, 150)
		if errors.Is(err, ErrTooLarge) {
			continue
		}
		must(0, err)
		result, err := explore.Check(t.Context(), c.Model, o)
		if err != nil || result.Scope.Islands != nil {
			continue // the model tests nothing, or its search lets more timers fire
		}
		if result.Verdict == explore.Holds {
			compared++
			if int64(len(g.States)) != result.States {
				t.Errorf("seed %d: the graph has %d states, and the search %d", seed, len(g.States), result.States)
			}
		}
		g.LayOut()
		for i, a := range g.States {
			for _, b := range g.States[:i] {
				if apart := math.Abs(a.X - b.X); a.Depth == b.Depth && !(apart > 0.999) || math.IsNaN(apart) {
					t.Fatalf("seed %d: two states of depth %d are at %v and %v", seed, a.Depth, a.X, b.X)
				}
			}
		}
	}
	if compared < 5 {
		t.Errorf("only %d graphs were compared", compared)
	}
}
