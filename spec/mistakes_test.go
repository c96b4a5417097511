package spec_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/spec"
)

// firstMistake loads a file and searches a few steps.
func firstMistake(ctx context.Context, text string) error {
	m, err := load(text, 2, nil)
	if err == nil {
		options := explore.Defaults()
		options.Depth, options.Workers = 4, 1
		_, err = explore.Check(ctx, m, options)
	}
	return err
}

// expectMistake takes a file with ‸ where the mistake must be reported.
func expectMistake(t *testing.T, marked, want string) {
	t.Helper()
	before, after, placed := strings.Cut(marked, "‸")
	lines := strings.Split(before, "\n")
	err := firstMistake(t.Context(), before+after)
	got, ok := errors.AsType[*spec.Error](err)
	if line, column := len(lines), len([]rune(lines[len(lines)-1]))+1; !ok || !strings.Contains(got.Message, want) || placed && (got.Line != line || got.Column != column) {
		t.Errorf("want %q at %d:%d, got %.600v", want, line, column, err)
	}
}

func TestMistakesInTheFile(t *testing.T) {
	good := read(t, "../examples/pingpong.yml")
	for _, c := range [][3]string{
		{"templates:", "‸template:", `unknown key "template"; did you mean "templates"?`},
		{"in_pipes:", "‸In_Pipes:", `did you mean "in_pipes"?`},
		{"    out_pipes: [whistle]", "    ‸out_channels: [whistle]", "keep to one"},
		{"template: umpire", "template: ‸umpier", `did you mean "umpire"?`},
		{"pipe: incoming", "pipe: ‸incomng", `not among the in_pipes of template player; did you mean "incoming"?`},
		{"pipe: outgoing", "pipe: ‸incoming", "not among the out_pipes"},
		{`send("outgoing"`, `send(‸"outgoin"`, `did you mean "outgoing"?`},
		{`send("outgoing"`, `send(‸"pong"`, "write pong without them"},
		{"catch:\n        pipe: incoming", "‸catch:", "needs the key pipe"},
		{"umpire:\n    template: umpire\n    pipes: {whistle: start}", "‸umpire:\n    template: umpire", `does not map the pipe "whistle"`},
		{"{whistle: start}", "{‸wistle: start}", `did you mean "whistle"?`},
		{"[whistle, incoming]", "[whistle, ‸whistle]", "listed twice"},
		{"      catch:", "      ‸hit:", `the key "hit" is already on line 20`},
		{"          set: {hits: 1,", "          ‸send: {hits: 1,", "write a list under actions"},
		{"    one_shot", "‸\tone_shot", "tabs"},
		{"    in_pipes", "‸\t  in_pipes", "tabs"},
		{"one_shot: true", "one_shot:‸\u00a0true", "no-break space"},
		{"# yaml", "‸```\n# yaml", "Markdown"},
		{`kind="ball"`, "kind=‸“ball”", "U+201C cannot stand in code"},
		{"one_shot: true", "one_shot: ‸maybe", "true or false"},
		{"{hits: 1, served", "{‸hit: 1, served", `did you mean "hits"?`},
		{"stroke: 1}", "stroke: ‸self.hit}", `did you mean "hits"?`},
		{"stroke: 1}", "stroke: ‸message.strok}", `did you mean "stroke"?`},
		{"stroke: 1}", "stroke: ‸self.hits + 1}", "write Python under do"},
		{"{kind: start}", "{kind: ‸message.kind}", "there is no message here"},
		{"message.stroke < strokes", "message.‸strok < strokes", `no message has a field "strok"`},
		{"message.stroke < strokes", `'"é" != ''é'' or message.stroke < ‸stroks'`, `did you mean "strokes"?`},
		{"message.stroke < strokes", ">-\n          message.stroke > 0\n          and ‸hits < 3", `did you mean "self.hits"?`},
		{"message.stroke < strokes", `message.stroke == ‸ball`, "if it is text, write it in quotes"},
		{"message.stroke < strokes", `message.kind == ‸hits`, `write it in quotes: "hits"`},
		{`kind="ball"`, `kind=‸served`, `write it in quotes: "served"`},
		{"message.stroke < strokes", `‸message.stroke < 1, True`, "a comma makes this a tuple"},
		{"message.stroke < strokes", `‸! self.served`, "write not in place of !"},
		{"message.stroke < strokes", `‸&a ! self.served`, "write not in place of !"},
		{"message.stroke < strokes", `‸!self.served`, "write not in place of !"},
		{"self.hits += 1", "self.hits = ‸random.randint(1, 6)", "write choose(6)"},
		{"do: |\n          self.hits += 1", "do: |\n        ‸self.hits += 1", "not indented enough for the code under do: on line 23"},
		{"do: |\n          self.hits += 1", "do: |\n        ‸if self.served:\n          self.hits += 1", "not indented enough"},
		{"self.hits += 1", "  self.hits += 1\n          ‸self.hits += 1", "not indented enough"},
		{"        do: |\n          self.hits += 1", "       ‸do: |\n          self.hits += 1", "does not line up"},
		{"        do: |\n          self.hits += 1", "      ‸do: |\n          self.hits += 1", "do is indented as if it named a rule"},
		{"        do: |\n          self.hits += 1\n          send(", "        do: pass\n      ‸set: {hits: 1}\n      x:\n        do: |\n          send(", "set is indented as if it named a rule"},
		{"    rules:", "    ‸do: pass\n    rules:", "do belongs in a rule"},
		{"pong.served", "‸messages", `unknown name "messages"; if it is text`},
		{"pong.served", "message.‸kind", "a property sees only the nodes"},
		{"pong.served", "‸(n.idle for n in nodes)", "write all(...) or any(...) around it"},
		{"pong.served", "‸pong.hits < 1, pong.hits < 2", "join the parts with and"},
		{"pong.served", "pong.idle and ‸pong.hits", "must be true or false, and this is 0"},
		{"pong.served", "'‸[n.idle for n in nodes]'", "must be true or false, and this is a list"},
		{"  pong-can-serve:\n", "  ‸pong-can-serve:\n    whenever: true\n", "or whenever with eventually"},
		{"    in_pipes", "    durable: [‸hit]\n    in_pipes", `did you mean "hits"?`},
		{"message.stroke < strokes", `message.stroke ‸= 1`, "write == to compare"},
		{"message.stroke < strokes", `‸choose(2)`, "a condition must not call choose"},
		{"message.stroke < strokes", `‸[1]`, "YAML reads it as a list"},
		{"if: message.stroke < strokes", `‸when: message.stroke < strokes`, "write if"},
		{"do: |\n          self.hits += 1", "do: &body |  # self\n          ‸hits = 1", `did you mean "self.hits"?`},
		{"self.hits += 1", "self.hits += ‸)", "closes none"},
		{"self.hits += 1", "if self.hits‸\n            pass", "syntax error"},
		{"self.hits += 1", "‸enter()", "needs a rule with on: request"},
		{"self.hits += 1", `set_timer(‸"t", 1)`, "no rule of template player has timer: t"},
		{"catch:\n        pipe: incoming\n        if: message.stroke == strokes", "‸catch:\n        pipe: incoming", "matches both rule hit and rule catch"},
		{"pong.served", "pong.‸serve", `did you mean "served"?`},
		{"pong.served", "self.‸served", "there is no self here"},
		{"pong.served", "all(n.‸hits + 1 for n in nodes)", `umpire has no variable hits`},
		{"pong.served", "pong.hits ‸!= ping", "ping is a node here, and equals no number; write .number"},
		{"pong.served", "ping ‸in set([pong.hits])", "write .number"},
		{"pong.served", "ping ‸in range(2)", "write .number"},
		{"pong.served", "dict([(0, 1)]).‸get(ping)", "write .number"},
		{"served: false}", "served: ‸NODE_ID + 1}", "nothing is computed here"},
		{"served: false}", "served: ‸set(N)}", "nothing is computed here"},
		{"stroke: 1}", "stroke: ‸strokes-1}", "nothing is computed here"},
		{"do: |\n          self.hits += 1", "do: ‸>\n          self.hits += 1  # and then", "put them under a | in place of the >"},
		{"do: |\n          self.hits += 1", "do:\n          self.hits = 1\n          self.hits ‸= 2", "YAML joins these lines"},
		{"    sometimes:", "    ‸sometime:", `did you mean "sometimes"?`},
		{"  pong-can-serve:", "  ‸deadlock:", "is taken"},
		{"default: 4", "default: ‸0", "it takes a whole number from 1"},
		{"  strokes: {", "  ‸N: {", "already has a meaning"},
		{"served: false}", `served: ‸no, word: "no"}`, `may mean False or the text "no"`},
		{"served: false}", "served: caf‸\xe9}", "not in UTF-8"},
		{"parameters:", "version: ‸2\nparameters:", "version 1"},
		{"\nmatrix:", "\n‸---\nmatrix:", "second document"},
		{"template: umpire", "template: umpire\n    links: ‸ring", "needs a count"},
		{"template: umpire", "template: umpire\n    count: ‸N - 3", "count must be 0 to 10000, and here it is -1"},
		{"self.hits += 1", "send(‸umpire)", "receives nothing"},
	} {
		if !strings.Contains(good, c[0]) {
			t.Fatalf("the example lacks %q", c[0])
		}
		expectMistake(t, strings.Replace(good, c[0], c[1], 1), c[2])
	}
	expectMistake(t, "# nothing\n", "the file is empty")
	expectMistake(t, "a\x00b", "not a text file")
	expectMistake(t, "templates: {t: [1\n", "invalid YAML")
}

