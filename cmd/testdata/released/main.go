package main

import (
	"dq/cli"
	"dq/model"
)

type message struct{ Kind string }

func (m message) String() string { return m.Kind }

type host struct {
	ok       map[int]bool // who has answered this request
	deferred []int        // who awaits an answer
}

type ctx = model.Ctx[message]

// Request runs when the host wants the lock.
func (h *host) Request(c *ctx) { c.Broadcast(message{"knock"}) }

// Receive handles one message, as one step.
func (h *host) Receive(c *ctx, from int, m message) {
	switch {
	case m.Kind == "ok":
		h.ok[from] = true
		if len(h.ok) == c.N()-1 {
			c.Enter()
		}
	case c.Phase() == model.Transmitting, c.Phase() == model.Waiting && c.ID() < from:
		h.deferred = append(h.deferred, from)
	default:
		c.Send(from, message{"ok"})
	}
}

// Release runs when the host is done with the lock.
func (h *host) Release(c *ctx) {
	c.Multicast(h.deferred, message{"ok"})
	h.deferred = nil
	clear(h.ok)
}

var Knock = &model.Protocol{
	Name:  "knock",
	About: "asks everyone; the lower number goes first",
	Build: func(n int, _ model.Settings) (*model.Model, error) {
		return model.New(model.Def[message]{
			Name: "knock", Hosts: n,
			Host:   func(int) model.Host[message] { return &host{ok: map[int]bool{}} },
			Labels: []string{"receive knock", "receive ok"},
		})
	},
}

func main() { cli.Main(Knock) }
