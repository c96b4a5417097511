package main

import (
	"fmt"
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"dq/model"
	"dq/wrap"
)

// freshness is a monitor. A read is linearizable if its index covers every entry that any node had applied when it was asked.
type freshness struct {
	applied uint64   // the highest index so far
	owed    []uint64 // for each node, what applied was when its open read began
	stale   string   // what went wrong
}

func (f *freshness) Observe(from int, m message) {
	switch kind, _, index := header(m); kind {
	case pb.MsgStorageApply:
		f.applied = max(f.applied, index)
	case pb.MsgReadIndex:
		f.owed[from] = f.applied
	case pb.MsgReadIndexResp:
		if index < f.owed[from] {
			f.stale = fmt.Sprintf("%s reads at index %d, although entry %d was applied before it asked", name(from), index, f.owed[from])
		}
		f.owed[from] = 0
	}
}

func staleRead(n *model.Node) string {
	if f, ok := n.Host().(*freshness); ok {
		return f.stale
	}
	return ""
}

var freshReads = model.Property{
	Name: "fresh-reads", Kind: model.Always,
	Condition: model.OnViews(staleRead, func(stale []string) bool { return stale[len(stale)-1] == "" }),
	Explain:   func(nodes []*model.Node) string { return staleRead(nodes[len(nodes)-1]) },
}

// termLed is the term in which a node is the leader, or 0.
func termLed(n *model.Node) uint64 {
	if member, ok := wrap.Object(n).(*node); ok && member.raft != nil && member.isLeader() {
		term, _ := progress(member.raft)
		return term
	}
	return 0
}

var oneLeader = model.Property{
	Name: "one-leader-per-term", Kind: model.Always,
	Condition: model.OnViews(termLed, func(terms []uint64) bool {
		for i, term := range terms {
			if term != 0 && slices.Contains(terms[:i], term) {
				return false
			}
		}
		return true
	}),
}
