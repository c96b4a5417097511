// Package central is mutual exclusion by a coordinator, host 0, which serves
// requests in the order that they arrive. Each Tick is a starred statement of the
// pseudo-code in docs/protocols.md, and so is each send.
package central

import (
	"slices"

	"dq/model"
)

// Protocol asks host 0 for its one permission.
var Protocol = &model.Protocol{
	Name:  "central",
	About: "host 0 grants requests in the order that they arrive",
	Build: func(n int, _ model.Settings) (*model.Model, error) {
		return model.New(model.Def[Msg]{
			Name: "central", Hosts: n,
			Host:   func(int) model.Host[Msg] { return new(host) },
			Peers:  func(id int) []int { return peers(id, n) },
			KindOf: Msg.String,
			Labels: []string{"receive request", "receive grant", "receive release"},
			Rank:   rank,
		})
	},
}

const coordinator = 0

func peers(id, n int) []int {
	if id != coordinator {
		return []int{coordinator}
	}
	everyone := make([]int, n)
	for j := range everyone {
		everyone[j] = j
	}
	return everyone
}

// A Msg is a message, which is nothing but its kind.
type Msg int

// The messages.
const (
	Request Msg = iota
	Grant
	Release
)

func (m Msg) String() string { return [...]string{"request", "grant", "release"}[m] }

type ctx = model.Ctx[Msg]

// Only the coordinator uses a host's variables.
type host struct {
	granted bool
	queue   []int32
}

func (h *host) Request(c *ctx) { h.send(c, coordinator, Request) }
func (h *host) Release(c *ctx) { h.send(c, coordinator, Release) }

func (h *host) Receive(c *ctx, from int, m Msg) {
	c.Tick(1)
	h.handle(c, from, m)
}

func (h *host) handle(c *ctx, from int, m Msg) {
	c.Tick(2) // the switch, and the test that opens each case
	switch m {
	case Request:
		c.Tick(1)
		if h.granted {
			h.queue = append(h.queue, int32(from))
		} else {
			h.granted = true
			h.send(c, from, Grant)
		}
	case Release:
		c.Tick(1)
		if len(h.queue) == 0 {
			h.granted = false
		} else {
			next := int(h.queue[0])
			h.queue = slices.Delete(h.queue, 0, 1)
			h.send(c, next, Grant)
		}
	case Grant:
		if c.Phase() == model.Waiting {
			c.Enter()
		}
	}
}

// send handles at once what the coordinator says to itself, which is no message.
func (h *host) send(c *ctx, to int, m Msg) {
	if to == c.ID() {
		h.handle(c, to, m)
	} else {
		c.Send(to, m)
	}
}

// rank counts, negated, the steps still to come.
var rank = &model.Rank[Msg]{
	Host: func(node *model.Node) int {
		request, release := 3, 2 // each with the receipts that follow from it
		if node.ID == coordinator {
			request, release = 1, 1
		}
		steps := node.Left * (request + release)
		if node.Phase != model.Idle {
			steps += release
		}
		for _, j := range node.Host().(*host).queue {
			if j != coordinator {
				steps++ // the receipt of its grant
			}
		}
		return -steps
	},
	Message: func(m Msg) int {
		if m == Request {
			return -2
		}
		return -1
	},
}
