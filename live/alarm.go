package live

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// A broker that is short of memory or disk raises an alarm, and stops reading from
// each connection that publishes. It says so only to those connections.
type alarm struct{ why atomic.Value }

// reason is empty unless the broker is blocking this process.
func (a *alarm) reason() string {
	why, _ := a.why.Load().(string)
	return why
}

// err is nil unless the broker is blocking this process.
func (a *alarm) err() error {
	if why := a.reason(); why != "" {
		return fmt.Errorf("the broker is blocking publishers (%s)", why)
	}
	return nil
}

// watchAlarm follows the broker's notices until the connection ends, and stops a
// run that has been blocked for too long.
func (s *session) watchAlarm(notices <-chan amqp.Blocking) {
	r := s.run
	var deadline <-chan time.Time
	for {
		select {
		case <-deadline:
			r.stop(fmt.Errorf("%w: %w, and has been for %v", ErrBroker, s.alarm.err(), r.Patience))
		case notice, open := <-notices:
			switch {
			case !open:
				return
			case notice.Active:
				s.alarm.why.Store(notice.Reason)
				r.logf(Warning, "%v; waiting for up to %v", s.alarm.err(), r.Patience)
				deadline = time.After(r.Patience)
			default:
				s.alarm.why.Store("")
				r.logf(Warning, "the broker has stopped blocking")
				deadline = nil
			}
		}
	}
}

// awaitPublishing returns once the broker has taken a message that goes nowhere. A
// process calls it before it takes anything that it will have to publish again.
func (s *session) awaitPublishing() error {
	_, err := s.publishNow("dq.nowhere", amqp.Publishing{Body: []byte("{}")})
	return err
}

// publishNow goes round the outbox, and returns how many of the messages, from the
// first on, the broker has confirmed.
func (s *session) publishNow(queue string, messages ...amqp.Publishing) (taken int, err error) {
	if err := s.alarm.err(); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil && s.alarm.err() != nil {
			err = s.alarm.err()
		}
	}()
	ch, err := s.out.Channel()
	if err != nil {
		return 0, err
	}
	defer ch.Close()
	closed := ch.NotifyClose(make(chan *amqp.Error, 1))
	if err := ch.Confirm(false); err != nil {
		return 0, err
	}
	confirmations := make([]*amqp.DeferredConfirmation, len(messages))
	for i, m := range messages {
		confirmations[i], err = ch.PublishWithDeferredConfirm("", queue, false, false, m)
		if err != nil {
			return 0, reasonOf(closed, err)
		}
	}
	for i, c := range confirmations {
		if !c.Wait() {
			return i, reasonOf(closed, errors.New("the broker did not take a message for queue "+queue))
		}
	}
	return len(messages), nil
}
