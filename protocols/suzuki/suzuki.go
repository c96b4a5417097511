// Package suzuki is Suzuki and Kasami's mutual exclusion, in which a host asks
// everyone for the token. Each Tick is a starred statement of the pseudo-code in
// docs/protocols.md, and so is each send.
package suzuki

import (
	"slices"

	"dq/model"
)

// Protocol has the token at host 0 to begin with.
var Protocol = &model.Protocol{
	Name:  "suzuki-kasami",
	About: "asks everyone for a token that carries the queue",
	Build: func(n int, _ model.Settings) (*model.Model, error) {
		return model.New(model.Def[msg]{
			Name: "suzuki-kasami", Hosts: n,
			Host: func(id int) model.Host[msg] {
				h := &host{requested: make([]uint64, n)}
				if id == 0 {
					h.holding, h.granted = true, make([]uint64, n)
				}
				return h
			},
			KindOf: msg.kind,
			Labels: []string{"receive request", "receive token"},
		})
	},
}

type ctx = model.Ctx[msg]

type host struct {
	requested []uint64 // the number of each host's latest request, as far as this one knows
	holding   bool
	token            // empty unless holding
	scratch   []byte `dq:"-"`
}

type token struct {
	granted []uint64 // the number of each host's latest request that was served or is queued
	queue   []uint64
}

func (h *host) Request(c *ctx) {
	c.Tick(1)
	if h.holding {
		c.Enter()
		return
	}
	c.Tick(1)
	h.requested[c.ID()]++
	c.Broadcast(requestMsg(h.requested[c.ID()]))
}

func (h *host) Release(c *ctx) {
	c.Tick(2*c.N() - 1) // the tests of the loop, and of its if
	for j := c.ID() + 1; j < c.N(); j++ {
		h.admit(c, j)
	}
	for j := range c.ID() {
		h.admit(c, j)
	}
	h.pass(c)
}

func (h *host) admit(c *ctx, j int) {
	if h.requested[j] > h.granted[j] {
		c.Tick(2)
		h.granted[j] = h.requested[j]
		h.queue = append(h.queue, uint64(j))
	}
}

func (h *host) pass(c *ctx) {
	c.Tick(1)
	if len(h.queue) == 0 {
		return
	}
	c.Tick(2)
	next := int(h.queue[0])
	h.queue = slices.Delete(h.queue, 0, 1)
	h.holding = false
	h.scratch = h.appendTo(h.scratch[:0])
	h.token = token{h.granted[:0], h.queue[:0]}
	c.Send(next, msg(h.scratch))
}

func (h *host) Receive(c *ctx, from int, m msg) {
	c.Tick(4) // m = receive(), the switch, and two statements of its case
	if m.isToken() {
		h.holding = true
		h.load(m)
		if c.Phase() == model.Waiting {
			c.Enter()
		}
		return
	}
	if number := m.number(); h.requested[from] < number {
		c.Tick(1)
		h.requested[from] = number
	}
	if h.holding && c.Phase() == model.Idle {
		c.Tick(1)
		h.admit(c, from)
		h.pass(c)
	}
}
