package trace_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/trace"
)

var update = flag.Bool("update", false, "rewrite the expected text and diagrams")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want := string(must(os.ReadFile(path))); got != want {
		t.Errorf("%s is out of date; `go test ./trace -update` rewrites it as\n%s", path, got)
	}
}

func written(t *trace.Trace, format trace.Format) string {
	var out bytes.Buffer
	return must(&out, t.Write(&out, format)).String()
}

func own(kind engine.MoveKind, host int) engine.Move { return engine.Move{Kind: kind, Host: host} }

func message(kind engine.MoveKind, host, from, index int) engine.Move {
	return engine.Move{Kind: kind, Host: host, From: from, Index: index}
}

// overtaking is Lamport's collision on an unordered network.
func overtaking() *trace.Trace {
	scope := model.DefaultScope()
	scope.Unordered = true
	return must(trace.New(must(lamport.Protocol.New(2, nil)), scope, nil, engine.Run{Moves: []engine.Move{
		own(engine.RequestMove, 0), own(engine.EnterMove, 0), own(engine.RequestMove, 1),
		message(engine.ReceiveMove, 0, 1, 0), message(engine.ReceiveMove, 1, 0, 1), own(engine.EnterMove, 1),
	}}))
}

// A clerk does a little of everything that a trace can show. Word is in all its names and values.
type clerk struct {
	word  string `dq:"-"`
	seen  map[string]int
	log   []string
	flips bool
}

type clerkCtx = model.Ctx[string]

func (h *clerk) Start(c *clerkCtx) {
	if c.ID() == 0 {
		c.SetTimer(0, 5)
		c.Broadcast(h.word)
		c.Put(0, "job")
	}
}

func (h *clerk) Receive(c *clerkCtx, _ int, m string) {
	if h.seen[m]++; h.seen[m] > 1 {
		c.Drop()
	}
}

func (h *clerk) Timeout(c *clerkCtx, _ int) {
	c.Send(c.ID(), "note")
	c.Multicast([]int{1, 2}, "again")
}

func (h *clerk) Steps(s *model.Steps[string]) {
	s.Add("flip", func(c *clerkCtx) { c.Lane(h.word); h.flips = !h.flips })
	s.AddEvent(h.word, func(c *clerkCtx) {
		c.Label("forget " + h.word)
		clear(h.seen)
		h.log = append(h.log, []string{"no", h.word}[c.Choose(2)])
	})
	s.AddEvent("break", func(*clerkCtx) { panic("broken") })
}

func clerks(word string) *model.Model {
	return must(model.New(model.Def[string]{
		Name: word, Hosts: 3, HostNames: []string{"boss", word, "temp"}, TimerNames: []string{word},
		Host:       func(int) model.Host[string] { return &clerk{word: word, seen: map[string]int{}} },
		Queues:     []model.Queue{{Name: word, Writers: []int{0}, Readers: []int{1, 2}}},
		Properties: []model.Property{{Name: word, Kind: model.Eventually, Holds: func([]*model.Node) bool { return false }}},
	}))
}

var clerkScope = model.Scope{Budgets: model.Budgets{Lose: 1, Duplicate: 1, Crash: 2, Early: 1}}

// everything has each kind of step and mark, and ends in a loop.
func everything(word string) *trace.Trace {
	flip := engine.Move{Kind: engine.OwnMove, Host: 1, Name: "flip"}
	return must(trace.New(clerks(word), clerkScope, nil, engine.Run{Start: [][]int{{1}}, Loop: 2, Moves: []engine.Move{
		message(engine.DuplicateMove, 1, 0, 0), message(engine.ReceiveMove, 1, 0, 0),
		{Kind: engine.ReceiveMove, Host: 2, Port: 1}, own(engine.CrashMove, 2), own(engine.TimerMove, 0),
		message(engine.LoseMove, 1, 0, 0), message(engine.ReceiveMove, 0, 0, 0), own(engine.CrashMove, 0),
		{Kind: engine.EventMove, Host: 1, Name: word, Choices: []int{1}}, flip, flip,
	}}))
}

// window is a timed run of which two steps and a long wait come before the window.
func window() *trace.Trace {
	m, scope := must(lamport.Protocol.New(2, nil)), model.Scope{Requests: []int{model.Unlimited}, Grain: model.StatementGrain}
	w := must(engine.Initial(m, scope, nil))
	r := must(trace.NewRecorder(m, scope, nil, nil))
	for i, e := range []trace.Event{
		{Move: own(engine.RequestMove, 1)}, {Move: own(engine.PollMove, 1), Repeat: 6_000_000_000_000},
		{Move: message(engine.ReceiveMove, 0, 1, 0)}, {Move: own(engine.PollMove, 1), Repeat: 12},
		{Move: message(engine.ReceiveMove, 1, 0, 0)}, {Move: own(engine.PollMove, 1), Repeat: 8},
	} {
		e.Tick, e.Message = int64(10*i), w.MessageOf(e.Move)
		must(0, w.Apply(e.Move))
		if i < 3 {
			must(0, r.Skip(e))
		} else {
			must(0, r.Add(e))
		}
	}
	return must(r.Trace())
}
