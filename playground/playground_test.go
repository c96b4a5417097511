package playground

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dq/report/explorer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type values = map[string]map[string]string

func exampleSetup(name string, v values) setup {
	return setup{name, string(must(os.ReadFile("../examples/" + name))), v}
}

// answer returns the last message, with its reply as JSON.
func answer(action string, s setup) (reply, failure string) {
	var out bytes.Buffer
	must(0, new(Worker).Answer(&out, must(json.Marshal(map[string]any{"action": action, "setup": s}))))
	var raw json.RawMessage
	last := explorer.Message{Reply: &raw}
	for line := range bytes.Lines(out.Bytes()) {
		must(0, json.Unmarshal(line, &last))
	}
	return string(raw), last.Error
}

func TestEveryExampleOpensWithTheFormsDefaults(t *testing.T) {
	for _, path := range must(filepath.Glob("../examples/*.yml")) {
		if reply, failure := answer("show", exampleSetup(filepath.Base(path), nil)); failure != "" || !strings.Contains(reply, "The first state.") {
			t.Errorf("%s: %s", path, failure)
		}
	}
}

func TestTheFormSetsTheScopeAndTheParameters(t *testing.T) {
	for _, c := range []struct {
		action, example string
		values          values
		want            string
	}{
		{"check", "unfair-token.yml", values{"Scope": {"hosts": "2"}}, `"word":"Violated"`},
		{"check", "unfair-token.yml", values{"Scope": {"hosts": "2"}, "Parameters": {"fair": "TRUE", "gone": "1"}}, `"word":"Holds"`},
		{"check", "ricart-agrawala.yml", values{"Scope": {"hosts": " 2 "}, "Faults": {"lose": "1"}}, "a deadlock"},
		{"show", "ricart-agrawala.yml", values{"Scope": {"requests": "Unlimited", "network": "unordered"}}, "unlimited requests; unordered"},
		{"simulate", "ricart-agrawala.yml", values{"Simulation": {"ticks": "2e4", "runs": "2"}}, "delay"},
		{"simulate", "ricart-agrawala.yml", values{"Simulation": {"ticks": "2e4", "loss": "50%"}}, "deadlock"},
		{"load", "unfair-token.yml", nil, `"name":"fair"`},
		{"load", "unfair-token.yml", values{"Scope": {"hosts": "0"}}, `"problem":{"text":"hosts cannot be \"0\"; it takes 1 to 256"}`},
		{"load", "unfair-token.yml", values{"Scope": {"drift": "NaN"}}, `drift cannot be`},
		{"load", "unfair-token.yml", values{"Faults": {"pause": "1"}}, `a pause needs a drift`},
	} {
		if reply, failure := answer(c.action, exampleSetup(c.example, c.values)); !strings.Contains(reply, c.want) {
			t.Errorf("%s of %s with %v lacks %s: %s%.1500s", c.action, c.example, c.values, c.want, failure, reply)
		}
	}
}

func TestAMistakeComesWithItsLine(t *testing.T) {
	broken := setup{Name: "x.yml", Source: "templates:\n  t:\n    variables: {n: 0}\n    rules: {add: {when: self.m < 1, do: pass}}\nmatrix: {a: {template: t}}\n"}
	if reply, _ := answer("load", broken); !strings.Contains(reply, `"line":4,"column":`) {
		t.Error(reply)
	}
	if reply, failure := answer("check", broken); reply != "" || !strings.HasPrefix(failure, "x.yml:4:") {
		t.Errorf("a check gives %s and %q", reply, failure)
	}
}
