// Command plain is dq-check for Lamport's protocol as a newcomer would write it:
// strings, ints and a map, with no canonical form, rank or other tuning.
package main

import (
	"dq/cli"
	"dq/model"
)

type message struct {
	Kind           string
	Sender, Ticket int
}

type host struct {
	id, ticket int
	msgq       map[int]message
}

type ctx = model.Ctx[message]

func (h *host) Request(c *ctx) {
	h.broadcast(c, "request")
	c.Await()
}

func (h *host) Blocks(j int) bool {
	theirs, mine := h.msgq[j], h.msgq[h.id]
	return theirs.Ticket < mine.Ticket || theirs.Ticket == mine.Ticket && theirs.Sender < mine.Sender
}

func (h *host) Release(c *ctx) { h.broadcast(c, "release") }

func (h *host) broadcast(c *ctx, kind string) {
	h.msgq[h.id] = message{kind, h.id, h.ticket}
	h.ticket++
	c.Broadcast(h.msgq[h.id])
}

func (h *host) Receive(c *ctx, from int, m message) {
	h.ticket = max(h.ticket, m.Ticket) + 1
	if m.Kind != "ack" || h.msgq[from].Kind != "request" {
		h.msgq[from] = m
	}
	if m.Kind == "request" {
		c.Send(from, message{"ack", h.id, h.ticket})
	}
}

func build(n int, _ model.Settings) (*model.Model, error) {
	return model.New(model.Def[message]{Name: "plain", Hosts: n, Host: func(id int) model.Host[message] {
		h := &host{id: id, msgq: map[int]message{}}
		for j := range n {
			h.msgq[j] = message{Kind: "ack"}
		}
		return h
	}})
}

func main() {
	cli.Check(&model.Protocol{Name: "plain", About: "Lamport's protocol, untuned", Build: build})
}
