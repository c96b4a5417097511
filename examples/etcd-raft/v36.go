//go:build raft36

package main

import pb "go.etcd.io/raft/v3/raftpb"

// This file stands in for v37.go, with -tags raft36 -modfile v36.mod.

const version = "v3.6.0"

type (
	message   = pb.Message
	entry     = pb.Entry
	hardState = pb.HardState
)

func header(m message) (kind pb.MessageType, to, index uint64) { return m.Type, m.To, m.Index }

func note(kind pb.MessageType, index uint64) message { return pb.Message{Type: kind, Index: index} }

// mentions lists the places in a message that hold a node's id, or a request's name.
func mentions(m *message) (ids []*uint64, names []*[]byte) {
	names = append(names, &m.Context)
	for i := range m.Entries {
		names = append(names, &m.Entries[i].Data)
	}
	return []*uint64{&m.From, &m.To}, names
}

func contents(e entry) (index uint64, data []byte) { return e.Index, e.Data }

func (s *storage) saved() (term, vote, commit uint64) {
	h, _, _ := s.InitialState()
	return h.Term, h.Vote, h.Commit
}

func (s *storage) InitialState() (pb.HardState, pb.ConfState, error) {
	saved, _, err := s.MemoryStorage.InitialState()
	return saved, pb.ConfState{Voters: s.voters}, err
}

func bounds(entries, _ int) map[string]int {
	return map[string]int{"ents": 1 + entries, "pendingReadIndexMessages": 1}
}
