package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/trace"
)

// A voter votes for whoever asks first, and forgets that when it goes down.
type voter struct {
	asked int `dq:"durable"`
	voted bool
}

const shortTimer, longTimer = 0, 1

func (h *voter) Receive(c *model.Ctx[string], from int, m string) {
	switch m {
	case "vote":
		c.Answer(from)
	case "ask":
		h.asked++
		if !h.voted {
			h.voted = true
			c.Emit("voted")
			c.Send(from, "vote")
		}
	}
}

func (h *voter) Timeout(*model.Ctx[string], int) {}

func (h *voter) Steps(s *model.Steps[string]) {
	s.AddEvent("stand", func(c *model.Ctx[string]) {
		c.Call("stand", struct{ Term int }{1})
		c.Send(2, "ask")
	})
	s.AddEvent("greet", func(c *model.Ctx[string]) { c.Send(2, "hello") })
	s.AddEvent("wait", func(c *model.Ctx[string]) {
		c.SetTimer(shortTimer, 10)
		c.SetTimerBetween(longTimer, 100, 200)
	})
}

// A tally is a monitor that counts the votes.
type tally struct{ votes int }

func (m *tally) Observe(int, string) { m.votes++ }

func voters() *model.Model {
	votes := func(nodes []*model.Node) int { return nodes[3].Host().(*tally).votes }
	return must(model.New(model.Def[string]{
		Name: "voters", Hosts: 3, HostNames: []string{"a", "b", "c"}, TimerNames: []string{"short", "long"},
		Host:     func(int) model.Host[string] { return new(voter) },
		Monitors: []model.MonitorDef[string]{{Name: "tally", New: func() model.Monitor[string] { return new(tally) }}},
		Properties: []model.Property{
			{Name: "one-vote", Holds: func(nodes []*model.Node) bool { return votes(nodes) <= 1 }},
			{Name: "not-two", Holds: func(nodes []*model.Node) bool { return votes(nodes) != 2 }},
		},
	}))
}

func event(host int, name string) engine.Move {
	return engine.Move{Kind: engine.EventMove, Host: host, Name: name}
}

func fixtures() map[string]*trace.Trace {
	run := func(scope model.Scope, moves ...engine.Move) *trace.Trace {
		return must(trace.New(voters(), scope, nil, engine.Run{Moves: moves}))
	}
	return map[string]*trace.Trace{
		"overtaking": overtaking(), "everything": everything("hello"), "window": window(), "faults": faults(), "faulty-window": faultyWindow(),
		"any": run(model.Scope{Any: true},
			event(0, "greet"), event(0, "stand"), event(0, "greet"),
			message(engine.ReceiveMove, 2, 0, 1), message(engine.ReceiveMove, 2, 0, 1),
			message(engine.ReceiveMove, 2, 0, 0), message(engine.ReceiveMove, 2, 0, 0), message(engine.ReceiveMove, 2, 0, 0)),
		"drift": run(model.Scope{Timed: true, Drift: 0.05, Budgets: model.Budgets{Pause: 1}},
			event(0, "wait"), event(1, "wait"), own(engine.PauseMove, 1), own(engine.TimerMove, 0),
			engine.Move{Kind: engine.TimerMove, Timer: longTimer}, own(engine.TimerMove, 1)),
	}
}

var (
	faultyScope = model.Scope{Budgets: model.Budgets{Restart: 1, Partition: 1}}
	faultyMoves = []engine.Move{
		event(0, "stand"), message(engine.ReceiveMove, 2, 0, 0), event(1, "greet"), {Kind: engine.SplitMove, Side: []int{1}},
		message(engine.MissMove, 2, 1, 0), message(engine.ReceiveMove, 0, 2, 0), {Kind: engine.HealMove},
		own(engine.DownMove, 2), event(0, "greet"), message(engine.MissMove, 2, 0, 0), own(engine.UpMove, 2),
		event(1, "stand"), message(engine.ReceiveMove, 2, 1, 0),
	}
)

