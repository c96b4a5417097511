package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

const superviseEvery = 20 * time.Millisecond

// The causes with which a run ends itself and has no Result.Stopped.
var (
	errAtRest    = errors.New("at rest")
	errCollision = errors.New("collision")
)

// A run is this process's share of a real run.
type run struct {
	Options
	model *model.Model
	hosts []*host // by id; nil for those of other processes
	local []*host

	ctx  context.Context
	stop context.CancelCauseFunc

	broker *broker // nil in memory
	flow   flow
	// work counts the messages not yet handled or confirmed, and the hosts that
	// have or may have a step to take. At 0 nothing can happen but a message from elsewhere.
	work atomic.Int64
	idle signal // raised when work reaches 0

	deliveries, dropped, setAside atomic.Int64
	claimed                       atomic.Int64 // deliveries done or begun, if they are limited

	// mutex puts the steps that are recorded, enter or release in one order.
	mutex         sync.Mutex
	recorder      *recorder
	transmitting  []int
	transmissions int64
	collision     *invariants.Violation
	failure       error // the first fault of the model, or failure to write the trace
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
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.failure == nil {
		r.failure = err
	}
	r.stop(err)
}

func (r *run) finishWork(n int) {
	if r.work.Add(-int64(n)) == 0 {
		r.idle.raise()
	}
}

func (r *run) execute() (*Result, error) {
	began := time.Now()
	if r.Trace != nil {
		r.recorder = newRecorder(r, began)
	}
	// As in the model, every host has started before any takes a step.
	for _, h := range r.local {
		h.guard(func() error { return h.step(engine.Move{Kind: engine.StartMove, Host: h.node.ID}, nil) })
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
	if r.broker != nil {
		gaveUp := errors.Is(result.Stopped, ErrBacklog) || errors.Is(result.Stopped, ErrBroker)
		if err := r.broker.close(!gaveUp); err != nil {
			result.Stopped = err
		}
	}
	if r.recorder != nil {
		r.failure = errors.Join(r.failure, r.recorder.close())
	}
	if r.failure != nil {
		return nil, r.failure
	}
	return result, r.conclude(result)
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
			r.flow.relieve(now, r.deliveries.Load())
			if r.Progress != nil {
				r.Progress(r.deliveries.Load())
			}
		}
	}
}

func (r *run) conclude(result *Result) error {
	result.Deliveries, result.Dropped, result.SetAside = r.deliveries.Load(), r.dropped.Load(), r.setAside.Load()
	result.Transmissions, result.Violation = r.transmissions, r.collision
	for _, h := range r.local {
		result.Nodes = append(result.Nodes, h.node)
	}
	if r.collision != nil {
		result.Stopped = nil
	}
	if !errors.Is(result.Stopped, errAtRest) {
		return nil
	}
	result.Stopped = nil
	set, err := invariants.Select(r.model, nil)
	if err == nil {
		result.Violation, err = set.Nodes(r.model, result.Nodes, func() (invariants.Activity, error) { return invariants.AtRest, nil })
	}
	return err
}

// witness notes a step before its messages leave, so that the order of the notes
// is one in which the steps could have happened.
func (r *run) witness(h *host, move engine.Move, line []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if line != nil {
		if err := r.recorder.add(line); err != nil {
			r.stop(err)
		}
	}
	if move.Kind == engine.ReleaseMove {
		r.transmitting = slices.DeleteFunc(r.transmitting, func(id int) bool { return id == move.Host })
	}
	if h.effects.Entered {
		r.transmitting = append(r.transmitting, move.Host)
		r.transmissions++
		if r.collision == nil && invariants.Collides(r.model, len(r.transmitting)) {
			r.collision = invariants.Collision(r.model, slices.Sorted(slices.Values(r.transmitting)))
			r.stop(errCollision)
		}
	}
}

func (r *run) backlogError(queue string) error {
	return fmt.Errorf("%w of %d messages, most of them in %s", ErrBacklog, r.Backlog, queue)
}

// fullestQueue may be called only once the hosts have stopped.
func (r *run) fullestQueue() (fullest string) {
	weights := map[string]int64{}
	for _, h := range r.local {
		byPort := map[int32]int64{}
		h.mutex.Lock()
		for _, waiting := range [][]envelope{h.batch, h.inbox} {
			for i := range waiting {
				byPort[waiting[i].port] += int64(waiting[i].weight)
			}
		}
		h.mutex.Unlock()
		for port, weight := range byPort {
			weights[r.queueTitle(h.node.ID, int(port))] += weight
		}
	}
	if r.broker != nil {
		for _, q := range r.broker.queues {
			weights[q.title] += q.weight.Load()
		}
	}
	for title, weight := range weights {
		if fullest == "" || weight > weights[fullest] {
			fullest = title
		}
	}
	return fullest
}

// queueTitle is what errors call the queue that leads to a host's port.
func (r *run) queueTitle(to, port int) string {
	if port > 0 {
		return "queue " + r.model.Queues[port-1].Name
	}
	return "the queue of " + r.model.HostName(to)
}
