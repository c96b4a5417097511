package main

import (
	"encoding/json"
	"errors"
	"math"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// A storage is raft's own, for a cluster whose members never change.
type storage struct {
	*raft.MemoryStorage
	voters []uint64
}

// A disk is what outlives a restart.
type disk struct {
	HardState     hardState
	Entries       []entry
	Reads, Writes int // so that no request's name is used twice
}

func (n *node) MarshalDurable() ([]byte, error) {
	d := disk{Reads: n.client.reads, Writes: n.client.writes}
	d.HardState, _, _ = n.storage.InitialState() // it cannot fail
	if last := must(n.storage.LastIndex()); last > 0 {
		d.Entries = must(n.storage.Entries(1, last+1, math.MaxUint64))
	}
	return json.Marshal(&d)
}

func (n *node) UnmarshalDurable(data []byte) error {
	var d disk
	if err := json.Unmarshal(data, &d); err != nil {
		return err
	}
	if n.forgetVote && !raft.IsEmptyHardState(d.HardState) {
		d.HardState.Vote = new(pb.HardState).Vote
	}
	n.client.reads, n.client.writes = d.Reads, d.Writes
	return errors.Join(n.storage.SetHardState(d.HardState), n.storage.Append(d.Entries))
}
