// Package maekawa is Maekawa's mutual exclusion by quorums, in three forms, two
// of which deadlock. Each Tick is a starred statement of the pseudo-code in
// docs/protocols.md, and so is each send.
package maekawa

import (
	"fmt"
	"slices"

	"dq/model"
	"dq/protocols/quorum"
)

var (
	// Basic has only requests, grants and releases. It deadlocks.
	Basic = define(basic, "maekawa-basic", "collects a quorum's votes and never gives one back; deadlocks")
	// Original adds FAILED, INQUIRE and RELINQUISH. It deadlocks when three requests meet at one arbiter.
	Original = define(original, "maekawa-1985", "gives votes back, but never tells a displaced request; deadlocks")
	// Protocol also sends FAILED to a request that a better one displaces.
	Protocol = define(repaired, "maekawa", "collects a quorum's votes, and gives them back to avoid deadlock; needs FIFO channels")
)

type variant uint8

const (
	basic variant = iota
	original
	repaired
)

func define(v variant, name, about string) *model.Protocol {
	kinds := kindNames[:]
	if v == basic {
		kinds = kinds[:Failed]
	}
	var labels []string
	for _, kind := range kinds {
		labels = append(labels, "receive "+kind)
	}
	return &model.Protocol{
		Name: name, About: about,
		Params: []model.Param{model.ChoiceParam("quorum", "how the quorums are formed", "billiard", "grid")},
		Build: func(n int, s model.Settings) (*model.Model, error) {
			quorumOf := quorum.Billiard
			if s["quorum"] == "grid" {
				quorumOf = quorum.Grid
			}
			return model.New(model.Def[Msg]{
				Name: name, Hosts: n, Labels: labels,
				Host: func(id int) model.Host[Msg] { return newHost(v, id, quorumOf(id, n)) },
			})
		},
	}
}

func newHost(v variant, id int, members []int) *host {
	h := &host{variant: v, id: id, size: len(members)}
	h.others = slices.DeleteFunc(members, func(member int) bool { return member == id })
	return h
}

// Kind is the type of a message.
type Kind int

// The kinds of message. Basic uses only the first three.
const (
	Request Kind = iota
	Grant
	Release
	Failed
	Inquire
	Relinquish
)

var kindNames = [...]string{"request", "grant", "release", "failed", "inquire", "relinquish"}

func (k Kind) String() string { return kindNames[k] }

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

// Canonical forgets the clock after the host's last request.
func (h *host) Canonical(s model.Status) {
	if s.Left == 0 {
		h.highest = 0
	}
}
