package beyond_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dq/explore"
	"dq/explore/beyond"
	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/protocols/random"
	"dq/spec"
)

const (
	ricart    = "../../examples/ricart-agrawala.yml"
	priority  = "testdata/priority.yml"
	unlimited = engine.Unlimited
)

// load reads a file, with some pieces of it replaced.
func load(t *testing.T, path string, hosts int, oldAndNew ...string) *model.Model {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %q", path, pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	p, err := spec.Load(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.New(hosts, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// check also replays a counterexample in its own scope.
func check(t *testing.T, m *model.Model, o explore.Options) *beyond.Result {
	t.Helper()
	r, err := beyond.Check(t.Context(), m, o)
	if err != nil {
		t.Fatal(err)
	}
	if r.Run != nil {
		set, _ := invariants.Select(m, r.Properties)
		v, steps, err := set.Run(m, r.Scope, *r.Run)
		if err != nil || v == nil || v.Property != r.Violation.Property || steps != len(r.Run.Moves) {
			t.Fatalf("%+v in %+v replays as %+v after %d steps, %v", r.Violation, r.Scope, v, steps, err)
		}
	}
	return r
}

func checking(properties ...string) explore.Options {
	o := explore.Defaults()
	o.Properties = properties
	return o
}

func TestFindsWhatOneRequestHides(t *testing.T) {
	const fifo, grant = "p = self.queue[0]", "p = min(self.queue)"
	for name, c := range map[string]struct {
		model    *model.Model
		property string
		requests int // the most of one host
	}{
		"a permission kept":           {load(t, "testdata/second-request.yml", 2), model.MutualExclusion, 2},
		"a permission kept, of 3":     {load(t, "testdata/second-request.yml", 3), model.MutualExclusion, 2},
		"a list that is not cleared":  {load(t, ricart, 3, "self.stamp, self.deferred = None, []", "self.stamp = None"), model.MutualExclusion, 2},
		"a clock that wraps round":    {load(t, ricart, 2, "self.clock += 1", "self.clock = self.clock % 4 + 1"), model.MutualExclusion, 3},
		"a stamp that is not cleared": {load(t, ricart, 2, "self.awaited = N - 1", "self.awaited += N - 1 if self.clock < 3 else N"), model.Deadlock, 2},
		"a tenth grant that is lost":  {load(t, priority, 3, "queue: []", "queue: [], grants: 0", grant, fifo, `send(p, kind="grant")`, "self.grants += 1\n          if self.grants != 10:\n            send(p, kind=\"grant\")"), model.Deadlock, 0},
		"the lowest number first":     {load(t, priority, 3), model.Starvation, unlimited},
		"the highest number first":    {load(t, priority, 5, grant, "p = max(self.queue)"), model.Starvation, unlimited},
		"the latest request first":    {load(t, priority, 4, grant, "p = self.queue[-1]"), model.Starvation, unlimited},
	} {
		t.Run(name, func(t *testing.T) {
			o := checking(model.MutualExclusion, model.Deadlock, model.Starvation)
			r := check(t, c.model, o)
			if !r.Found || r.Verdict != explore.Violated || r.Violation.Property != c.property {
				t.Fatalf("%s %+v after %+v", r.Verdict, r.Violation, r.Looks)
			}
			if c.requests != 0 && !slices.Contains(r.Scope.Requests, c.requests) {
				t.Errorf("the requests are %v, want %d", r.Scope.Requests, c.requests)
			}
			o.Fixed.Requests = true
			if asked := check(t, c.model, o); asked.Verdict != explore.Holds || asked.Looks != nil || asked.States != r.States {
				t.Errorf("with one request chosen: %s, %d states against %d, %+v", asked.Verdict, asked.States, r.States, asked.Looks)
			}
		})
	}
}

func TestSaysWhetherEndlessRequestsWereDecided(t *testing.T) {
	fair := check(t, load(t, priority, 3, "min(self.queue)", "self.queue[0]"), checking())
	if fair.Verdict != explore.Holds || !fair.EndlessRequests || len(fair.Looks) != 1 || !fair.Looks[0].Whole {
		t.Errorf("a finite graph: %s, %v, %+v", fair.Verdict, fair.EndlessRequests, fair.Looks)
	}
	// Its clocks grow for ever. Its finally would be false where requests never end.
	r := check(t, load(t, ricart, 2), checking())
	if r.Verdict != explore.Holds || r.EndlessRequests || r.Looks[0].Whole || r.Looks[0].Depth < 20 || r.Looks[len(r.Looks)-1].Walks == 0 {
		t.Errorf("an endless graph: %s, %v, %+v", r.Verdict, r.EndlessRequests, r.Looks)
	}
}

func TestFindsWhatOneEarlyTimerHides(t *testing.T) {
	retry := load(t, "testdata/timer-retry.yml", 0)
	if r := check(t, retry, checking()); !r.Found || r.Scope.Early != 2 {
		t.Errorf("%s in %+v", r.Verdict, r.Scope)
	}
	patient := load(t, "testdata/timer-retry.yml", 0, "tries < 2", "tries < 8")
	if r := check(t, patient, checking()); !r.Found || r.Scope.Early != unlimited {
		t.Errorf("%s in %+v", r.Verdict, r.Scope)
	}
	o := checking()
	o.Fixed.Early = true
	if r := check(t, retry, o); r.Verdict != explore.Holds || r.Looks != nil {
		t.Errorf("with one early timer chosen: %s, %+v", r.Verdict, r.Looks)
	}
}

func TestABusyNetworkStopsNoTimer(t *testing.T) {
	for name, m := range map[string]*model.Model{
		"apart":   load(t, "testdata/timer-busy-network.yml", 0),
		"talking": load(t, "testdata/timer-busy-network.yml", 0, `'set_timer("t", 10)'}`, `'set_timer("t", 10); send(p, kind="hello")'}`, `{pass_on: {do:`, `{hello: {if: message.kind == "hello", do: pass}, pass_on: {if: message.kind == "token", do:`),
	} {
		for property, want := range map[string]explore.Verdict{"never-twice": explore.Violated, "fires": explore.Holds, "can-fire-twice": explore.Holds} {
			if r := check(t, m, checking(property)); r.Verdict != want {
				t.Errorf("%s, %s: %s, with %q undecided", name, property, r.Verdict, r.Undecided)
			}
		}
	}
}

func TestSettlesASometimes(t *testing.T) {
	withProperty := func(condition string) *beyond.Result {
		return check(t, load(t, priority, 2, "queue: []", "queue: [], asked: 0", `do: 'send(0, kind="req")'`, `do: 'send(0, kind="req"); self.asked = min(self.asked + 1, 3)'`,
			"matrix:", "properties: {p: {sometimes: "+condition+"}}\nmatrix:"), checking("p"))
	}
	if r := withProperty("any(n.asked == 3 for n in nodes)"); r.Verdict != explore.Holds || !slices.Equal(r.Settled, []string{"p"}) {
		t.Errorf("%s, with %q settled", r.Verdict, r.Settled)
	}
	if r := withProperty("any(n.asked == 4 for n in nodes)"); r.Verdict != explore.Violated || r.Scope.RequestsOf(0) != unlimited {
		t.Errorf("%s in %+v", r.Verdict, r.Scope)
	}
}

func TestABugBeyondComesWithItsScope(t *testing.T) {
	m := load(t, ricart, 2, "self.clock += 1", "self.clock = [1, 2, 3][self.clock]")
	_, err := beyond.Check(t.Context(), m, checking())
	bug, ok := errors.AsType[*beyond.BugError](err)
	if !ok {
		t.Fatal(err)
	}
	if _, _, err := (invariants.Set{}).Run(m, bug.Scope, *bug.Run); err != nil {
		t.Errorf("its run does not fit its scope: %v", err)
	}
}

func TestWorkersChangeNothing(t *testing.T) {
	looked := 0
	for seed := range uint64(25) {
		c, o := random.New(seed), explore.Defaults()
		o.Scope, o.Properties, o.Depth, o.Workers, o.MaxWork = c.Scope, c.Properties, c.Depth, 1, 1<<20
		if first, err := explore.Check(t.Context(), c.Model, o); err != nil || first.Verdict == explore.Violated {
			continue
		}
		one := check(t, c.Model, o)
		o.Workers = 3
		three := check(t, c.Model, o)
		one.Elapsed, three.Elapsed = 0, 0
		if !reflect.DeepEqual(one, three) {
			t.Errorf("seed %d:\n%+v %+v\n%+v %+v", seed, one.Result, one.Looks, three.Result, three.Looks)
		}
		looked += min(len(one.Looks), 1)
	}
	if looked < 3 {
		t.Errorf("only %d models were looked at beyond", looked)
	}
}
