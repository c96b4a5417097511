// Package raymond is Raymond's mutual exclusion, in which a token travels along a
// binary tree. Each Tick is a starred statement of the pseudo-code in
// docs/protocols.md, and so is each send.
package raymond

import (
	"slices"

	"dq/model"
)

// Protocol has host i below host (i-1)/2, and the token at host 0 to begin with.
var Protocol = &model.Protocol{
	Name:  "raymond",
	About: "passes a token along a binary tree",
	Build: func(n int, _ model.Settings) (*model.Model, error) {
		return model.New(model.Def[Msg]{
			Name: "raymond", Hosts: n,
			Host: func(id int) model.Host[Msg] { return &host{holder: parent(id)} },
			Peers: func(id int) []int {
				return slices.DeleteFunc([]int{parent(id), 2*id + 1, 2*id + 2}, func(j int) bool { return j >= n })
			},
			KindOf: Msg.String,
			Labels: []string{"receive request", "receive token"},
		})
	},
}

// parent gives the root as its own.
func parent(id int) int { return max(id-1, 0) / 2 }

// A Msg is a message, which is nothing but its kind.
type Msg int

// The messages.
const (
	Request Msg = iota
	Token
)

func (m Msg) String() string { return [...]string{"request", "token"}[m] }

type ctx = model.Ctx[Msg]

type host struct {
	holder int   // itself if it has the token, or else the neighbour on the way to it
	asked  bool  // it has sent holder a request
	queue  []int // itself and the neighbours, as they asked for the token
}

func (h *host) Request(c *ctx) {
	c.Tick(1)
	h.queue = append(h.queue, c.ID())
	h.serve(c)
}

func (h *host) Release(c *ctx) { h.serve(c) }

func (h *host) Receive(c *ctx, from int, m Msg) {
	c.Tick(3) // m = receive(), the switch, and the statement of its case
	switch m {
	case Request:
		h.queue = append(h.queue, from)
	case Token:
		h.holder = c.ID()
	}
	h.serve(c)
}

// serve hands the token on if it can, and asks for it if it must.
func (h *host) serve(c *ctx) {
	c.Tick(1)
	if h.holder == c.ID() && c.Phase() != model.Transmitting && len(h.queue) > 0 {
		c.Tick(3)
		h.holder, h.asked = h.queue[0], false
		h.queue = slices.Delete(h.queue, 0, 1)
		if h.holder == c.ID() {
			c.Enter()
		} else {
			c.Send(h.holder, Token)
		}
	}
	c.Tick(1)
	if h.holder != c.ID() && len(h.queue) > 0 && !h.asked {
		c.Tick(1)
		h.asked = true
		c.Send(h.holder, Request)
	}
}
