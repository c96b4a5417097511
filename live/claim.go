package live

import (
	"crypto/sha256"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Two runs that read one queue would set aside each other's messages, so the second
// is refused. Where one process reads a classic queue, an exclusive consumer sees to
// that. Otherwise each process that reads the queue also consumes from two empty
// ones, its markers: one for all runs, and one for its own. A process of another run
// shows as a consumer that only the first has. The broker deletes a marker with its
// last consumer.

// markers names the markers of a queue that this process reads, that for all runs last.
func (b *broker) markers(q *queue) []string {
	// A digest keeps the name within the broker's limit.
	digest := sha256.Sum256([]byte(q.name))
	all := fmt.Sprintf("dq.readers.%x", digest[:8])
	switch {
	case q.private || q.sole && q.classic:
		return nil
	case q.sole:
		return []string{all}
	}
	return []string{all + "." + b.name, all}
}

// claim makes sure that no other run reads a queue, for as long as ch is open.
func (s *session) claim(ch *amqp.Channel, q *queue) error {
	markers := s.markers(q)
	if len(markers) == 0 {
		return nil
	}
	for _, name := range markers {
		_, err := ch.Consume(name, "", true, q.sole, false, false, nil)
		if err != nil {
			return unreadable(q, err)
		}
	}
	// A process that has every reader allows no consumer at all, not even another client.
	counted := []string{q.name}
	if !q.sole {
		counted = []string{markers[1], markers[0]}
	}
	var consumers [2]int // everybody's, and this run's
	for i, name := range counted {
		state, err := s.desk.inspect(name)
		if err != nil {
			return err
		}
		consumers[i] = state.Consumers
	}
	if consumers[0] > consumers[1] {
		return fmt.Errorf("queue %s has another reader; is another run using it?", q.name)
	}
	return nil
}

// unreadable explains why a consumer was refused.
func unreadable(q *queue, err error) error {
	if refusedWith(err, amqp.AccessRefused) {
		return fmt.Errorf("queue %s cannot be read; is another run using it? (%w)", q.name, inBrokersWords(err))
	}
	return err
}
