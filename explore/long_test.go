//go:build long

package explore

import (
	"testing"

	"dq/protocols/lamport"
	"dq/protocols/random"
)

func TestLamportHasTheKnownCountAtDepth22(t *testing.T) {
	checkKnownCount(t, 3, 2, 22, naiveResult{verdict: Bounded, states: 25204407, transitions: 64693729, depth: 22})
}

func TestAgreesWithTheNaiveCheckerOnLargerGraphs(t *testing.T) {
	for _, draw := range []func(uint64) random.Case{random.New, random.Rich, random.Alike} {
		t.Log(agreeWithNaive(t, draw, 1e6, 500, 1000))
	}
}

func TestATightBudgetCompressesStatesAndChangesNothing(t *testing.T) {
	m := must(lamport.Protocol.New(3, nil))
	m.Rank = nil
	o := options(func(o *Options) { o.Scope.Requests, o.Depth = []int{2}, 21 })
	want := summarize(mustCheck(t, m, o))
	o.Memory = want.states * 20 // less than the plain keys and their index take
	if got := summarize(mustCheck(t, m, o)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
