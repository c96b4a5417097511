package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/words"
)

const (
	// firstPatience is how long the first connection is tried for.
	firstPatience = 2 * time.Second
	// lastPatience is how long a run that has stopped waits for the broker to take the rest.
	lastPatience = 5 * time.Second
	longestRetry = 500 * time.Millisecond
)

// A broker carries a run's messages over RabbitMQ, through one session after another.
type broker struct {
	run     *run
	address address
	name    string
	runID   string // settled before the first message
	joined  bool   // its run's roster has this process, or there is none
	senders map[string]int

	queues, read  []*queue        // all that this process uses, and those that it reads
	created       map[string]bool // the names of the queues that this process made
	named, direct []*queue        // by index and by host; nil where this process has no use for one
	outbox        outbox
	custody       custody
	alarm         alarm

	owed     atomic.Int64 // messages that the broker has been or will be given, and must bring here
	inHand   atomic.Int64 // messages admitted and not yet handled; more may wait behind them
	progress atomic.Int64 // grows with each message confirmed or admitted

	ctx       context.Context
	abort     context.CancelFunc
	closing   chan struct{}
	done      sync.WaitGroup
	trouble   atomic.Pointer[error] // why the last session ended, if no progress came since
	leftBadly error                 // of the last session; read it once all are done
}

func newBroker(r *run) (*broker, error) {
	address, err := parseAddress(r.Broker)
	if err != nil {
		return nil, err
	}
	b := &broker{
		run: r, address: address, name: cmp.Or(r.Name, strings.ToLower(r.identity.Token[:10])), joined: r.Name == "",
		runID: r.identity.Run, senders: map[string]int{}, created: map[string]bool{}, closing: make(chan struct{}),
	}
	b.outbox.broker, b.outbox.filled = b, newSignal()
	for id := range r.hosts {
		b.senders[r.model.HostName(id)] = id
	}
	if err := b.planQueues(); err != nil {
		return nil, err
	}
	if r.resumed {
		if err := r.witness.journal.restoreLinks(b); err != nil {
			return nil, r.stateError(err)
		}
	}
	return b, nil
}

// connect returns once the broker is ready, and keeps it so until close.
func (b *broker) connect() error {
	r, address := b.run, b.address
	// The broker outlives the run, to finish sending.
	b.ctx, b.abort = context.WithCancel(context.Background())
	s, err := b.establish(r.ctx, firstPatience)
	if err != nil {
		b.removeCreated()
		b.abort()
		switch cause := context.Cause(r.ctx); {
		case errors.Is(cause, ErrBroker):
			return cause
		case errors.Is(err, context.Canceled):
			err = fmt.Errorf("%w before the run was stopped: %w", cmp.Or(b.alarm.err(), errors.New("no answer")), cause)
		}
		return fmt.Errorf("cannot use the broker at %v: %w", address, err)
	}
	r.identity.Run = b.runID
	r.logf(Info, "connected to %v as run %s", address, b.name)
	b.done.Go(func() { b.serve(s) })
	b.done.Go(b.watch)
	return nil
}

// removeCreated tidies up, as well as it can, after a run that could not begin.
func (b *broker) removeCreated() {
	if len(b.created) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(b.ctx, lastPatience)
	defer cancel()
	connection, _, err := b.address.dial(ctx, "dq-run "+b.name+" tidying")
	if err != nil {
		return
	}
	defer connection.Close()
	d := desk{connection: connection}
	for name := range b.created {
		_ = d.removeIfUnused(name)
	}
}

