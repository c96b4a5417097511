package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
)

// A scripted host runs a test's code at start-up, and keeps what it receives.
type scripted struct {
	start func(c *model.Ctx[string]) `dq:"-"`
	got   []string
}

func (s *scripted) Start(c *model.Ctx[string]) {
	if c.ID() == 0 {
		s.start(c)
	}
}

func (s *scripted) Receive(_ *model.Ctx[string], _ int, m string) { s.got = append(s.got, m) }
func (s *scripted) Timeout(*model.Ctx[string], int)               { s.got = append(s.got, "timeout") }

func scriptedDef(start func(c *model.Ctx[string])) model.Def[string] {
	return model.Def[string]{Name: "test", Hosts: 3, Host: func(int) model.Host[string] { return &scripted{start: start} }}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// walk visits every state of a model in the plainest way.
func walk(m *model.Model, scope model.Scope, visit func(w *engine.World, moves []engine.Move)) (states, transitions int) {
	seen := map[string]bool{}
	var queue []*engine.World
	add := func(w *engine.World) bool {
		if key := must(w.Key()); !seen[key] {
			seen[key], queue = true, append(queue, w)
		}
		return true
	}
	must(0, engine.EachInitial(m, scope, func(w *engine.World, _ [][]int) bool { return add(w) }))
	for ; len(queue) > 0; queue = queue[1:] {
		moves := must(queue[0].Moves())
		visit(queue[0], moves)
		for _, move := range moves {
			must(0, queue[0].EachOutcome(move, func(_ engine.Move, next *engine.World) bool {
				transitions++
				return add(next)
			}))
		}
	}
	return len(seen), transitions
}

// endings lists what the hosts have received in each state where no message or timer is left.
func endings(d model.Def[string], scope model.Scope) string {
	var all []string
	walk(must(model.New(d)), scope, func(w *engine.World, _ []engine.Move) {
		if !w.InFlight() && len(w.Nodes[0].Timers) == 0 {
			var hosts []string
			for _, n := range w.Nodes {
				hosts = append(hosts, strings.Join(n.Host().(*scripted).got, ""))
			}
			all = append(all, strings.Join(hosts, "/"))
		}
	})
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func TestWhatTheNetworkCanDo(t *testing.T) {
	two := scriptedDef(func(c *model.Ctx[string]) { c.Send(1, "a"); c.Send(1, "b") })
	timed := scriptedDef(func(c *model.Ctx[string]) { c.Send(0, "a"); c.SetTimer(0, 9); c.SetTimer(1, 9); c.StopTimer(1) })
	queued := scriptedDef(func(c *model.Ctx[string]) { c.Put(0, "a"); c.Send(1, "b") })
	queued.Queues = []model.Queue{{Name: "jobs", Writers: []int{0}, Readers: []int{1, 2}}}
	linked := scriptedDef(func(c *model.Ctx[string]) { c.Broadcast("a") })
	linked.Peers = func(id int) []int { return []int{(id + 2) % 3} }
	for _, c := range []struct {
		name  string
		def   model.Def[string]
		scope model.Scope
		want  string
	}{
		{"FIFO", two, model.Scope{}, "/ab/"},
		{"unordered", two, model.Scope{Unordered: true}, "/ab/ /ba/"},
		{"a loss", two, model.Scope{Budgets: model.Budgets{Lose: 1}}, "/a/ /ab/ /b/"},
		{"a duplicate", two, model.Scope{Budgets: model.Budgets{Duplicate: 1}}, "/aab/ /ab/ /abb/"},
		{"a crash", two, model.Scope{Budgets: model.Budgets{Crash: 1}}, "// /a/ /ab/"},
		{"no early timer", timed, model.Scope{}, "atimeout//"},
		{"an early timer", timed, model.Scope{Budgets: model.Budgets{Early: 1}}, "atimeout// timeouta//"},
		{"a queue is its own channel", queued, model.Scope{}, "/ab/ /b/a /ba/"},
		{"a broadcast", scriptedDef(func(c *model.Ctx[string]) { c.Broadcast("a") }), model.Scope{}, "/a/a"},
		{"a broadcast to peers", linked, model.Scope{}, "//a"},
		{"two choices", scriptedDef(func(c *model.Ctx[string]) { c.Send(1+c.Choose(2), fmt.Sprint(c.Choose(2))) }), model.Scope{}, "//0 //1 /0/ /1/"},
	} {
		if got := endings(c.def, c.scope); got != c.want {
			t.Errorf("%s: the endings are %q, want %q", c.name, got, c.want)
		}
	}
}

func TestThePlainGraphOfLamport(t *testing.T) {
	m := must(lamport.Protocol.New(2, nil))
	for requests, want := range map[int][2]int{1: {160, 230}, 2: {2417, 4248}} {
		states, transitions := walk(m, model.Scope{Requests: []int{requests}}, func(*engine.World, []engine.Move) {})
		if got := [2]int{states, transitions}; got != want {
			t.Errorf("%d requests give %v states and transitions, want %v", requests, got, want)
		}
	}
}

// Spinning is worked out from the loop's position; here it is set against running the loop.
func TestASpinningHostNeverEntersByPolling(t *testing.T) {
	spinning := 0
	walk(must(lamport.Protocol.New(2, nil)), model.Scope{Grain: model.StatementGrain}, func(w *engine.World, _ []engine.Move) {
		for _, n := range w.Nodes {
			alone := must(n.Clone())
			for i := 0; i < 30 && alone.Polling(); i++ {
				must(0, alone.Do(new(engine.Effects), engine.Move{Kind: engine.PollMove, Host: n.ID}, engine.Message{}, model.StatementGrain))
			}
			if n.Spinning() != alone.Polling() {
				t.Fatalf("at %+v, Spinning is %v", n.Loop, n.Spinning())
			} else if n.Spinning() {
				spinning++
			}
		}
	})
	if spinning == 0 {
		t.Error("no host ever spun")
	}
}

func TestAMoveThatIsNotEnabledChangesNothing(t *testing.T) {
	m := must(model.New(scriptedDef(func(c *model.Ctx[string]) { c.Send(1, "a"); c.Send(1, "b") })))
	w := must(engine.Initial(m, model.Scope{}, nil))
	before := must(w.Key())
	for _, move := range []engine.Move{
		{Kind: engine.ReceiveMove, Host: 1, Index: 1}, {Kind: engine.ReceiveMove, Host: 2}, {Kind: engine.ReceiveMove, Host: 3},
		{Kind: engine.LoseMove, Host: 1}, {Kind: engine.CrashMove}, {Kind: engine.TimerMove},
		{Kind: engine.RequestMove}, {Kind: engine.ReleaseMove}, {Kind: engine.OwnMove, Name: "none"},
	} {
		if err := w.Apply(move); !errors.Is(err, engine.ErrNotEnabled) || must(w.Key()) != before {
			t.Errorf("%+v: the error is %v", move, err)
		}
	}
}