// Under variables, set and message, text is never stored if it was meant as something else.
func TestValuesThatAreRefused(t *testing.T) {
	for value, want := range map[string]string{
		"‸not self.b": "only a plain self.NAME", `‸"1 if self.b else 2"`: "only a plain self.NAME", "‸-self.b": "only a plain self.NAME",
		"‸self.b[0]": "only a plain self.NAME", "‸self.b and self.c": "only a plain self.NAME", "{‸self.b}": "nothing is computed in a key",
		"‸not b": "nothing is computed", "‸b + 1": "nothing is computed", "‸2 * 3": "nothing is computed", "‸(1, 2)": "nothing is computed",
		"‸choose(2)": "nothing is computed", "‸not true": "nothing is computed", "‸-NODE_ID": "nothing is computed", "‸len(x)": "nothing is computed",
		"{‸x:1}": "put a space after the colon", "{x: f(1, ‸2)}": "ends a value at the comma",
		"‸9223372036854775808": "64 bits", "‸-99999999999999999999": "64 bits", "‸0x10000000000000000": "64 bits", "‸1e999": "64 bits", "‸.nan": "not a number",
		"‸!!set {x}": "the tag !!set means nothing", "‸!!binary aGk=": "means nothing", "‸!!integer 1": "means nothing", "‸! 1": "reads ! as a tag",
	} {
		expectMistake(t, setting(value), want)
	}
}

