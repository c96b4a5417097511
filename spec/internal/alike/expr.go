package alike

import (
	"math"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

func (a *analysis) exprs(list []syntax.Expr) []*class {
	classes := make([]*class, len(list))
	for i, e := range list {
		classes[i] = a.expr(e)
	}
	return classes
}

// expr reads an expression, all of whose value may be used.
func (a *analysis) expr(e syntax.Expr) *class {
	c := a.place(e)
	a.access(access{container: c, operation: readingAll})
	return c
}

// place reads an expression. The caller notes which part of its value is used.
func (a *analysis) place(e syntax.Expr) *class {
	a.spend()
	if v := a.fixed(e); v != nil {
		return a.constant(e, v)
	}
	if v := a.variable(e); v != nil {
		a.access(access{variable: v, operation: reading})
		a.access(access{container: v.class, operation: usingUp})
		return v.class
	}
	if items, ok := elements(e); ok {
		return a.tupleOf(a.exprs(items)...)
	}
	switch e := unparen(e).(type) {
	case *syntax.Ident:
		return a.name(e)
	case *syntax.DotExpr:
		return a.dot(e)
	case *syntax.CallExpr:
		return a.call(e)
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			a.test(e)
			return a.boolean(e)
		}
		return a.numeric(e, a.expr(e.X))
	case *syntax.BinaryExpr:
		return a.binary(e)
	case *syntax.IndexExpr:
		return a.index(e, a.place(e.X), e.Y, access{operation: reading})
	case *syntax.SliceExpr:
		return a.slice(e)
	case *syntax.CondExpr:
		outcome, result := a.test(e.Cond), new(class)
		if outcome != never {
			a.merge(result, a.expr(e.True))
		}
		if outcome != surely {
			a.merge(result, a.expr(e.False))
		}
		return result
	case *syntax.DictExpr:
		dict := of(dictKind)
		for _, item := range e.List {
			entry := item.(*syntax.DictEntry)
			a.compare(entry.Key, a.addKeys(dict, a.expr(entry.Key)))
			a.addPart(dict, fieldLabel(a.fixed(entry.Key)), a.expr(entry.Value))
		}
		return dict
	case *syntax.Comprehension:
		return a.comprehension(e)
	}
	a.refuse(e, unknownCode)
	return nil
}

// fieldLabel returns the label of the part that a fixed key of a dict or a message names, or nil.
func fieldLabel(key script.Value) any {
	if name, ok := key.(script.Text); ok {
		return string(name)
	}
	return nil
}

// index reads container[key], and notes the access.
func (a *analysis) index(n syntax.Node, container *class, key syntax.Expr, how access) *class {
	how.container, how.key = container, a.local(key)
	k, fixed, result := a.expr(key), a.fixed(key), new(class)
	a.access(how)
	var position any
	if i, ok := fixed.(script.Int); ok && i >= 0 && i <= math.MaxInt32 {
		position = int(i)
	}
	a.when(container, sequenceKind, func() { a.addPart(container, position, result) })
	a.when(container, dictKind|messageKind, func() { a.addPart(container, fieldLabel(fixed), result) })
	a.when(container, dictKind, func() { a.addKeys(container, k) })
	a.when(container, textKind, func() { a.add(result, traits{kinds: textKind}) })
	a.compare(n, k)
	a.hazard(n, misuse, "picks by position among them", func() Groups { return container.root().order })
	a.hazard(n, misuse, "indexes a list by their numbers", func() Groups {
		if container.is(sequenceKind | textKind) {
			return k.root().groups
		}
		return 0
	})
	return result
}

func (a *analysis) slice(e *syntax.SliceExpr) *class {
	items := a.expr(e.X)
	for _, bound := range []syntax.Expr{e.Lo, e.Hi, e.Step} {
		if bound != nil {
			a.compute(bound, a.expr(bound))
		}
	}
	if e.Lo != nil || e.Hi != nil || e.Step != nil {
		a.pick(e, items)
		a.addItems(items, new(class)) // the positions shift
	}
	return items
}

func (a *analysis) binary(e *syntax.BinaryExpr) *class {
	switch {
	case script.IsChain(e), script.IsComparison(e.Op):
		a.comparison(e)
		return a.boolean(e)
	case e.Op == syntax.AND || e.Op == syntax.OR:
		first := a.expr(e.X)
		a.truth(e.X, first)
		return a.merge(first, a.expr(e.Y))
	}
	return a.arithmetic(e, e.Op, a.expr(e.X), a.expr(e.Y))
}

// comparison reads one comparison or a chain of them, and returns the last operand and its class.
func (a *analysis) comparison(e *syntax.BinaryExpr) (right syntax.Expr, y *class) {
	left, last := e.X, e
	var x *class
	if script.IsChain(e) {
		last = e.Y.(*syntax.BinaryExpr)
		left, x = a.comparison(e.X.(*syntax.BinaryExpr))
	} else {
		x = a.expr(left)
	}
	if last.Op == syntax.IN || last.Op == syntax.NOT_IN {
		y = a.place(last.Y)
		a.access(access{container: y, key: a.local(left), operation: reading})
		a.access(access{container: x, operation: readingAll}) // it is compared with what y holds
		a.compare(e, a.merge(x, a.element(y)))
		return last.Y, y
	}
	y = a.expr(last.Y)
	leftLimit, leftFixed := a.fixed(left).(script.Int)
	rightLimit, rightFixed := a.fixed(last.Y).(script.Int)
	switch op := last.Op; {
	case op == syntax.EQL || op == syntax.NEQ:
		a.compare(e, a.merge(x, y))
	case rightFixed && (op == syntax.LT || op == syntax.GE):
		a.split(e, x, int64(rightLimit))
	case rightFixed:
		a.split(e, x, int64(rightLimit)+1)
	case leftFixed && (op == syntax.GT || op == syntax.LE):
		a.split(e, y, int64(leftLimit))
	case leftFixed:
		a.split(e, y, int64(leftLimit)+1)
	default:
		a.rank(e, a.merge(x, y))
	}
	return last.Y, y
}

// numeric is the class of a number that is computed from others.
func (a *analysis) numeric(n syntax.Node, operands ...*class) *class {
	result := a.computed(n, intKind)
	for _, operand := range operands {
		a.compute(n, operand)
		a.always(func() { a.add(result, traits{kinds: operand.root().kinds & floatKind}) })
	}
	return result
}

// arithmetic reads an operator, which computes a number or a text, or joins containers.
func (a *analysis) arithmetic(n syntax.Node, op syntax.Token, x, y *class) *class {
	result, number := new(class), a.numeric(n, x, y)
	a.when(x, numbers, func() { a.when(y, numbers, func() { a.merge(result, number) }) })
	switch op {
	case syntax.SLASH:
		a.add(number, traits{kinds: floatKind})
	case syntax.AMP, syntax.PIPE, syntax.CIRCUMFLEX:
		a.when(x, boolKind, func() { a.add(number, traits{kinds: boolKind}) })
	case syntax.PERCENT:
		a.expose(n, y, "computes with their numbers")
	}
	for _, operand := range []*class{x, y} {
		a.when(operand, textKind, func() { a.add(result, traits{kinds: textKind}) })
		if op != syntax.PERCENT {
			a.when(operand, containers, func() { a.merge(result, operand) })
		}
	}
	a.when(result, sequenceKind, func() { a.addItems(result, new(class)) }) // the positions shift
	// A dict's keys or items combine with any container, and give a set.
	members := new(class)
	a.when(result, setKind, func() { a.merge(members, a.element(result)) })
	a.compare(n, members)
	return result
}
