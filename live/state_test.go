package live_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dq/internal/engine"
	"dq/live"
	"dq/live/internal/store"
	"dq/model"
)

// A clerk counts its lives and the messages that it handles, and passes each message on.
type clerk struct {
	Lives, Handled int `dq:"durable"`
	Recent         int
}

func (k *clerk) Start(c *ctx) {
	k.Lives++
	c.Send(c.ID(), item{})
	c.Broadcast(item{})
}

func (k *clerk) Receive(c *ctx, from int, m item) {
	k.Handled++
	k.Recent++
	c.Send(from, m)
}

func clerks(t *testing.T, hosts int, properties ...model.Property) *model.Model {
	return must(model.New(model.Def[item]{Name: "clerks", Hosts: hosts, Properties: properties, Host: func(int) model.Host[item] { return new(clerk) }}))(t)
}

func countSteps(t *testing.T, m *model.Model, traces ...string) map[engine.MoveKind]int {
	t.Helper()
	replayed, counts := must(replay(m, traces...))(t), map[engine.MoveKind]int{}
	if replayed.Violation != nil || replayed.Fault != "" {
		t.Errorf("the replay has the violation %v and the fault %q", replayed.Violation, replayed.Fault)
	}
	for _, s := range replayed.Steps {
		counts[s.Kind]++
	}
	return counts
}

func TestARestartKeepsOnlyWhatIsDurable(t *testing.T) {
	// Each life loses the four messages in flight.
	testRestarts(t, live.Defaults(), func(misses int) bool { return misses == 2*4 })
}

func testRestarts(t *testing.T, o live.Options, rightMisses func(int) bool) {
	m := clerks(t, 2)
	o.State, o.Deliveries = filepath.Join(t.TempDir(), "new", "folder"), 100
	var recording bytes.Buffer
	for life := 1; life <= 3; life++ {
		// The second life is recorded although it does not ask.
		recording.Reset()
		o.Trace = &recording
		if life == 2 {
			o.Trace = nil
		}
		r := must(live.Run(bounded(t), m, o))(t)
		a, b := r.Nodes[0].Host().(*clerk), r.Nodes[1].Host().(*clerk)
		if a.Lives != life || a.Handled+b.Handled != 100*life || a.Recent+b.Recent != 100 || r.Resumed != (life > 1) || !errors.Is(r.Stopped, live.ErrDeliveries) {
			t.Fatalf("life %d ends with %+v and %+v, stopped by %v", life, a, b, r.Stopped)
		}
	}
	steps := countSteps(t, m, recording.String())
	if steps[engine.ReceiveMove] != 300 || steps[engine.DownMove] != 4 || steps[engine.UpMove] != 4 || !rightMisses(steps[engine.MissMove]) {
		t.Errorf("the replay has the steps %v", steps)
	}
}

func TestARestartDoesNotRenewRequests(t *testing.T) {
	m, o := brutes(t, 1, true), live.Defaults()
	o.State, o.Requests = t.TempDir(), []int{5}
	if first, second := runToRest(t, m, o), runToRest(t, m, o); first.Transmissions != 5 || second.Transmissions != 0 {
		t.Errorf("%d and then %d transmissions", first.Transmissions, second.Transmissions)
	}
	o.Requests = []int{6}
	_, err := live.Run(bounded(t), m, o)
	wantError(t, err, "another number of requests")
}

func TestARestartDoesNotJudgeWhatItHasForgotten(t *testing.T) {
	firstLife := func(nodes []*model.Node) bool { return nodes[0].Host().(*clerk).Lives == 1 }
	o := live.Defaults()
	o.State, o.Deliveries = t.TempDir(), 1
	m := clerks(t, 1, model.Property{Name: "once", Kind: model.Eventually, Holds: firstLife})
	for _, want := range [][]string{nil, {"once"}} {
		if r := must(live.Run(bounded(t), m, o))(t); r.Violation != nil || !slices.Equal(r.Unchecked, want) {
			t.Errorf("the violation is %v and %v is unchecked, want %v", r.Violation, r.Unchecked, want)
		}
	}
}

func TestAStoreThatDoesNotFitIsRefused(t *testing.T) {
	o := live.Defaults()
	o.State, o.Deliveries = t.TempDir(), 1
	must(live.Run(bounded(t), clerks(t, 2), o))(t)
	refuse := func(m *model.Model, o live.Options, why string) {
		t.Helper()
		_, err := live.Run(bounded(t), m, o)
		wantError(t, err, "cannot use the state in", why)
	}
	refuse(clerks(t, 3), o, "it is of clerks, with another protocol text, N or settings")
	traced, brokered := o, o
	traced.Trace, brokered.Broker = new(bytes.Buffer), "amqp://"+listen(t).Addr().String()
	refuse(clerks(t, 2), traced, "begun with no trace")
	refuse(clerks(t, 2), brokered, "used no broker")
	brokered.Name, brokered.Nodes = "name", []int{1}
	refuse(clerks(t, 2), brokered, "a process that ran host 0 and host 1")
	if r := must(live.Run(bounded(t), clerks(t, 2), o))(t); r.Nodes[0].Host().(*clerk).Lives != 2 {
		t.Error("a refusal has changed the store")
	}
	must(0, os.Truncate(filepath.Join(o.State, store.FileName), 0))(t)
	refuse(clerks(t, 2), o, "is damaged")
}
