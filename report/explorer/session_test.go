package explorer

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/random"
	"dq/report/viewer"
	"dq/spec"
	"dq/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func subjectOf(m *model.Model, scope model.Scope) Subject {
	o := explore.Defaults()
	o.Scope = scope
	return Subject{m, o}
}

func yaml(text string, hosts int) *model.Model {
	return must(must(spec.Load("model.yml", []byte(text))).New(hosts, nil))
}

func example(name string, hosts int) *model.Model {
	return yaml(string(must(os.ReadFile("../../examples/"+name))), hosts)
}

// A client asks one session about one subject.
type client struct {
	*testing.T
	session Session
	subject Subject
}

func ask[Reply any](c *client, r Request) Reply {
	c.Helper()
	reply, err := c.session.Answer(c.Context(), c.subject, r, func(string) {})
	if err != nil {
		c.Fatalf("%s: %v", r.Action, err)
	}
	return reply.(Reply)
}

// take adds the first choice that has some text.
func (c *client) take(run Run, text string) Run {
	c.Helper()
	list := ask[*choices](c, Request{Action: "choices", Run: run, At: len(run.Moves)}).List
	i := slices.IndexFunc(list, func(ch choice) bool { return strings.Contains(ch.Actor+" "+ch.Text+" | "+ch.Outcome, text) })
	if i < 0 {
		c.Fatalf("no choice has %q: %v", text, list)
	}
	if list[i].Move == nil {
		return Run{Start: list[i].Start}
	}
	run.Moves = append(slices.Clip(run.Moves), *list[i].Move)
	return run
}

func jsonOf(value any) string { return string(must(json.Marshal(value))) }

func sorted(parts []trace.Part) []trace.Part {
	return slices.SortedFunc(slices.Values(parts), func(a, b trace.Part) int { return strings.Compare(a.SVG, b.SVG) })
}

// However a user gets to a run, the page has what a report of that run would.
func TestWhatIsKeptBetweenRequestsChangesNothing(t *testing.T) {
	for seed := range uint64(40) {
		given, dice := random.Rich(seed), rand.New(rand.NewPCG(seed, 0))
		c := &client{T: t, subject: subjectOf(given.Model, given.Scope)}
		var run Run
		var frames []viewer.Frame
		var parts []trace.Part
		version, lanes := "", ""
		for range 12 {
			at := max(len(run.Moves)-dice.IntN(4)/2, 0)
			list := ask[*choices](c, Request{Action: "choices", Run: run, At: at}).List
			run.Moves = slices.Clone(run.Moves[:at])
			if list = slices.DeleteFunc(list, func(ch choice) bool { return ch.Move == nil }); len(list) > 0 {
				run.Moves = append(run.Moves, *list[dice.IntN(len(list))].Move)
			}
			v := ask[*view](c, Request{Action: "show", Run: run, Known: min(at+1, len(frames)), Version: version, Lanes: lanes})
			// This is what web/explorer.js does with a view.
			d := v.Shown.Diagram
			frames, version, lanes = slices.Concat(frames[:v.Shown.Known], v.Shown.Frames), v.Version, d.Lanes
			parts = slices.Concat(slices.DeleteFunc(parts, func(p trace.Part) bool { return p.To >= d.Since }), d.Parts)
			v.Shown.Known, v.Shown.Frames, d.Since, d.Parts = 0, frames, 0, sorted(parts)
			want := must(viewer.RunOf(must(trace.New(given.Model, given.Scope, nil, engine.Run{Moves: run.Moves}))))
			want.Diagram.Parts = sorted(want.Diagram.Parts)
			if jsonOf(v.Shown) != jsonOf(want) || v.Misfit != "" {
				t.Fatalf("seed %d: %s\nthe explorer has %s\nthe report has   %s", seed, v.Misfit, jsonOf(v.Shown), jsonOf(want))
			}
		}
	}
}

func TestTheChoicesAreTheEnabledStepsWithEveryFault(t *testing.T) {
	budgets := model.Budgets{Lose: 1, Duplicate: 1, Crash: 1, Restart: 1, Partition: 1}
	c := &client{T: t, subject: subjectOf(must(lamport.Protocol.New(2, nil)), model.Scope{Budgets: budgets})}
	var got []string
	for _, ch := range ask[*view](c, Request{Action: "show", Run: c.take(Run{}, "host 1 requests")}).Choices.List {
		got = append(got, map[bool]string{true: "! "}[ch.Fault]+ch.Actor+" "+ch.Text)
	}
	want := []string{
		"host 0 requests, sends request(0) to host 1",
		"host 0 receives request(0) from host 1, sends ack(1) to host 1",
		"! host 0 receives request(0) from host 1, DUPLICATED (a copy stays in flight), sends ack(1) to host 1",
		"! network LOSES request(0) from host 1 to host 0",
		"! host 0 CRASHES; the message to it vanishes",
		"! host 0 GOES DOWN",
		"! network SPLITS host 0 from host 1",
		"! host 1 CRASHES for good",
		"! host 1 GOES DOWN, forgets ticket and msgq",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the choices are\n%s", strings.Join(got, "\n"))
	}
}

