package spec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dq/model"
)

// setting is a file whose one node sets its variable a to some YAML at the start.
func setting(value string) string {
	return "templates:\n  t:\n    variables: {a: 0, b: 0, c: 0}\n    init:\n      set:\n        a: " + value + "\nmatrix: {n: {template: t}}\n"
}

func TestValuesMeanWhatTheyLookLike(t *testing.T) {
	for value, want := range map[string]string{
		"010": "10", "-09": "-9", "1_000": "1000", "0x10": "16", "!!int 010": "10", "9223372036854775807": "9223372036854775807", "1e3": "1000",
		"!!str 010": `"010"`, `"b + 1"`: `"b + 1"`, "b": `"b"`, "not ready": `"not ready"`, "not-b": `"not-b"`, "10-20": `"10-20"`,
		"2024-01-02": `"2024-01-02"`, "N/A": `"N/A"`, "well done!": `"well done!"`, `"! x"`: `"! x"`, "by myself.": `"by myself."`,
	} {
		if got := model.Format(start(t, build(t, setting(value), 0, nil)).Nodes[0].Variables()[0].Value); got != want {
			t.Errorf("%s is %s, want %s", value, got, want)
		}
	}
}

func TestEachNodeHasItsOwnEmptySet(t *testing.T) {
	m := build(t, "templates: {t: {variables: {s: set()}, init: 'self.s |= {self.number, 010}'}}\nmatrix: {n: {template: t, count: N}}", 2, nil)
	if got := variables(start(t, m)); got != "n0{s: [0, 10]} n1{s: [1, 10]}" {
		t.Error(got)
	}
}

func TestReturnEndsTheWholeRule(t *testing.T) {
	m := build(t, solo("pass", `r: {when: self.a == 0, do: [self.a = 1, return, self.b = 1], set: {c: 1}}`), 0, nil)
	if got := ends(t, m); !slices.Equal(got, []string{"n{a: 1, b: 0, c: 0}"}) {
		t.Error(got)
	}
}

func TestAFunctionMayHaveTheNameOfAnAction(t *testing.T) {
	m := build(t, "functions: 'def answer(): return 42'\n"+solo("self.a = answer()", ""), 0, nil)
	if got := variables(start(t, m)); got != "n{a: 42, b: 0, c: 0}" {
		t.Error(got)
	}
}

func TestNotesOnTextThatIsOnlyCompared(t *testing.T) {
	const file = `parameters: {mode: {default: quiet, values: [quiet, loud]}}
templates: {t: {variables: {s: ready}, rules: {r: {when: self.s == "ready", set: {s: busy}}}}}
matrix: {n: {template: t}}
properties:
  p:
    finally: %s`
	for condition, want := range map[string]string{
		`n.s != "bussy"`:                        `line 6 of f.yml compares with "bussy", which nothing else mentions; did you mean "busy"?`,
		`n.s in {"busy", "gone"}`:               `line 6 of f.yml compares with "gone", which nothing else mentions`,
		`n.s != "gone" and not n.s == "gone"`:   `line 6 of f.yml compares with "gone", which nothing else mentions except to compare with it`,
		`n.s == "busy" and mode != "loud"`:      "",
		`n.name == "n" and "t" == n.template`:   "",
		`dict(key=1).keys() == {"key"}`:         "",
		`"" != n.s != "ready" and n.s < "busy"`: "",
	} {
		if got := strings.Join(build(t, fmt.Sprintf(file, "'"+condition+"'"), 0, nil).Notes, "\n"); got != want {
			t.Errorf("%s: %q", condition, got)
		}
	}
}

func TestAVerdictNamesTheFalsePart(t *testing.T) {
	for condition, want := range map[string]string{
		"n.a >= 0 and n.b < 2 and n.c == 9":     "n.b < 2 is false (n b=2)",
		"n.a == 1 and 0 < n.c < 2 and n.b == 2": "0 < n.c < 2 is false (n c=3)",
		"n.a == 0 and n.b == 2 or n.c == 0":     "n.a == 0 and n.b == 2 or n.c == 0 is false (n a=1 b=2 c=3)",
		"n.a and (n.b < 2 and n.c > 0)":         "(n.b < 2 and n.c > 0) is false (n b=2 c=3)",
	} {
		m := build(t, solo("self.a, self.b, self.c = 1, 2, 3", "")+"properties:\n  p:\n    always: "+condition, 0, nil)
		if got, err := m.Properties[0].Explanation(start(t, m).Nodes); got != want {
			t.Errorf("%s: %q, %v", condition, got, err)
		}
	}
}
