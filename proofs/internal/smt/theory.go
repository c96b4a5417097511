package smt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Param is a sorted name: a function's parameter or a bound variable.
type Param struct{ Name, Sort string }

// A Func is a function or a constant.
type Func struct {
	Name   string
	Params []Param
	Sort   string
	Body   *Expr // nil if it is only declared
}

// Define returns a function of the same type, with a name and a body.
func (f Func) Define(name string, body Expr) Func { return Func{name, f.Params, f.Sort, &body} }

// Args returns the function's parameters as arguments.
func (f Func) Args() []Expr {
	args := make([]Expr, len(f.Params))
	for i, p := range f.Params {
		args[i] = Atom(p.Name)
	}
	return args
}

// Binders returns parameters as a definition or a quantifier lists them.
func Binders(params []Param) Expr {
	var list Expr
	for _, p := range params {
		list.List = append(list.List, Apply(p.Name, Atom(p.Sort)))
	}
	return list
}

func (f Func) command() Expr {
	if f.Body != nil {
		return Apply("define-fun", Atom(f.Name), Binders(f.Params), Atom(f.Sort), *f.Body)
	}
	var sorts Expr
	for _, p := range f.Params {
		sorts.List = append(sorts.List, Atom(p.Sort))
	}
	return Apply("declare-fun", Atom(f.Name), sorts, Atom(f.Sort))
}

type constructor struct {
	name, sort string
	fields     []Param
}

// A Theory is a set of sorts and functions. It asserts nothing, and is immutable.
type Theory struct {
	sorts        []Expr // the commands that made them
	constructors []constructor
	names        []string
	funcs        map[string]Func
}

// Read returns the theory that a script declares and defines. Any other command,
// above all an assertion, is an error.
func Read(script string) (*Theory, error) {
	commands, err := Parse(script)
	if err != nil {
		return nil, err
	}
	t := &Theory{funcs: map[string]Func{}}
	for _, c := range commands {
		if !t.add(c) {
			return nil, fmt.Errorf("%.80s is not a supported declaration or definition of a new name", c)
		}
	}
	return t, nil
}

func (t *Theory) add(command Expr) bool {
	verb, args := command.Split()
	if len(args) < 2 {
		return false
	}
	f, ok := Func{Name: args[0].Atom}, true
	switch {
	case verb == "define-sort":
		t.sorts = append(t.sorts, command)
		return true
	case verb == "declare-datatype":
		t.sorts = append(t.sorts, command)
		for _, c := range args[1].List {
			name, list := c.Split()
			fields, valid := params(list)
			t.constructors, ok = append(t.constructors, constructor{name, f.Name, fields}), ok && valid
		}
		return ok
	case verb == "declare-const" && len(args) == 2:
		f.Sort = args[1].Atom
	case verb == "declare-fun" && len(args) == 3:
		f.Sort = args[2].Atom
		for i, sort := range args[1].List {
			f.Params = append(f.Params, Param{fmt.Sprint("x", i), sort.Atom})
		}
	case verb == "define-fun" && len(args) == 4:
		f.Sort, f.Body = args[2].Atom, &args[3]
		f.Params, ok = params(args[1].List)
	}
	if _, taken := t.funcs[f.Name]; taken || !ok || f.Name == "" || f.Sort == "" {
		return false
	}
	t.names, t.funcs[f.Name] = append(t.names, f.Name), f
	return true
}

func params(binders []Expr) ([]Param, bool) {
	var list []Param
	for _, b := range binders {
		name, sort := b.Split()
		if name == "" || len(sort) != 1 || sort[0].Atom == "" {
			return nil, false
		}
		list = append(list, Param{name, sort[0].Atom})
	}
	return list, true
}

// Funcs lists the functions in the order of their first appearance.
func (t *Theory) Funcs() []Func {
	funcs := make([]Func, len(t.names))
	for i, name := range t.names {
		funcs[i] = t.funcs[name]
	}
	return funcs
}

// Func returns the function of a name, if there is one.
func (t *Theory) Func(name string) (Func, bool) {
	f, ok := t.funcs[name]
	return f, ok
}

// With returns the theory with more functions, which replace any of the same name.
func (t *Theory) With(funcs ...Func) *Theory {
	next := &Theory{t.sorts, t.constructors, slices.Clone(t.names), maps.Clone(t.funcs)}
	for _, f := range funcs {
		if _, ok := next.funcs[f.Name]; !ok {
			next.names = append(next.names, f.Name)
		}
		next.funcs[f.Name] = f
	}
	return next
}

// Needs lists the functions that some expressions depend on, each after those that it uses.
func (t *Theory) Needs(exprs ...Expr) []Func {
	var needed []Func
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if f, ok := t.funcs[name]; ok && !seen[name] {
			seen[name] = true
			if f.Body != nil {
				f.Body.eachAtom(visit)
			}
			needed = append(needed, f)
		}
	}
	Expr{List: exprs}.eachAtom(visit)
	return needed
}

// Script returns a whole script that asks whether the formulas can all be true.
func (t *Theory) Script(formulas ...Expr) string {
	commands := slices.Clone(t.sorts)
	for _, f := range t.Needs(formulas...) {
		commands = append(commands, f.command())
	}
	for _, f := range formulas {
		commands = append(commands, Apply("assert", f))
	}
	var script strings.Builder
	for _, c := range commands {
		script.WriteString(c.String() + "\n")
	}
	return script.String() + "(check-sat)\n"
}
