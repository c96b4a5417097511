package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func (c *compiler) test(e syntax.Expr) Test {
	defer c.descend(e)()
	switch e := unparen(e).(type) {
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			x := c.test(e.X)
			return func(f *Frame) bool { return !x(f) }
		}
	case *syntax.BinaryExpr:
		switch {
		case isChain(e):
			chain := c.chain(e)
			return func(f *Frame) bool { return chain(f) != nil }
		case isComparison(e.Op):
			return c.comparison(e)
		case e.Op == syntax.AND:
			x, y := c.test(e.X), c.test(e.Y)
			return func(f *Frame) bool { return x(f) && y(f) }
		case e.Op == syntax.OR:
			x, y := c.test(e.X), c.test(e.Y)
			return func(f *Frame) bool { return x(f) || y(f) }
		}
	}
	value := c.expr(e)
	return func(f *Frame) bool { return bool(value(f).Truth()) }
}

func isComparison(op syntax.Token) bool {
	switch op {
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.GT, syntax.LE, syntax.GE, syntax.IN, syntax.NOT_IN:
		return true
	}
	return false
}

// isChain reports whether e is the rewritten form of a < b < c.
func isChain(e *syntax.BinaryExpr) bool {
	last, ok := e.Y.(*syntax.BinaryExpr)
	if !ok || e.Op != syntax.AND {
		return false
	}
	middle, ok := last.X.(*syntax.Ident)
	return ok && middle.Name == chained
}

// chain returns code that gives the last operand of a chain of comparisons if all hold, and else nil.
func (c *compiler) chain(e syntax.Expr) Expr {
	defer c.descend(e)()
	last, ok := e.(*syntax.BinaryExpr)
	if !ok || !isChain(last) && !isComparison(last.Op) {
		c.siteOf(e).Failf("syntax error: this is not a comparison")
	}
	var left Expr
	if isChain(last) {
		left, last = c.chain(last.X), last.Y.(*syntax.BinaryExpr)
	} else {
		left = c.expr(last.X)
	}
	if same := c.identity(last); same != nil {
		return func(f *Frame) Value {
			if x := left(f); x != nil && (x == same) == (last.Op == syntax.EQL) {
				return same
			}
			return nil
		}
	}
	at, right := c.site(last.OpPos), c.expr(last.Y)
	return func(f *Frame) Value {
		if x := left(f); x != nil {
			if y := right(f); f.compare(at, last.Op, x, y) {
				return y
			}
		}
		return nil
	}
}

// identity returns True or False if e is the rewritten form of x is, or is not, that value.
func (c *compiler) identity(e *syntax.BinaryExpr) Value {
	if call, ok := e.Y.(*syntax.CallExpr); ok && c.is(call.Fn, identical) {
		return c.literal(call.Args[0])
	}
	return nil
}

func (c *compiler) comparison(e *syntax.BinaryExpr) Test {
	if c.identity(e) != nil {
		chain := c.chain(e)
		return func(f *Frame) bool { return chain(f) != nil }
	}
	at, op, x, y := c.site(e.OpPos), e.Op, c.expr(e.X), c.expr(e.Y)
	general := func(f *Frame) bool { return f.compare(at, op, x(f), y(f)) }
	if op != syntax.EQL && op != syntax.NEQ {
		return general
	}
	equal := op == syntax.EQL
	switch fixed := c.literal(e.Y).(type) {
	case starlark.NoneType:
		return func(f *Frame) bool { return (x(f) == starlark.None) == equal }
	case starlark.String:
		// Nearly every rule begins with message.kind == "...", which needs no decoding.
		if dot, ok := e.X.(*syntax.DotExpr); ok && c.is(dot.X, "message") {
			field, want := nameOf(dot.Name), string(Append(nil, fixed))
			return func(f *Frame) bool {
				if data := f.Message.encoded(field); data != "" {
					return (data == want) == equal
				}
				return general(f)
			}
		}
	}
	return general
}