const dice = `
templates:
  t:
    variables: {first: 0, n: 0}
    init: {do: "self.first = choose([1, 2])"}
    rules: {roll: {when: self.n == 0, do: "self.n = 6 // choose([1, 2, 0])"}}
matrix: {a: {template: t}}
`

func TestEachOutcomeCanBeChosenEvenOneThatFails(t *testing.T) {
	c := &client{T: t, subject: subjectOf(yaml(dice, 0), model.Scope{})}
	started := c.take(Run{}, "first=2")
	if text := ask[string](c, Request{Action: "save", Run: c.take(started, "n=3"), Name: "t.txt"}); !strings.Contains(text, "first=2") || !strings.Contains(text, "n=3") {
		t.Error(text)
	}
	v := ask[*view](c, Request{Action: "show", Run: c.take(started, "FAILS")})
	if !strings.Contains(v.Shown.Conclusion, "division by zero") || v.Moves != 1 || v.Misfit != "" {
		t.Errorf("%d moves end in %q; %s", v.Moves, v.Shown.Conclusion, v.Misfit)
	}
}

func TestARunThatNoLongerFitsIsCutShort(t *testing.T) {
	c := &client{T: t, subject: subjectOf(must(lamport.Protocol.New(2, nil)), model.Scope{Budgets: model.Budgets{Lose: 1}})}
	run := c.take(c.take(Run{}, "host 0 requests"), "LOSES")
	old := ask[*view](c, Request{Action: "show", Run: run})
	c.subject.Options.Scope.Lose = 0
	v := ask[*view](c, Request{Action: "show", Run: run, Known: 3, Version: old.Version})
	if v.Moves != 1 || v.Shown.Known != 0 || v.Misfit != "step 2 no longer fits: the step is not enabled: its budget is spent" {
		t.Errorf("%d moves and %d known frames are left: %s", v.Moves, v.Shown.Known, v.Misfit)
	}
}

func TestACheckGivesItsCounterexampleWithItsLoop(t *testing.T) {
	c := &client{T: t, subject: subjectOf(example("unfair-token.yml", 2), model.DefaultScope())}
	found := ask[*finding](c, Request{Action: "check"})
	v := ask[*view](c, Request{Action: "show", Run: *found.Run})
	if found.Verdict.Word != "Violated" || v.Shown.Loop != 4 || !strings.HasPrefix(v.Shown.Conclusion, "starvation") {
		t.Errorf("%v, with a loop of %d: %s", found.Verdict, v.Shown.Loop, v.Shown.Conclusion)
	}
	saved := must(trace.Read(strings.NewReader(ask[string](c, Request{Action: "save", Run: *found.Run, Name: "t.json"}))))
	if again := must(saved.Replay(c.subject.Model)); again.Conclusion() != v.Shown.Conclusion {
		t.Errorf("the saved run replays as\n%v", again)
	}
}

func TestTheShortestWayBeginsAtTheStepThatIsShown(t *testing.T) {
	const goal = "a-request-is-deferred"
	c := &client{T: t, subject: subjectOf(example("ricart-agrawala.yml", 2), model.Scope{Requests: []int{1}, Budgets: model.Budgets{Lose: 1}})}
	var run Run
	for _, text := range []string{"peer1 requests", "peer0 receives", "peer1 receives", "peer1 releases", "peer0 requests", "peer1 receives", "peer0 receives"} {
		run = c.take(run, text)
	}
	for _, want := range []struct {
		at, steps   int
		goal, about string
	}{
		{1, 2, "", "From step 1, the shortest way to a violation takes 1 step."},
		{3, 5, goal, "From step 3, the shortest way to a-request-is-deferred takes 2 steps."},
		{4, 0, goal, "From here there is no way to a-request-is-deferred in this scope."},
		{7, 0, "", "From here there is no way to a violation in this scope."},
	} {
		found := ask[*finding](c, Request{Action: "seek", Run: run, At: want.at, Name: want.goal})
		if found.About != want.about || (found.Run == nil) != (want.steps == 0) {
			t.Errorf("%s, want %s", found.About, want.about)
		} else if found.Run != nil && (len(found.Run.Moves) != want.steps || jsonOf(found.Run.Moves[:want.at]) != jsonOf(run.Moves[:want.at])) {
			t.Errorf("%s The run is %v", found.About, found.Run)
		}
	}
}

