// Package part is the format in which a process records its share of a real run.
package part

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"dq/internal/engine"
	"dq/trace"
)

// A Part is one process's record of a run, as a trace.File's Part holds it. That
// file's version covers it.
type Part struct {
	Run   string    `json:"run,omitempty"`
	ID    string    `json:"id"` // tells runs of one name apart
	Nodes []int     `json:"nodes"`
	Began time.Time `json:"began"`
	// InMemory says that the process restarted and had no broker, so that each restart lost every message in flight.
	InMemory bool `json:"in_memory,omitempty"`
	// Steps begin with each node's start-up. At a restart every node goes down, and then every one comes up.
	Steps []Step `json:"steps"`
}

// A Step is a step with what a merge needs to place it.
type Step struct {
	trace.Step
	// At is microseconds since Began. It only orders steps that could come in either order.
	At int64 `json:"at"`
	// Picks are the places in Choices that stand for the broker's pick among a
	// queue's readers, which the sender never learns.
	Picks []int `json:"picks,omitempty"`
	// Sequence is the received message's number among its sender's on that queue.
	Sequence int64 `json:"sequence,omitempty"`
	Outside  bool  `json:"outside,omitempty"` // the message came from no node of the run
}

// Scope is what a real run can do, given each host's requests.
func Scope(requests []int) engine.Scope {
	// A real timer does not wait for the network to empty.
	return engine.Scope{Requests: requests, Budgets: engine.Budgets{Early: engine.Unlimited}}
}

// Fingerprint is the same for one model on any machine, whatever its file is
// called there and however its lines end.
func Fingerprint(o engine.Origin) string {
	if o.Spec != "" {
		o.Protocol, o.Spec = "", strings.ReplaceAll(o.Spec, "\r\n", "\n")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %q", o.Protocol, o.Hosts, o.Settings, o.Spec, o.Layer))
	return hex.EncodeToString(sum[:16])
}

// StaysHome reports whether a channel needs no broker: it is a host's direct one to itself.
func StaysHome(c engine.Channel) bool { return c.From == c.To && c.Port == 0 }
