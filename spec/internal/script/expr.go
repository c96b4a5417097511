package script

import (
	"slices"

	"go.starlark.net/syntax"
)

// maxOperators is how deep an expression's tree may be.
const maxOperators = 500

func unparen(e syntax.Expr) syntax.Expr {
	for {
		inner, ok := e.(*syntax.ParenExpr)
		if !ok {
			return e
		}
		e = inner.X
	}
}

func (c *compiler) exprs(list []syntax.Expr) []Expr {
	code := make([]Expr, len(list))
	for i, e := range list {
		code[i] = c.expr(e)
	}
	return code
}

func (f *Frame) evaluate(code []Expr) []Value {
	values := make([]Value, len(code))
	for i, value := range code {
		values[i] = value(f)
	}
	return values
}

// literal returns the value of a number, a text, None, True or False, and else nil.
func (c *compiler) literal(e syntax.Expr) Value {
	switch e := unparen(e).(type) {
	case *syntax.Ident:
		return literals[e.Name]
	case *syntax.Literal:
		switch v := e.Value.(type) {
		case int64:
			return Int(v)
		case float64:
			return Float(v)
		case string:
			if e.Token == syntax.BYTES {
				c.siteOf(e).Failf("there are no bytes; write the text without the b")
			}
			return Text(v)
		}
		c.siteOf(e).Failf("%s", tooLarge)
	}
	return nil
}

func (c *compiler) descend(e syntax.Expr) (ascend func()) {
	c.size++
	c.depth++
	if c.depth > maxOperators {
		c.siteOf(e).Failf("this expression is over %d operators deep; split it", maxOperators)
	}
	return func() { c.depth-- }
}

func (c *compiler) expr(e syntax.Expr) Expr {
	defer c.descend(e)()
	if v := c.literal(e); v != nil {
		if text, ok := v.(Text); ok {
			c.Uses.Texts = append(c.Uses.Texts, Use{string(text), c.siteOf(e)})
		}
		return func(*Frame) Value { return v }
	}
	switch e := unparen(e).(type) {
	case *syntax.Ident:
		return c.name(e)
	case *syntax.DotExpr:
		return c.dot(e)
	case *syntax.CallExpr:
		return c.call(e)
	case *syntax.UnaryExpr:
		return c.unary(e)
	case *syntax.BinaryExpr:
		return c.binary(e)
	case *syntax.IndexExpr:
		return c.index(e)
	case *syntax.SliceExpr:
		return c.slice(e)
	case *syntax.CondExpr:
		test, yes, no := c.test(e.Cond), c.expr(e.True), c.expr(e.False)
		return func(f *Frame) Value {
			if test(f) {
				return yes(f)
			}
			return no(f)
		}
	case *syntax.TupleExpr:
		return c.tuple(e)
	case *syntax.ListExpr:
		c.size += 2
		return ListOf(c.exprs(e.List))
	case *syntax.DictExpr:
		var parts []syntax.Expr
		for _, entry := range e.List {
			parts = append(parts, entry.(*syntax.DictEntry).Key, entry.(*syntax.DictEntry).Value)
		}
		return DictOf(c.site(e.Lbrace), c.exprs(parts))
	case *syntax.Comprehension:
		return c.comprehension(e)
	}
	c.siteOf(e).Failf("a lambda can only be the key of sorted, min or max; write a def under functions")
	return nil
}

// tuple makes one of literals only once.
func (c *compiler) tuple(e *syntax.TupleExpr) Expr {
	items := c.exprs(e.List)
	code := func(f *Frame) Value { return Tuple(f.evaluate(items)) }
	if slices.ContainsFunc(e.List, func(item syntax.Expr) bool { return c.literal(item) == nil }) {
		return code
	}
	return Literal(nil, code(nil)).Eval
}

// ListOf returns code that makes a list.
func ListOf(items []Expr) Expr {
	return func(f *Frame) Value { return &List{f.evaluate(items)} }
}

// DictOf returns code that makes a dict from keys and values in turn.
func DictOf(at *Site, parts []Expr) Expr {
	return func(f *Frame) Value {
		keys, values := make([]Value, len(parts)/2), make([]Value, len(parts)/2)
		for i := range keys {
			keys[i] = parts[2*i](f)
			values[i] = parts[2*i+1](f)
		}
		return f.newDict(at, keys, values)
	}
}

func (c *compiler) dot(e *syntax.DotExpr) Expr {
	at, name := c.site(e.Name.NamePos), nameOf(e.Name)
	if c.is(e.X, "self") {
		return c.Attribute(at, name)
	}
	if c.is(e.X, "message") {
		return c.Field(at, name)
	}
	owner := c.expr(e.X)
	c.Uses.Attributes = append(c.Uses.Attributes, Use{name, at})
	return func(f *Frame) Value {
		switch v := owner(f).(type) {
		case Message:
			return f.field(at, v, name)
		case *Node:
			return f.attribute(at, v, name)
		case *Dict:
			f.Failf(at, "a dict has no attributes; write [%q]", name)
		default:
			f.Failf(at, "%s has no attribute %q", Show(v), name)
		}
		return nil
	}
}

func (c *compiler) index(e *syntax.IndexExpr) Expr {
	at, container, key := c.site(e.Lbrack), c.expr(e.X), c.expr(e.Y)
	if dot, ok := e.X.(*syntax.DotExpr); ok && c.is(dot.X, "message") {
		fieldAt, name := c.site(dot.Name.NamePos), nameOf(dot.Name)
		return func(f *Frame) Value { return f.itemOfField(fieldAt, at, name, key(f)) }
	}
	return func(f *Frame) Value { return f.index(at, container(f), key(f)) }
}

func (c *compiler) slice(e *syntax.SliceExpr) Expr {
	at, items := c.site(e.Lbrack), c.expr(e.X)
	var bounds []Expr
	for _, bound := range []syntax.Expr{e.Lo, e.Hi, e.Step} {
		if bound == nil {
			bound = &syntax.Ident{Name: "None"}
		}
		bounds = append(bounds, c.expr(bound))
	}
	return func(f *Frame) Value { return f.slice(at, items(f), bounds[0](f), bounds[1](f), bounds[2](f)) }
}

func asExpr(test Test) Expr { return func(f *Frame) Value { return Bool(test(f)) } }

func (c *compiler) unary(e *syntax.UnaryExpr) Expr {
	if e.Op == syntax.NOT {
		return asExpr(c.test(e))
	}
	at := c.site(e.OpPos)
	if e.Op == syntax.STAR || e.Op == syntax.STARSTAR {
		at.Failf("there is no unpacking with %s; pass the value whole", e.Op)
	}
	operand := c.expr(e.X)
	if n, ok := c.literal(e.X).(Int); ok && e.Op == syntax.MINUS {
		return Literal(at, -n).Eval
	}
	return func(f *Frame) Value { return f.unary(at, e.Op, operand(f)) }
}

func (c *compiler) binary(e *syntax.BinaryExpr) Expr {
	if isComparison(e.Op) || isChain(e) {
		return asExpr(c.test(e))
	}
	at, op, x, y := c.site(e.OpPos), e.Op, c.expr(e.X), c.expr(e.Y)
	if op != syntax.AND && op != syntax.OR {
		return func(f *Frame) Value { return f.binary(at, op, x(f), y(f)) }
	}
	return func(f *Frame) Value {
		if v := x(f); truth(v) == (op == syntax.OR) {
			return v
		}
		return y(f)
	}
}