func TestRandomStepsGoOnFromTheStepThatIsShown(t *testing.T) {
	c := &client{T: t, subject: subjectOf(example("ricart-agrawala.yml", 3), model.Scope{Requests: []int{model.Unlimited}})}
	first := ask[*Run](c, Request{Action: "wander", Number: 30})
	second := ask[*Run](c, Request{Action: "wander", Run: *first, At: 10, Number: 40})
	v := ask[*view](c, Request{Action: "show", Run: *second})
	if len(first.Moves) != 30 || v.Moves != 50 || !reflect.DeepEqual(first.Moves[:10], second.Moves[:10]) {
		t.Errorf("the runs have %d and %d moves; %s", len(first.Moves), v.Moves, v.Misfit)
	}
}

func TestEachStateOfTheGraphCanBeVisited(t *testing.T) {
	c := &client{T: t, subject: subjectOf(must(lamport.Protocol.New(2, nil)), model.DefaultScope())}
	p := ask[*picture](c, Request{Action: "graph"})
	for number, state := range p.Graph.States {
		run := ask[*Run](c, Request{Action: "visit", Number: number})
		again := ask[*picture](c, Request{Action: "graph", Run: *run, Version: p.Version})
		if again.Graph != nil || len(again.Visits) != state.Depth+1 || again.Visits[state.Depth] != number {
			t.Fatalf("the way to state %d visits %v", number, again.Visits)
		}
	}
	c.subject.Model = must(lamport.Protocol.New(3, nil))
	if large := ask[*picture](c, Request{Action: "graph", Version: p.Version}); !strings.Contains(large.TooLarge, "more than 400 states") {
		t.Errorf("three hosts give %q", large.TooLarge)
	}
}

// FuzzAnswer gives the session what a damaged link could hold. It may refuse, but never by way of a panic.
func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{
		`{"action":"show","run":{"moves":[{"kind":"request","host":1},{"kind":"receive","host":0,"from":1}],"loop":2},"known":99}`,
		`{"action":"show","run":{"moves":[{"kind":"receive","host":0,"from":7,"port":9,"index":-1}],"trapped":true}}`,
		`{"action":"show","run":{"moves":[{"kind":"request","host":0,"choices":[4]},{"kind":"start","host":0}],"start":[[],[],[],[-3]]}}`,
		`{"action":"choices","at":-4,"run":{"scope":{"requests":[1,2,3],"islands":[0]}}}`,
		`{"action":"choices","at":4,"run":{"scope":{"partition":1},"moves":[{"kind":"split","host":1,"side":[1]},{"kind":"timer","timer":-9}]}}`,
		`{"action":"wander","number":-1,"at":1,"run":{"moves":[{"kind":"release","host":-1}]}}`,
		`{"action":"visit","number":-1}`, `{"action":"save","name":"../x","run":{"loop":-1}}`, `{"action":""}`,
	} {
		f.Add(seed)
	}
	subject := subjectOf(must(lamport.Protocol.New(2, nil)), model.DefaultScope())
	var session Session
	f.Fuzz(func(t *testing.T, text string) {
		var r Request
		if json.Unmarshal([]byte(text), &r) != nil || r.Action == "check" || r.Action == "seek" { // a scope can make those endless
			return
		}
		r.Number = min(r.Number, 50)
		if _, err := session.Answer(t.Context(), subject, r, func(string) {}); err != nil && strings.Contains(err.Error(), "panic") {
			t.Error(err)
		}
	})
}

// BenchmarkAStepAfter500 is the Go side of one click, with its JSON.
func BenchmarkAStepAfter500(b *testing.B) {
	subject := subjectOf(example("ricart-agrawala.yml", 3), model.Scope{Requests: []int{model.Unlimited}})
	whole := must(new(Session).Answer(b.Context(), subject, Request{Action: "wander", Number: 600}, nil)).(*Run)
	var session Session
	lanes := ""
	for i := 0; b.Loop(); i++ {
		steps := 500 + i%100
		r := Request{Action: "show", Run: Run{Moves: whole.Moves[:steps]}, Known: steps, Version: subject.Version(), Lanes: lanes}
		v := must(session.Answer(b.Context(), subject, r, nil)).(*view)
		must(0, Send(io.Discard, func(func(string)) (any, error) { return v, nil }))
		lanes = v.Shown.Diagram.Lanes
	}
}
