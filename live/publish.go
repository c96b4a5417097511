package live

import (
	"context"
	"errors"
	"fmt"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/engine"
	"dq/live/internal/part"
	"dq/model"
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

// A parcel is a message on its way to the broker.
type parcel struct {
	queue    *queue
	body     []byte
	sender   int
	sequence int64
	weight   int32  // its part of the backlog; 0 if it was first sent before a restart
	aside    *aside // set in place of the queue and sender
}

// An aside is a message on its way to AsideQueue. It stays in its own queue until it is there.
type aside struct {
	headers amqp.Table
	receipt *receipt
}

// pack writes the messages of a host's last step that go through the broker.
func (b *broker) pack(h *host) (parcels []parcel, err error) {
	var last engine.Message
	var body []byte
	add := func(q *queue, m *model.Model, message engine.Message) error {
		if body == nil || message != last {
			body, err = m.MessageJSON(message)
			if err != nil {
				return fmt.Errorf("its message cannot be sent: %w", err)
			}
			if len(body) > MaxMessageSize {
				return fmt.Errorf("its message has %d bytes, and may have %d", len(body), MaxMessageSize)
			}
		}
		last, parcels = message, append(parcels, parcel{queue: q, body: body, sender: h.node.ID})
		return nil
	}
	for c, message := range h.effects.Deliveries() {
		if c.Port > 0 {
			err = add(b.named[c.Port-1], b.run.model, message)
		} else if !part.StaysHome(c) {
			err = add(b.direct[c.To], b.run.model, message)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, u := range h.unread {
		body = nil
		if err := add(b.named[u.queue], b.run.model.Bare(), u.message); err != nil {
			return nil, err
		}
	}
	return parcels, nil
}

// An outbox keeps each message, in order, until the broker has confirmed it. A
// new session sends them all again, and receivers know the copies by their numbers.
type outbox struct {
	broker  *broker
	filled  signal
	mutex   sync.Mutex
	parcels []parcel
}

func (o *outbox) len() int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return len(o.parcels)
}

// expect counts a step's message as work until it is confirmed, and again until it is
// handled if it can only come back here.
func (b *broker) expect(p *parcel) {
	r, q := b.run, p.queue
	r.work.Add(1)
	p.weight = weightOf(len(p.body))
	q.weight.Add(int64(p.weight))
	r.burden(p.weight)
	if q.sole {
		r.work.Add(1)
		b.owed.Add(1)
	}
}

// add takes parcels that the caller has counted as work.
func (o *outbox) add(parcels ...parcel) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.parcels = append(o.parcels, parcels...)
	o.filled.raise()
}

// slice returns those from one place to another, which stay as they are until settled.
func (o *outbox) slice(from, to int) []parcel {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.parcels[from:min(to, len(o.parcels))]
}

// settle removes the first n, which the broker has confirmed.
func (o *outbox) settle(n int) {
	r := o.broker.run
	confirmed := o.slice(0, n)
	for _, p := range confirmed {
		if p.aside != nil {
			o.broker.dismiss(p.aside.receipt)
			r.tally.setAside.Add(1)
		} else if !p.queue.sole {
			p.queue.weight.Add(-int64(p.weight))
			p.queue.lastWeight.Store(p.weight)
			r.flow.release(p.weight)
		}
	}
	if j := r.witness.journal; j != nil {
		j.forgetSent(confirmed)
	}
	o.mutex.Lock()
	clear(o.parcels[:n])
	o.parcels = o.parcels[n:]
	o.mutex.Unlock()
	o.broker.progress.Add(1)
	r.finishWork(n)
}

func persistent(body []byte, headers amqp.Table) amqp.Publishing {
	return amqp.Publishing{ContentType: "application/json", DeliveryMode: amqp.Persistent, Headers: headers, Body: body}
}

// A publisher empties the outbox for as long as its session lasts.
type publisher struct {
	*session
	channel *amqp.Channel
	// The library drops a notice that finds no room, so these hold a whole window.
	confirms chan amqp.Confirmation
	returns  chan amqp.Return
	headers  amqp.Table
	hasAside bool // AsideQueue is known to exist
}

func (s *session) publish() error {
	ch, err := s.out.Channel()
	if err != nil {
		return err
	}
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
		if batch := p.outbox.slice(unconfirmed, window); len(batch) > 0 {
			if err := p.socket.gather(func() error { return p.send(batch) }); err != nil {
				return err
			}
			unconfirmed += len(batch)
		}
		select {
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		case <-p.outbox.filled:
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
			name, headers[senderHeader], headers[sequenceHeader] = parcel.queue.name, p.run.model.HostName(parcel.sender), parcel.sequence
		} else {
			headers = parcel.aside.headers
		}
		if parcel.aside != nil && !p.hasAside {
			// Not on this connection, whose writes are being held back.
			d := desk{connection: p.in}
			if _, err := d.ensure(AsideQueue, usersQueue); err != nil {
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
		return 0, fmt.Errorf("queue %s is gone", (<-p.returns).RoutingKey)
	}
	if n > 0 {
		p.outbox.settle(n)
	}
	if !c.Ack {
		err = errors.New("the broker refused a message; is its queue full?")
	}
	return n, err
}
