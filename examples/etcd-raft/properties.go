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
	applied uint64              // the highest index so far
	owed    map[model.ID]uint64 // what applied was when a node's open read began
	stale   string              // what went wrong
}

func newFreshness() model.Monitor[message] { return &freshness{owed: map[model.ID]uint64{}} }

func (f *freshness) Observe(from int, m message) {
	reader := model.ID(from)
	switch kind, _, index := header(m); kind {
	case pb.MsgStorageApply:
		f.applied = max(f.applied, index)
	case pb.MsgReadIndex:
		f.owed[reader] = f.applied
	case pb.MsgReadIndexResp:
		if index < f.owed[reader] {
			f.stale = fmt.Sprintf("a read is served at index %d, although entry %d was applied before it began", index, f.owed[reader])
		}
		delete(f.owed, reader)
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
	if member, ok := wrap.Object(n).(*node); ok && member.role() == "leader" {
		term, _, _ := member.storage.saved()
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

// fewReaders bounds the search to the runs in which at most so many clients read. They may be any.
func fewReaders(most int) model.Property {
	hasRead := func(n *model.Node) bool {
		member, ok := wrap.Object(n).(*node)
		return ok && member.client.reads > 0
	}
	return model.Property{
		Name: fmt.Sprint("readers <= ", most), Kind: model.Constraint,
		Condition: model.OnViews(hasRead, func(read []bool) bool {
			return len(slices.DeleteFunc(read, func(did bool) bool { return !did })) <= most
		}),
	}
}
