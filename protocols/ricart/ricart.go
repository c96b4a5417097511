// Package ricart is Ricart and Agrawala's mutual exclusion, for up to k
// transmitters at once. Each Tick is a starred statement of the pseudo-code in
// docs/protocols.md, and so is each send.
package ricart

import (
	"fmt"

	"dq/model"
	"dq/protocols/stamp"
)

// Protocol asks every other host, and enters once all but k-1 of them have replied.
var Protocol = &model.Protocol{
	Name:   "ricart-agrawala",
	About:  "asks everyone, and defers its replies to later requests",
	Params: []model.Param{capacity()},
	Build: func(n int, s model.Settings) (*model.Model, error) {
		k := s.Int("k")
		if n > 0 && k > n {
			return nil, fmt.Errorf("k cannot be %d with %d hosts; it takes 1 to %d", k, n, n)
		}
		return model.New(model.Def[Msg]{
			Name: "ricart-agrawala", Hosts: n, Capacity: k,
			Host:   func(id int) model.Host[Msg] { return &host{id: id, needed: n - k, answered: make([]int64, n)} },
			Labels: []string{"receive request", "receive reply"},
			Rank:   rank(n),
		})
	},
}

func capacity() model.Param {
	k := model.IntParam("k", "how many hosts may transmit at once", 1, 1, model.MaxHosts)
	k.Values = "1 to N"
	return k
}

// Kind is the type of a message.
type Kind int

// The kinds of message.
const (
	Request Kind = iota
	Reply
)

func (k Kind) String() string { return [...]string{"request", "reply"}[k] }

// A Msg is a message. Only a request has a sequence number.
type Msg struct {
	Kind Kind
	Seq  int64
}

func (m Msg) String() string {
	if m.Kind == Request {
		return fmt.Sprintf("request(%d)", m.Seq)
	}
	return m.Kind.String()
}

type ctx = model.Ctx[Msg]

type host struct {
	id      int `dq:"-"`
	needed  int `dq:"-"` // N - k
	highest stamp.Clock
	mine    stamp.Stamp
	// Host j owes asked - answered[j] replies. With k above 1 a reply may come after
	// its request was served, and must not count toward the next.
	asked    int64
	answered []int64
	settled  int   // how many hosts owe none
	deferred []int // the hosts that await a reply, once for each request
}

func (h *host) Request(c *ctx) {
	c.Tick(4)
	h.mine = stamp.Stamp{Seq: h.highest.Next(), Host: h.id}
	h.asked++
	h.settled = 0
	c.Broadcast(Msg{Request, h.mine.Seq})
	h.tryEnter(c)
}

func (h *host) tryEnter(c *ctx) {
	c.Tick(1)
	if c.Phase() == model.Waiting && h.settled >= h.needed {
		c.Enter()
	}
}

func (h *host) Release(c *ctx) {
	for _, j := range h.deferred {
		c.Tick(1)
		c.Send(j, Msg{Kind: Reply})
	}
	c.Tick(2) // the loop's last test, and the next statement
	h.deferred = h.deferred[:0]
}

func (h *host) Receive(c *ctx, from int, m Msg) {
	c.Tick(2) // m = receive(), and the switch
	switch m.Kind {
	case Request:
		c.Tick(h.highest.See(m.Seq) + 1)
		theirs := stamp.Stamp{Seq: m.Seq, Host: from}
		if c.Phase() == model.Transmitting || c.Phase() == model.Waiting && h.mine.Less(theirs) {
			c.Tick(1)
			h.deferred = append(h.deferred, from)
		} else {
			c.Send(from, Msg{Kind: Reply})
		}
	case Reply:
		c.Tick(2)
		h.answered[from]++
		if h.answered[from] == h.asked {
			c.Tick(1)
			h.settled++
			h.tryEnter(c)
		}
	}
}
