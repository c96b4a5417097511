package spec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/spec"
)

func start(t *testing.T, m *model.Model) *engine.World {
	t.Helper()
	w, err := engine.Initial(m, model.DefaultScope(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func variables(w *engine.World) string {
	var all []string
	for _, n := range w.Nodes {
		all = append(all, w.Model.HostName(n.ID)+model.Format(model.Record(n.Variables())))
	}
	return strings.Join(all, " ")
}

// ends lists the variables in each state where nothing more can happen.
func ends(t *testing.T, m *model.Model) (all []string) {
	t.Helper()
	var visit func(w *engine.World)
	visit = func(w *engine.World) {
		moves, err := w.Moves()
		for _, move := range moves {
			err = errors.Join(err, w.EachOutcome(move, func(_ engine.Move, next *engine.World) bool { visit(next); return true }))
		}
		if err != nil {
			t.Fatal(err)
		}
		if moves == nil {
			all = append(all, variables(w))
		}
	}
	if err := engine.EachInitial(m, model.DefaultScope(), func(w *engine.World, _ [][]int) bool { visit(w); return true }); err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func TestTheTwoSpellings(t *testing.T) {
	for name, want := range map[string][]string{
		// Ids count the nodes that use one, and set comes first, as written.
		"pipes": {
			`customer{} first{id: 1, sold: "nothing"} second{id: 2, sold: "tea"} ledger{entry: "tea"}`,
			`customer{} first{id: 1, sold: "tea"} second{id: 2, sold: "nothing"} ledger{entry: "tea"}`,
		},
		// Ids are positions, so the second clerk's receipt is dropped; send comes first.
		"channels": {
			`customer{id: 1} first{id: 2, sold: "nothing"} second{id: 3, sold: "tea"} ledger{entry: "", id: 4}`,
			`customer{id: 1} first{id: 2, sold: "tea"} second{id: 3, sold: "nothing"} ledger{entry: "nothing", id: 4}`,
		},
	} {
		if got := ends(t, build(t, read(t, "testdata/"+name+".yml"), 0, nil)); !slices.Equal(got, want) {
			t.Errorf("%s ends in\n%s", name, strings.Join(got, "\n"))
		}
	}
}

func TestDropsAndIdleRulesAreReported(t *testing.T) {
	r := check(t, build(t, strings.Replace(read(t, "testdata/pipes.yml"), "clerk < 3", "clerk > 3", 1), 0, nil))
	if !slices.Equal(r.NeverRan, []string{"book"}) || len(r.Dropped) != 1 || len(r.Dropped[0].Run.Moves) != 2 || r.Endless != nil {
		t.Errorf("never ran %v; dropped %+v; endless %v", r.NeverRan, r.Dropped, r.Endless)
	}
}

func TestVersion1(t *testing.T) {
	m := build(t, read(t, "testdata/version1.yml"), 2, nil)
	const first = "speaker0{id: 0, seen: [], rounds: 1, size: 2} speaker1{id: 1, seen: [], rounds: 1, size: 2} judge{heard: 10, bored: false}"
	if got := variables(start(t, m)); got != first {
		t.Errorf("it starts as %s", got)
	}
	if r := check(t, m, unreduced, requests(2)); counts(r) != "holds 680 2320 11" || r.NeverRan != nil {
		t.Errorf("%s; never ran %v", counts(r), r.NeverRan)
	}
	if m.Origin.Hosts != 2 || m.Hosts != 3 || m.Origin.Spec != read(t, "testdata/version1.yml") {
		t.Errorf("its origin is %+v", m.Origin)
	}
	for setting, want := range map[string]string{"weights=9,9": "bounded", "share=0.1": "bounded", "mode=LOUD": "holds"} {
		key, value, _ := strings.Cut(setting, "=")
		if r := check(t, build(t, m.Origin.Spec, 2, model.Settings{key: value})); outcome(r) != want {
			t.Errorf("with %s: %s, want %s", setting, outcome(r), want)
		}
	}
	if _, err := explore.Check(t.Context(), build(t, m.Origin.Spec, 2, model.Settings{"rounds": "0"}), explore.Defaults()); !strings.Contains(fmt.Sprint(err), "no host can ever transmit") {
		t.Errorf("with no rounds: %v", err)
	}
	for key, value := range map[string]string{"rounds": "4", "mode": "shrill", "weights": "[{a: 1}]", "share": "NaN", "eager": "2"} {
		if _, err := load(m.Origin.Spec, 2, model.Settings{key: value}); err == nil {
			t.Errorf("%s can be %s", key, value)
		}
	}
}

// solo is a file whose one node has the variables a, b and c, an init and some rules.
func solo(init, rules string) string {
	return fmt.Sprintf("templates:\n  t:\n    variables: {a: 0, b: 0, c: 0}\n    init: |\n      %s\n    rules: {%s}\nmatrix:\n  n: {template: t}\n",
		strings.ReplaceAll(init, "\n", "\n      "), rules)
}

func TestEqualStatesAreStoredOnce(t *testing.T) {
	var rules []string
	for _, k := range []string{"1", "2", "3"} {
		rules = append(rules, strings.ReplaceAll(`addK: {when: K not in self.a, do: ["self.a.add(K)", "self.b[K] = 0", "self.c = [list(self.a), [k for k in self.b]]"]}`, "K", k))
	}
	if r := check(t, build(t, solo("self.a, self.b = set(), {}", strings.Join(rules, ", ")), 0, nil)); r.States != 8 {
		t.Errorf("the subsets of three make %d states", r.States)
	}
}

// The simulator changes a node in place and the checker restores it before each step.
func TestAStoredNodeBehavesLikeOneInPlace(t *testing.T) {
	for _, c := range []struct{ init, step, want string }{
		{"self.a = []\nself.b = self.a\nself.a.append(1)", "self.a.append(2)", "{a: [1, 2], b: [1], c: 1}"},
		{"self.a = [[]] * 2", "self.a[0].append(1)", "{a: [[1], []], b: 0, c: 1}"},
		{"self.a = [[]]\nself.b = list(self.a)", "self.a[0].append(1)", "{a: [[1]], b: [[]], c: 1}"},
		{"self.a, self.b = [], {}\nself.b.update(k=(self.a,))", "self.a += [1]", "{a: [1], b: {k: [[]]}, c: 1}"},
		{"self.a, self.b = [[]], []\nself.b += self.a", "self.b[0].append(1)", "{a: [[]], b: [[1]], c: 1}"},
		{"self.a = {3: 0, 1: 0, 2: 0}", "self.b = [self.a.popitem(), str(self.a)]", `{a: {1: 0, 2: 0}, b: [[3, 0], "{1: 0, 2: 0}"], c: 1}`},
		{"self.a = {3, 1, 2}", "self.b = self.a.pop()", "{a: [2, 3], b: 1, c: 1}"},
		{"self.a, self.b = [], {}\nself.b.setdefault(1, self.a)", "self.a += [1]", "{a: [1], b: {1: []}, c: 1}"},
		{"self.a, self.b = [], []\nself.b.append(self.a)", "self.a += [1]", "{a: [1], b: [[]], c: 1}"},
		{"self.a = range(2)", "self.a.append(2)", "{a: [0, 1, 2], b: 0, c: 1}"},
	} {
		m := build(t, solo(c.init, fmt.Sprintf("step: {when: self.c == 0, do: [%q, self.c = 1]}", c.step)), 0, nil)
		w := start(t, m)
		move := engine.Move{Kind: engine.OwnMove, Name: "step"}
		stored, err := w.After(move)
		if err = errors.Join(err, w.Apply(move)); err != nil {
			t.Fatal(err)
		}
		if variables(w) != "n"+c.want || variables(stored) != "n"+c.want {
			t.Errorf("%s, then %s: in place %s, stored %s, want %s", c.init, c.step, variables(w), variables(stored), c.want)
		}
	}
}

func TestANodeIsSoundWhenRestoredAfterABug(t *testing.T) {
	n := start(t, build(t, solo("self.a, self.b = [1], [2]", `r: {when: true, do: ["self.b = self.a", "fail()"]}`), 0, nil)).Nodes[0]
	before := string(n.AppendState(nil))
	if n.Do(new(engine.Effects), engine.Move{Kind: engine.OwnMove, Name: "r"}, engine.Message{}, model.StepGrain) == nil {
		t.Fatal("the rule did not fail")
	}
	if n.LoadState(before, false); string(n.AppendState(nil)) != before {
		t.Errorf("it is restored as %v", n.Variables())
	}
}

func TestTicks(t *testing.T) {
	for rule, want := range map[string]string{
		`do: pass`: "1 []",
		`do: ["self.a = 1", "send(n)", "self.b = 1"]`:        "3 [1]",
		`do: "for i in range(3): send(n, i=i)"`:              "4 [1 2 3]",
		`do: "if self.a: send(n)"`:                           "1 []",
		`set: {a: 1, b: 2}`:                                  "2 []",
		`cost: 10 + self.a, do: ["send(n)", "self.a = 2"]`:   "12 [11]",
		`do: ["send([], k=1)", "send([n, n], k=1)", "pass"]`: "3 [1 1]",
	} {
		w := start(t, build(t, solo("pass", "r: {when: true, "+rule+"}"), 0, nil))
		if err := w.Apply(engine.Move{Kind: engine.OwnMove, Name: "r"}); err != nil {
			t.Fatal(err)
		}
		var leave []int64
		for _, s := range w.Effects.Sends {
			leave = append(leave, s.At)
		}
		if got := fmt.Sprint(w.Effects.Ticks, leave); got != want {
			t.Errorf("%s: ticks and sends %s, want %s", rule, got, want)
		}
	}
}

func TestLinksAreAsFewAsTheCodeAllows(t *testing.T) {
	for c, want := range map[[2]string]string{
		{"ring", "send(self.next)"}:                      "[2]",
		{"ring", "send(self.previous)"}:                  "[0]",
		{"ring", "broadcast()"}:                          "[0 2 6]",
		{"tree", "send(self.children)"}:                  "[3 4]",
		{"tree", "send(self.parent)"}:                    "[0]",
		{"all", "send(boss)"}:                            "[6]",
		{"all", "send(self.number)"}:                     "[]",
		{"all", "send(message.sender)"}:                  "[0 2 3 4 5 6]",
		{"[boss, (NODE_ID + 2) % N]", "send(choose(7))"}: "[3 6]",
	} {
		m := build(t, fmt.Sprintf("templates: {t: {rules: {r: {do: %q}}}, boss: }\nmatrix: {boss: {template: boss}, t: {template: t, count: N, links: %s}}", c[1], c[0]), 6, nil)
		var linked []int
		for to := range m.Hosts {
			if to != 1 && m.Linked(engine.Channel{From: 1, To: to}) {
				linked = append(linked, to)
			}
		}
		if fmt.Sprint(linked) != want {
			t.Errorf("%v: node 1 is linked to %v, want %s", c, linked, want)
		}
	}
}

func TestAPropertyReadsOnlyWhatItNames(t *testing.T) {
	text := "functions: 'def second(n): return n.b'\n" + solo("self.a, self.b, self.c = [choose(2)], choose(2), choose(2)", "") + `properties:
  none: {always: N == 1}
  one: {always: "n.a.append(7) or len(n.a) == 2"}
  two: {always: "all(len(x.a) + second(x) <= 2 for x in nodes)"}
  costly: {sometimes: "sum(range(5000)) and n.c == 1 and n.b == 0"}
`
	m := build(t, text, 0, nil)
	for i, want := range []int{1, 2, 4, 4} {
		seen, held := map[any]bool{}, 0
		for range 3 { // in later rounds the memo answers
			err := engine.EachInitial(m, model.DefaultScope(), func(w *engine.World, _ [][]int) bool {
				seen[string(m.Properties[i].Condition.AppendView(nil, w.Nodes[0]))] = true
				if m.Properties[i].Condition.Holds(w.Nodes) {
					held++
				}
				if a := w.Nodes[0].Variables()[0].Value.([]any); len(a) != 1 {
					t.Errorf("%s changed a to %v", m.Properties[i].Name, a)
				}
				return true
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if wantHeld := []int{24, 24, 24, 6}[i]; len(seen) != want || held != wantHeld {
			t.Errorf("%s has %d readings and held %d times, want %d and %d", m.Properties[i].Name, len(seen), held, want, wantHeld)
		}
	}
}

func TestMessagesAreJSON(t *testing.T) {
	w := start(t, build(t, solo(`send(n, {"z": 1}, kind="é\"", list=[1, (2.0, None)], map={"b": True, "a": []}, z=-pow(2, 40), long="x" * 200)`,
		`r: {do: ["self.a = message.list[0], message.list[-1]", "self.b = message.get('absent', 5)", "self.c = 'map' in message and message['map']"]}`), 0, nil))
	sent := w.Contents(engine.Channel{})[0]
	body, err := w.Model.MessageJSON(sent)
	want := `{"kind":"é\"","list":[1,[2.0,null]],"long":"` + strings.Repeat("x", 200) + `","map":{"a":[],"b":true},"z":-1099511627776}`
	if err != nil || string(body) != want {
		t.Errorf("it travels as %s, %v", body, err)
	}
	if back, err := w.Model.ParseMessage(body); err != nil || back != sent {
		t.Errorf("it comes back as %s, %v", w.Model.MessageText(back), err)
	}
	if got := ends(t, w.Model); !slices.Equal(got, []string{"n{a: [1, [2, none]], b: 5, c: {a: [], b: true}}"}) {
		t.Errorf("it arrives as %v", got)
	}
	for _, bad := range []string{`[]`, `{"a": 1e999}`, `{"a": 99999999999999999999}`, `{"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}", `{"a":"` + strings.Repeat("x", 2<<20) + `"}`} {
		if _, err := w.Model.ParseMessage([]byte(bad)); err == nil {
			t.Errorf("%.40s is taken", bad)
		}
	}
}

func TestAMessageFromOutside(t *testing.T) {
	m := build(t, "templates: {t: {variables: {a: 0}, in_pipes: [p], rules: {r: {pipe: p, set: {a: [message.x, message.sender]}}}}}\nmatrix: {n: {template: t, pipes: {p: inbox}}}", 0, nil)
	for body, want := range map[string]string{`{"x": 1, "sender": "me"}`: `[1,"me"]`, `{"x": 1}`: `no field "sender"`, `{"y": 1}`: `no field "x"`} {
		msg, err := m.ParseMessage([]byte(body))
		if err != nil {
			t.Fatal(err)
		}
		n := start(t, m).Nodes[0]
		func() {
			defer func() { err, _ = recover().(error) }()
			n.Receive(new(engine.Effects), model.Outside, 1, msg)
		}()
		if a, _ := json.Marshal(n.Variables()[0].Value); !strings.Contains(fmt.Sprint(string(a), err), want) {
			t.Errorf("%s gives %s and %v, want %s", body, a, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := read(t, "../examples/two-phase-commit.yml")
	want := counts(check(t, build(t, clean, 2, nil)))
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean, "CRLF": replaced("\n", "\r\n"), "CR": replaced("\n", "\r"),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"comments": replaced("\n", "  # why\n"), "Latin-1 comments": replaced("\n", "  # caf\xe9\n"),
		"blank lines": replaced("\n", "  \n\n"), "document marks": "---\n" + clean + "...\n---\n", "a directive": "%YAML 1.2\n---\n" + clean, "no last newline": strings.TrimSpace(clean),
		"Python's words": replaced("false", "False", "null", "None"), "YAML's words": replaced("True", "true", "False", "false", "None", "null"),
		"no":              replaced("false", "no", "null", "~"),
		"non-ASCII names": replaced("worker", "ouvrière", "decision", "решение", "ready", "准备"),
		"combining marks": replaced("worker", "कर्मचारी", "ready", "pre\u0302t"),
		"keywords":        replaced("ready", "from", "prepared", "load"),
		"empty sections":  replaced("    rules:\n      vote:", "    init:\n    in_pipes: []\n    functions:\n    rules:\n      vote:") + "constraint:\n",
		"anchors":         "x-base: &base {prepared: false, decision: 7}\n" + replaced("{prepared: false, decision: null}", "{<<: [*base], decision: null}"),
	} {
		if m, err := load(text, 2, nil); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := counts(check(t, m)); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestABugNamesItsRuleAndRun(t *testing.T) {
	text := solo("pass", `step: {when: true, do: ["self.a += 1", "self.b = 6 // (3 - self.a)"]}`)
	_, err := explore.Check(t.Context(), build(t, text, 0, nil), explore.Defaults())
	bug, _ := errors.AsType[*explore.BugError](err)
	place, _ := errors.AsType[*spec.Error](err)
	if bug == nil || place == nil || len(bug.Run.Moves) != 2 || place.Line != 6 || !strings.HasPrefix(place.Source[place.Column-1:], "//") ||
		place.Message != "in rule step: division by zero" {
		t.Errorf("the error is %v", err)
	}
}
