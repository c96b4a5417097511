package main

import (
	"fmt"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"dq/model"
)

// A client makes one request at a time, at its own node.
type client struct {
	reads, writes int    // so far
	waiting       string // the name of its open request, or empty
}

// requestName has an operation, a count and a node's id.
const requestName = "%s %d of node%d"

// Steps offers the client's requests.
func (n *node) Steps(s *model.Steps[message]) {
	if n.client.waiting != "" || n.raft.BasicStatus().Lead == raft.None { // with no leader, raft would drop a request
		return
	}
	if n.client.reads < n.reads {
		s.AddEvent("read", func(c *ctx) {
			n.client.reads++
			c.Emit(note(pb.MsgReadIndex, 0))
			n.raft.ReadIndex(n.open(c, "read", n.client.reads))
			n.drain(c)
		})
	}
	if n.client.writes < n.writes {
		s.AddEvent("write", func(c *ctx) {
			n.client.writes++
			_ = n.raft.Propose(n.open(c, "write", n.client.writes)) // if raft refuses, the client gives up in time
			n.drain(c)
		})
	}
}

// open begins an operation, and returns a name for it that no other has.
func (n *node) open(c *ctx, operation string, count int) []byte {
	c.Call(operation, nil)
	if n.patience > 0 {
		c.SetTimer(clientTimer, n.patience)
	}
	n.client.waiting = fmt.Sprintf(requestName, operation, count, c.ID()+1)
	return []byte(n.client.waiting)
}

func (cl *client) applied(c *ctx, e entry) {
	index, data := contents(e)
	c.Emit(note(pb.MsgStorageApply, index))
	if cl.waiting != "" && cl.waiting == string(data) {
		cl.answer(c, index)
	}
}

// granted takes raft's word that the log up to some index is fresh enough for a read.
func (cl *client) granted(c *ctx, read raft.ReadState) {
	if cl.waiting == string(read.RequestCtx) {
		c.Emit(note(pb.MsgReadIndexResp, read.Index))
		cl.answer(c, read.Index)
	}
}

func (cl *client) answer(c *ctx, index uint64) {
	cl.waiting = ""
	c.StopTimer(clientTimer)
	c.Answer(index)
}

func (cl *client) giveUp(c *ctx) {
	cl.waiting = ""
	c.Abandon()
}
