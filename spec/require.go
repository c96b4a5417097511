package spec

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// Requirements are the properties, capacity, constraint and monitors of one file,
// to be imposed on others in place of their own.
type Requirements struct {
	name, text string
	lock       bool     // only a lock can meet them
	variables  []string // of the file's own templates, if it has any
}

// requiredMark, with a file's name and the end of a line, stands between a protocol's
// text and that of its requirements. So one text holds both, and a trace can keep it.
const requiredMark = "\n--- # required by "

// ReadRequirements reads a whole protocol file, or one with no templates and no matrix.
// The error is a mistake that no other file could be the cause of.
func ReadRequirements(name string, text []byte) (*Requirements, error) {
	r := &Requirements{name: oneLine(filepath.Base(name)), text: decode(text)}
	var top section
	f := new(file)
	mistake := attempt(func() {
		f.document = parse(name, r.text)
		top = f.topLevel()
		f.readGlobals(top)
		f.checkClaims(top)
	})
	if mistake != nil {
		return nil, mistake
	}
	r.lock = top.get("capacity") != nil
	if top.get("templates") == nil && top.get("matrix") == nil {
		return r, nil
	}
	whole, err := compile(name, r.text)
	if err != nil {
		return nil, err
	}
	r.lock = whole.isLock()
	for _, t := range whole.templates {
		r.variables = append(r.variables, t.variables...)
	}
	return r, nil
}

// checkClaims finds the mistakes in what readClaims reads that do not depend on the nodes.
func (f *file) checkClaims(top section) {
	conditions := []*yaml.Node{top.get("capacity")}
	for _, p := range f.constraints(top.get("constraint")) {
		conditions = append(conditions, p.value)
	}
	for _, p := range f.pairs(top.get("properties")) {
		if main, whenever := f.propertyParts(p); main.name != "linearizable" {
			conditions = append(conditions, main.value, whenever)
		}
	}
	for _, n := range conditions {
		if n != nil {
			f.source(n).CheckExpression()
		}
	}
}

// Load is the package's [Load], under the requirements. With nil, there are none.
func (r *Requirements) Load(name string, text []byte) (*model.Protocol, error) {
	if r == nil {
		return Load(name, text)
	}
	f, err := compile(name, decode(text)+requiredMark+r.name+"\n"+strings.ReplaceAll(r.text, requiredMark, "\n--- #"))
	if err != nil {
		return nil, err
	}
	mistake := attempt(func() { r.refuseEvasion(f) })
	if mistake != nil {
		return nil, mistake
	}
	return f.protocol(), nil
}

// refuseEvasion refuses a file in which the requirements would hold by meaning something else.
func (r *Requirements) refuseEvasion(f *file) {
	if r.lock && !f.isLock() {
		f.failf(f.root, "%s requires a lock, and no node has a rule with on: request", r.name)
	}
	for _, p := range f.properties {
		for _, c := range []*condition{p.condition, p.whenever} {
			for _, e := range f.entries {
				r.refuseHiddenFact(f, e, c)
			}
		}
	}
}

func (r *Requirements) refuseHiddenFact(f *file, e *entry, c *condition) {
	if c == nil {
		return
	}
	for _, name := range c.attributes {
		if facts[name] != nil && slices.Contains(e.template.variables, name) && !slices.Contains(r.variables, name) {
			f.failf(e.key, "%s of %s reads the fact %s, which a variable of template %s hides; rename the variable", c.where, r.name, name, e.template.name)
		}
	}
}

func (f *file) isLock() bool {
	return slices.ContainsFunc(f.entries, func(e *entry) bool { return e.template.request != nil })
}

// splitRequirements returns a protocol's own text, and the requirements that follow it or nil.
func splitRequirements(text string) (own string, required *document) {
	i := strings.LastIndex(text, requiredMark)
	if i < 0 {
		return text, nil
	}
	name, rest, _ := strings.Cut(text[i+len(requiredMark):], "\n")
	return text[:i], parse(name, rest)
}

// impose reads another document's claims about this file's nodes. They see that document's
// parameters and functions, so that this file cannot change what they mean.
func (f *file) impose(required *document) {
	own := f.document
	defer func() { f.document = own }()
	f.document = required
	top := f.topLevel()
	parameters := f.readGlobals(top)
	first := len(f.uses)
	f.readClaims(top)
	for _, p := range parameters {
		if slices.ContainsFunc(f.uses[first:], func(uses *script.Uses) bool { return f.mentions(uses, p.Name) }) {
			f.adopt(p)
		}
	}
}
