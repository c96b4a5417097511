package live

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/engine"
)

// An arrival is a message as the broker gave it.
type arrival struct {
	queue   *queue
	body    []byte
	headers amqp.Table
}

// A stamp is what a message's headers say.
type stamp struct {
	linkID
	sequence int64 // negative if it has none
}

// arrive passes a message to a host, once and in its sender's order, or sets it aside.
func (s *session) arrive(q *queue, d *amqp.Delivery) {
	a, rc := arrival{q, d.Body, d.Headers}, &receipt{acks: s.acks, tag: d.DeliveryTag}
	if !q.classic {
		s.custody.hold(q, rc, copyOf(d, s.address.uri.Username))
	}
	if s.run.stopped() {
		return // it goes back to its queue
	}
	if s.isLeftover(d.Headers) {
		level := Warning
		if q.leftovers {
			level = Debug
		}
		q.leftovers = true
		s.run.logf(level, "%s has messages of another run; moving them to queue %s", q.title, AsideQueue)
		s.moveAside(rc, &a, "it belongs to another run")
		return
	}
	st, err := s.stampOf(q, d.Headers)
	if err != nil {
		s.setAside(rc, &a, err.Error())
		return
	}
	l := q.linkOf(st.linkID)
	if l.ordered {
		s.admitInOrder(l, a, st.sequence, rc)
		return
	}
	isNew := true
	if st.sequence >= 0 && st.Sender != engine.Outside {
		isNew = l.notice(st.sequence)
	}
	if isNew {
		s.admit(l, a, st.sequence, rc)
	} else {
		s.run.logf(Debug, "skipped a copy of message %d of %s in %s", st.sequence, s.run.model.HostName(st.Sender), q.title)
		s.dismiss(rc)
	}
}

func (s *session) isLeftover(headers amqp.Table) bool {
	differs := func(key, want string) bool { return headers[key] != nil && textOf(headers[key]) != want }
	return differs(runHeader, s.name) || differs(idHeader, s.runID)
}

func textOf(header any) string {
	switch h := header.(type) {
	case string:
		return h
	case []byte:
		return string(h)
	}
	return fmt.Sprint(header)
}

func (s *session) stampOf(q *queue, headers amqp.Table) (stamp, error) {
	st := stamp{linkID{Queue: q.name, Sender: engine.Outside}, -1}
	if name := headers[senderHeader]; name != nil {
		id, known := s.senders[textOf(name)]
		if !known || !slices.Contains(q.writers, id) {
			return st, fmt.Errorf("its sender %.80q is no node that writes to this queue", textOf(name))
		}
		st.Sender = id
	} else if len(q.writers) == 1 && s.run.hosts[q.writers[0]] == nil {
		st.Sender = q.writers[0] // the client stands in for it
	}
	if number := headers[sequenceHeader]; number != nil {
		switch v := reflect.ValueOf(number); {
		case v.CanInt():
			st.sequence = v.Int()
		case v.CanUint():
			st.sequence = int64(v.Uint())
		}
		if st.sequence < 0 {
			return st, fmt.Errorf("its header %s is no whole number", sequenceHeader)
		}
	}
	st.Ours = headers[idHeader] != nil && headers[senderHeader] != nil && st.sequence > 0
	return st, nil
}

// admitInOrder holds back a message that a failure has put ahead of an earlier one.
func (s *session) admitInOrder(l *link, a arrival, sequence int64, rc *receipt) {
	if sequence != l.admitted+1 {
		if _, held := l.early[sequence]; sequence > l.admitted && !held {
			s.holdEarly(l, a, sequence)
		}
		// Or such messages could use up the prefetch, and keep the missing one out.
		s.dismiss(rc)
		s.progress.Add(1)
		return
	}
	l.admitted++
	s.admit(l, a, l.admitted, rc)
	for len(l.early) > 0 {
		next, held := l.early[l.admitted+1]
		if !held {
			return
		}
		l.admitted++
		delete(l.early, l.admitted)
		if next.receipt != nil {
			s.weighEarly(l, a.queue, next.body, -1)
			s.admit(l, arrival{queue: a.queue, body: next.body}, l.admitted, next.receipt)
		}
	}
}

func (s *session) holdEarly(l *link, a arrival, sequence int64) {
	early := earlyMessage{bytes.Clone(a.body), new(receipt)}
	l.early[sequence] = early
	s.weighEarly(l, a.queue, early.body, 1)
	if j := s.run.witness.journal; j != nil {
		j.keepEarly(messageRecord{l.linkID, sequence, early.body})
	} else {
		s.custody.hold(a.queue, early.receipt, persistent(early.body, a.headers))
	}
}

// weighEarly adds an early message to the backlog, or with the sign -1 takes it out.
func (s *session) weighEarly(l *link, q *queue, body []byte, sign int32) {
	if s.run.hosts[l.Sender] != nil {
		return // it has been in the backlog since it was sent
	}
	weight := sign * weightOf(len(body))
	s.owed.Add(int64(sign))
	q.weight.Add(int64(weight))
	s.run.burden(weight)
	s.run.flow.release(0)
}

// admit gives a message to one of the queue's readers.
func (s *session) admit(l *link, a arrival, sequence int64, rc *receipt) {
	r, q := s.run, a.queue
	s.progress.Add(1)
	if sequence >= 0 && l.Sender != engine.Outside {
		rc.link = l
	}
	rc.sequence = max(sequence, 0)
	e := envelope{from: int32(l.Sender), port: int32(q.port), receipt: rc}
	var err error
	if len(a.body) > MaxMessageSize {
		err = fmt.Errorf("it has %d bytes, and may have %d", len(a.body), MaxMessageSize)
	} else {
		e.message, err = r.model.ParseMessage(a.body)
	}
	switch returning := l.ordered && r.hosts[l.Sender] != nil; {
	case err != nil && returning:
		r.fail(&engine.Bug{Where: "a message of " + r.model.HostName(l.Sender), Cause: fmt.Errorf("it cannot be read back from JSON: %w", err)})
		return
	case err != nil:
		s.setAside(rc, &a, err.Error())
		return
	case returning:
		if sequence > l.sentBeforeRestart {
			e.weight = weightOf(len(a.body))
			q.weight.Add(-int64(e.weight))
		}
		s.owed.Add(-1)
	default:
		r.work.Add(1)
	}
	if !l.Ours {
		rc.outside = new(a)
	}
	s.inHand.Add(1)
	q.turn++
	q.readers[q.turn%len(q.readers)].post(e)
}

func (b *broker) setAside(rc *receipt, a *arrival, reason string) {
	reason = fmt.Sprintf("%.500s", reason)
	b.run.logf(Error, "moving a message from %s to queue %s: %s", a.queue.title, AsideQueue, reason)
	b.moveAside(rc, a, reason)
}

func (b *broker) moveAside(rc *receipt, a *arrival, reason string) {
	headers := amqp.Table{}
	for key, value := range a.headers {
		// The broker would route by CC and BCC again, and all the headers must fit in one frame.
		if key != "CC" && key != "BCC" && len(headers) < 32 && len(textOf(value)) <= 1024 && (amqp.Table{key: value}).Validate() == nil {
			headers[key] = value
		}
	}
	headers[queueHeader], headers[reasonHeader] = a.queue.name, reason
	b.run.work.Add(1)
	b.outbox.add(parcel{body: a.body, aside: &aside{headers, rc}})
}
