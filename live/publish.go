package live

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// The headers of a message. Sequence numbers count from 1 for each sender and queue.
const (
	runHeader      = "dq-run"
	idHeader       = "dq-run-id"
	senderHeader   = "dq-sender"
	sequenceHeader = "dq-seq"
	queueHeader    = "dq-queue"
	reasonHeader   = "dq-reason"
)

// window is how many messages may be published and not yet confirmed.
const window = 1024

func persistent(body []byte, headers amqp.Table) amqp.Publishing {
	return amqp.Publishing{ContentType: "application/json", DeliveryMode: amqp.Persistent, Headers: headers, Body: body}
}

// errQueueGone ends a session, so that the next makes the queue again.
var errQueueGone = errors.New("is gone")

// publish empties the outbox for as long as the session lasts. What the broker refuses
// is tried again on the same connections, since each new session would count as a
// failed delivery of the messages in hand.
func (s *session) publish() error {
	for last := ""; ; {
		err := s.publishOnNewChannel()
		if s.out.IsClosed() || s.ctx.Err() != nil || errors.Is(err, errQueueGone) || errors.Is(err, errConnectionLost) {
			return err
		}
		s.trouble.Store(&err)
		if err.Error() != last {
			last = err.Error()
			s.run.logf(Warning, "cannot publish, and will keep trying: %v", err)
		}
		sleep(s.ctx, longestRetry/5)
	}
}

// A publisher sends the outbox on one channel, from the first message not confirmed.
type publisher struct {
	session *session
	channel *amqp.Channel
	// The library drops a notice that finds no room, so these hold a whole window.
	confirms chan amqp.Confirmation
	returns  chan amqp.Return
	headers  amqp.Table
	hasAside bool // AsideQueue is known to exist
}

func (s *session) publishOnNewChannel() error {
	ch, err := s.out.Channel()
	if err != nil {
		return err
	}
	defer ch.Close()
	closed := ch.NotifyClose(make(chan *amqp.Error, 1))
	p := publisher{session: s, channel: ch, headers: amqp.Table{runHeader: s.name, idHeader: s.runID}}
	p.confirms, p.returns = ch.NotifyPublish(make(chan amqp.Confirmation, window)), ch.NotifyReturn(make(chan amqp.Return, window))
	err = ch.Confirm(false)
	if err == nil {
		err = p.serve()
	}
	return reasonOf(closed, err)
}

func (p *publisher) serve() error {
	for unconfirmed := 0; ; {
		if batch := p.session.outbox.slice(unconfirmed, window); len(batch) > 0 {
			if err := p.session.socket.gather(func() error { return p.send(batch) }); err != nil {
				return err
			}
			unconfirmed += len(batch)
		}
		select {
		case <-p.session.ctx.Done():
			return context.Cause(p.session.ctx)
		case <-p.session.outbox.filled:
		case first, open := <-p.confirms:
			if !open {
				return errConnectionLost
			}
			n, err := p.settle(first)
			if err != nil {
				return err
			}
			unconfirmed -= n
		}
	}
}

func (p *publisher) send(batch []parcel) error {
	for _, parcel := range batch {
		name, headers := AsideQueue, p.headers
		if parcel.aside == nil {
			name, headers[senderHeader], headers[sequenceHeader] = parcel.queue.name, p.session.run.model.HostName(parcel.sender), parcel.sequence
		} else {
			headers = parcel.aside.headers
		}
		if parcel.aside != nil && !p.hasAside {
			// Not on this connection, whose writes are being held back.
			d := desk{connection: p.session.in}
			_, err := d.ensure(AsideQueue, usersQueue)
			d.close()
			if err != nil {
				return err
			}
			p.hasAside = true
		}
		if err := p.channel.Publish("", name, true, false, persistent(parcel.body, headers)); err != nil {
			return err
		}
	}
	return nil
}

// settle takes a confirmation and those behind it, which the library gives in order.
func (p *publisher) settle(c amqp.Confirmation) (n int, err error) {
	for ; c.Ack; c = <-p.confirms {
		n++
		if len(p.confirms) == 0 {
			break
		}
	}
	// A message for a queue that is gone is returned first, and then confirmed.
	if len(p.returns) > 0 {
		return 0, fmt.Errorf("queue %s %w", (<-p.returns).RoutingKey, errQueueGone)
	}
	if n > 0 {
		p.session.outbox.settle(n)
	}
	if !c.Ack {
		err = errors.New("the broker refused a message; is its queue full?")
	}
	return n, err
}
