package model

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// A Ctx is a host's means of acting during one step. Each send statement costs
// a tick; other statements cost what the host passes to Tick, and a step at least 1.
type Ctx[M any] struct{ e Effects }

func ctxOf[M any](e *Effects) *Ctx[M] { return (*Ctx[M])(unsafe.Pointer(e)) }

// ID is the host's number, from 0.
func (c *Ctx[M]) ID() int { return c.e.node.ID }

// N is the number of hosts.
func (c *Ctx[M]) N() int { return c.e.node.model.Hosts }

// Phase is where the host stands toward the critical section.
func (c *Ctx[M]) Phase() Phase { return c.e.node.Phase }

// Tick charges for n statements.
func (c *Ctx[M]) Tick(n int) { c.e.Ticks += int64(n) }

// Cost replaces what the step has cost so far with n ticks, at least 1. What it
// has sent leaves in the last of them.
func (c *Ctx[M]) Cost(n int) {
	e := &c.e
	e.Ticks = int64(max(n, 1))
	e.EnteredAt = e.Ticks
	for i := range e.Sends {
		e.Sends[i].At = e.Ticks - 1
	}
}

// Send sends m to one host, which may be this one.
func (c *Ctx[M]) Send(to int, m M) {
	c.e.post(to, pack(c.e.format, m))
	c.e.Ticks++
}

// Multicast sends m to a set of hosts. An empty set costs nothing.
func (c *Ctx[M]) Multicast(to []int, m M) { c.e.multicast(to, pack(c.e.format, m)) }

// Broadcast sends m to all the host's peers, but not to itself.
func (c *Ctx[M]) Broadcast(m M) { c.e.broadcast(pack(c.e.format, m)) }

// Put sends m to one of the readers of a queue, given by its index in [Def].Queues.
func (c *Ctx[M]) Put(queue int, m M) { c.e.put(queue, pack(c.e.format, m)) }

// Queue is the index of the queue that the message being received came from, or
// -1 if it was sent to this host directly.
func (c *Ctx[M]) Queue() int { return int(c.e.node.port) - 1 }

// Choose returns a number below k. The checker takes each; other drivers draw one.
func (c *Ctx[M]) Choose(k int) int { return c.e.choose(k, 0) }

// Enter takes a waiting host into the critical section.
func (c *Ctx[M]) Enter() { c.e.enter() }

// Await begins the wait loop of a waiting [Poller]. The host enters when a pass
// over all other hosts finds none that blocks it.
func (c *Ctx[M]) Await() {
	n := c.e.node
	if n.poller == nil || n.Phase != Waiting {
		panic(errors.New("it called Await, which needs a waiting host with a Blocks method"))
	}
	n.Loop = Loop{At: LoopReset}
}

// SetTimer makes a timer, numbered from 0, fire once after so many ticks. It
// replaces an earlier setting. The checker has no clock and ignores the time.
func (c *Ctx[M]) SetTimer(timer int, ticks int64) { c.e.changeTimer(timer, c.e.Ticks+max(ticks, 0)) }

// StopTimer keeps a timer from firing.
func (c *Ctx[M]) StopTimer(timer int) { c.e.changeTimer(timer, -1) }

// Label names this step in traces and in the checker's coverage.
func (c *Ctx[M]) Label(name string) { c.e.Label = name }

// Lane draws this step in a lane of its own beside the host's, as for a thread.
func (c *Ctx[M]) Lane(name string) { c.e.Lane = name }

// Drop marks the message being received as one that the host has no use for.
// The checker reports a run in which that happens.
func (c *Ctx[M]) Drop() { c.e.Dropped = true }

func (e *Effects) post(to int, m Message) {
	if model := e.node.model; uint(to) >= uint(model.Hosts) || model.peers != nil {
		e.checkLink(to)
	}
	e.Sends = append(e.Sends, Send{Message: m, To: int32(to), At: e.Ticks})
}

func (e *Effects) checkLink(to int) {
	// A layer answers along the links that the protocol's messages came by.
	m := e.node.model
	if uint(to) >= uint(m.Hosts) || !e.inLayer && !m.Linked(Channel{From: e.node.ID, To: to}) {
		panic(fmt.Errorf("it sent to host %d, to which it has no link", to))
	}
}

func (e *Effects) multicast(to []int, m Message) {
	everyone := len(to) == e.node.model.Hosts-1 && !slices.Contains(to, e.node.ID)
	atOnce := e.Card == MulticastCard || e.Card == BroadcastCard && everyone
	for i, id := range to {
		e.post(id, m)
		if !atOnce || i == len(to)-1 {
			e.Ticks++
		}
	}
}

func (e *Effects) broadcast(m Message) {
	switch n := e.node; {
	case n.model.peers != nil:
		e.multicast(n.model.peers[n.ID], m)
	case e.Card != UnicastCard:
		e.Sends = append(e.Sends, Send{Message: m, To: Everyone, At: e.Ticks})
		e.Ticks++
	default:
		for to := range n.model.Hosts {
			if to != n.ID {
				e.post(to, m)
				e.Ticks++
			}
		}
	}
}

func (e *Effects) put(queue int, m Message) {
	q, port := &e.node.model.Queues[queue], int32(queue+1)
	if !slices.Contains(q.Writers, e.node.ID) {
		panic(fmt.Errorf("it is not a writer of queue %s", q.Name))
	}
	// With no reader the message would lie there for ever, and so is not kept.
	if len(q.Readers) > 0 {
		to := q.Readers[e.choose(len(q.Readers), port)]
		e.Sends = append(e.Sends, Send{Message: m, To: int32(to), Port: port, At: e.Ticks})
	} else if e.Unread != nil {
		e.Unread(queue, m)
	}
	e.Ticks++
}

func (e *Effects) choose(k int, port int32) int {
	if k < 1 {
		panic(fmt.Errorf("it chose among %d outcomes", k))
	}
	if k == 1 {
		return 0
	}
	value := 0
	if i := len(e.Choices); i < len(e.script) {
		value = e.script[i]
	} else if e.Choose != nil {
		value = e.Choose(k)
	}
	if value < 0 || value >= k {
		panic(fmt.Errorf("%w: there is no outcome %d among %d", ErrNotEnabled, value, k))
	}
	e.Choices = append(e.Choices, Choice{value, k, port})
	return value
}

func (e *Effects) enter() {
	n := e.node
	if n.Phase != Waiting {
		panic(fmt.Errorf("it entered the critical section while %s, with no request waiting", n.Phase))
	}
	n.Phase, n.Loop = Transmitting, Loop{}
	e.Entered, e.EnteredAt = true, e.Ticks
}

func (e *Effects) changeTimer(timer int, due int64) {
	n := e.node
	if timer < 0 || !e.inLayer && n.host.abilities()&SetsTimers == 0 {
		panic(errors.New("a timer needs a number from 0 and a host with a Timeout method"))
	}
	if e.inLayer {
		timer = ^timer
	}
	n.arm(timer, due >= 0)
	e.Timers = append(e.Timers, TimerChange{timer, due})
}
