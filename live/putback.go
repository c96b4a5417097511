package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/words"
)

// The broker takes back by itself what a process leaves unacknowledged. But a quorum
// queue counts that as a failed delivery, and drops the message at its delivery limit.
// So a process that stops publishes such messages anew, and then acknowledges them.

// To keep a queue's order, the messages behind those put back must be published anew
// as well. These limit how much of that a stop may take on.
const (
	mostReordered      = 10_000
	mostReorderedBytes = 64 << 20
)

// A custody holds a copy of each message that must be put back unless it is handled.
type custody struct {
	mutex    sync.Mutex
	messages map[*receipt]heldMessage
	taken    int64 // how many it has ever held
}

type heldMessage struct {
	amqp.Publishing
	queue   *queue
	receipt *receipt
	place   int64 // in the order of arrival
}

func (c *custody) hold(q *queue, rc *receipt, message amqp.Publishing) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.messages == nil {
		c.messages = map[*receipt]heldMessage{}
	}
	c.taken++
	c.messages[rc], rc.custody = heldMessage{message, q, rc, c.taken}, c
}

func (c *custody) release(rc *receipt) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.messages, rc)
}

// forget drops the messages of a session that has ended, since the broker has them again.
func (c *custody) forget(acks *acknowledger) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.messages, func(rc *receipt, _ heldMessage) bool { return acks != nil && rc.acks == acks })
}

// of lists the messages from a queue, in the order of their arrival.
func (c *custody) of(q *queue) (held []heldMessage) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, m := range c.messages {
		if m.queue == q {
			held = append(held, m)
		}
	}
	slices.SortFunc(held, func(a, b heldMessage) int { return cmp.Compare(a.place, b.place) })
	return held
}

// copyOf is a delivery as it can be published to its queue again.
func copyOf(d *amqp.Delivery, user string) amqp.Publishing {
	p := amqp.Publishing{
		Headers: maps.Clone(d.Headers), ContentType: d.ContentType, ContentEncoding: d.ContentEncoding,
		DeliveryMode: d.DeliveryMode, Priority: d.Priority, CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo,
		Expiration: d.Expiration, MessageId: d.MessageId, Timestamp: d.Timestamp, Type: d.Type, AppId: d.AppId, Body: d.Body,
	}
	if d.UserId == user { // the broker lets nobody speak for another user
		p.UserId = user
	}
	// The broker would route by the first two again.
	for _, key := range []string{"CC", "BCC", "x-delivery-count"} {
		delete(p.Headers, key)
	}
	return p
}

// putBack returns to a queue the messages that no host handled. The hosts have
// stopped, and all that they handled is acknowledged.
func (s *session) putBack(q *queue) error {
	if !q.classic && s.consumers[q.name] != nil {
		if err := s.stopReading(q); err != nil {
			return fmt.Errorf("%w: it could not stop reading %s in good order: %w", ErrBroker, q.title, err)
		}
	}
	held := s.custody.of(q)
	for done := 0; done < len(held); done += prefetch {
		batch := held[done:min(done+prefetch, len(held))]
		messages := make([]amqp.Publishing, len(batch))
		for i := range batch {
			messages[i] = batch[i].Publishing
		}
		taken, err := s.publishNow(q.name, messages...)
		for _, m := range batch[:taken] {
			m.receipt.acknowledge()
		}
		if err := cmp.Or(s.acks.flush(true), err); err != nil {
			return fmt.Errorf("%w: it could not put %s back in %s, which counts that as a failed delivery: %w",
				ErrBroker, words.Count(len(held)-done-taken, "message"), q.title, err)
		}
		s.progress.Add(1)
	}
	return nil
}

// stopReading ends the consumer of a quorum queue. If the queue's order depends
// on it, it first takes the rest of the queue into custody.
func (s *session) stopReading(q *queue) error {
	waiting, err := s.awaitLull(q, prefetch)
	if err != nil {
		return err
	}
	// The numbers on dq's own messages put them in order again.
	held, size, unnumbered := s.custody.of(q), 0, false
	for _, m := range held {
		size += len(m.Body)
		unnumbered = unnumbered || m.Headers[idHeader] == nil
	}
	switch {
	case waiting == 0 || !unnumbered || !q.sole || s.alarm.reason() != "":
	case waiting > mostReordered || size/len(held)*waiting > mostReorderedBytes:
		s.run.logf(Warning, "putting %s back at the end of %s, which is too long to keep in order", words.Count(len(held), "message"), q.title)
	default:
		if err := s.takeRest(q, waiting, len(held)); err != nil {
			return err
		}
	}
	return s.cancel(q.name)
}

func (s *session) takeRest(q *queue, waiting, held int) error {
	const consumer = "dq.rest"
	if err := s.reading.Qos(waiting, 0, false); err != nil {
		return err
	}
	deliveries, err := s.reading.Consume(q.name, consumer, false, false, false, false, nil)
	if err != nil {
		return err
	}
	s.follow(q, consumer, deliveries)
	if _, err := s.awaitLull(q, held+waiting); err != nil {
		return err
	}
	return s.cancel(consumer)
}

// awaitLull waits until no message is on its way from a queue, since the library
// discards one that comes after its consumer's end. The broker sends no more once
// so many are held. It returns how many are left in the queue.
func (s *session) awaitLull(q *queue, most int) (waiting int, err error) {
	const (
		pause = 5 * time.Millisecond
		// The broker may have messages and yet send none, as when it prefers another consumer.
		longestLull = 500 * time.Millisecond
	)
	for held, since := -1, time.Now(); ; time.Sleep(pause) {
		// On the consumers' channel, the answer comes after all that was sent before it.
		state, err := s.reading.QueueDeclarePassive(q.name, false, false, false, false, nil)
		if err != nil {
			return 0, err
		}
		switch now := len(s.custody.of(q)); {
		case now != held:
			held, since = now, time.Now()
			s.progress.Add(1)
		case held >= most || state.Messages == 0 || time.Since(since) > longestLull:
			return state.Messages, nil
		}
	}
}
