package lamport

import "dq/model"

// Preemptive lets a handler begin between the statements of broadcast, which the
// pseudo-code does not rule out. It is unsafe.
var Preemptive = &model.Protocol{
	Name:  "lamport-preemptive",
	About: "lamport with a broadcast that handlers can interrupt; unsafe",
	Build: func(n int, _ model.Settings) (*model.Model, error) {
		return model.New(define("lamport-preemptive", n, func(id int) model.Host[Msg] {
			return &preemptive{Host: *NewHost(id, n)}
		}))
	},
}

// statement is the next statement of a broadcast.
type statement uint8

const (
	done statement = iota
	stamp
	increment
	send
)

func (s statement) String() string { return [...]string{"done", "stamp", "ticket++", "send"}[s] }

type preemptive struct {
	Host
	sending Kind
	next    statement
}

func (h *preemptive) Request(*ctx) { h.sending, h.next = Request, stamp }
func (h *preemptive) Release(*ctx) { h.sending, h.next = Release, stamp }
func (h *preemptive) Ready() bool  { return h.next == done }

func (h *preemptive) Steps(s *model.Steps[Msg]) {
	if h.next != done {
		s.Add(stepNames[h.sending][h.next], h.continueBroadcast)
	}
}

var stepNames = [...][send + 1]string{
	Request: {stamp: "stamp the request", increment: "ticket++", send: "send the request"},
	Release: {stamp: "stamp the release", increment: "ticket++", send: "send the release"},
}

func (h *preemptive) continueBroadcast(c *ctx) {
	switch h.next {
	case stamp:
		h.stamp(h.sending)
	case increment:
		h.ticket++
	case send:
		c.Broadcast(h.msgq[h.id])
		if h.sending == Request {
			c.Await()
		}
	}
	h.next = (h.next + 1) % (send + 1)
}

// Canonical applies only between broadcasts, whose statements read the host's own entry.
func (h *preemptive) Canonical(s model.Status) {
	if h.next == done {
		h.Host.Canonical(s)
		h.sending = Ack
	}
}
