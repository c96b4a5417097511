package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// A Ctx is a host's means of acting during one step. Each send statement costs
// a tick; other statements cost what the host passes to Tick, and a step at least 1.
type Ctx[M any] struct{ e Effects }

var (
	errAwait = errors.New("it called Await, which needs a waiting host with a Blocks method")
	errCost  = fmt.Errorf("it charged a cost that is not from 0 to %d ticks", MaxCost)
)

func ctxOf[M any](e *Effects) *Ctx[M] { return (*Ctx[M])(unsafe.Pointer(e)) }

// ID is the host's number, from 0.
func (c *Ctx[M]) ID() int { return c.e.node.ID }

// N is the number of hosts.
func (c *Ctx[M]) N() int { return c.e.node.hosts }

// Phase is where the host stands toward the critical section.
func (c *Ctx[M]) Phase() Phase { return c.e.node.Phase }

// MaxCost is the most ticks that Tick or Cost takes.
const MaxCost = math.MaxInt32

// Tick charges for n statements.
func (c *Ctx[M]) Tick(n int) {
	if uint(n) > MaxCost {
		panic(errCost)
	}
	c.e.Ticks += int64(n)
}

// Cost replaces what the step has cost so far with n ticks, at least 1. What it
// has sent leaves in the last of them.
func (c *Ctx[M]) Cost(n int) {
	e := &c.e
	e.Ticks = 0
	c.Tick(max(n, 1))
	e.EnteredAt = e.Ticks
	for i := range e.Sends {
		e.Sends[i].At = e.Ticks - 1
	}
}

// Send sends m to one host, which may be this one.
func (c *Ctx[M]) Send(to int, m M) {
	e := &c.e
	if f := e.format; wordSized[M]() && f.inline && len(e.Sends) < cap(e.Sends) && e.plainlyLinked(to) {
		e.fill(int32(to), 0, Message{lo: word(f, &m, 0), hi: word(f, &m, 1)})
		e.Ticks++
		return
	}
	e.post(to, pack(e.format, m))
	e.Ticks++
}

// Multicast sends m to a set of hosts. An empty set costs nothing.
func (c *Ctx[M]) Multicast(to []int, m M) { c.e.multicast(to, pack(c.e.format, m)) }

// Broadcast sends m to all the host's peers, but not to itself.
func (c *Ctx[M]) Broadcast(m M) {
	e := &c.e
	if f := e.format; wordSized[M]() && f.inline && e.openLinks > 0 && e.Card != UnicastCard && len(e.Sends) < cap(e.Sends) {
		e.fill(Everyone, 0, Message{lo: word(f, &m, 0), hi: word(f, &m, 1)})
		e.Ticks++
		return
	}
	e.broadcast(pack(e.format, m))
}

// Put sends m to one of the readers of a queue, given by its index in [Def].Queues.
func (c *Ctx[M]) Put(queue int, m M) { c.e.put(queue, pack(c.e.format, m)) }

// Queue is the index of the queue that the message being received came from, or
// -1 if it was sent to this host directly.
func (c *Ctx[M]) Queue() int { return int(c.e.port) - 1 }

// Choose returns a number below k. The checker takes each; other drivers draw one.
func (c *Ctx[M]) Choose(k int) int { return c.e.choose(k, 0) }

// Enter takes a waiting host into the critical section.
func (c *Ctx[M]) Enter() { c.e.enter() }

// Await begins the wait loop of a waiting [Poller]. The host enters when a pass
// over all other hosts finds none that blocks it.
func (c *Ctx[M]) Await() {
	n := c.e.node
	if n.poller == nil || n.Phase != Waiting {
		panic(errAwait)
	}
	n.Loop = Loop{At: LoopReset}
	c.e.unusual |= awaited
}

// SetTimer makes a timer, numbered from 0, fire once after so many ticks. It
// replaces an earlier setting. The checker has no clock and ignores the time.
func (c *Ctx[M]) SetTimer(timer int, ticks int64) { c.e.changeTimer(timer, c.e.Ticks+max(ticks, 0)) }

// StopTimer keeps a timer from firing.
func (c *Ctx[M]) StopTimer(timer int) { c.e.changeTimer(timer, -1) }

// Label names this step in traces and in the checker's coverage.
func (c *Ctx[M]) Label(name string) { c.e.mark().Label = name }

// Lane draws this step in a lane of its own beside the host's, as for a thread.
func (c *Ctx[M]) Lane(name string) { c.e.mark().Lane = name }

// Drop marks the message being received as one that the host has no use for.
// The checker reports a run in which that happens.
func (c *Ctx[M]) Drop() { c.e.mark().Dropped = true }

func (e *Effects) post(to int, m Message) {
	e.checkLink(to)
	e.add(int32(to), 0, m)
}

func (e *Effects) plainlyLinked(to int) bool {
	return uint(to) < uint(e.openLinks) || e.node.model.hasPeer(e.node.ID, to)
}

func (e *Effects) checkLink(to int) {
	if !e.plainlyLinked(to) {
		e.findLink(to)
	}
}

func (e *Effects) findLink(to int) {
	// A layer answers along the links that the protocol's messages came by.
	m := e.node.model
	if uint(to) >= uint(m.Hosts) || !e.inLayer && !m.Linked(Channel{From: e.node.ID, To: to}) {
		panic(fmt.Errorf("it sent to host %d, to which it has no link", to))
	}
}

func (e *Effects) multicast(to []int, m Message) {
	atOnce := e.Card == MulticastCard ||
		e.Card == BroadcastCard && len(to) == e.node.hosts-1 && !slices.Contains(to, e.node.ID)
	for i, id := range to {
		e.post(id, m)
		if !atOnce || i == len(to)-1 {
			e.Ticks++
		}
	}
}

func (e *Effects) broadcast(m Message) {
	switch n := e.node; {
	case e.openLinks == 0:
		e.multicast(n.model.peers[n.ID], m)
	case e.Card != UnicastCard:
		e.add(Everyone, 0, m)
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
		e.add(int32(to), port, m)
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
	e.mark().Choices = append(e.Choices, Choice{value, k, port})
	return value
}

func (e *Effects) enter() {
	n := e.node
	if n.Phase != Waiting {
		panic(fmt.Errorf("it entered the critical section while %s, with no request waiting", n.Phase))
	}
	n.Phase, n.Loop = Transmitting, Loop{}
	e.mark().Entered, e.EnteredAt = true, e.Ticks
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
	e.mark().Timers = append(e.Timers, TimerChange{timer, due})
}