// faults has a split, a restart, a monitor, operations, and two violations at once.
func faults() *trace.Trace {
	return must(trace.New(voters(), faultyScope, nil, engine.Run{Moves: faultyMoves}))
}

// faultyWindow is the same run with ticks, in a window that opens while the hosts are split.
func faultyWindow() *trace.Trace { return record(voters(), faultyScope, faultyMoves, 4) }

// record makes a window of a run with a step every 10 ticks.
func record(m *model.Model, scope model.Scope, moves []engine.Move, skipped int) *trace.Trace {
	w, r := must(engine.Initial(m, scope, nil)), must(trace.NewRecorder(m, scope, nil, nil))
	for i, move := range moves {
		e := trace.Event{Move: move, Message: w.MessageOf(move), Tick: int64(10 * i)}
		must(0, w.Apply(move))
		if i < skipped {
			must(0, r.Skip(e))
		} else {
			must(0, r.Add(e))
		}
	}
	return must(r.Trace())
}

func TestADiagramShowsTheSplitAndWhoIsDown(t *testing.T) {
	for name, want := range map[string][]string{
		"faults":        {"down 8-11", "split 4-7", "split 4-7"},
		"faulty-window": {"down 4-7", "split 0-3", "split 0-3"},
	} {
		var got []string
		d := fixtures()[name].Diagram()
		for _, part := range d.Parts {
			for _, bar := range d.Bars {
				if strings.Contains(part.SVG, `class="`+bar+`"`) {
					got = append(got, fmt.Sprintf("%s %d-%d", bar, part.From, part.To))
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the bars %v, want %v", name, got, want)
		}
	}
}

// A lamp is switched by events, and may in the end be put away.
type lamp struct{ on, away, cycles bool }

func (h *lamp) Receive(*model.Ctx[string], int, string) {}

func (h *lamp) Steps(s *model.Steps[string]) {
	if !h.away {
		s.AddEvent("switch", func(*model.Ctx[string]) { h.on = !h.on })
	}
	if !h.away && !h.cycles {
		s.AddEvent("put away", func(*model.Ctx[string]) { h.away = true })
	}
}

func lampThat(kind model.PropertyKind, cycles bool) *model.Model {
	return must(model.New(model.Def[string]{
		Name: "lamp", Hosts: 1, Host: func(int) model.Host[string] { return &lamp{cycles: cycles} },
		Properties: []model.Property{{Name: "on", Kind: kind, Holds: func(nodes []*model.Node) bool { return nodes[0].Host().(*lamp).on }}},
	}))
}

func TestAWindowKnowsWhatIsOwed(t *testing.T) {
	m, flip, away := lampThat(model.Eventually, false), event(0, "switch"), event(0, "put away")
	for _, c := range []struct {
		about    string
		moves    []engine.Move
		skipped  int
		violated bool
	}{
		{"at rest, and never on", []engine.Move{away}, 0, true},
		{"on only before the window", []engine.Move{flip, flip, away}, 2, false},
		{"not on yet, in a run that goes on", nil, 0, false},
	} {
		run := record(m, model.Scope{}, c.moves, c.skipped)
		if (run.Violation != nil) != c.violated {
			t.Errorf("%s: %v", c.about, run)
		}
		if c.moves == nil {
			continue // a window of nothing is saved as a whole run
		}
		if again := must(must(trace.Read(strings.NewReader(written(run, trace.JSON)))).Replay(m)); again.String() != run.String() {
			t.Errorf("%s: it replays as %v", c.about, again)
		}
	}
}

func TestATrapIsSavedAndJudgedAfresh(t *testing.T) {
	run := must(trace.New(lampThat(model.Finally, true), model.Scope{}, nil, engine.Run{Trapped: true}))
	f := must(trace.Read(strings.NewReader(written(run, trace.JSON))))
	if got := must(f.Replay(run.Model())).Conclusion(); !strings.HasPrefix(got, "on is violated: the system keeps coming back to this state") {
		t.Errorf("the conclusion is %q", got)
	}
	if got := must(f.Replay(lampThat(model.Finally, false))); got.Violation != nil {
		t.Errorf("a state that can be left for good gives %v", got)
	}
}

func TestAPlayerMayGoOnFromWhereTheRunCouldStop(t *testing.T) {
	p := must(trace.NewPlayer(lampThat(model.Eventually, false), model.Scope{}, nil, nil))
	if run := must(p.Trace(0, false)); run.Violation == nil || p.Ended() {
		t.Fatalf("stopping at once gives %v, and Ended is %v", run, p.Ended())
	}
	must(0, p.Take(event(0, "switch")))
	if run := must(p.Trace(0, false)); run.Violation != nil {
		t.Error(run)
	}
}

// A client of a register that keeps nothing: a put is answered at once, and a get always with none.
type client struct{ open bool }

func (h *client) Receive(*model.Ctx[string], int, string) {}

func (h *client) Steps(s *model.Steps[string]) {
	if h.open {
		s.Add("end", func(c *model.Ctx[string]) { h.open = false; c.Answer(nil) })
		return
	}
	s.AddEvent("put", func(c *model.Ctx[string]) { h.open = true; c.Call("put", map[string]int{"value": 1}) })
	s.AddEvent("get", func(c *model.Ctx[string]) { h.open = true; c.Call("get", nil) })
}

func clients(hosts int) *model.Model {
	return must(model.New(model.Def[string]{
		Name: "clients", Hosts: hosts, Host: func(int) model.Host[string] { return new(client) },
		Properties: []model.Property{{Name: "atomic", Linearizable: model.GetPutCAS()}},
	}))
}

func end(host int) engine.Move { return engine.Move{Kind: engine.OwnMove, Host: host, Name: "end"} }

func TestAStaleReadIsShownAsBars(t *testing.T) {
	m, moves := clients(2), []engine.Move{event(0, "put"), end(0), event(1, "get"), end(1)}
	p := must(trace.NewPlayer(m, model.Scope{}, nil, nil))
	for _, move := range moves {
		must(0, p.Take(move))
	}
	for made, run := range map[string]*trace.Trace{
		"whole": must(trace.New(m, model.Scope{}, nil, engine.Run{Moves: moves})), "by a player": must(p.Trace(0, false)),
		"in a window that lacks the put": record(m, model.Scope{}, moves, 2),
	} {
		const want = `
host 0  |---|          put(value=1)
host 1          |---|  get() = none  <- no order explains this

atomic is violated: no order of the operations explains the answer none to host 1's get(), which could only be 1
`
		if !strings.HasSuffix(run.String(), want) {
			t.Errorf("%s:\n%v", made, run)
		}
		for _, svg := range []string{run.Timeline(), written(run, trace.SVG)} {
			if _, text := elements(t, svg); strings.Count(svg, `<rect class="span`) != 2 || !strings.Contains(text, "get() = none: no order explains this") {
				t.Errorf("%s: %s", made, svg)
			}
		}
	}
}

// The search's monitor could not follow so many operations at once.
func TestARunWithManyClientsCanBeShown(t *testing.T) {
	m := clients(16)
	r := must(trace.NewRecorder(m, model.Scope{}, nil, nil))
	for _, move := range []func(int) engine.Move{func(host int) engine.Move { return event(host, "put") }, end} {
		for host := range m.Hosts {
			must(0, r.Add(trace.Event{Move: move(host)}))
		}
	}
	run := must(r.Trace())
	if err := run.EachState(func(int, *engine.World) {}); err != nil || len(run.Steps) != 32 || run.Conclusion() != "" {
		t.Errorf("%v\n%v", err, run)
	}
}

func TestATraceSaysWhenItsHistoryIsUndecided(t *testing.T) {
	for hosts, undecided := range map[int]bool{16: false, 80: true} {
		var run engine.Run
		for host := range hosts {
			run.Moves = slices.Insert(append(run.Moves, end(host)), 0, event(host, "get"))
		}
		if got := must(trace.New(clients(hosts), model.Scope{}, nil, run)); (got.Undecided != nil) != undecided || got.Violation != nil {
			t.Errorf("with %d clients, %q is undecided and %v violated", hosts, got.Undecided, got.Violation)
		}
	}
}
