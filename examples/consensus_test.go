package examples_test

import (
	"testing"

	"dq/explore/hunt"
)

// TLC or SPIN gives each of these counts for the same graph.
func TestPlainCounts(t *testing.T) {
	verifyPlainCounts(t, map[instance]int64{
		{"two-phase", 3, ""}: 288,
		{"two-phase", 5, ""}: 8_832,
		{"paxos", 3, ""}:     14_265,
		{"raft", 3, ""}:      196_545,
	})
}

func TestConsensus(t *testing.T) {
	onAny, restarting := []option{anyNetwork}, []option{anyNetwork, restarts(1)}
	verify(t, map[string]claim{
		"paxos":                 {instance{"paxos", 3, ""}, restarting, "holds"},
		"stubborn paxos":        {instance{"paxos", 3, "stubborn=true"}, onAny, "agreement"},
		"raft":                  {instance{"raft", 3, ""}, restarting, "holds"},
		"raft forgets its vote": {instance{"raft", 3, "forgets=vote"}, restarting, "one-leader-per-term"},
		"raft forgets its log":  {instance{"raft", 3, "forgets=log"}, restarting, "leaders-have-all-commits"},
		"the paper's raft":      {instance{"raft-paper", 3, ""}, onAny, "holds"},
	})
}

func TestRaftNeedsItsVoteAndItsLogDurable(t *testing.T) {
	for durable, want := range map[string]string{"[term, log]": "one-leader-per-term", "[term, voted]": "leaders-have-all-commits"} {
		m := instance{"raft", 3, ""}.build(t, "[term, voted, log]", durable)
		if got := outcome(check(t, m, anyNetwork, restarts(1))); got != want {
			t.Errorf("with %s durable: got %s, want %s", durable, got, want)
		}
	}
}

// At 10% drift the client may believe in its lease for (100-margin) * 1.1 ticks, and the keeper for only 90.
func TestLease(t *testing.T) {
	verify(t, map[string]claim{
		"the least margin":       {instance{"lease", 2, "margin=19"}, []option{drift}, "holds"},
		"one tick less":          {instance{"lease", 2, "margin=18"}, []option{drift}, "one-holder"},
		"a restart":              {instance{"lease", 2, "attempts=1"}, []option{drift, restarts(1)}, "holds"},
		"no clock":               {instance{"lease", 2, ""}, nil, "one-holder"},
		"a pause":                {instance{"lease", 2, ""}, []option{drift, pause}, "one-holder"},
		"a pause, and fencing":   {instance{"lease", 2, ""}, []option{drift, pause, only("no-stale-write")}, "holds"},
		"a pause, and no fences": {instance{"lease", 2, "fencing=false"}, []option{drift, pause, only("no-stale-write")}, "no-stale-write"},
	})
}

func TestALongerLeaseCostsNoMore(t *testing.T) {
	short := check(t, instance{"lease", 2, ""}.build(t), drift)
	long := check(t, instance{"lease", 2, "lease=100000 margin=20000"}.build(t), drift)
	if outcome(long) != "holds" || short.States != long.States || short.Transitions != long.Transitions {
		t.Errorf("%d states and %d transitions became %d and %d (%s)", short.States, short.Transitions, long.States, long.Transitions, outcome(long))
	}
}

func TestThePapersRaftGainsAsMuchFromTheReductions(t *testing.T) {
	gain := func(name string) int64 {
		m := instance{name, 3, "terms=1 entries=2"}.build(t)
		return check(t, m, anyNetwork, unreduced).States / check(t, m, anyNetwork).States
	}
	if short, paper := gain("raft"), gain("raft-paper"); short < 50 || paper < short {
		t.Errorf("the reductions divide the states of raft by %d, and of raft-paper by %d", short, paper)
	}
}

func TestTheHuntFindsThePapersRaftHasty(t *testing.T) {
	o := hunt.Defaults()
	o.Scope.Any, o.Walks = true, 2_000
	r, err := hunt.Check(t.Context(), instance{"raft-paper", 3, "terms=4 hasty=true"}.build(t), o)
	if err != nil || r.Violation == nil {
		t.Fatalf("got %+v, %v", r, err)
	}
}
