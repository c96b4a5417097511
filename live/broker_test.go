//go:build long

package live_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"dq/internal/testenv"
	"dq/live"
	"dq/live/rabbit"
	"dq/model"
)

// The tests share one broker, and so run one after another.
var shared struct {
	once   sync.Once
	broker *rabbit.Broker
	err    error
}

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.broker != nil {
		shared.broker.Stop()
	}
	os.Exit(code)
}

// startBroker makes quorum the default type of queue where that can be done, as
// some hosted brokers have it. So RabbitMQ 3 tests one type, and 4 the other.
func startBroker() (*rabbit.Broker, error) {
	b, err := rabbit.Start(context.Background(), 0)
	if err != nil {
		return nil, err
	}
	connection, err := amqp.Dial(b.URL())
	if err != nil {
		return b, err
	}
	defer connection.Close()
	if version := connection.Properties["version"].(string); !strings.HasPrefix(version, "3.") {
		err = b.Control("update_vhost_metadata", "/", "--default-queue-type", "quorum")
	}
	return b, err
}

// control changes the broker, until the test ends and undo is run.
func control(t *testing.T, change, undo string) {
	t.Helper()
	must(0, broker(t).Control(strings.Fields(change)...))(t)
	t.Cleanup(func() { must(0, broker(t).Control(strings.Fields(undo)...))(t) })
}

func broker(t *testing.T) *rabbit.Broker {
	t.Helper()
	shared.once.Do(func() { shared.broker, shared.err = startBroker() })
	if errors.Is(shared.err, rabbit.ErrNotInstalled) {
		testenv.Missing(t, "rabbitmq-server")
	}
	return must(shared.broker, shared.err)(t)
}

func onBroker(t *testing.T) live.Options {
	o := live.Defaults()
	o.Broker = broker(t).URL()
	return o
}

// A client is an outside program on the broker.
type client struct {
	t          *testing.T
	connection *amqp.Connection
}

func newClient(t *testing.T) client {
	connection := must(amqp.Dial(broker(t).URL()))(t)
	t.Cleanup(func() { _ = connection.Close() })
	return client{t, connection}
}

func (c client) channel() *amqp.Channel { return must(c.connection.Channel())(c.t) }

func (c client) declare(queue string, durable bool, arguments amqp.Table) {
	must(c.channel().QueueDeclare(queue, durable, false, false, false, arguments))(c.t)
}

func (c client) publish(queue string, headers amqp.Table, bodies ...string) {
	ch := c.channel()
	must(0, ch.Confirm(false))(c.t)
	for _, body := range bodies {
		must(ch.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{Headers: headers, Body: []byte(body)}))(c.t).Wait()
	}
}

// depth is -1 if there is no such queue.
func (c client) depth(queue string) int {
	ch := c.channel()
	defer ch.Close()
	q, err := ch.QueueDeclarePassive(queue, false, false, false, false, nil)
	if err != nil {
		return -1
	}
	return q.Messages
}

func (c client) drain(queue string) (all []amqp.Delivery) {
	for ch := c.channel(); ; {
		d, ok, _ := ch.Get(queue, true) // a queue that is not there has no messages
		if !ok {
			return all
		}
		all = append(all, d)
	}
}

// A process is a run of some nodes, in the background.
type process struct {
	t      *testing.T
	trace  bytes.Buffer
	log    logBook
	cancel context.CancelFunc
	done   chan struct{}
	result *live.Result
	err    error
}

func newName() string { return rand.Text()[:8] }

func startProcess(t *testing.T, m *model.Model, o live.Options, name string, nodes ...int) *process {
	ctx, cancel := context.WithCancel(bounded(t))
	p := &process{t: t, cancel: cancel, done: make(chan struct{})}
	o.Name, o.Nodes, o.Log = name, nodes, p.log.add
	if o.Level <= live.Info {
		o.Trace = &p.trace
	}
	go func() {
		defer close(p.done)
		p.result, p.err = live.Run(ctx, m, o)
	}()
	t.Cleanup(func() {
		cancel()
		<-p.done
	})
	return p
}

func (p *process) wait() *live.Result {
	p.t.Helper()
	<-p.done
	return must(p.result, p.err)(p.t)
}

func (p *process) stop() *live.Result {
	p.t.Helper()
	p.cancel()
	r := p.wait()
	if !errors.Is(r.Stopped, context.Canceled) {
		p.t.Errorf("the process was stopped by %v", r.Stopped)
	}
	return r
}

func (p *process) awaitLog(part string, times int) {
	p.t.Helper()
	eventually(p.t, func() bool { return p.log.count(part) >= times })
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for began := time.Now(); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			t.Fatal("gave up waiting")
		}
	}
}

// A proxy stands between a run and the tests' broker, to cut the connections.
type proxy struct {
	net.Listener
	mutex sync.Mutex
	open  []net.Conn
}

func newProxy(t *testing.T, l net.Listener) *proxy {
	p, address := &proxy{Listener: l}, broker(t).Address
	t.Cleanup(p.cut)
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", address)
			if err != nil {
				_ = near.Close()
				continue
			}
			p.mutex.Lock()
			p.open = append(p.open, near, far)
			p.mutex.Unlock()
			for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
				go func() {
					_, _ = io.Copy(ends[0], ends[1])
					_ = ends[0].Close()
				}()
			}
		}
	}()
	return p
}

func (p *proxy) cut() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, c := range p.open {
		_ = c.Close()
	}
	p.open = nil
}
