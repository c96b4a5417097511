package spec

import (
	"slices"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// A template is the compiled program of one kind of node.
type template struct {
	name      string
	oneShot   bool
	variables []string
	initial   []*formula // for each variable
	pipes     []string   // in and out
	in, out   []string
	uses      *script.Uses

	rules            []*rule
	init             *rule
	request, release *rule
	receivers        [][]*rule // for direct messages, and then for each pipe
	own              []*rule
	timed            map[int]*rule

	targets    []string // the Path of each direct send's receiver; "" may be any
	enters     *script.Site
	readsPhase bool
	takesID    bool // it mentions NODE_ID
}

// A rule is some actions, and when they run.
type rule struct {
	name, label string
	where       string // how errors name it
	at          *script.Site
	pipe        int // its place in receivers
	event       bool
	guard       script.Test
	actions     []func(*script.Frame)
	cost        *formula
}

// triggers are the values of on.
var triggers = []string{"message", "request", "release", "timer", "event"}

func (f *file) readTemplates(n *yaml.Node) {
	// The spelling decides what a template means, and any of them may be the first to show it.
	for _, p := range f.pairs(n) {
		f.try(func() { f.keyed(p.value, templateKeys) })
	}
	for _, p := range f.pairs(n) {
		f.try(func() { f.templates = append(f.templates, f.readTemplate(p)) })
	}
	// Coverage goes by label, so two templates' rules must not share one.
	count := map[string]int{}
	for _, t := range f.templates {
		for _, r := range t.rules {
			count[r.name]++
		}
	}
	for _, t := range f.templates {
		for _, r := range t.rules {
			if r.label = r.name; count[r.name] > 1 {
				r.label = t.name + "." + r.name
			}
		}
	}
}

func (f *file) readTemplate(p pair) *template {
	s := f.keyed(p.value, templateKeys)
	scope := f.scope(f.addresses)
	t := &template{name: p.name, uses: scope.Uses, timed: map[int]*rule{}}
	if n := s.get("one_shot"); n != nil {
		oneShot, ok := f.scalar(n).(starlark.Bool)
		if t.oneShot = bool(oneShot); !ok {
			f.failf(n, "one_shot is true or false")
		}
	}
	t.in, t.out = f.readPipes(t, s.get("in_pipes")), f.readPipes(t, s.get("out_pipes"))
	t.receivers = make([][]*rule, 1+len(t.pipes))
	f.readVariables(t, scope, s.get("variables"))
	scope.Self, scope.Variables, scope.Facts, scope.Actions = true, t.variables, selfFacts, f.actions(t)
	var rules []pair
	if !t.oneShot {
		rules = f.limited(s.get("rules"), "rules")
	}
	sections := make([]section, len(rules))
	mistakes := len(f.mistakes)
	for i, p := range rules {
		f.try(func() {
			sections[i] = f.keyed(p.value, ruleKeys)
			t.rules = append(t.rules, f.declareRule(t, p, sections[i]))
		})
	}
	if len(f.mistakes) > mistakes {
		return t
	}
	if functions := s.get("functions"); functions != nil {
		scope.Define(f.statements(functions))
	}
	t.init = &rule{where: "init", at: f.site(p.key)}
	f.try(func() { t.init.actions = f.readActionList(t, scope, s.get("init"), f.channels) })
	for i, r := range t.rules {
		f.try(func() { f.readRule(t, *scope, r, sections[i]) })
	}
	if t.enters != nil && t.request == nil {
		t.enters.Failf("enter() needs a rule with on: request in the same template")
	}
	t.readsPhase = script.Find(t.uses.Facts, phaseFacts...) != nil
	t.takesID = script.Find(t.uses.Names, "NODE_ID") != nil
	return t
}

// maxParts is the most variables, pipes or rules in a template, and the most properties.
const maxParts = 1000

func (f *file) limited(n *yaml.Node, what string) []pair {
	pairs := f.pairs(n)
	if len(pairs) > maxParts {
		f.failf(pairs[maxParts].key, "there may be at most %d %s", maxParts, what)
	}
	return pairs
}

func (f *file) readPipes(t *template, n *yaml.Node) (names []string) {
	for _, item := range items(n) {
		name := f.text(item)
		if slices.Contains(names, name) {
			f.failf(item, "%q is listed twice; remove one", name)
		}
		if names = append(names, name); len(names) > maxParts {
			f.failf(item, "there may be at most %d pipes", maxParts)
		}
		if !slices.Contains(t.pipes, name) {
			t.pipes = append(t.pipes, name)
		}
	}
	return names
}

func (f *file) readVariables(t *template, scope *script.Scope, n *yaml.Node) {
	for _, p := range f.limited(n, "variables") {
		t.variables, t.initial = append(t.variables, p.name), append(t.initial, f.firstValue(scope, p))
	}
	if !f.channels {
		return
	}
	// In this spelling every node has an id, whatever the file says.
	id := &formula{code: f.addresses["NODE_ID"], name: "id"}
	if i := slices.Index(t.variables, "id"); i >= 0 {
		t.initial[i] = id
	} else {
		t.variables, t.initial = append(t.variables, "id"), append(t.initial, id)
	}
}

func (f *file) firstValue(scope *script.Scope, p pair) *formula {
	v := f.value(scope, p.value)
	return &formula{v.Eval, v.At, "variable " + p.name}
}

// trigger works out what fires a rule: one of triggers, or "when".
func (f *file) trigger(s section) string {
	switch on := s.get("on"); {
	case on != nil:
		if !slices.Contains(triggers, f.text(on)) {
			f.failf(on, "a rule cannot be on %q%s", on.Value, script.Suggest(on.Value, triggers))
		}
		return on.Value
	case s.get("pipe") != nil:
		return "message"
	case s.get("timer") != nil:
		return "timer"
	case s.get("when") != nil:
		return "when"
	}
	return "message"
}

// declareRule files a rule under what fires it.
func (f *file) declareRule(t *template, p pair, s section) *rule {
	r := &rule{name: p.name, where: "rule " + p.name, at: f.site(p.key)}
	trigger := f.trigger(s)
	for _, key := range s.pairs {
		switch name := key.name; {
		case name == "pipe" && trigger != "message", name == "timer" && trigger != "timer":
			f.failf(key.key, "%s does not go with a rule on %s; make two rules", key.key.Value, trigger)
		case name == "when" && trigger == "message":
			f.failf(key.key, "when is for a rule that takes no message; write if")
		case name == "if" && s.get("when") != nil:
			f.failf(key.key, "a rule has if or when, not both; join them with and")
		case (name == "if" || name == "when") && trigger == "release":
			f.failf(key.key, "a release cannot be refused; put an if statement under do")
		}
	}
	only := func(earlier *rule) *rule {
		if earlier != nil {
			f.failf(p.key, "rule %s already runs on this %s; join the two, with an if statement under do", earlier.name, trigger)
		}
		return r
	}
	switch trigger {
	case "message":
		if pipe := s.get("pipe"); pipe != nil {
			r.pipe = 1 + f.pipe(t, f.site(pipe), f.text(pipe), t.in, "in")
		}
		t.receivers[r.pipe] = append(t.receivers[r.pipe], r)
	case "request":
		t.request = only(t.request)
	case "release":
		t.release = only(t.release)
	case "timer":
		name := p.name
		if timer := s.get("timer"); timer != nil {
			name = f.text(timer)
		}
		if !slices.Contains(f.timers, name) {
			f.timers = append(f.timers, name)
		}
		timer := slices.Index(f.timers, name)
		t.timed[timer] = only(t.timed[timer])
	default:
		r.event, t.own = trigger == "event", append(t.own, r)
	}
	return r
}

// pipe returns the number of a pipe, which must be among those that go one way.
func (f *file) pipe(t *template, at *script.Site, name string, among []string, way string) int {
	if !slices.Contains(among, name) {
		at.Failf("%q is not among the %s_%ss of template %s%s", name, way, f.pipeWord(), t.name, script.Suggest(name, among))
	}
	return slices.Index(t.pipes, name)
}

func (f *file) pipeWord() string {
	if f.channels {
		return "channel"
	}
	return "pipe"
}

func (f *file) readRule(t *template, scope script.Scope, r *rule, s section) {
	scope.Receiving = f.trigger(s) == "message"
	var actions []pair
	for _, p := range s.pairs {
		switch {
		case isEmpty(p.value):
		case p.name == "if" || p.name == "when":
			r.guard = scope.Test(f.source(p.value))
		case p.name == "cost":
			r.cost = f.formula(&scope, f.source(p.value), "cost")
		case p.name == "actions" || slices.Contains(actionKeys, p.name):
			actions = append(actions, p)
		}
	}
	r.actions = f.readActions(t, &scope, actions, f.channels)
}

func (t *template) abilities() (a model.Ability) {
	if t.request != nil {
		a |= model.Locks
	}
	if len(t.own) > 0 {
		a |= model.TakesSteps
	}
	if len(t.timed) > 0 {
		a |= model.SetsTimers
	}
	return a
}

// checkMessages refuses a rule that waits for what nothing sends.
func (f *file) checkMessages() {
	direct := slices.ContainsFunc(f.templates, func(t *template) bool { return len(t.targets) > 0 })
	for _, t := range f.templates {
		if r := t.receivers[0]; len(r) > 0 && len(t.in) > 0 && !direct {
			f.try(func() {
				r[0].at.Failf("rule %s needs the key %s%s", r[0].name, f.pipeWord(), script.Suggest("", t.in))
			})
		}
		if t.release != nil && t.request == nil {
			f.try(func() { t.release.at.Failf("a rule on release needs a rule with on: request in the same template") })
		}
	}
}

// checkFields refuses a message.name that no message has.
func (f *file) checkFields(t *template) {
	for _, use := range t.uses.Fields {
		if !f.anyField && use.Name != script.SenderField && !f.fields[use.Name] {
			known := []string{script.SenderField}
			for name := range f.fields {
				known = append(known, name)
			}
			use.At.Failf("no message has a field %q%s", use.Name, script.Suggest(use.Name, known))
		}
	}
}
