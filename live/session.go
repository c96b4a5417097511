package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	// prefetch is how many messages of one queue the broker may have here unacknowledged.
	prefetch     = 256
	inspectEvery = 50 * time.Millisecond
)

var errConnectionLost = errors.New("the connection was lost")

// A session is a pair of connections that fail together. The broker slows a fast
// publisher by not reading its connection, which must not hold up acknowledgements.
type session struct {
	*broker
	ctx  context.Context
	fail context.CancelCauseFunc

	out, in *amqp.Connection
	socket  *corkedConn // of out
	desk    desk
	reading *amqp.Channel
	closed  chan *amqp.Error // of reading
	acks    *acknowledger

	workers    sync.WaitGroup
	consumers  map[string]chan struct{} // by tag; each is closed once its last message has arrived
	cancelling atomic.Bool              // the consumers are meant to end
	depths     map[*queue]int64         // the weight of a message, for the queues that checkDepths watches
}

// open returns a session that has begun to read. Until it does, the end of
// impatient cuts it short; from then on it may hold messages, and must leave in order.
func (b *broker) open(impatient context.Context) (_ *session, err error) {
	s := &session{broker: b, consumers: map[string]chan struct{}{}, depths: map[*queue]int64{}}
	s.ctx, s.fail = context.WithCancelCause(b.ctx)
	defer func() {
		if err != nil {
			s.end()
		}
	}()
	detach := context.AfterFunc(impatient, func() { s.fail(nil) })
	err = s.prepare()
	if !detach() {
		return nil, context.Canceled
	}
	if err != nil {
		return nil, err
	}
	return s, s.consume()
}

// prepare does all that can be refused before any message is taken.
func (s *session) prepare() (err error) {
	s.in, _, err = s.address.dial(s.ctx, "dq-run "+s.name+" reading")
	if err != nil {
		return err
	}
	s.out, s.socket, err = s.address.dial(s.ctx, "dq-run "+s.name+" writing")
	if err != nil {
		return err
	}
	s.alarm.why.Store("")
	notices := s.out.NotifyBlocked(make(chan amqp.Blocking, 1))
	s.workers.Go(func() { s.watchAlarm(notices) })
	s.desk.connection = s.in
	if err := s.makeQueues(); err != nil {
		return err
	}
	if !s.joined || slices.ContainsFunc(s.read, func(q *queue) bool { return !q.classic }) {
		if err := s.awaitPublishing(); err != nil {
			return err
		}
	}
	s.reading, err = s.in.Channel()
	if err != nil {
		return err
	}
	s.closed, s.acks = s.reading.NotifyClose(make(chan *amqp.Error, 1)), newAcknowledger(s.reading)
	presence, err := s.in.Channel() // for the consumers of empty queues
	if err != nil {
		return err
	}
	if s.run.Name != "" {
		if err := s.attend(presence); err != nil {
			return err
		}
	}
	for _, q := range s.read {
		if err := s.claim(presence, q); err != nil {
			return err
		}
	}
	return s.reading.Qos(prefetch, 0, false)
}

// ensure makes a queue if it is missing, and notes that this process did.
func (s *session) ensure(name string, life lifetime) error {
	created, err := s.desk.ensure(name, life)
	if created {
		s.created[name] = true
	}
	return err
}

