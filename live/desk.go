package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// unusedLife is how long the broker keeps a queue of one run that nobody uses.
const unusedLife = 7 * 24 * time.Hour

// A lifetime says when the broker deletes a queue that dq makes.
type lifetime uint8

const (
	// usersQueue is never deleted. It gets the virtual host's default type and no
	// arguments, so that other clients' plain declarations agree with it.
	usersQueue lifetime = iota
	forEver
	whileUsed // until unusedLife has passed with no use
	whileRead // until its last consumer leaves
)

// arguments make dq's own queues classic, since only those never drop a message
// for being delivered too often, and only those honour an exclusive consumer.
func (l lifetime) arguments() amqp.Table {
	switch l {
	case usersQueue:
		return nil
	case forEver:
		return amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeClassic}
	}
	return amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeClassic, amqp.QueueTTLArg: unusedLife.Milliseconds()}
}

// A desk asks the broker about queues, on a channel that it opens again whenever
// a refusal has closed it.
type desk struct {
	connection *amqp.Connection
	channel    *amqp.Channel
}

func (d *desk) open() (_ *amqp.Channel, err error) {
	if d.channel == nil || d.channel.IsClosed() {
		d.channel, err = d.connection.Channel()
	}
	return d.channel, err
}

func (d *desk) close() {
	if d.channel != nil {
		_ = d.channel.Close() // a refusal may have closed it
	}
}

func (d *desk) inspect(name string) (amqp.Queue, error) {
	ch, err := d.open()
	if err != nil {
		return amqp.Queue{}, err
	}
	return ch.QueueDeclarePassive(name, false, false, false, false, nil)
}

// ensure makes a durable queue, unless one of that name exists in any form.
func (d *desk) ensure(name string, life lifetime) (created bool, err error) {
	_, err = d.inspect(name)
	if refusedWith(err, amqp.NotFound) {
		created, err = d.create(name, life)
	}
	if err != nil {
		return false, fmt.Errorf("queue %s: %w", name, inBrokersWords(err))
	}
	return created, nil
}

func (d *desk) create(name string, life lifetime) (created bool, err error) {
	ch, err := d.open()
	if err != nil {
		return false, err
	}
	_, refusal := ch.QueueDeclare(name, true, life == whileRead, false, false, life.arguments())
	if !refusedWith(refusal, amqp.PreconditionFailed) {
		return refusal == nil, refusal
	}
	// Either another client came first, or the broker will have no more queues.
	if _, err := d.inspect(name); err != nil {
		return false, refusal
	}
	return false, nil
}

// isClassic finds out the type of a queue that is to be read. AMQP has no call
// for that, but RabbitMQ names the type when it refuses an argument for streams.
// With a broker that says anything else, the queue is treated with a quorum queue's care.
func (d *desk) isClassic(name string) (bool, error) {
	ch, err := d.open()
	if err != nil {
		return false, err
	}
	_, err = ch.Consume(name, "", false, false, false, false, amqp.Table{"x-stream-offset": "next"})
	switch {
	case err == nil:
		return false, ch.Close()
	case !refusedWith(err, amqp.PreconditionFailed):
		return false, fmt.Errorf("queue %s: %w", name, inBrokersWords(err))
	case strings.Contains(err.Error(), "prefetch count is not set"):
		return false, fmt.Errorf("queue %s is a stream, and a node can read only a classic or quorum queue", name)
	}
	return strings.Contains(err.Error(), "of queue type rabbit_classic_queue"), nil
}

func (d *desk) remove(name string) error {
	ch, err := d.open()
	if err == nil {
		_, err = ch.QueueDelete(name, false, false, false)
	}
	return err
}

// removeIfUnused looks first, since a quorum queue cannot be deleted on a condition.
func (d *desk) removeIfUnused(name string) error {
	state, err := d.inspect(name)
	if err != nil || state.Messages > 0 || state.Consumers > 0 {
		return err
	}
	return d.remove(name)
}

func refusedWith(err error, codes ...int) bool {
	e, ok := errors.AsType[*amqp.Error](err)
	return ok && e.Server && slices.Contains(codes, e.Code)
}

// inBrokersWords takes the library's wrapping off a refusal.
func inBrokersWords(err error) error {
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Server {
		return errors.New("the broker says " + e.Reason)
	}
	return err
}
