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
	linkKey
	sequence int64 // negative if it has none
}

type linkKey struct {
	sender int
	ours   bool // sent by dq-run in this run, and not by an outside client
}

// remembered is how many of a sender's last messages are known again where gaps are normal.
const remembered = 1 << 13

// A link is what has come from one sender through one queue.
type link struct {
	// If this process gets every message of the link:
	admitted int64
	early    map[int64]earlyMessage
	// Otherwise, each number seen plus 1, at that number modulo the length:
	seen []int64
}

// An earlyMessage came before one that was sent ahead of it, and waits for that.
type earlyMessage struct {
	body    []byte
	receipt *receipt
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
	l := q.links[st.linkKey]
	if l == nil {
		l = new(link)
		q.links[st.linkKey] = l
	}
	switch {
	case st.ours && q.sole:
		s.admitInOrder(l, a, st, rc)
	case st.sequence >= 0 && st.sender != engine.Outside && l.sawBefore(st.sequence):
		s.run.logf(Debug, "skipped a copy of message %d of %s in %s", st.sequence, s.run.model.HostName(st.sender), q.title)
		rc.acknowledge()
	default:
		s.admit(a, st, rc)
	}
}

func (s *session) isLeftover(headers amqp.Table) bool {
	differs := func(key, want string) bool { return headers[key] != nil && textOf(headers[key]) != want }
	return differs(runHeader, s.name) || differs(idHeader, s.id)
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
	st := stamp{linkKey{sender: engine.Outside}, -1}
	if name := headers[senderHeader]; name != nil {
		id, known := s.senders[textOf(name)]
		if !known || !slices.Contains(q.writers, id) {
			return st, fmt.Errorf("its sender %.80q is no node that writes to this queue", textOf(name))
		}
		st.sender = id
	} else if len(q.writers) == 1 && s.run.hosts[q.writers[0]] == nil {
		st.sender = q.writers[0] // the client stands in for it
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
	st.ours = headers[idHeader] != nil && headers[senderHeader] != nil && st.sequence > 0
	return st, nil
}

func (l *link) sawBefore(sequence int64) bool {
	if l.seen == nil {
		l.seen = make([]int64, remembered)
	}
	slot := &l.seen[sequence%remembered]
	saw := *slot == sequence+1
	*slot = sequence + 1
	return saw
}

// admitInOrder holds back a message that a failure has put ahead of an earlier one.
func (s *session) admitInOrder(l *link, a arrival, st stamp, rc *receipt) {
	// A local sender's message has been in the backlog since it was sent.
	hold := func(body []byte, sign int32) {
		if s.run.hosts[st.sender] == nil {
			weight := sign * weightOf(len(body))
			s.owed.Add(int64(sign))
			a.queue.weight.Add(int64(weight))
			s.run.burden(weight)
			s.run.flow.release(0)
		}
	}
	if st.sequence != l.admitted+1 {
		if _, held := l.early[st.sequence]; st.sequence > l.admitted && !held {
			if l.early == nil {
				l.early = map[int64]earlyMessage{}
			}
			early := earlyMessage{bytes.Clone(a.body), new(receipt)}
			l.early[st.sequence] = early
			s.custody.hold(a.queue, early.receipt, persistent(early.body, a.headers))
			hold(a.body, 1)
		}
		// Or such messages could use up the prefetch, and keep the missing one out.
		rc.acknowledge()
		s.progress.Add(1)
		return
	}
	for {
		l.admitted++
		s.admit(a, st, rc)
		st.sequence++
		early, held := l.early[st.sequence]
		if !held {
			return
		}
		delete(l.early, st.sequence)
		hold(early.body, -1)
		a.body, a.headers, rc = early.body, nil, early.receipt
	}
}

func (s *session) admit(a arrival, st stamp, rc *receipt) {
	r, q := s.run, a.queue
	s.progress.Add(1)
	e := envelope{from: int32(st.sender), port: int32(q.port), receipt: rc}
	var err error
	if len(a.body) > MaxMessageSize {
		err = fmt.Errorf("it has %d bytes, and may have %d", len(a.body), MaxMessageSize)
	} else {
		e.message, err = r.model.ParseMessage(a.body)
	}
	switch returning := st.ours && q.sole && r.hosts[st.sender] != nil; {
	case err != nil && returning:
		r.fail(&engine.Bug{Where: "a message of " + r.model.HostName(st.sender), Cause: fmt.Errorf("it cannot be read back from JSON: %w", err)})
		return
	case err != nil:
		s.setAside(rc, &a, err.Error())
		return
	case returning:
		e.weight = weightOf(len(a.body))
		q.weight.Add(-int64(e.weight))
		s.owed.Add(-1)
	default:
		r.work.Add(1)
	}
	rc.sequence = max(st.sequence, 0)
	if !st.ours {
		outside := a
		rc.outside = &outside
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
	b.outbox.add(parcel{body: a.body, aside: &aside{headers, rc}})
}
