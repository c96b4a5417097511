package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"strings"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"dq/model"
)

type ctx = model.Ctx[message]

// A node is one member of a cluster: etcd's state machine, its storage, and a client. Host i has the raft id i+1.
type node struct {
	settings `dq:"-"`
	raft     *raft.RawNode
	storage  *storage
	client   client
}

// A storage is raft's own, for a cluster whose members never change.
type storage struct {
	*raft.MemoryStorage
	voters []uint64
}

// Start runs at first, and again after each restart.
func (n *node) Start(c *ctx) {
	n.raft = must(raft.NewRawNode(&raft.Config{
		ID: uint64(c.ID() + 1), Storage: n.storage, MaxSizePerMsg: math.MaxUint64, MaxInflightMsgs: 256,
		// A tick is a heartbeat. Elections are left to dq's timer, since raft would draw their times at random.
		HeartbeatTick: 1, ElectionTick: math.MaxInt32 / 2,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	}))
	n.setTimer(c)
}

func (n *node) Receive(c *ctx, from int, m message) {
	wasLeader := n.isLeader()
	_ = n.raft.Step(m) // it refuses a proposal if it knows no leader; the client then gives up
	n.drain(c)
	if n.isLeader() != wasLeader || n.raft.BasicStatus().Lead == uint64(from+1) {
		n.setTimer(c)
	}
}

func (n *node) Timeout(c *ctx, timer int) {
	switch term, _ := progress(n.raft); {
	case timer == clientTimer:
		n.client.giveUp(c)
		return
	case n.isLeader():
		c.Label("heartbeat")
		n.raft.Tick()
	case term < n.terms:
		c.Label("campaign")
		check(n.raft.Campaign())
	}
	n.drain(c)
	n.setTimer(c)
}

func (n *node) isLeader() bool { return n.raft.BasicStatus().RaftState == raft.StateLeader }

func (n *node) setTimer(c *ctx) {
	if n.isLeader() {
		c.SetTimer(raftTimer, n.heartbeat)
	} else {
		c.SetTimerBetween(raftTimer, 10*n.heartbeat, 20*n.heartbeat)
	}
}

// drain is the loop of every application of raft: store, send, apply.
func (n *node) drain(c *ctx) {
	for n.raft.HasReady() {
		ready := n.raft.Ready()
		if !raft.IsEmptyHardState(ready.HardState) {
			check(n.storage.SetHardState(ready.HardState))
		}
		check(n.storage.Append(ready.Entries))
		for _, m := range ready.Messages {
			_, to, _ := header(m)
			c.Send(int(to-1), m)
		}
		for _, e := range ready.CommittedEntries {
			n.client.applied(c, e)
		}
		for _, read := range ready.ReadStates {
			n.client.granted(c, read)
		}
		n.raft.Advance(ready)
	}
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

func (n *node) Variables() []model.Variable {
	if n.raft == nil { // it is down
		return nil
	}
	term, commit := progress(n.raft)
	role := strings.ToLower(strings.TrimPrefix(fmt.Sprint(n.raft.BasicStatus().RaftState), "State"))
	return []model.Variable{{Name: "role", Value: model.Symbol(role)}, {Name: "term", Value: term}, {Name: "commit", Value: commit}}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
