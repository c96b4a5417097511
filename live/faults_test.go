//go:build long

package live_test

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/live"
	"dq/model"
)

// Both a run in one process and a run in two go through the same cuts and the same crash.
func TestEachMessageIsHandledOnceAndInOrder(t *testing.T) {
	const n, cutEvery = 100_000, 8000
	p, o := newProxy(t, listen(t)), live.Defaults()
	o.Broker, o.Level, o.Patience = "amqp://"+p.Addr().String(), live.Warning, 3*time.Minute
	var together, apart atomic.Int64
	pipeline := func(queue string, handled *atomic.Int64) *model.Model {
		return scripted(t, []model.Queue{link(queue, 0, 1)}, producer(n, new(atomic.Int64)), counter(t, handled))
	}
	name, spread := newName(), pipeline("apart", &apart)
	whole := startProcess(t, pipeline("together", &together), o, "")
	reader, writer := startProcess(t, spread, o, name, 1), startProcess(t, spread, o, name, 0)

	killed := false
	for next := int64(cutEvery); next < 2*n; next += cutEvery {
		eventually(t, func() bool { return together.Load()+apart.Load() >= next })
		p.cut()
		if !killed && min(together.Load(), apart.Load()) > 0 && next > n/2 {
			killed = true
			if together.Load() == n || apart.Load() == n {
				t.Error("a run was over before the broker was killed")
			}
			eventually(t, func() bool { return together.Load()+apart.Load() >= next+cutEvery/2 })
			broker(t).Kill()
			must(0, broker(t).Boot(t.Context()))(t)
		}
	}
	eventually(t, func() bool { return apart.Load() >= n && newClientDepth(t, "apart") == 0 })
	writer.stop()
	if r := reader.stop(); r.Deliveries != n || r.SetAside != 0 {
		t.Errorf("in two processes, %d deliveries and %d set aside", r.Deliveries, r.SetAside)
	}
	if r := whole.wait(); r.Stopped != nil || r.Deliveries != n || r.SetAside != 0 {
		t.Errorf("in one process, %d deliveries and %d set aside, stopped by %v", r.Deliveries, r.SetAside, r.Stopped)
	}
	if cuts := reader.log.count("connecting to the broker again"); cuts < 8 || !killed {
		t.Errorf("the reader saw %d cuts; the broker was killed: %v", cuts, killed)
	}
}

func newClientDepth(t *testing.T, queue string) int {
	c := newClient(t)
	defer c.connection.Close()
	return c.depth(queue)
}

func TestMessagesOutOfOrderWaitForTheMissingOne(t *testing.T) {
	c, name, queue := newClient(t), newName(), t.Name()
	var handled atomic.Int64
	m := scripted(t, []model.Queue{link(queue, 0, 1)}, producer(600, new(atomic.Int64)), counter(t, &handled))
	writer := startProcess(t, m, onBroker(t), name, 0)
	writer.awaitLog("sent", 600)
	writer.stop()
	// More come early than the prefetch holds, some twice, and the last leaves a gap.
	sent := c.drain(queue)
	again := func(deliveries []amqp.Delivery) {
		for _, d := range deliveries {
			c.publish(queue, d.Headers, string(d.Body))
		}
	}
	again(sent[1:400])
	again(sent[:3])
	again(sent[599:])
	o := onBroker(t)
	o.Patience = time.Second
	r := startProcess(t, m, o, name, 1).wait()
	if wantError(t, r.Stopped, "queue "+queue, "not got through"); r.Deliveries != 400 || !errors.Is(r.Stopped, live.ErrBroker) {
		t.Errorf("%d deliveries, want 400", r.Deliveries)
	}
	if back := c.drain(queue); len(back) != 1 || string(back[0].Body) != `{"N":600}` {
		t.Errorf("%d messages went back to the queue, want the one past the gap", len(back))
	}
}

func TestASlowNodeIsNoLostMessage(t *testing.T) {
	slow := script{receive: func(_ *script, _ *ctx, _ int, m item) {
		if m.N == 1 {
			time.Sleep(2 * time.Second)
		}
	}}
	o := onBroker(t)
	o.Patience = time.Second
	runToRest(t, scripted(t, []model.Queue{link(t.Name(), 0, 1)}, producer(400, new(atomic.Int64)), slow), o)
}

