package alike

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

const unknownCode = "has code that dq cannot follow"

func (a *analysis) block(statements []syntax.Stmt) {
	for _, s := range statements {
		a.spend()
		a.statement(s)
	}
}

// blockIf reads statements if they can run. If not, they still make their names local.
func (a *analysis) blockIf(runs bool, statements []syntax.Stmt) {
	if runs {
		a.block(statements)
		return
	}
	for _, name := range assignedNames(statements) {
		a.declare(name)
	}
}

func (a *analysis) statement(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.ExprStmt:
		a.place(s.X)
	case *syntax.AssignStmt:
		if s.Op == syntax.EQ {
			a.assignment(s)
		} else {
			a.update(s)
		}
	case *syntax.IfStmt:
		outcome := a.test(s.Cond)
		a.either(func() { a.blockIf(outcome != never, s.True) }, func() { a.blockIf(outcome != surely, s.False) })
	case *syntax.ForStmt:
		a.forEach(s.X, a.expr(s.X), s.Vars, func(l *loop) {
			if slices.ContainsFunc(assignedNames(s.Body), func(name string) bool { return a.scope.locals[name] == l.key }) {
				l.key = nil
			}
			a.block(s.Body)
		})
	case *syntax.WhileStmt:
		a.repeat(s, nil, func(*loop) {
			a.test(s.Cond)
			a.block(s.Body)
		})
	case *syntax.BranchStmt:
		if s.Token == syntax.BREAK {
			exit(a.open[len(a.open)-1:], "break")
		}
	case *syntax.ReturnStmt:
		result := constantText(script.None)
		if s.Result != nil {
			result = constantText(a.fixed(s.Result))
			a.merge(a.scope.result, a.expr(s.Result))
		}
		exit(a.open[a.scope.outer:], result)
	default:
		a.refuse(s, unknownCode)
	}
}

func exit(loops []*loop, result string) {
	for _, l := range loops {
		l.exits = append(l.exits, result)
	}
}

// constantText tells constants apart. It is empty for nil.
func constantText(v script.Value) string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("=%x", script.Append(nil, v))
}

// forEach reads a loop over e, whose class is over.
func (a *analysis) forEach(e syntax.Expr, over *class, target syntax.Expr, body func(*loop)) {
	a.repeat(e, over, func(l *loop) {
		a.assign(target, a.element(over), writing)
		l.key = a.local(target)
		if pair, _ := elements(target); len(pair) == 2 && isItems(e) && a.local(pair[0]) != a.local(pair[1]) {
			l.key = a.local(pair[0])
		}
		body(l)
	})
}

// isItems reports whether e is d.items(), whose pairs all differ in their first item.
func isItems(e syntax.Expr) bool {
	call, ok := unparen(e).(*syntax.CallExpr)
	if !ok {
		return false
	}
	method, ok := call.Fn.(*syntax.DotExpr)
	return ok && method.Name.Name == "items"
}

// shadowing reads code in which the names of a target are new ones.
func (a *analysis) shadowing(target syntax.Expr, code func()) {
	outer := a.scope.locals
	a.scope.locals = maps.Clone(outer)
	for _, name := range targetNames(target) {
		delete(a.scope.locals, name)
	}
	code()
	a.scope.locals = outer
}

// clauses reads the clauses of a comprehension around its body, which is given the loops.
func (a *analysis) clauses(clauses []syntax.Node, loops []*loop, body func([]*loop)) {
	if len(clauses) == 0 {
		body(loops)
		return
	}
	switch clause := clauses[0].(type) {
	case *syntax.ForClause:
		over := a.expr(clause.X)
		a.shadowing(clause.Vars, func() {
			a.forEach(clause.X, over, clause.Vars, func(l *loop) { a.clauses(clauses[1:], append(loops, l), body) })
		})
	case *syntax.IfClause:
		a.test(clause.Cond)
		a.clauses(clauses[1:], loops, body)
	}
}

