package script

import (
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
	return func(f *Frame) bool { return truth(value(f)) }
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
	c.noteCompared(last)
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
	c.noteCompared(e)
	if dot, ok := e.X.(*syntax.DotExpr); ok && c.is(dot.X, "message") {
		c.expectText(nameOf(dot.Name), e.Y)
	}
	at, op, x := c.site(e.OpPos), e.Op, c.expr(e.X)
	if op == syntax.IN || op == syntax.NOT_IN {
		y := c.iterable(e.Y)
		return func(f *Frame) bool { return f.compare(at, op, x(f), y(f)) }
	}
	y, equal := c.expr(e.Y), op == syntax.EQL
	if op != syntax.EQL && op != syntax.NEQ {
		return func(f *Frame) bool { return f.ordered(at, op, x(f), y(f), 0) }
	}
	switch fixed := c.literal(e.Y).(type) {
	case none:
		return func(f *Frame) bool { return is[none](x(f)) == equal }
	case Int:
		return func(f *Frame) bool {
			v := x(f)
			if n, ok := v.(Int); ok {
				return (n == fixed) == equal
			}
			return f.equal(at, v, y(f), 0) == equal
		}
	case Text:
		return c.isText(e.X, x, fixed, equal)
	}
	return func(f *Frame) bool { return f.equal(at, x(f), y(f), 0) == equal }
}

// isText compiles e == text, or e != text. A field of the message need not be decoded for that.
func (c *compiler) isText(e syntax.Expr, x Expr, text Text, equal bool) Test {
	decoded := func(f *Frame) bool {
		v, ok := x(f).(Text)
		return (ok && v == text) == equal
	}
	dot, ok := e.(*syntax.DotExpr)
	if !ok || !c.is(dot.X, "message") {
		return decoded
	}
	field, wanted := nameOf(dot.Name), string(Append(nil, text))
	return func(f *Frame) bool {
		if data := f.Message.Encoded(field); data != "" {
			return (data == wanted) == equal
		}
		return decoded(f)
	}
}

// FieldTest recognizes a condition that is just message.NAME == "text", as nearly every rule's is.
// It returns the name and the text's encoding, or nothing.
func (s *Source) FieldTest() (field, encoding string) {
	e, ok := unparen(s.expression()).(*syntax.BinaryExpr)
	if !ok || e.Op != syntax.EQL {
		return "", ""
	}
	c := new(Scope).compiler(s)
	dot, isDot := e.X.(*syntax.DotExpr)
	text, isText := c.literal(e.Y).(Text)
	if !isDot || !isText || !c.is(dot.X, "message") {
		return "", ""
	}
	return nameOf(dot.Name), string(Append(nil, text))
}

// noteCompared adds to the scope's Uses the texts that a comparison has written out, alone or in brackets.
func (c *compiler) noteCompared(e *syntax.BinaryExpr) {
	for _, side := range []syntax.Expr{e.X, e.Y} {
		if set, ok := side.(*syntax.CallExpr); ok && c.is(set.Fn, "set") && len(set.Args) == 1 {
			side = set.Args[0]
		}
		for _, item := range append([]syntax.Expr{side}, elementsOf(side)...) {
			if text, ok := c.literal(item).(Text); ok {
				c.Uses.Compared = append(c.Uses.Compared, Use{string(text), c.siteOf(item)})
			}
		}
	}
}

// refuseAlwaysTrue catches a condition that has the form of a container or a text, which is a slip.
func (c *compiler) refuseAlwaysTrue(e syntax.Expr) {
	switch inner := unparen(e).(type) {
	case *syntax.TupleExpr:
		c.siteOf(inner).Failf("a condition must be true or false, and a comma makes this a tuple; join the parts with and")
	case *syntax.Literal:
		if inner.Token == syntax.STRING {
			c.siteOf(inner).Failf("a condition must be true or false, and this is text; leave out the quotes")
		}
	}
	if g := c.asGenerator(e); g != nil {
		c.siteOf(g).Failf("a condition must be true or false, and this is a generator; write all(...) or any(...) around it")
	}
}

// strictTest compiles a condition whose value must be True or False, where any other
// would pass for one unnoticed. What stands before an and or an or may be any value.
func (c *compiler) strictTest(e syntax.Expr) Test {
	defer c.descend(e)()
	c.refuseAlwaysTrue(e)
	if e, ok := unparen(e).(*syntax.BinaryExpr); ok && (e.Op == syntax.AND || e.Op == syntax.OR) && !isChain(e) {
		x, y := c.test(e.X), c.strictTest(e.Y)
		if e.Op == syntax.AND {
			return func(f *Frame) bool { return x(f) && y(f) }
		}
		return func(f *Frame) bool { return x(f) || y(f) }
	}
	at, value := c.siteOf(unparen(e)), c.expr(e)
	return func(f *Frame) bool {
		v := value(f)
		result, ok := v.(Bool)
		if !ok {
			f.Failf(at, "a property must be true or false, and this is %s; compare it with something, or write all(...), any(...) or bool(...) around it", Show(v))
		}
		return bool(result)
	}
}

// Conjuncts splits a condition at each and outside brackets, unless something binds less tightly there.
func (s *Source) Conjuncts() (parts []*Source) {
	end := len(s.Text)
	cut := func(start int) {
		part := &Source{Text: s.Text[start:end], Mistake: func(offset int, message string) error { return s.Mistake(start+offset, message) }}
		parts = append([]*Source{part}, parts...)
	}
	all := s.expression().(*syntax.ParenExpr).X // the rewrite added the brackets
	for e, ok := all.(*syntax.BinaryExpr); ok && e.Op == syntax.AND; e, ok = e.X.(*syntax.BinaryExpr) {
		and := (&Site{s, e.OpPos}).offset()
		cut(and + len("and"))
		end = and
	}
	cut(0)
	return parts
}