func TestABrokerThatStaysAwayEndsTheRun(t *testing.T) {
	p, o := newProxy(t, listen(t)), live.Defaults()
	o.Broker, o.Patience, o.Level = "amqp://"+p.Addr().String(), time.Second, live.Info
	run := startProcess(t, scripted(t, nil, bouncer(1), bouncer(1)), o, "")
	run.awaitLog("received", 10)
	_ = p.Close()
	p.cut()
	if r := run.wait(); !errors.Is(r.Stopped, live.ErrBroker) {
		t.Errorf("stopped by %v, want ErrBroker", r.Stopped)
	}
}

func TestADeletedQueueIsMadeAgain(t *testing.T) {
	c, queue := newClient(t), t.Name()
	relay := script{receive: func(_ *script, c *ctx, _ int, m item) { c.Put(1, m) }}
	run := startProcess(t, scripted(t, []model.Queue{link(queue, 0, 1), link(queue+".out", 1)}, collector, relay), onBroker(t), newName(), 1)
	run.awaitLog("connected", 1)
	must(c.channel().QueueDelete(queue+".out", false, false, false))(t)
	c.publish(queue, nil, `{"N":1}`)
	eventually(t, func() bool { return c.depth(queue+".out") > 0 })
	run.stop()
}

func TestAFullQueueIsTriedAgainOnTheSameConnection(t *testing.T) {
	c, queue := newClient(t), t.Name()
	c.declare(queue, true, amqp.Table{"x-queue-type": "classic", "x-max-length": 5, "x-overflow": "reject-publish"})
	run := startProcess(t, scripted(t, []model.Queue{link(queue, 0)}, producer(8, new(atomic.Int64))), onBroker(t), "")
	run.awaitLog("is its queue full?", 1)
	got := map[string]bool{}
	eventually(t, func() bool {
		for _, d := range c.drain(queue) {
			got[string(d.Body)] = true
		}
		return len(got) == 8
	})
	if r := run.wait(); r.Stopped != nil || run.log.count("connecting to the broker again") > 0 {
		t.Errorf("stopped by %v, with the log %q", r.Stopped, run.log.lines)
	}
}

func TestBackPressureOnTheBroker(t *testing.T) { testBackPressure(t, onBroker(t), 6000) }

func TestBacklogOnTheBroker(t *testing.T) { testBacklog(t, onBroker(t)) }

func TestAProducerWaitsForAnotherProcess(t *testing.T) {
	const n = 15_000
	var sent, handled atomic.Int64
	name, o := newName(), onBroker(t)
	o.Backlog, o.Level = live.MinBacklog, live.Warning
	m := scripted(t, []model.Queue{link(t.Name(), 0, 1)}, producer(n, &sent), counter(t, &handled))
	writer := startProcess(t, m, o, name, 0)
	eventually(t, func() bool {
		before := sent.Load()
		time.Sleep(500 * time.Millisecond)
		return before > live.MinBacklog/4 && sent.Load()-before <= 1
	})
	if sent.Load() >= live.MinBacklog {
		t.Errorf("%d were sent with no reader", sent.Load())
	}
	reader := startProcess(t, m, o, name, 1)
	eventually(t, func() bool { return handled.Load() == n })
	writer.stop()
	reader.stop()
}

func TestAQueueThatNobodyEmptiesEndsTheRun(t *testing.T) {
	o := onBroker(t)
	o.Backlog = live.MinBacklog
	m := scripted(t, []model.Queue{link(t.Name(), 0)}, producer(1<<30, new(atomic.Int64)))
	wantError(t, must(live.Run(bounded(t), m, o))(t).Stopped, live.ErrBacklog.Error(), "queue "+t.Name())
}

func TestRefusedLogin(t *testing.T) {
	wantRefusal(t.Context(), t, "amqp://guest:secret@"+broker(t).Address, `refused the login of user "guest"`)
}

func TestTLS(t *testing.T) {
	source := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	source.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600))(t)
	p := newProxy(t, tls.NewListener(listen(t), &tls.Config{Certificates: source.TLS.Certificates}))
	o := live.Defaults()
	o.Broker = "amqps://" + p.Addr().String() + "?cacertfile=" + authority
	testCompetingReaders(t, o)
	wantRefusal(t.Context(), t, o.Broker+"&server_name_indication=other.invalid", "certificate is valid for")
}