func (a *analysis) comprehension(e *syntax.Comprehension) *class {
	entry, isDict := e.Body.(*syntax.DictEntry)
	result := of(sequenceKind)
	if isDict {
		result = of(dictKind)
	}
	start, lazy := len(a.accesses), a.scope.source.IsGenerator(e)
	a.clauses(e.Clauses, nil, func(loops []*loop) {
		if lazy { // what reads it may stop early
			exit(loops, "break")
		}
		if !isDict {
			a.addItems(result, a.expr(e.Body))
			for _, l := range loops {
				a.follow(result, l.over)
				if lazy {
					viewing(result, l.over)
				}
			}
			return
		}
		a.compare(entry.Key, a.addKeys(result, a.expr(entry.Key)))
		a.addItems(result, a.expr(entry.Value))
		for _, l := range loops {
			if l.key == nil || l.key != a.local(entry.Key) {
				a.lastWins(e, l.over)
			}
		}
	})
	if lazy {
		result.root().deferred = append(result.root().deferred, a.accesses[start:]...)
	}
	return result
}

// lastWins notes that of the items of a container that tie, the one that comes first or last is taken.
func (a *analysis) lastWins(n syntax.Node, container *class) {
	a.hazard(n, a.doubtWeight(), dependsOnOrder, func() Groups { return a.orderOf(container) })
}

func (a *analysis) assignment(s *syntax.AssignStmt) {
	targets, _ := elements(s.LHS)
	values, _ := elements(s.RHS)
	if len(targets) == 0 || len(targets) != len(values) {
		targets, values = []syntax.Expr{s.LHS}, []syntax.Expr{s.RHS}
	}
	classes, operations := a.exprs(values), make([]operation, len(values))
	for i, value := range values {
		operations[i] = operation(constantText(a.fixed(value)))
	}
	for i, target := range targets {
		a.assign(target, classes[i], operations[i])
	}
}

func (a *analysis) assign(target syntax.Expr, value *class, op operation) {
	switch target := unparen(target).(type) {
	case *syntax.Ident:
		v := a.declare(script.NameOf(target))
		a.merge(v.class, value)
		a.access(access{variable: v, operation: op})
	case *syntax.DotExpr:
		v := a.variable(target)
		a.keep(target, a.merge(v.class, value))
		a.access(access{variable: v, operation: op})
	case *syntax.IndexExpr:
		a.merge(a.index(target, a.place(target.X), target.Y, access{operation: op}), value)
	default:
		a.pick(target, value)
		targets, _ := elements(target)
		for i, target := range targets {
			part := new(class)
			a.when(value, sequenceKind, func() { a.addPart(value, i, part) })
			a.when(value, setKind|dictKind, func() { a.addKeys(value, part) })
			a.when(value, textKind, func() { a.add(part, traits{kinds: textKind}) })
			a.assign(target, part, writing)
		}
	}
}

// update reads += and its like, which change a container in place.
func (a *analysis) update(s *syntax.AssignStmt) {
	op, old := s.Op-syntax.PLUS_EQ+syntax.PLUS, new(class)
	change := access{operand: old, operation: map[syntax.Token]operation{syntax.PLUS: adding, syntax.MINUS: removing, syntax.PIPE: uniting}[op]}
	if target, ok := unparen(s.LHS).(*syntax.IndexExpr); ok {
		a.merge(old, a.index(target, a.place(target.X), target.Y, change))
	} else {
		if a.variable(s.LHS) == nil { // a constant, which a local of the same name now hides
			a.assign(s.LHS, a.expr(s.LHS), writing)
		}
		v := a.variable(s.LHS)
		a.merge(old, v.class)
		// The operation must see the old value even if its order matters, so this is never an assignment.
		if change.operation == writing {
			a.access(access{variable: v, operation: reading})
		}
		a.access(access{variable: v, operation: change.operation, operand: old})
		if v.lasting {
			a.keep(s.LHS, old)
		}
	}
	operand := a.expr(s.RHS)
	if op == syntax.PLUS {
		a.extend(old, operand)
	}
	a.merge(old, a.arithmetic(s.LHS, op, old, operand))
	a.access(access{container: old, operation: change.operation, operand: old})
}

// extend adds the elements of a container to a list.
func (a *analysis) extend(list, more *class) {
	a.appendTo(list)
	a.when(list, sequenceKind, func() { a.addItems(a.follow(list, more), a.element(more)) })
}
