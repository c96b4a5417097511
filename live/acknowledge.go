package live

import (
	"context"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// A receipt goes with a message from the broker until that has been handled.
type receipt struct {
	acks     *acknowledger // nil if it is acknowledged already
	tag      uint64
	custody  *custody // nil unless that has a copy
	link     *link    // nil unless the message is admitted, and has a number
	sequence int64
	outside  *arrival // the message, if it came from an outside client
}

// acknowledge has no effect once the message's session has ended: the broker then delivers it again.
func (r *receipt) acknowledge() {
	if r.custody != nil {
		r.custody.release(r)
	}
	if a := r.acks; a != nil {
		a.mutex.Lock()
		a.done[r.tag] = true
		many := len(a.done) >= prefetch/4
		a.mutex.Unlock()
		a.due.raise()
		if many {
			a.urgent.raise()
		}
	}
}

// dismiss acknowledges a message that no step takes, once the store has all that came before it.
func (b *broker) dismiss(rc *receipt) {
	if j := b.run.witness.journal; j != nil {
		j.acknowledge(rc)
	} else {
		rc.acknowledge()
	}
}

// An acknowledger tells the broker of many handled messages at once.
type acknowledger struct {
	channel     *amqp.Channel
	due, urgent signal
	mutex       sync.Mutex
	done        map[uint64]bool // the tags above through that are handled

	sending sync.Mutex
	through uint64 // every tag up to this one is acknowledged
}

func newAcknowledger(ch *amqp.Channel) *acknowledger {
	return &acknowledger{channel: ch, due: newSignal(), urgent: newSignal(), done: map[uint64]bool{}}
}

func (a *acknowledger) serve(ctx context.Context) error {
	const gatherFor = 10 * time.Millisecond
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-a.due:
		}
		select {
		case <-a.urgent:
		case <-time.After(gatherFor):
		}
		if err := a.flush(false); err != nil {
			return err
		}
	}
}

// flush acknowledges up to the first message not yet handled, and with all also those past it.
func (a *acknowledger) flush(all bool) (err error) {
	a.sending.Lock()
	defer a.sending.Unlock()
	before := a.through
	var rest map[uint64]bool
	a.mutex.Lock()
	for ; a.done[a.through+1]; a.through++ {
		delete(a.done, a.through+1)
	}
	if all {
		rest, a.done = a.done, map[uint64]bool{}
	}
	a.mutex.Unlock()
	if a.through > before {
		err = a.channel.Ack(a.through, true)
	}
	for tag := range rest {
		if err == nil {
			err = a.channel.Ack(tag, false)
		}
	}
	return err
}
