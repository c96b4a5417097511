package alike

import (
	"slices"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// A mailbox has a class for each kind of message, so that a field may be a node's
// number in one kind and a plain number in another.
type mailbox struct {
	messages []*variable // the one with no kind stands for those of any kind not listed
	read     int         // how many of them the rules have been read for
}

func (m *mailbox) ofKind(kind string) *class {
	i := slices.IndexFunc(m.messages, func(v *variable) bool { return v.kind == kind })
	if i < 0 {
		i, m.messages = len(m.messages), append(m.messages, &variable{class: of(messageKind), kind: kind, lasting: true})
	}
	return m.messages[i].class
}

// receiveAll reads each rule that receives, once for each kind of message that is sent.
func (a *analysis) receiveAll() {
	for _, box := range []*mailbox{&a.network, &a.notices} { // a monitor does not send
		for ; box.read < len(box.messages); box.read++ {
			for _, t := range a.templates {
				for _, r := range t.Rules {
					if r.Receiving && t.Monitor == (box == &a.notices) {
						a.rule(t, r, box.messages[box.read])
					}
				}
			}
		}
	}
}

// post reads the making of a message, from fields and perhaps a message or a dict to copy.
func (a *analysis) post(box *mailbox, base []syntax.Expr, fields []keyword) {
	kind, computed := "", false
	if len(base) > 0 {
		text, known := a.kindOf(base[0], script.Text(a.program.KindField)).(script.Text)
		kind, computed = string(text), !known
	}
	copied := a.exprs(base)
	for i, c := range copied {
		a.keep(base[i], c)
	}
	classes := make([]*class, len(fields))
	for i, field := range fields {
		classes[i] = a.expr(field.value)
		a.keep(field.value, classes[i])
		if field.name == a.program.KindField {
			text, known := a.fixed(field.value).(script.Text)
			kind, computed = string(text), !known
		}
	}
	sender := a.scope.template.Groups
	fill := func(message *class) {
		for _, c := range copied {
			a.merge(message, c)
		}
		for i, field := range fields {
			a.addPart(message, field.name, classes[i])
		}
		a.addPart(message, script.SenderField, number(sender))
	}
	message := box.ofKind(kind)
	if !computed {
		fill(message)
		return
	}
	a.when(message, messageKind, func() { // by then all kinds are known
		for _, m := range box.messages {
			fill(m.class)
		}
	})
}

func (a *analysis) send(c call) {
	to := a.expr(c.args[0])
	for _, receiver := range []*class{to, a.element(to)} {
		// Whatever number is sent to is a node's.
		a.always(func() { a.add(receiver, traits{groups: receiver.root().overlaps}) })
	}
	a.post(&a.network, c.args[1:], c.keywords)
	a.access(access{key: a.local(c.args[0]), operation: writing})
}

// action reads a call that has an effect outside the node, and reports whether it was one.
func (a *analysis) action(c call) bool {
	switch c.name {
	case "send":
		a.send(c)
		return true
	case "broadcast":
		a.post(&a.network, c.args, c.keywords)
	case "emit":
		a.post(&a.notices, c.args, c.keywords)
	case "call", "answer":
		for _, v := range a.arguments(c) {
			a.expose(c, v, "puts their numbers in an operation")
		}
	case "set_timer", "stop_timer", "enter", "abandon":
		a.numeric(c, a.arguments(c)...)
	default:
		return false
	}
	a.access(access{operation: writing})
	return true
}