// establish tries to open a session until patience runs out or the context ends.
func (b *broker) establish(ctx context.Context, patience time.Duration) (*session, error) {
	began := time.Now()
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, longestRetry) {
		s, err := b.open(ctx)
		if err == nil {
			return s, nil
		} else if ctx.Err() != nil {
			return nil, cmp.Or(last, context.Canceled)
		}
		last = err
		b.trouble.Store(&err)
		b.run.logf(Debug, "cannot use the broker yet: %v", err)
		if time.Since(began) >= patience || !sleep(ctx, pause) {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (b *broker) serve(s *session) {
	for {
		before := b.progress.Load()
		err := s.serve()
		if err == nil || b.ctx.Err() != nil {
			return
		}
		b.trouble.Store(&err)
		b.run.logf(Warning, "connecting to the broker again: %v", err)
		if b.progress.Load() == before && !sleep(b.ctx, longestRetry/5) {
			return
		}
		// The broker sends the messages in hand again. Such a copy is acknowledged at once, and
		// so must wait until the first has been handled, or a stop could lose both.
		for b.inHand.Load() > 0 && !b.run.stopped() {
			time.Sleep(time.Millisecond)
		}
		s, err = b.establish(b.ctx, b.run.Patience)
		if err != nil {
			b.run.stop(fmt.Errorf("%w: the broker at %v has been lost for %v: %w", ErrBroker, b.address, b.run.Patience, err))
			return
		}
		b.run.logf(Info, "connected again")
	}
}

// watch stops a run whose messages the broker neither takes nor brings.
func (b *broker) watch() {
	r := b.run
	if b.stalls(r.ctx, r.Patience, func() bool { return false }) {
		why := "were they taken by another client, or lost with a queue that is not durable?"
		if blocking := b.alarm.err(); blocking != nil {
			why = blocking.Error()
		} else if trouble := b.trouble.Load(); trouble != nil {
			why = (*trouble).Error()
		}
		fullest := &queue{title: "queue " + AsideQueue}
		for _, q := range b.queues {
			if q.weight.Load() > fullest.weight.Load() {
				fullest = q
			}
		}
		r.stop(fmt.Errorf("%w: messages for %s have not got through in %v: %s", ErrBroker, fullest.title, r.Patience, why))
	}
}

// stalls waits until the context ends or done is true, and reports whether
// patience ran out first while messages were waiting on the broker.
func (b *broker) stalls(ctx context.Context, patience time.Duration, done func() bool) bool {
	// Adding up the pauses leaves out any time for which the process was suspended.
	waited, seen := time.Duration(0), b.progress.Load()
	for pause := time.Millisecond; !done() && sleep(ctx, pause); pause = min(2*pause, 50*time.Millisecond) {
		waited += pause
		switch now := b.progress.Load(); {
		case now != seen:
			b.trouble.Store(nil)
			fallthrough
		case b.outbox.len() == 0 && (b.owed.Load() == 0 || b.inHand.Load() > 0):
			waited, seen = 0, now
		case waited >= patience:
			return true
		}
	}
	return false
}

// close ends the connection once the hosts have stopped. With flush, it first
// waits for the broker to confirm all that they sent.
func (b *broker) close(flush bool) (err error) {
	patience := min(lastPatience, b.run.Patience)
	if flush && b.stalls(b.ctx, patience, func() bool { return b.outbox.len() == 0 }) {
		err = fmt.Errorf("%w: the broker at %v has not confirmed the last %s", ErrBroker, b.address, words.Count(b.outbox.len(), "message"))
		if blocking := b.alarm.err(); blocking != nil {
			err = fmt.Errorf("%w, since %w", err, blocking)
		}
	}
	close(b.closing)
	if !flush || err != nil {
		patience /= 2
	}
	go func() {
		for seen := int64(-1); seen != b.progress.Load(); sleep(b.ctx, patience) {
			seen = b.progress.Load()
		}
		b.abort()
	}()
	b.done.Wait()
	b.abort()
	return cmp.Or(b.leftBadly, err)
}

// reasonOf gives the broker's own words, if the channel was closed with some.
func reasonOf(closed <-chan *amqp.Error, otherwise error) error {
	select {
	case e := <-closed:
		if e != nil {
			return errors.New(e.Reason)
		}
	default:
	}
	return otherwise
}
