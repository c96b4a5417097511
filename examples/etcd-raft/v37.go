//go:build !raft36

package main

import pb "go.etcd.io/raft/v3/raftpb"

// This file and v36.go have all that differs between the two versions. From v3.7 on, raft's messages are pointers.

const version = "v3.7.0"

type (
	message   = *pb.Message
	entry     = *pb.Entry
	hardState = *pb.HardState
)

func header(m message) (kind pb.MessageType, to, index uint64) {
	return m.GetType(), m.GetTo(), m.GetIndex()
}

// note is a message for the monitor.
func note(kind pb.MessageType, index uint64) message { return &pb.Message{Type: &kind, Index: &index} }

// mentions lists the places in a message that hold a node's id, or a request's name.
func mentions(m *message) (ids []*uint64, names []*[]byte) {
	for _, e := range (*m).Entries {
		names = append(names, &e.Data)
	}
	return []*uint64{(*m).From, (*m).To}, names
}

func contents(e entry) (index uint64, data []byte) { return e.GetIndex(), e.GetData() }

func (s *storage) saved() (term, vote, commit uint64) {
	h, _, _ := s.InitialState()
	return h.GetTerm(), h.GetVote(), h.GetCommit()
}

func (s *storage) InitialState() (*pb.HardState, *pb.ConfState, error) {
	saved, _, err := s.MemoryStorage.InitialState()
	return saved, &pb.ConfState{Voters: s.voters}, err
}

func bounds(entries, reads int) map[string]int {
	return map[string]int{"ents": 1 + entries, "pendingReadIndexMessages": 1, "unconfirmedReads": reads, "confirmedReads": reads}
}
