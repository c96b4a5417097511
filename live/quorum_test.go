//go:build long

package live_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/live"
	"dq/model"
)

// queueTypes are the arguments of queues that a run may find.
var queueTypes = map[string]amqp.Table{
	"default": nil,
	"classic": {"x-queue-type": "classic"},
	"quorum":  {"x-queue-type": "quorum"},
	"strict":  {"x-queue-type": "quorum", "x-delivery-limit": 0},
}

func eachQueueType(t *testing.T, test func(t *testing.T, c client, queue string)) {
	for name, arguments := range queueTypes {
		t.Run(name, func(t *testing.T) {
			c := newClient(t)
			c.declare(t.Name(), true, arguments)
			test(t, c, t.Name())
		})
	}
}

func jobs(n int) (bodies []string) {
	for _, i := range upTo(n) {
		bodies = append(bodies, fmt.Sprintf(`{"N":%d}`, i))
	}
	return bodies
}

func TestStoppingLosesNoMessageAndKeepsTheOrder(t *testing.T) {
	const n, stops = 600, 25 // more than are prefetched, and than the default delivery limit
	eachQueueType(t, func(t *testing.T, c client, queue string) {
		c.publish(queue, amqp.Table{"theirs": "kept"}, jobs(n)...)
		m, o := scripted(t, []model.Queue{link(queue, 0, 1)}, collector, collector), onBroker(t)
		o.Deliveries = 1
		var got []int
		for range stops {
			r := must(live.Run(bounded(t), m, o))(t)
			wantError(t, r.Stopped, live.ErrDeliveries.Error())
			got = append(got, stateOf(r, 1).Got...)
		}
		if d, _, _ := c.channel().Get(queue, true); d.Headers["theirs"] != "kept" || string(d.Body) != jobs(n)[stops] {
			t.Errorf("the next message is %s, with the headers %v", d.Body, d.Headers)
		}
		o.Deliveries = 0
		got = slices.Concat(got, []int{stops + 1}, stateOf(runToRest(t, m, o), 1).Got)
		if !slices.Equal(got, upTo(n)) {
			t.Errorf("the runs handled %d messages, want 1 to %d in order: %v", len(got), n, got)
		}
	})
}

func TestAStopAtAnyMomentLosesNoMessage(t *testing.T) {
	const n = 2000
	c, queue := newClient(t), t.Name()
	c.declare(queue, true, queueTypes["strict"])
	c.publish(queue, nil, jobs(n)...)
	var handled atomic.Int64
	slow := script{receive: func(*script, *ctx, int, item) {
		handled.Add(1)
		time.Sleep(time.Millisecond)
	}}
	m := scripted(t, []model.Queue{link(queue, 0, 1)}, collector, slow)
	for wait := time.Millisecond; handled.Load() < n/10 && wait < time.Minute; wait += wait / 3 {
		soon, cancel := context.WithTimeout(t.Context(), wait)
		_, _ = live.Run(soon, m, onBroker(t)) // the earliest ones do not get to connect
		cancel()
	}
	if left := c.depth(queue); int(handled.Load())+left != n || handled.Load() == 0 {
		t.Errorf("%d were handled and %d are left, of %d", handled.Load(), left, n)
	}
}

func TestASecondRunOnAQueueIsRefused(t *testing.T) {
	eachQueueType(t, func(t *testing.T, _ client, queue string) {
		t.Parallel()
		m, o := scripted(t, []model.Queue{link(queue, 0, 1, 2)}, collector, collector, collector), onBroker(t)
		everyReader, oneReader := []int{1, 2}, []int{1}
		for _, firstNodes := range [][]int{everyReader, oneReader} {
			first := startProcess(t, m, o, newName(), firstNodes...)
			first.awaitLog("connected", 1)
			for _, second := range []*process{startProcess(t, m, o, ""), startProcess(t, m, o, newName(), oneReader...)} {
				<-second.done
				wantError(t, second.err, "queue "+queue, "is another run using it?")
			}
			first.stop()
		}
	})
}

