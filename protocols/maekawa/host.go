package maekawa

import (
	"dq/model"
	"dq/protocols/stamp"
)

type ctx = model.Ctx[Msg]

// A host is both a requester and an arbiter with one vote.
type host struct {
	variant variant `dq:"-"`
	id      int     `dq:"-"`
	size    int     `dq:"-"` // of its quorum
	others  []int   `dq:"-"` // its quorum, less itself
	highest stamp.Clock

	// As a requester, the arbiters:
	votes     set // whose votes it holds
	failed    set // at which a better request is ahead of it
	inquirers set // that have asked for their votes back

	// As an arbiter:
	holder   stamp.Stamp // the request that has its vote
	inquired bool        // it has asked the holder, which is so just when queue[0] is better
	queue    stamp.Queue
}

func (h *host) Request(c *ctx) {
	c.Tick(1)
	h.sendToQuorum(c, Msg{Request, h.highest.Next()})
}

func (h *host) Release(c *ctx) {
	c.Tick(1)
	h.votes = h.votes[:0]
	if h.variant != basic {
		c.Tick(1)
		h.inquirers = h.inquirers[:0]
	}
	h.sendToQuorum(c, Msg{Kind: Release})
}

func (h *host) Receive(c *ctx, from int, m Msg) {
	c.Tick(1)
	h.handle(c, from, m)
}

func (h *host) handle(c *ctx, from int, m Msg) {
	c.Tick(1)
	switch m.Kind {
	case Request:
		c.Tick(h.highest.See(m.Seq))
		h.arbitrate(c, stamp.Stamp{Seq: m.Seq, Host: from})
	case Release:
		h.grantNext(c)
	case Relinquish:
		c.Tick(1)
		if !h.holder.None() { // as it always is, unless the network repeats or reorders
			h.queue.Insert(h.holder)
		}
		h.grantNext(c)
	case Grant:
		h.count(c, from)
	case Failed:
		c.Tick(1)
		h.failed.add(from)
		h.giveBack(c)
	case Inquire:
		c.Tick(1)
		if c.Phase() == model.Waiting && h.votes.has(from) {
			c.Tick(1)
			h.inquirers.add(from)
			h.giveBack(c)
		}
	}
}

func (h *host) count(c *ctx, arbiter int) {
	if h.variant != basic {
		c.Tick(1)
		h.failed.remove(arbiter)
	}
	c.Tick(2)
	h.votes.add(arbiter)
	if c.Phase() == model.Waiting && len(h.votes) == h.size {
		c.Enter()
	}
}

func (h *host) giveBack(c *ctx) {
	for c.Tick(1); len(h.failed) > 0 && len(h.inquirers) > 0; c.Tick(1) {
		c.Tick(3)
		arbiter := h.inquirers.pop()
		h.votes.remove(arbiter)
		h.failed.add(arbiter)
		h.send(c, arbiter, Relinquish)
	}
}

func (h *host) arbitrate(c *ctx, r stamp.Stamp) {
	c.Tick(2) // the test, and the first statement of either branch
	if h.holder.None() {
		h.holder = r
		h.send(c, r.Host, Grant)
		return
	}
	h.queue.Insert(r)
	if h.variant == basic {
		return
	}
	c.Tick(1)
	if h.holder.Less(r) || h.queue[0] != r {
		h.send(c, r.Host, Failed)
		return
	}
	c.Tick(1)
	if !h.inquired {
		c.Tick(1)
		h.inquired = true
		h.send(c, h.holder.Host, Inquire)
	} else if h.variant == repaired {
		// The request that caused the inquiry, or displaced that one, is now second.
		// It alone in the queue has neither had FAILED nor given the vote back.
		h.send(c, h.queue[1].Host, Failed)
	}
}

func (h *host) grantNext(c *ctx) {
	if h.variant != basic {
		c.Tick(1)
		h.inquired = false
	}
	c.Tick(2) // the test, and the first statement of either branch
	if len(h.queue) == 0 {
		h.holder = stamp.Stamp{}
		return
	}
	h.holder = h.queue.Pop()
	h.send(c, h.holder.Host, Grant)
}

// send handles at once what the host says to itself, which is no message.
func (h *host) send(c *ctx, to int, kind Kind) {
	if to == h.id {
		h.handle(c, to, Msg{Kind: kind})
	} else {
		c.Send(to, Msg{Kind: kind})
	}
}

func (h *host) sendToQuorum(c *ctx, m Msg) {
	c.Multicast(h.others, m)
	if len(h.others) < h.size {
		h.handle(c, h.id, m)
	}
}
