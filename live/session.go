package live

import (
	"context"
	"errors"
	"fmt"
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

	workers, consumers sync.WaitGroup
	cancelling         atomic.Bool // the consumers are meant to end
	depths             map[*queue]int64
}

func (b *broker) open() (_ *session, err error) {
	s := &session{broker: b, depths: map[*queue]int64{}}
	s.ctx, s.fail = context.WithCancelCause(b.ctx)
	defer func() {
		if err != nil {
			s.end()
		}
	}()
	if s.in, _, err = b.address.dial(s.ctx, "dq-run "+b.name+" reading"); err != nil {
		return nil, err
	}
	if s.out, s.socket, err = b.address.dial(s.ctx, "dq-run "+b.name+" writing"); err != nil {
		return nil, err
	}
	s.desk.connection = s.in
	if b.run.Name != "" {
		if err := s.attend(); err != nil {
			return nil, err
		}
	}
	for _, q := range b.queues {
		created, err := s.desk.ensure(q.name, q.private)
		if err != nil {
			return nil, err
		}
		q.created = q.created || created
	}
	if s.reading, err = s.in.Channel(); err != nil {
		return nil, err
	}
	s.closed, s.acks = s.reading.NotifyClose(make(chan *amqp.Error, 1)), newAcknowledger(s.reading)
	if err := s.reading.Qos(prefetch, 0, false); err != nil {
		return nil, err
	}
	return s, s.consume()
}

// end cuts the connections and waits for the session's goroutines.
func (s *session) end() {
	s.fail(nil)
	s.workers.Wait()
	s.consumers.Wait()
}

// consume begins to read each queue, but admits nothing unless all can be read.
func (s *session) consume() error {
	sources := map[*queue]<-chan amqp.Delivery{}
	for _, q := range s.queues {
		if len(q.readers) == 0 {
			continue
		}
		// Being the only consumer keeps two runs from taking each other's messages.
		deliveries, err := s.reading.Consume(q.name, q.name, false, q.sole, false, false, nil)
		if refusedWith(err, amqp.AccessRefused) {
			return fmt.Errorf("queue %s cannot be read; is another run using it? %w", q.name, err)
		} else if err != nil {
			return err
		}
		sources[q] = deliveries
	}
	s.cancelling.Store(false)
	for q, deliveries := range sources {
		s.consumers.Go(func() {
			for d := range deliveries {
				s.arrive(q, &d)
			}
			if !s.cancelling.Load() {
				s.fail(reasonOf(s.closed, fmt.Errorf("the broker stopped delivering from queue %s", q.name)))
			}
		})
	}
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
			s.leave()
			return nil
		case <-s.run.idle:
			err = s.checkRest()
		case <-ticker.C:
			if err = s.checkDepths(); err == nil {
				err = s.checkRest()
			}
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
	var read []*queue
	for _, q := range s.queues {
		if len(q.readers) > 0 {
			read = append(read, q)
			if state, err := s.desk.inspect(q.name); err != nil || state.Messages > 0 {
				return err
			}
		}
	}
	// Only the end of a consumer shows that no message is on its way to it.
	s.cancelling.Store(true)
	for _, q := range read {
		if err := s.reading.Cancel(q.name, false); err != nil {
			return err
		}
	}
	s.consumers.Wait()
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
		if weight := q.lastWeight.Swap(0); weight > 0 {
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

// leave does what it can: whatever fails here, the broker mends by itself.
func (s *session) leave() {
	s.cancelling.Store(true)
	_ = s.acks.flush(true)
	_ = s.reading.Close() // gives back the messages not handled
	for _, q := range s.queues {
		if q.private && q.created && s.run.whole() {
			_ = s.desk.remove(q.name)
		}
	}
	_ = s.in.Close()
	_ = s.out.Close()
}