func TestRefusalsDoNotWearOutTheRoster(t *testing.T) {
	c, name, o := newClient(t), newName(), onBroker(t)
	c.declare("dq."+name+".roster", true, queueTypes["strict"])
	m := scripted(t, nil, collector, collector)
	first := startProcess(t, m, o, name, 0)
	first.awaitLog("connected", 1)
	twin := startProcess(t, m, o, name, 0)
	<-twin.done
	wantError(t, twin.err, "a has already been started in it")
	second := startProcess(t, m, o, name, 1)
	second.awaitLog("connected", 1)
	first.stop()
	second.stop()
	wantReplay(t, m, 0, &first.trace, &second.trace)
}

func TestAStreamIsRefused(t *testing.T) {
	newClient(t).declare(t.Name(), true, amqp.Table{"x-queue-type": "stream"})
	_, err := live.Run(bounded(t), scripted(t, []model.Queue{link(t.Name(), 0, 1)}, collector, collector), onBroker(t))
	wantError(t, err, "queue "+t.Name()+" is a stream")
}

func TestARefusedQueueLeavesNothingBehind(t *testing.T) {
	control(t, "add_vhost small", "delete_vhost small")
	must(0, broker(t).Control("set_permissions", "-p", "small", "guest", ".*", ".*", ".*"))(t)
	must(0, broker(t).Control("set_vhost_limits", "-p", "small", `{"max-queues": 4}`))(t)
	o := onBroker(t)
	o.Broker += "/small"
	c := client{t, must(amqp.Dial(o.Broker))(t)}
	defer c.connection.Close()
	// The run needs three queues for messages and three for joining, and is refused one of each.
	o.Name = newName()
	for _, queues := range [][]model.Queue{{link("one", 0, 1)}, {link("one", 0, 1), link("two", 0, 1), link("three", 0, 1)}} {
		_, err := live.Run(bounded(t), scripted(t, queues, collector, collector), o)
		wantError(t, err, "queue limit in vhost")
	}
	// A bad message that cannot be set aside stays where it was.
	c.declare("jobs", true, queueTypes["strict"])
	c.publish("jobs", nil, "bad")
	o.Name, o.Patience = "", time.Second
	r := must(live.Run(bounded(t), scripted(t, []model.Queue{link("jobs", 0, 1)}, collector, collector), o))(t)
	wantError(t, r.Stopped, "queue "+live.AsideQueue, "queue limit in vhost")
	if left := must(c.channel().QueueDelete("jobs", false, false, false))(t); left != 1 {
		t.Errorf("%d messages are left, want the bad one", left)
	}
	for _, name := range []string{"room", "for", "all", "four"} {
		c.declare(name, true, nil)
	}
}

func TestABlockingBrokerIsNamed(t *testing.T) {
	c, o := newClient(t), onBroker(t)
	o.Patience, o.Level = 2*time.Second, live.Warning
	c.declare(t.Name(), true, queueTypes["strict"])
	c.publish(t.Name(), nil, jobs(10)...)
	sink := scripted(t, []model.Queue{link(t.Name(), 0, 1)}, collector, collector)
	endless := scripted(t, nil, bouncer(1), bouncer(1))
	going := startProcess(t, endless, o, "")
	patient := o
	patient.Patience = time.Minute

	var survivor *process
	t.Run("under the alarm", func(inner *testing.T) {
		control(inner, "set_disk_free_limit 1000000GB", "set_disk_free_limit 50MB")
		going.awaitLog("blocking publishers", 1)
		name := newName()
		survivor = startProcess(t, scripted(t, nil, collector, collector), patient, newName())
		for _, p := range []*process{going, startProcess(t, endless, o, name, 0), startProcess(t, endless, o, name, 1), startProcess(t, sink, o, "")} {
			<-p.done
			err := p.err
			if err == nil {
				err = p.result.Stopped
			}
			wantError(inner, err, "the broker is blocking publishers (low on disk)")
			if !errors.Is(err, live.ErrBroker) || p.log.count("WARNING : the broker is blocking") != 1 {
				inner.Errorf("stopped by %v, with the log %q", err, p.log.lines)
			}
		}
	})
	if r := survivor.wait(); r.Stopped != nil || survivor.log.count("stopped blocking") != 1 || c.depth(t.Name()) != 10 {
		t.Errorf("after the alarm, a run was stopped by %v, and the queue has %d messages of 10", r.Stopped, c.depth(t.Name()))
	}
}
