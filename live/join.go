package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/live/internal/part"
)

// A roster is the broker's note of the latest run of some name. It is what tells
// a process that comes late from one that begins the next run.
type roster struct {
	Version int            `json:"version"`
	ID      string         `json:"id"`
	Model   string         `json:"model"`
	Nodes   map[int]string `json:"nodes"` // the process that has run each
}

const rosterVersion = 1

// attend shows the run's other processes that this one is alive, as a consumer of
// an empty queue. The first time, it also joins the run.
func (s *session) attend() error {
	alive := s.privateName("alive")
	if _, err := s.desk.ensure(alive, true); err != nil {
		return err
	}
	ch, err := s.in.Channel()
	if err != nil {
		return err
	}
	if !s.joined {
		unlock, err := s.lock()
		if err != nil {
			return err
		}
		defer unlock()
		if err := s.join(ch, alive); err != nil {
			return err
		}
		s.joined = true
	}
	_, err = ch.Consume(alive, "", true, false, false, false, nil)
	return err
}

// lock holds an exclusive queue, which the broker deletes if the connection is lost.
func (s *session) lock() (unlock func(), err error) {
	name := s.privateName("lock")
	for began := time.Now(); ; {
		ch, err := s.desk.open()
		if err == nil {
			_, err = ch.QueueDeclare(name, false, false, true, false, nil)
		}
		if err == nil {
			return func() { _ = s.desk.remove(name) }, nil // it fails only with the connection
		}
		if !refusedWith(err, amqp.ResourceLocked) || time.Since(began) > s.run.Patience || !sleep(s.ctx, 10*time.Millisecond) {
			return nil, err
		}
	}
}

func (s *session) join(ch *amqp.Channel, alive string) error {
	name := s.privateName("roster")
	if _, err := s.desk.ensure(name, false); err != nil {
		return err
	}
	// A process that was cut off here may have left two; the later one counts.
	var last amqp.Delivery
	for {
		d, ok, err := ch.Get(name, false)
		if err != nil {
			return err
		} else if !ok {
			break
		}
		last = d
	}
	var current roster
	if last.DeliveryTag != 0 && (json.Unmarshal(last.Body, &current) != nil || current.Version != rosterVersion || current.Nodes == nil) {
		return fmt.Errorf("queue %s holds something that this dq did not write; give the run another name", name)
	}
	if conflict := s.conflict(current); conflict != nil {
		others, err := s.desk.inspect(alive)
		if err != nil {
			return err
		} else if others.Consumers > 0 {
			return fmt.Errorf("run %s is still going, and %w; stop its processes, or give this run another name", s.name, conflict)
		}
		current = roster{rosterVersion, s.token, part.Fingerprint(s.run.model.Origin), map[int]string{}}
	}
	for _, h := range s.run.local {
		current.Nodes[h.node.ID] = s.token
	}
	s.id = current.ID
	if err := store(ch, name, current); err != nil || last.DeliveryTag == 0 {
		return err
	}
	return last.Ack(true)
}

// conflict says why this process cannot be part of a run, or is nil.
func (s *session) conflict(current roster) error {
	if current.Model != part.Fingerprint(s.run.model.Origin) {
		return errors.New("it has another protocol, N or settings")
	}
	for _, h := range s.run.local {
		if token, ok := current.Nodes[h.node.ID]; ok && token != s.token {
			return fmt.Errorf("%s has already been started in it", s.run.model.HostName(h.node.ID))
		}
	}
	return nil
}

func store(ch *amqp.Channel, name string, r roster) error {
	body, err := json.Marshal(r)
	if err == nil {
		err = ch.Confirm(false)
	}
	if err != nil {
		return err
	}
	confirmation, err := ch.PublishWithDeferredConfirm("", name, false, false, persistent(body, nil))
	if err == nil && !confirmation.Wait() {
		err = fmt.Errorf("the broker did not take a message for queue %s", name)
	}
	return err
}
