package live_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dq/internal/engine"
	"dq/live"
	"dq/model"
	"dq/trace"
)

type item struct{ N int }

type ctx = model.Ctx[item]

// A script is a host whose behaviour a test gives as functions.
type script struct {
	Count int
	Got   []int

	start   func(s *script, c *ctx)                   `dq:"-"`
	receive func(s *script, c *ctx, from int, m item) `dq:"-"`
	steps   func(s *script, add *model.Steps[item])   `dq:"-"`
	timeout func(s *script, c *ctx, timer int)        `dq:"-"`
}

func (s *script) Start(c *ctx) {
	if s.start != nil {
		s.start(s, c)
	}
}

func (s *script) Receive(c *ctx, from int, m item) { s.receive(s, c, from, m) }

func (s *script) Steps(add *model.Steps[item]) {
	if s.steps != nil {
		s.steps(s, add)
	}
}

func (s *script) Timeout(c *ctx, timer int) { s.timeout(s, c, timer) }

// scripted names its hosts a, b, c and so on.
func scripted(t testing.TB, queues []model.Queue, scripts ...script) *model.Model {
	t.Helper()
	return must(model.New(model.Def[item]{
		Name: "scripted", Hosts: len(scripts), Queues: queues, HostNames: strings.Split("abcdefgh"[:len(scripts)], ""),
		Host: func(id int) model.Host[item] { s := scripts[id]; return &s },
	}))(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// producer puts 1 to n in queue 0, one in each step of its own.
func producer(n int, sent *atomic.Int64) script {
	return script{steps: func(s *script, add *model.Steps[item]) {
		if s.Count < n {
			add.Add("produce", func(c *ctx) {
				s.Count++
				sent.Add(1)
				c.Put(0, item{s.Count})
			})
		}
	}}
}

// counter fails on any message but the next of 1, 2, 3 and so on.
func counter(t testing.TB, handled *atomic.Int64) script {
	return script{receive: func(s *script, _ *ctx, _ int, m item) {
		s.Count++
		if m.N != s.Count {
			t.Errorf("got message %d, want %d", m.N, s.Count)
			s.Count = m.N
		}
		handled.Add(1)
	}}
}

var collector = script{receive: func(s *script, _ *ctx, _ int, m item) { s.Got = append(s.Got, m.N) }}

func link(name string, from int, to ...int) model.Queue {
	return model.Queue{Name: name, Writers: []int{from}, Readers: to}
}

func stateOf(r *live.Result, i int) *script { return r.Nodes[i].Host().(*script) }

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// bounded ends a run that hangs.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func runToRest(t *testing.T, m *model.Model, o live.Options) *live.Result {
	t.Helper()
	r := must(live.Run(bounded(t), m, o))(t)
	if r.Stopped != nil || r.Violation != nil {
		t.Fatalf("the run is not at rest: stopped by %v, violation %v", r.Stopped, r.Violation)
	}
	return r
}

func replay(m *model.Model, texts ...string) (*trace.Trace, error) {
	var files []*trace.File
	for _, text := range texts {
		file, err := trace.Read(strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return live.Replay(m, files, nil)
}

// wantReplay checks that traces form a run of the model with no violation, and with so many deliveries.
func wantReplay(t *testing.T, m *model.Model, deliveries int64, traces ...*bytes.Buffer) {
	t.Helper()
	var texts []string
	for _, b := range traces {
		texts = append(texts, b.String())
	}
	replayed := must(replay(m, texts...))(t)
	for _, s := range replayed.Steps {
		if s.Kind == engine.ReceiveMove {
			deliveries--
		}
	}
	if replayed.Violation != nil || replayed.Fault != "" || deliveries != 0 {
		t.Errorf("the replay has the violation %v and the fault %q, and lacks %d deliveries", replayed.Violation, replayed.Fault, deliveries)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

type logBook struct {
	mutex sync.Mutex
	lines []string
}

func (l *logBook) add(e live.Entry) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lines = append(l.lines, e.Level.String()+" "+e.Node+": "+e.Text)
}

func (l *logBook) count(part string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(l.lines), func(line string) bool { return !strings.Contains(line, part) }))
}
