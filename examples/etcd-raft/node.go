package main

import (
	"io"
	"log"
	"math"

	"go.etcd.io/raft/v3"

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

// Start runs at first, and again after each restart.
func (n *node) Start(c *ctx) {
	n.raft = must(raft.NewRawNode(&raft.Config{
		ID: uint64(c.ID() + 1), Storage: n.storage, MaxSizePerMsg: math.MaxUint64, MaxInflightMsgs: 256,
		// A tick is a heartbeat. Elections are left to dq's timer, since raft would draw their times at random.
		HeartbeatTick: 1, ElectionTick: math.MaxInt32 / 2,
		Logger: silent{&raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}},
	}))
	n.setTimer(c)
}

func (n *node) Receive(c *ctx, from int, m message) {
	role := n.role()
	_ = n.raft.Step(m) // it refuses a proposal if it knows no leader; the client then gives up
	n.drain(c)
	if n.role() != role || n.raft.BasicStatus().Lead == uint64(from+1) {
		n.setTimer(c)
	}
}

func (n *node) Timeout(c *ctx, timer int) {
	switch term, _, _ := n.storage.saved(); {
	case timer == clientTimer:
		n.client.giveUp(c)
		return
	case n.role() == "leader":
		c.Label("heartbeat")
		n.raft.Tick()
	case term < n.terms:
		c.Label("campaign")
		check(n.raft.Campaign())
	}
	n.drain(c)
	n.setTimer(c)
}

var roles = map[raft.StateType]model.Symbol{raft.StateFollower: "follower", raft.StateCandidate: "candidate", raft.StateLeader: "leader"}

func (n *node) role() model.Symbol {
	if n.raft == nil {
		return "down"
	}
	return roles[n.raft.BasicStatus().RaftState]
}

func (n *node) setTimer(c *ctx) {
	switch {
	case n.role() != "leader":
		c.SetTimerBetween(raftTimer, n.election, 2*n.election)
	case n.heartbeat > 0:
		c.SetTimer(raftTimer, n.heartbeat)
	default:
		c.StopTimer(raftTimer)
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

func (n *node) Variables() []model.Variable {
	term, vote, commit := n.storage.saved()
	return []model.Variable{{Name: "role", Value: n.role()}, {Name: "term", Value: term}, {Name: "vote", Value: vote}, {Name: "commit", Value: commit}}
}

// A silent logger saves the time of formatting what nobody reads. It still panics.
type silent struct{ raft.Logger }

func (silent) Infof(string, ...any) {}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
