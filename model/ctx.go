package model

import "dq/internal/engine"

// A Ctx is a host's means of acting during one step. Each send statement costs
// a tick; other statements cost what the host passes to Tick, and a step at least 1.
type Ctx[M any] struct{ e engine.Effects }

// ID is the host's number, from 0.
func (c *Ctx[M]) ID() int { return c.e.Node().ID }

// N is the number of hosts.
func (c *Ctx[M]) N() int { return c.e.Node().Hosts() }

// Phase is where the host stands toward the critical section.
func (c *Ctx[M]) Phase() Phase { return c.e.Node().Phase }

// Tick charges for n statements, from 0 to math.MaxInt32.
func (c *Ctx[M]) Tick(n int) { c.e.Tick(n) }

// Cost replaces what the step has cost so far with n ticks, at least 1. What it
// has sent leaves in the last of them.
func (c *Ctx[M]) Cost(n int) { c.e.Cost(n) }

// Send sends m to one host, which may be this one.
func (c *Ctx[M]) Send(to int, m M) { engine.SendTo(&c.e, to, m) }

// Multicast sends m to a set of hosts. An empty set costs nothing.
func (c *Ctx[M]) Multicast(to []int, m M) { engine.Multicast(&c.e, to, m) }

// Broadcast sends m to all the host's peers, but not to itself.
func (c *Ctx[M]) Broadcast(m M) { engine.Broadcast(&c.e, m) }

// Put sends m to one of the readers of a queue, given by its index in [Def].Queues.
func (c *Ctx[M]) Put(queue int, m M) { engine.Put(&c.e, queue, m) }

// Queue is the index of the queue that the message being received came from, or
// -1 if it was sent to this host directly.
func (c *Ctx[M]) Queue() int { return c.e.Port() - 1 }

// Choose returns a number below k. The checker takes each; other drivers draw one.
func (c *Ctx[M]) Choose(k int) int { return c.e.ChooseAmong(k) }

// Enter takes a waiting host into the critical section.
func (c *Ctx[M]) Enter() { c.e.Enter() }

// Await begins the wait loop of a waiting [Poller]. The host enters when a pass
// over all other hosts finds none that blocks it.
func (c *Ctx[M]) Await() { c.e.Await() }

// SetTimer makes a timer, numbered from 0, fire once after so many ticks. It replaces
// an earlier setting.
func (c *Ctx[M]) SetTimer(timer int, ticks int64) { c.e.SetTimer(timer, ticks, ticks) }

// SetTimerBetween is SetTimer for any time from least to most ticks. The checker covers
// them all at no extra cost, and other drivers draw one.
func (c *Ctx[M]) SetTimerBetween(timer int, least, most int64) { c.e.SetTimer(timer, least, most) }

// StopTimer keeps a timer from firing.
func (c *Ctx[M]) StopTimer(timer int) { c.e.StopTimer(timer) }

// Label names this step in traces and in the checker's coverage.
func (c *Ctx[M]) Label(name string) { c.e.SetLabel(name) }

// Lane draws this step in a lane of its own beside the host's, as for a thread.
func (c *Ctx[M]) Lane(name string) { c.e.SetLane(name) }

// Drop marks the message being received as one that the host has no use for.
// The checker reports a run in which that happens.
func (c *Ctx[M]) Drop() { c.e.Drop() }
