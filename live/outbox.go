package live

import (
	"fmt"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/engine"
	"dq/live/internal/part"
	"dq/model"
)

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