func (s *session) makeQueues() error {
	for _, q := range s.queues {
		life := usersQueue
		if q.private {
			life = whileUsed
		}
		if err := s.ensure(q.name, life); err != nil {
			return err
		}
	}
	for _, q := range s.read {
		var err error
		q.classic = q.private && s.created[q.name]
		if !q.classic {
			q.classic, err = s.desk.isClassic(q.name)
		}
		for _, name := range s.markers(q) {
			err = cmp.Or(err, s.ensure(name, whileRead))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// end cuts the connections and waits for the session's goroutines.
func (s *session) end() {
	s.fail(nil)
	s.workers.Wait()
	s.custody.forget(s.acks)
}

// consume begins to read each queue, but admits nothing unless all can be read.
func (s *session) consume() error {
	sources := map[*queue]<-chan amqp.Delivery{}
	// A classic queue may yet refuse, and then the others must have handed out nothing.
	for _, classic := range []bool{true, false} {
		for _, q := range s.read {
			if q.classic != classic {
				continue
			}
			deliveries, err := s.reading.Consume(q.name, q.name, false, q.sole && q.classic, false, false, nil)
			if err != nil {
				return unreadable(q, err)
			}
			sources[q] = deliveries
		}
	}
	s.cancelling.Store(false)
	for q, deliveries := range sources {
		s.follow(q, q.name, deliveries)
	}
	return nil
}

// follow passes on what a consumer gets, until that ends.
func (s *session) follow(q *queue, consumer string, deliveries <-chan amqp.Delivery) {
	ended := make(chan struct{})
	s.consumers[consumer] = ended
	s.workers.Go(func() {
		defer close(ended)
		for d := range deliveries {
			s.arrive(q, &d)
		}
		if !s.cancelling.Load() {
			s.fail(reasonOf(s.closed, fmt.Errorf("the broker stopped delivering from queue %s", q.name)))
		}
	})
}

// cancel ends a consumer, and waits until all that it got has been passed on.
func (s *session) cancel(consumer string) error {
	if err := s.reading.Cancel(consumer, false); err != nil {
		return err
	}
	<-s.consumers[consumer]
	return nil
}

// serve returns why the session failed, or nil once the broker is closed.
func (s *session) serve() error {
	defer s.end()
	s.workers.Go(func() { s.fail(s.publish()) })
	s.workers.Go(func() { s.fail(s.acks.serve(s.ctx)) })
	ticker := time.NewTicker(inspectEvery)
	defer ticker.Stop()
	for {
		var err error
		select {
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-s.closing:
			s.leftBadly = s.leave()
			return nil
		case <-s.run.idle:
			err = s.checkRest()
		case <-ticker.C:
			err = cmp.Or(s.checkDepths(), s.checkRest())
		}
		if err == nil && s.reading.IsClosed() {
			err = reasonOf(s.closed, errConnectionLost)
		}
		if err != nil {
			s.fail(err)
		}
	}
}

// checkRest stops a whole run that is idle, unless the broker has more for it
// from an outside client or an earlier run.
func (s *session) checkRest() error {
	r := s.run
	if !r.whole() || r.work.Load() > 0 || r.stopped() {
		return nil
	}
	for _, q := range s.read {
		if state, err := s.desk.inspect(q.name); err != nil || state.Messages > 0 {
			return err
		}
	}
	// Only the end of a consumer shows that no message is on its way to it.
	s.cancelling.Store(true)
	for _, q := range s.read {
		if err := s.cancel(q.name); err != nil {
			return err
		}
	}
	clear(s.consumers)
	if r.work.Load() > 0 {
		return s.consume()
	}
	r.stop(errAtRest)
	return nil
}

// checkDepths extends back-pressure and the limit of the backlog to the queues
// that others read. It takes their messages to weigh as much as the last one sent.
func (s *session) checkDepths() error {
	r, full := s.run, false
	for _, q := range s.queues {
		weight := q.lastWeight.Swap(0)
		if weight > 0 {
			s.depths[q] = int64(weight)
		}
	}
	for q, weight := range s.depths {
		state, err := s.desk.inspect(q.name)
		if err != nil {
			return err
		}
		switch depth := int64(state.Messages) * weight; {
		case depth > r.Backlog:
			r.stop(r.backlogError(q.title))
		case depth > r.Backlog/4 && q.heeded:
			full = true
		default:
			delete(s.depths, q)
		}
	}
	r.flow.brokerFull.Store(full)
	r.flow.release(0)
	return nil
}

// leave returns an error only if a message may come to harm. Whatever else fails
// here, the broker mends by itself.
func (s *session) leave() (err error) {
	s.cancelling.Store(true)
	if j := s.run.witness.journal; j != nil {
		j.flush()
	}
	_ = s.acks.flush(true)
	for _, q := range s.read {
		err = cmp.Or(err, s.putBack(q))
	}
	_ = s.reading.Close() // gives back the messages not handled
	// A run with a store may go on later, and then needs the messages that are left.
	over := s.run.whole() && (s.run.State == "" || s.run.work.Load() == 0)
	for _, q := range s.queues {
		if q.private && over && (s.created[q.name] || s.run.resumed) {
			_ = s.desk.remove(q.name)
		}
	}
	_ = s.in.Close()
	if s.alarm.err() == nil {
		_ = s.out.Close()
	}
	return err
}
