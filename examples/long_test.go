//go:build long

package examples_test

import (
	"testing"

	"dq/model"
)

func TestLargePlainCounts(t *testing.T) {
	verifyPlainCounts(t, map[instance]int64{
		{"two-phase", 8, ""}:        1_745_408,
		{"two-phase", 9, ""}:        10_340_352,
		{"paxos", 3, "proposers=3"}: 1_708_749,
		{"raft", 3, "entries=2"}:    7_129_365,
	})
}

func TestLargerScopes(t *testing.T) {
	onAny := []option{anyNetwork}
	verify(t, map[string]claim{
		"raft in 4 terms":               {instance{"raft", 3, "terms=4 entries=2"}, onAny, "holds"},
		"hasty raft, in 3 terms":        {instance{"raft", 3, "hasty=true terms=3 entries=2"}, onAny, "holds"},
		"the store":                     {instance{"kv", 3, ""}, onAny, "holds"},
		"the store, put and get":        {instance{"kv", 3, "script=[put,get]"}, onAny, "holds"},
		"the store, two clients":        {instance{"kv", 3, "clients=2 ops=1 terms=1"}, onAny, "holds"},
		"the paper's raft, two entries": {instance{"raft-paper", 3, "entries=2"}, onAny, "holds"},
		"hasty raft in 4 terms":         {instance{"raft", 3, "terms=4 entries=1 hasty=true"}, onAny, "leaders-have-all-commits"},
		"raft restarts for ever":        {instance{"raft", 3, "terms=3 entries=2"}, []option{anyNetwork, restarts(model.Unlimited)}, "holds"},
	})
}
