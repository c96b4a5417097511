//go:build long

package live_test

import (
	"sync/atomic"
	"testing"

	"dq/live"
	"dq/model"
)

func TestARestartOnTheBrokerLosesOnlyMessagesToItself(t *testing.T) {
	testRestarts(t, onBroker(t), func(misses int) bool { return misses == 2*2 })
}

func TestARestartRemembersMessagesThatCameEarly(t *testing.T) {
	c, name, queue := newClient(t), newName(), t.Name()
	m := scripted(t, []model.Queue{link(queue, 0, 1, 2)}, producer(6, new(atomic.Int64)), collector, collector)
	writer := startProcess(t, m, onBroker(t), name, 0)
	writer.awaitLog("sent", 6)
	writer.stop()
	sent := c.drain(queue)
	again := func(numbers ...int) {
		for _, n := range numbers {
			c.publish(queue, sent[n-1].Headers, string(sent[n-1].Body))
		}
	}
	o := onBroker(t)
	o.State, o.Deliveries = t.TempDir(), 2
	again(6, 5, 4, 1, 2)
	startProcess(t, m, o, name, 1, 2).wait()
	again(1, 2, 3)
	o.Deliveries = 4
	reader := startProcess(t, m, o, name, 1, 2)
	if r := reader.wait(); r.Deliveries != 4 {
		t.Errorf("%d deliveries after the restart, stopped by %v", r.Deliveries, r.Stopped)
	}
	wantReplay(t, m, 6, &writer.trace, &reader.trace)
}

func TestAStoreCannotRejoinALaterRun(t *testing.T) {
	m, name, o := scripted(t, nil, collector, collector), newName(), onBroker(t)
	o.Name = name
	stored := o
	stored.State = t.TempDir()
	runToRest(t, m, stored)
	runToRest(t, m, stored)
	runToRest(t, m, o)
	_, err := live.Run(bounded(t), m, stored)
	wantError(t, err, "is of an earlier run named "+name)
}
