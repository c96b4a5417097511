package alike

import (
	"slices"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// A variable is a local name, or a variable of a template.
type variable struct {
	class   *class
	lasting bool         // it outlasts the step
	fixed   script.Value // the constant that a function was given for it, or nil
	kind    string       // of the message that it holds, if that is known
	reads   []*access
}

// A scope is where the code being read stands. A function is read anew for each call, in a scope of its own.
type scope struct {
	template *template // nil in a property
	source   *script.Source
	locals   map[string]*variable
	result   *class
	calls    []*syntax.DefStmt // the functions being read
	outer    int               // how many open loops belong to their callers
}

// begin starts on a rule, a first value or a property.
func (a *analysis) begin(t *template) {
	a.scope = scope{template: t, source: a.scope.source, locals: map[string]*variable{}, result: new(class)}
	a.assigned = map[*variable]int{}
}

func (a *analysis) code(code script.Code) {
	a.scope.source = code.Source
	a.block(code.Statements)
}

// rule reads a rule, for one kind of message if it receives any.
func (a *analysis) rule(t *template, r Rule, message *variable) {
	begin := func(code script.Code) {
		a.begin(t)
		a.scope.source, a.scope.locals["message"] = code.Source, message
		if message != nil && slices.Contains(assignedNames(code.Statements), "message") {
			a.scope.locals["message"] = &variable{class: message.class}
		}
	}
	for _, code := range r.Code {
		if guard := code.Condition(); guard != nil {
			begin(code)
			if a.test(guard) == never {
				return
			}
		}
	}
	for _, code := range r.Code {
		if code.Condition() == nil {
			begin(code)
			a.code(code)
			a.compute(nil, a.scope.result) // the rule's cost
		}
	}
}

func (a *analysis) declare(name string) *variable {
	if a.scope.locals[name] == nil {
		a.scope.locals[name] = &variable{class: new(class)}
	}
	return a.scope.locals[name]
}

// local returns the local that an expression names, or nil.
func (a *analysis) local(e syntax.Expr) *variable {
	if id, ok := unparen(e).(*syntax.Ident); ok {
		return a.scope.locals[script.NameOf(id)]
	}
	return nil
}

// variable returns the local or the variable of self that an expression names, or nil.
func (a *analysis) variable(e syntax.Expr) *variable {
	if dot, ok := unparen(e).(*syntax.DotExpr); ok && isName(dot.X, "self") {
		return a.scope.template.variables[script.NameOf(dot.Name)]
	}
	return a.local(e)
}

func isName(e syntax.Expr, name string) bool {
	id, ok := e.(*syntax.Ident)
	return ok && id.Name == name
}

func unparen(e syntax.Expr) syntax.Expr {
	if inner, ok := e.(*syntax.ParenExpr); ok {
		return unparen(inner.X)
	}
	return e
}

// elements returns the items that are written out in a tuple or a list.
func elements(e syntax.Expr) (items []syntax.Expr, ok bool) {
	switch e := unparen(e).(type) {
	case *syntax.TupleExpr:
		return e.List, true
	case *syntax.ListExpr:
		return e.List, true
	}
	return nil, false
}

// targetNames returns the locals that an assignment to e sets.
func targetNames(e syntax.Expr) (names []string) {
	if id, ok := unparen(e).(*syntax.Ident); ok {
		return []string{script.NameOf(id)}
	}
	items, _ := elements(e)
	for _, item := range items {
		names = append(names, targetNames(item)...)
	}
	return names
}

// assignedNames returns the locals that some statements set.
func assignedNames(statements []syntax.Stmt) (names []string) {
	for _, s := range statements {
		switch s := s.(type) {
		case *syntax.AssignStmt:
			names = append(names, targetNames(s.LHS)...)
		case *syntax.ForStmt:
			names = append(append(names, targetNames(s.Vars)...), assignedNames(s.Body)...)
		case *syntax.WhileStmt:
			names = append(names, assignedNames(s.Body)...)
		case *syntax.IfStmt:
			names = append(append(names, assignedNames(s.True)...), assignedNames(s.False)...)
		}
	}
	return names
}

// function finds a function of the template or of the file.
func (a *analysis) function(name string) (*syntax.DefStmt, *script.Source) {
	all := a.program.Functions
	if t := a.scope.template; t != nil {
		all = t.Functions
	}
	for _, code := range all {
		for _, s := range code.Statements {
			a.spend()
			if def, ok := s.(*syntax.DefStmt); ok && script.NameOf(def.Name) == name {
				return def, code.Source
			}
		}
	}
	return nil, nil
}

func (a *analysis) callFunction(call *syntax.CallExpr, def *syntax.DefStmt, source *script.Source) *class {
	caller := a.scope
	if slices.Contains(caller.calls, def) {
		a.refuse(call, "calls a function from within itself, which dq cannot follow")
	}
	inner := scope{
		template: caller.template, source: source, locals: map[string]*variable{}, result: new(class),
		calls: append(slices.Clip(caller.calls), def), outer: len(a.open),
	}
	reassigned := assignedNames(def.Body)
	for i, argument := range call.Args {
		name := script.NameOf(def.Params[i].(*syntax.Ident))
		steady := !slices.Contains(reassigned, name)
		v := a.local(argument)
		if v == nil || !steady { // else the parameter is only another name for the caller's local
			v = &variable{class: a.expr(argument)}
			a.access(access{variable: v, operation: writing})
			if steady {
				v.fixed = a.fixed(argument)
			}
		}
		inner.locals[name] = v
	}
	a.scope = inner
	a.block(def.Body)
	a.scope = caller
	return inner.result
}
