package live

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"dq/internal/engine"
	"dq/model"
)

const superviseEvery = 20 * time.Millisecond

// errAtRest, like errViolated, is a cause with which a run ends itself and has no Result.Stopped.
var errAtRest = errors.New("at rest")

// A run is this process's share of a real run.
type run struct {
	Options
	model    *model.Model
	hosts    []*host // by id; nil for those of other processes
	local    []*host
	identity identity
	resumed  bool // it goes on from the store of an earlier process

	ctx     context.Context
	stop    context.CancelCauseFunc
	failure atomic.Pointer[error] // the first bug of the model, or failure to write the store

	broker *broker // nil in memory
	flow   flow
	// work counts the messages not yet handled or confirmed, and the hosts that
	// have or may have a step to take. At 0 nothing can happen but a message from elsewhere.
	work atomic.Int64
	idle signal // raised when work reaches 0

	tally    tally
	witness  witness
	windDown windDown
}

// A tally counts messages.
type tally struct {
	deliveries, dropped, setAside atomic.Int64
	claimed                       atomic.Int64 // deliveries done or begun, if they are limited
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newRun(ctx context.Context, m *model.Model, o Options) (*run, error) {
	r := &run{Options: o, model: m, hosts: make([]*host, m.Hosts), idle: newSignal()}
	token := rand.Text()
	r.identity = identity{Token: token, Run: token, Began: time.Now()}
	for id := range m.Hosts {
		if !o.runs(id) {
			continue
		}
		h, err := newHost(r, id)
		if err != nil {
			return nil, err
		}
		r.hosts[id], r.local = h, append(r.local, h)
	}
	r.work.Store(int64(len(r.local)))
	r.ctx, r.stop = context.WithCancelCause(ctx)
	return r, nil
}

// whole reports whether every host runs in this process.
func (r *run) whole() bool { return len(r.local) == len(r.hosts) }

func (r *run) stopped() bool { return r.ctx.Err() != nil }

// fail stops the run with an error that no other cause may hide.
func (r *run) fail(err error) {
	r.failure.CompareAndSwap(nil, &err)
	r.stop(err)
}

func (r *run) finishWork(n int) {
	left := r.work.Add(-int64(n))
	if left == 0 {
		r.idle.raise()
	}
}

// prepare does all that may be refused before the first step.
func (r *run) prepare() (err error) {
	w := &r.witness
	if r.State != "" {
		w.journal, err = r.openJournal()
		if err != nil {
			return err
		}
	}
	nodes := make([]*engine.Node, len(r.hosts))
	for _, h := range r.local {
		nodes[h.node.ID] = h.node
	}
	w.referee, err = newReferee(r.model, nodes, r.resumed)
	if err != nil || r.Broker == "" {
		return err
	}
	r.broker, err = newBroker(r)
	if err != nil {
		return err
	}
	return r.broker.connect()
}

// release frees what prepare took, whether or not the run began.
func (r *run) release() {
	r.stop(nil)
	if j := r.witness.journal; j != nil {
		_ = j.store.Close() // every commit is on disk already
	}
}

// start has every host start before any takes a step, as in the model.
func (r *run) start() (err error) {
	w, kind := &r.witness, engine.StartMove
	w.mutex.Lock() // messages are already arriving
	w.recorder, err = newRecorder(r)
	if r.resumed && w.recorder != nil {
		err = w.recorder.addDowns()
	}
	w.mutex.Unlock()
	if err != nil {
		return err
	}
	if r.resumed {
		kind = engine.UpMove
	}
	for _, h := range r.local {
		h.guard(func() error { return h.step(engine.Move{Kind: kind, Host: h.node.ID}, nil) })
	}
	if r.failure.Load() != nil {
		return nil
	}
	if w.journal != nil {
		w.journal.serve()
	}
	r.expectRequests()
	err = w.referee.seeStart()
	if w.referee.violation != nil {
		r.stop(errViolated)
	}
	return err
}

func (r *run) execute() (*Result, error) {
	began := time.Now()
	if err := r.start(); err != nil {
		r.fail(err)
	}
	var hosts sync.WaitGroup
	for _, h := range r.local {
		hosts.Go(func() { h.guard(h.loop) })
	}
	r.supervise()
	for _, h := range r.local {
		h.wake.raise()
	}
	hosts.Wait()

	result := &Result{Stopped: context.Cause(r.ctx), Elapsed: time.Since(began)}
	if result.Stopped == ErrBacklog { //nolint:errorlint // only the bare one lacks its queue
		result.Stopped = r.backlogError(r.fullestQueue())
	}
	atRest := errors.Is(result.Stopped, errAtRest)
	unsettled := r.settle(errors.Is(result.Stopped, ErrBacklog) || errors.Is(result.Stopped, ErrBroker))
	var err error
	if r.witness.recorder != nil {
		err = r.witness.recorder.close()
	}
	if failure := r.failure.Load(); failure != nil {
		err = errors.Join(*failure, err)
	}
	if err == nil {
		err = r.conclude(result, atRest)
	}
	if err != nil {
		return nil, errors.Join(err, unsettled)
	}
	if unsettled != nil {
		result.Stopped = unsettled
	}
	return result, nil
}

// settle brings the store and the broker up to date with the hosts, which have
// stopped. If the run gave up, it does not wait for the broker to take what they sent.
func (r *run) settle(gaveUp bool) (err error) {
	j := r.witness.journal
	if j != nil {
		j.flush()
	}
	if r.broker != nil {
		err = r.broker.close(!gaveUp)
	}
	if j != nil {
		j.halt()
	}
	return err
}

func (r *run) supervise() {
	ticker := time.NewTicker(superviseEvery)
	defer ticker.Stop()
	idle := r.idle
	if r.broker != nil {
		idle = nil // the broker may hold more, so its session decides
	}
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-idle:
			r.stop(errAtRest)
		case now := <-ticker.C:
			r.checkServed(now)
			r.flow.relieve(now, r.tally.deliveries.Load())
			if r.Progress != nil {
				r.Progress(r.tally.deliveries.Load())
			}
		}
	}
}

func (r *run) conclude(result *Result, atRest bool) error {
	w := &r.witness
	result.Deliveries, result.Dropped, result.SetAside = r.tally.deliveries.Load(), r.tally.dropped.Load(), r.tally.setAside.Load()
	result.Transmissions, result.Latencies, result.Resumed = w.transmissions, w.operations.latencies(), r.resumed
	for _, h := range r.local {
		if _, err := h.readVariables(); err != nil {
			return err // or the caller could not show its variables
		}
		result.Nodes = append(result.Nodes, h.node)
	}
	if !r.resumed { // or they have missed the beginning
		result.Monitors = w.referee.authorsMonitors()
	}
	if err := w.referee.seeEnd(atRest); err != nil {
		return err
	}
	result.Violation = w.referee.violation
	if result.Violation == nil {
		result.Held, result.Unchecked = w.referee.standings(atRest)
		result.Undecided = w.referee.judge.Undecided()
	}
	if atRest || result.Violation != nil {
		result.Stopped = nil
	}
	return nil
}
