package spec

import (
	"math"
	"slices"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"dq/spec/internal/script"
)

// readActionList reads a mapping of actions, a list of such mappings, or bare code.
func (f *file) readActionList(t *template, scope *script.Scope, n *yaml.Node, sendFirst bool) (actions []func(*script.Frame)) {
	for _, item := range items(n) {
		if item.Kind == yaml.ScalarNode {
			actions = append(actions, scope.Block(f.statements(item)))
		} else {
			actions = append(actions, f.readActions(t, scope, f.keyed(item, actionKeys).pairs, sendFirst)...)
		}
	}
	return actions
}

func (f *file) readActions(t *template, scope *script.Scope, pairs []pair, sendFirst bool) (actions []func(*script.Frame)) {
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == "send" }); sendFirst && i > 0 {
		pairs = slices.Concat(pairs[i:i+1], pairs[:i], pairs[i+1:])
	}
	for _, p := range pairs {
		switch {
		case isEmpty(p.value):
		case p.name == "actions":
			actions = append(actions, f.readActionList(t, scope, p.value, false)...)
		case p.name == "do":
			for _, code := range items(p.value) {
				actions = append(actions, scope.Block(f.statements(code)))
			}
		case p.name == "send":
			for _, send := range items(p.value) {
				actions = append(actions, f.readSend(t, scope, f.keyed(send, sendKeys)))
			}
		default:
			for _, variable := range f.pairs(p.value) {
				set, v := scope.Setter(f.site(variable.key), variable.name, false), f.value(scope, variable.value).Eval
				actions = append(actions, func(frame *script.Frame) {
					frame.Statements++
					set(frame, v(frame))
				})
			}
		}
	}
	return actions
}

func (f *file) readSend(t *template, scope *script.Scope, s section) func(*script.Frame) {
	pipe := s.get("pipe")
	if pipe == nil {
		f.failf(s.node, "send needs the key %s; to send to a node, write send(node, ...) under do", f.pipeWord())
	}
	var fields []script.Argument
	for _, p := range f.pairs(s.get("message")) {
		field := f.value(scope, p.value)
		field.Name = p.name
		fields = append(fields, field)
	}
	at := f.site(pipe)
	send := f.send(t, at, []script.Argument{script.Literal(at, starlark.String(f.text(pipe)))}, fields)
	return func(frame *script.Frame) {
		frame.Statements++
		send(frame)
	}
}

// actions are the functions with effects that a template's code may call.
func (f *file) actions(t *template) map[string]script.Action {
	type arguments = []script.Argument
	plain := func(usage string, count int, compile func(*script.Site, arguments) script.Expr) script.Action {
		return func(at *script.Site, args, keywords arguments) script.Expr {
			if len(args) != count || keywords != nil {
				at.Failf("write this as %s", usage)
			}
			return compile(at, args)
		}
	}
	return map[string]script.Action{
		"send": func(at *script.Site, args, fields arguments) script.Expr { return f.send(t, at, args, fields) },
		"broadcast": func(at *script.Site, args, fields arguments) script.Expr {
			compose := f.compose(args, fields)
			t.targets = append(t.targets, "")
			return func(frame *script.Frame) script.Value {
				hostOf(frame).broadcast(at, message(compose(frame)))
				return starlark.None
			}
		},
		"enter": plain("enter()", 0, func(at *script.Site, _ arguments) script.Expr {
			t.enters = at
			return func(frame *script.Frame) script.Value {
				hostOf(frame).enter(at)
				return starlark.None
			}
		}),
		"choose": plain("choose(3) or choose([a, b])", 1, func(at *script.Site, args arguments) script.Expr {
			return func(frame *script.Frame) script.Value { return hostOf(frame).choose(at, args[0].Eval(frame)) }
		}),
		"set_timer": plain(`set_timer("name", ticks)`, 2, func(at *script.Site, args arguments) script.Expr {
			timer := f.timer(t, args[0])
			return func(frame *script.Frame) script.Value {
				ticks := frame.Int(args[1].At, args[1].Eval(frame))
				if ticks < 0 || ticks > math.MaxInt32 {
					frame.Failf(args[1].At, "a timer takes 0 to %d ticks, not %d", math.MaxInt32, ticks)
				}
				hostOf(frame).act(at, 0).SetTimer(timer, int64(ticks))
				return starlark.None
			}
		}),
		"stop_timer": plain(`stop_timer("name")`, 1, func(at *script.Site, args arguments) script.Expr {
			timer := f.timer(t, args[0])
			return func(frame *script.Frame) script.Value {
				hostOf(frame).act(at, 0).StopTimer(timer)
				return starlark.None
			}
		}),
	}
}

func (f *file) timer(t *template, a script.Argument) int {
	name, ok := a.Fixed.(starlark.String)
	if !ok {
		a.At.Failf("write the timer's name here, in quotes")
	}
	timer := slices.Index(f.timers, string(name))
	if t.timed[timer] == nil {
		var known []string
		for timer := range t.timed {
			known = append(known, f.timers[timer])
		}
		a.At.Failf("no rule of template %s has timer: %s%s", t.name, string(name), script.Suggest(string(name), known))
	}
	return timer
}

// compose compiles a message from its fields, and at most one message or dict before them.
func (f *file) compose(args, fields []script.Argument) func(*script.Frame) string {
	for _, field := range fields {
		f.fields[field.Name] = true
	}
	if len(args) == 0 {
		return script.Compose(nil, fields)
	}
	if last := args[len(args)-1]; len(args) > 1 || last.Fixed != nil {
		last.At.Failf(`name each field of the message, as in kind="ask"`)
	}
	f.anyField = f.anyField || args[0].Path != "message"
	return script.Compose(&args[0], fields)
}

func (f *file) send(t *template, at *script.Site, args, fields []script.Argument) script.Expr {
	if len(args) == 0 {
		at.Failf(`send needs a receiver first, as in send(message.sender, kind="ok") or send("pipe", kind="ok")`)
	}
	to, compose := args[0], f.compose(args[1:], fields)
	if name, ok := to.Fixed.(starlark.String); ok {
		if f.addresses[string(name)] != nil && !slices.Contains(t.out, string(name)) {
			to.At.Failf("text in quotes names a %s; to send to the node, write %s without them", f.pipeWord(), string(name))
		}
		pipe := f.pipe(t, to.At, string(name), t.out, "out")
		return func(frame *script.Frame) script.Value {
			m, h := message(compose(frame)), hostOf(frame)
			h.act(at, 1).Put(h.node.queues[pipe], m)
			return starlark.None
		}
	}
	t.targets = append(t.targets, to.Path)
	return func(frame *script.Frame) script.Value {
		hostOf(frame).send(to.At, to.Eval(frame), message(compose(frame)))
		return starlark.None
	}
}
