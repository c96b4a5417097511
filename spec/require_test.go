package spec_test

import (
	"errors"
	"strings"
	"testing"

	"dq/explore"
	"dq/model"
	"dq/spec"
)

// greedy is a lock that lets everyone in, and does what it can to hide that.
const greedy = `parameters: {most: 9}
functions: 'def few(count): return True'
capacity: N
templates: {t: {variables: {entries: 0}, rules: {ask: {on: request, do: [enter(), self.entries += 1, emit()]}}}}
matrix: {peer: {template: t, count: N}}
properties: {few-enter: {always: "True"}, own: {always: no_such_name}}
constraint: sum(n.entries for n in nodes) < 1
`

func under(requirements, file string, settings model.Settings) (*model.Model, error) {
	r, err := spec.ReadRequirements("dir/required.yml", []byte(requirements))
	if err != nil {
		return nil, err
	}
	p, err := r.Load("f.yml", []byte(file))
	if err != nil {
		return nil, err
	}
	return p.New(2, settings)
}

func TestRequirementsReplaceAFilesOwn(t *testing.T) {
	const few = "parameters: {most: 1, unused: 0}\nfunctions: 'def few(count): return count <= most'\ncapacity: 2\n" +
		"properties: {few-enter: {always: few(sum(n.entries for n in peer))}}\n"
	for _, c := range []struct {
		requirements string
		settings     model.Settings
		want         string
	}{
		{"about: nothing but a lock's own", nil, "mutual-exclusion"},
		{"capacity: 2", nil, "holds"},
		{few, nil, "few-enter"},
		{few, model.Settings{"most": "2"}, "holds"},
		{read(t, "../examples/beeper.yml"), nil, "mutual-exclusion"},
		{"capacity: 2\nconstraint: peer[0].idle", nil, "bounded"},
	} {
		m, err := under(c.requirements, greedy, c.settings)
		if err != nil {
			t.Fatal(err)
		}
		// A trace keeps only the origin, which must give the same protocol.
		again := build(t, m.Origin.Spec, 2, m.Origin.Settings)
		for _, m := range []*model.Model{m, again} {
			if got := outcome(check(t, m, func(o *explore.Options) { o.Scope.Requests = []int{1} })); got != c.want {
				t.Errorf("under %q: %s, want %s", c.requirements, got, c.want)
			}
		}
	}
	if _, err := under(few, greedy, model.Settings{"unused": "1"}); err == nil {
		t.Error("a parameter that no requirement uses was imposed")
	}
}

func TestWhatCannotMeetTheRequirementsIsAnError(t *testing.T) {
	const waits = "properties: {p: {always: not any(n.waiting for n in nodes)}}"
	for _, c := range [][4]string{
		{"properties: {p: {always: 'nodes[0].clock < 3'}}", greedy, "required.yml", `no node has a variable "clock"`},
		{"properties: {p: {always: keeper.idle}}", greedy, "required.yml", `unknown name "keeper"`},
		{"properties: {p: {always: few(1)}}", greedy, "required.yml", `unknown function "few"`},
		{"capacity: 1", solo("pass", ""), "f.yml", "requires a lock"},
		{read(t, "../examples/beeper.yml"), solo("pass", ""), "f.yml", "requires a lock"},
		{waits, strings.Replace(greedy, "{entries: 0}", "{entries: 0, waiting: false}", 1), "f.yml", "a variable of template t hides"},
		{waits, greedy + "--- # required by me\ncapacity: 9\n", "f.yml", "a second document"},
		{"properties: {p: {always: 1 +}}", "", "dir/required.yml", "syntax error"},
		{"propertes: {}", "", "dir/required.yml", `did you mean "properties"?`},
	} {
		_, err := under(c[0], c[1], nil)
		if got, ok := errors.AsType[*spec.Error](err); !ok || got.File != c[2] || !strings.Contains(got.Message, c[3]) {
			t.Errorf("want %q in %s, got %v", c[3], c[2], err)
		}
	}
}
