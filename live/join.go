package live

import (
	"cmp"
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
func (s *session) attend(presence *amqp.Channel) error {
	alive := s.privateName("alive")
	if err := s.ensure(alive, whileUsed); err != nil {
		return err
	}
	if !s.joined {
		unlock, err := s.lock()
		if err != nil {
			return err
		}
		defer unlock()
		if err := s.join(presence, alive); err != nil {
			return err
		}
		s.joined = true
	}
	_, err := presence.Consume(alive, "", true, false, false, false, nil)
	return err
}

// lock holds an exclusive queue, which the broker deletes if the connection is lost.
func (s *session) lock() (unlock func(), err error) {
	name := s.privateName("lock")
	for began := time.Now(); ; {
		ch, err := s.desk.open()
		if err == nil {
			_, err = ch.QueueDeclare(name, false, false, true, false, forEver.arguments())
		}
		if err == nil {
			return func() { _ = s.desk.remove(name) }, nil // it fails only with the connection
		}
		if !refusedWith(err, amqp.ResourceLocked) || time.Since(began) > s.run.Patience || !sleep(s.ctx, 10*time.Millisecond) {
			return nil, fmt.Errorf("queue %s: %w", name, inBrokersWords(err))
		}
	}
}

func (s *session) join(ch *amqp.Channel, alive string) error {
	name := s.privateName("roster")
	if err := s.ensure(name, forEver); err != nil {
		return err
	}
	current, tag, err := takeRoster(ch, name)
	if err != nil {
		return err
	}
	others, err := s.desk.inspect(alive)
	if err != nil {
		return err
	}
	refusal := s.enrol(&current, others.Consumers > 0)
	if refusal != nil && tag == 0 {
		return refusal
	}
	// Even an unchanged roster is written anew, in case its queue has a delivery limit.
	body, err := json.Marshal(current)
	if err == nil {
		_, err = s.publishNow(name, persistent(body, nil))
	}
	if err == nil && tag != 0 {
		err = ch.Ack(tag, true)
	}
	return cmp.Or(refusal, err)
}

// takeRoster returns the roster and its delivery tag, which is 0 if there is none.
func takeRoster(ch *amqp.Channel, name string) (current roster, tag uint64, err error) {
	// A process that was cut off while it joined may have left two; the later one counts.
	var last amqp.Delivery
	for {
		d, ok, err := ch.Get(name, false)
		if err != nil {
			return roster{}, 0, err
		}
		if !ok {
			break
		}
		last = d
	}
	if last.DeliveryTag == 0 {
		return roster{}, 0, nil
	}
	err = json.Unmarshal(last.Body, &current)
	if err != nil || current.Version != rosterVersion || current.Nodes == nil {
		return roster{}, 0, fmt.Errorf("queue %s holds something that this dq did not write; give the run another name", name)
	}
	return current, last.DeliveryTag, nil
}

// enrol adds this process's nodes to the roster, or to that of a new run. It
// changes nothing if it returns an error.
func (s *session) enrol(current *roster, othersAlive bool) error {
	r := s.run
	if r.resumed && current.ID != "" && current.ID != r.identity.Run {
		return fmt.Errorf("the state in %q is of an earlier run named %s, and a later one has taken that name", r.State, s.name)
	}
	if conflict := s.conflict(*current); conflict != nil {
		if othersAlive {
			return fmt.Errorf("run %s is still going, and %w; stop its processes, or give this run another name", s.name, conflict)
		}
		*current = roster{rosterVersion, r.identity.Run, part.Fingerprint(s.run.model.Origin), map[int]string{}}
	}
	for _, h := range s.run.local {
		current.Nodes[h.node.ID] = s.run.identity.Token
	}
	s.runID = current.ID
	return nil
}

// conflict says why this process cannot be part of a run, or is nil.
func (s *session) conflict(current roster) error {
	if current.Model != part.Fingerprint(s.run.model.Origin) {
		return errors.New("it has another protocol, N or settings")
	}
	for _, h := range s.run.local {
		if token, ok := current.Nodes[h.node.ID]; ok && token != s.run.identity.Token {
			return fmt.Errorf("%s has already been started in it (a process can rejoin only from its stored state)", s.run.model.HostName(h.node.ID))
		}
	}
	return nil
}