func TestMistakesInMonitorsAndOperations(t *testing.T) {
	const monitor, register = "monitors: {m: {variables: {x: 0}, rules: {r: {%s}}}}", "properties: {p: {linearizable: register}}"
	for _, c := range [][3]string{
		{"pass", "monitors: {‸m: }", "no node tells this monitor anything"},
		{"emit(k=1)", "monitors: {‸n: }", "already has a meaning"},
		{"emit(k=1)", fmt.Sprintf(monitor, "do: ‸send(n)"), "only a node can call send"},
		{"emit(k=1)", fmt.Sprintf(monitor, "‸when: true"), `unknown key "when"`},
		{"emit(kind=1)", fmt.Sprintf(monitor, "if: message.‸kin"), `did you mean "kind"?`},
		{"emit(k=0)", fmt.Sprintf(monitor, "do: self.x = 1 ‸// message.k"), "in rule r: division by zero"},
		{"emit(k=0)", fmt.Sprintf(monitor, "") + "\nproperties: {p: {always: ‸m.x}}", "must be true or false"},
		{"‸answer(1)", "", "no open operation"},
		{"call('a')\n‸call('b')", "", "still open"},
		{"call('a')\nanswer(‸{1})", "", "only JSON values"},
		{"pass", "properties: {p: {‸linearizable: register}}", "no node has an operation"},
		{"call('get')", "properties: {p: {linearizable: ‸queue}}", "takes the word register"},
		{"‸call('read')", register, "a register has"},
		{"‸call('put', val=1)", register, "a register has"},
		{"‸call('pusj')", "properties: {p: {linearizable: {operations: {push: pass}}}}", `did you mean "push"?`},
	} {
		expectMistake(t, solo(c[0], "")+c[1], c[2])
	}
}

