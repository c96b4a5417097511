package live

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"dq/internal/engine"
)

// An envelope is a message in a host's inbox.
type envelope struct {
	message    engine.Message
	from, port int32
	weight     int32    // its part of the backlog
	receipt    *receipt // nil unless it came through the broker
}

// An unread message was put in a queue that no host reads.
type unread struct {
	queue   int
	message engine.Message
}

// A host drives one node, on a goroutine of its own.
type host struct {
	run  *run
	wake signal

	mutex sync.Mutex
	inbox []envelope

	pass   atomic.Bool // it may take one step in spite of back-pressure
	paused bool        // guarded by the flow's mutex

	node      *engine.Node
	effects   engine.Effects
	unread    []unread // of the last step
	random    *rand.Rand
	batch     []envelope    // taken from the inbox; those handled are zero
	variables engine.Record // as last logged or recorded
	agenda
}

func newHost(r *run, id int) (*host, error) {
	node, err := r.model.NewNode(id, r.scope().RequestsOf(id))
	if err != nil {
		return nil, err
	}
	h := &host{run: r, node: node, wake: newSignal(), random: rand.New(rand.NewPCG(r.Seed, uint64(id)))}
	h.effects.Choose = h.random.IntN
	h.effects.Unread = func(queue int, m engine.Message) { h.unread = append(h.unread, unread{queue, m}) }
	return h, nil
}

// guard fails the run on an error, or on a panic in model code that is no step,
// such as a String method.
func (h *host) guard(work func() error) {
	defer func() {
		if r := recover(); r != nil {
			h.run.fail(engine.NewBug(h.run.model.HostName(h.node.ID), r))
		}
	}()
	if err := work(); err != nil {
		h.run.fail(err)
	}
}

// post puts a message in the inbox. The caller has counted it as work.
func (h *host) post(e envelope) {
	h.mutex.Lock()
	h.inbox = append(h.inbox, e)
	first := len(h.inbox) == 1
	h.mutex.Unlock()
	if first {
		h.wake.raise()
	}
}

// loop handles all the messages that have come and then takes one step of the
// host's own, so that neither starves the other.
func (h *host) loop() error {
	defer h.stopAlarm()
	r, working := h.run, true // whether the host counts as work
	for !r.stopped() {
		h.mutex.Lock()
		h.batch, h.inbox = h.inbox, h.batch[:0]
		h.mutex.Unlock()
		if handed := len(h.batch); handed > 0 {
			if !working {
				working, handed = true, handed-1
			}
			r.finishWork(handed) // the host's own count stands for them now
		}
		for i := range h.batch {
			if r.stopped() {
				return nil
			}
			if err := h.receive(&h.batch[i]); err != nil {
				return err
			}
			h.batch[i] = envelope{}
		}
		if working {
			state, err := h.act()
			switch {
			case err != nil:
				return err
			case state == acted:
				continue
			case state == finished && !r.stopped():
				working = false
				r.finishWork(1)
			}
		}
		<-h.wake
	}
	return nil
}

func (h *host) receive(e *envelope) error {
	r := h.run
	if r.Deliveries > 0 && !r.claimDelivery() {
		return nil
	}
	// A fault on a message from outside is the message's, and must leave no mark.
	var before []byte
	if e.receipt != nil {
		defer r.broker.inHand.Add(-1)
		if e.receipt.outside != nil {
			before = h.node.AppendState(nil)
		}
	}
	err := h.step(engine.Move{Kind: engine.ReceiveMove, Host: h.node.ID, From: int(e.from), Port: int(e.port)}, e)
	if fault, ok := errors.AsType[*engine.Bug](err); ok && before != nil {
		h.node.LoadState(string(before), false)
		r.claimed.Add(-1)
		r.broker.setAside(e.receipt, e.receipt.outside, fault.Error())
		return nil
	} else if err != nil {
		return err
	}
	if e.receipt != nil {
		e.receipt.acknowledge()
	}
	if h.effects.Dropped {
		r.dropped.Add(1)
	}
	r.flow.release(e.weight)
	if r.deliveries.Add(1) == r.Deliveries {
		r.stop(ErrDeliveries)
	}
	return nil
}

// claimDelivery waits while the last deliveries allowed are under way, since
// their messages may yet be set aside.
func (r *run) claimDelivery() bool {
	for !r.stopped() {
		if n := r.claimed.Load(); n >= r.Deliveries {
			runtime.Gosched()
		} else if r.claimed.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// step takes a move, with its message if it has one, and carries out its effects.
// After an error nothing has left the host.
func (h *host) step(move engine.Move, taken *envelope) error {
	r, e := h.run, &h.effects
	var message engine.Message
	if taken != nil {
		message = taken.message
	}
	watched := r.recorder != nil || r.logs(Info)
	if watched && h.variables == nil {
		h.variables = h.node.Variables()
	}
	phase := h.node.Phase
	h.unread = h.unread[:0]
	if err := h.node.Do(e, move, message, engine.StepGrain); err != nil {
		return err
	}
	var parcels []parcel
	var line []byte
	var err error
	if r.broker != nil {
		if parcels, err = r.broker.pack(h); err != nil {
			return &engine.Bug{Where: r.model.StepName(move, message), Cause: err}
		}
	}
	if watched || e.Dropped && r.logs(Warning) {
		if line, err = h.report(move, taken, phase, watched); err != nil {
			return err
		}
	}
	if line != nil || e.Entered || move.Kind == engine.ReleaseMove {
		r.witness(h, move, line)
	}
	if len(e.Timers) > 0 || e.Entered && r.Hold > 0 {
		h.schedule(time.Now())
	}
	if taken != nil {
		h.changed()
	}
	for c, m := range e.Deliveries() {
		if r.broker == nil || staysHome(c) {
			weight := weightOf(m.Size())
			r.work.Add(1)
			r.burden(weight)
			r.hosts[c.To].post(envelope{message: m, from: int32(c.From), port: int32(c.Port), weight: weight})
		}
	}
	if len(parcels) > 0 {
		r.broker.outbox.add(parcels...)
	}
	return nil
}

// staysHome reports whether a channel needs no broker: it is a host's direct one to itself.
func staysHome(c engine.Channel) bool { return c.From == c.To && c.Port == 0 }
