//go:build raft36

package main

import (
	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// This file stands in for v37.go, with -tags raft36 -modfile v36.mod.

const version = "v3.6.0"

type (
	message   = pb.Message
	entry     = pb.Entry
	hardState = pb.HardState
)

func header(m message) (kind pb.MessageType, to, index uint64) { return m.Type, m.To, m.Index }

func note(kind pb.MessageType, index uint64) message { return pb.Message{Type: kind, Index: index} }

func contents(e entry) (index uint64, data []byte) { return e.Index, e.Data }

func progress(n *raft.RawNode) (term, commit uint64) {
	status := n.BasicStatus()
	return status.Term, status.Commit
}

func (s *storage) InitialState() (pb.HardState, pb.ConfState, error) {
	saved, _, err := s.MemoryStorage.InitialState()
	return saved, pb.ConfState{Voters: s.voters}, err
}

func bounds(entries, reads int) map[string]int {
	return map[string]int{"ents": 1 + entries, "pendingReadIndexMessages": reads}
}