func TestSeveralMistakesAreShownAtOnce(t *testing.T) {
	_, err := load(strings.NewReplacer("self.hits +=", "self.hit +=", "== strokes", "== stroke").Replace(read(t, "../examples/pingpong.yml")), 0, nil)
	const want = `f.yml:24:16: unknown variable "hit"; did you mean "hits"?
   24 |           self.hit += 1
      |                ^
f.yml:28:31: unknown name "stroke"; did you mean "strokes"?
   28 |         if: message.stroke == stroke
      |                               ^`
	if fmt.Sprint(err) != want {
		t.Errorf("got\n%v", err)
	}
}

func TestMistakesInRules(t *testing.T) {
	for _, c := range [][3]string{
		{"send(n, x=‸{1})", "", "a set is none; send sorted(...) of it"},
		{"send(n, x=‸{1: 2})", "", "a dict with the key 1"},
		{`send(n, x=‸float("inf"))`, "", "only JSON values"},
		{"send(‸5)", "", "5 is not the number of a node"},
		{"‸set_timer('t', 2, 1)", "t: {on: timer}", "is below its least"},
		{"‸choose([])", "", "choose needs 1 to"},
		{"send(n, x=[1])", `r: {do: "message.x.‸append(2)"}`, "a message cannot be changed"},
		{"self.a = [1]", `r: {when: "self.a.‸pop()"}`, "a condition must not change anything"},
		{"pass", `r: {on: request, do: "enter(); ‸enter()"}`, "n is transmitting"},
		{`‸fail("lost", 3)`, "", "in init: it failed: lost 3"},
	} {
		expectMistake(t, solo(c[0], c[1]), c[2])
	}
}

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		bomb:                                                      "aliases expand the file",
		"a: &a [*a]":                                              "inside its own anchor",
		"a: " + strings.Repeat("[", 100_000):                      "nested more than 64 deep",
		strings.Repeat("- ", 100):                                 "nested more than 64 deep",
		strings.Repeat("#", spec.MaxFileSize+1):                   "larger than 4 MiB",
		"a: !include other.yml":                                   "the format has none",
		solo(`load("x", "y")`, ""):                                `unknown function "load"`,
		solo("import os", ""):                                     "nothing can be imported",
		solo("while True: pass", ""):                              "is a loop endless",
		solo("self.a.append(self.a)", ""):                         "0 has no method",
		solo("self.a = []\nself.a.append(self.a)", ""):            "contains itself",
		solo("for i in range(60): self.a = (self.a, self.a)", ""): "operations",
		solo(`send(n, x="x" * 999999, y="y" * 999999)`, ""):       "larger than 1024 KiB",
		solo("while True: send(n)", ""):                           "operations",
		solo("x = 1"+strings.Repeat(" ", 200_000)+"+ 1", ""):      "longer than 128 KiB",
		strings.Replace(solo("pass", ""), "t}", "t, count: 1000000000000}", 1): "count must be 0 to 10000",
	} {
		expectMistake(t, text, want)
	}
}

func FuzzLoad(f *testing.F) {
	examples, _ := filepath.Glob("../examples/*.yml")
	fixtures, _ := filepath.Glob("testdata/*.yml")
	for _, path := range append(examples, fixtures...) {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := load(text, 2, nil)
		var w *engine.World
		if err == nil {
			w, err = engine.Initial(m, model.DefaultScope(), nil)
		}
		for step := 0; step < 20 && err == nil; step++ {
			var moves []engine.Move
			if moves, err = w.Moves(); len(moves) > 0 {
				w, err = w.After(moves[step%len(moves)])
			}
			for i := 0; err == nil && i < len(m.Properties); i++ {
				_, err = m.Properties[i].Eval(w.Watched())
			}
		}
		if mistake, ok := errors.AsType[*spec.Error](err); err != nil && (!ok || mistake.Error() == "") {
			t.Fatalf("the error has no place: %v", err)
		}
	})
}
