package script

import (
	"maps"

	"go.starlark.net/starlark"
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

func (f *Frame) all(code []Expr) []Value {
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
			return starlark.MakeInt64(v)
		case float64:
			return starlark.Float(v)
		case string:
			if e.Token == syntax.BYTES {
				c.siteOf(e).Failf("there are no bytes; write the text without the b")
			}
			return starlark.String(v)
		}
		c.siteOf(e).Failf("%s", tooLarge)
	}
	return nil
}

func (c *compiler) descend(e syntax.Expr) (ascend func()) {
	c.size++
	if c.depth++; c.depth > maxOperators {
		c.siteOf(e).Failf("this expression is over %d operators deep; split it", maxOperators)
	}
	return func() { c.depth-- }
}

func (c *compiler) expr(e syntax.Expr) Expr {
	defer c.descend(e)()
	if v := c.literal(e); v != nil {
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
		at, container, key := c.site(e.Lbrack), c.expr(e.X), c.expr(e.Y)
		return func(f *Frame) Value { return f.index(at, container(f), key(f)) }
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
		items := c.exprs(e.List)
		return func(f *Frame) Value { return starlark.Tuple(f.all(items)) }
	case *syntax.ListExpr:
		c.size += 2
		return List(c.exprs(e.List))
	case *syntax.DictExpr:
		var parts []syntax.Expr
		for _, entry := range e.List {
			parts = append(parts, entry.(*syntax.DictEntry).Key, entry.(*syntax.DictEntry).Value)
		}
		return Dict(c.site(e.Lbrace), c.exprs(parts))
	case *syntax.Comprehension:
		return c.comprehension(e)
	}
	c.siteOf(e).Failf("a lambda can only be the key of sorted, min or max; write a def under functions")
	return nil
}

// List returns code that makes a list.
func List(items []Expr) Expr {
	return func(f *Frame) Value { return starlark.NewList(f.all(items)) }
}

// Dict returns code that makes a dict from keys and values in turn.
func Dict(at *Site, parts []Expr) Expr {
	return func(f *Frame) Value {
		f.Spend(at, dictWork)
		dict := starlark.NewDict(len(parts) / 2)
		for i := 0; i < len(parts); i += 2 {
			f.setKey(at, dict, parts[i](f), parts[i+1](f))
		}
		return dict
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
		case Node:
			value, err := v.Read(name)
			f.check(at, err)
			return value
		case *starlark.Dict:
			f.Failf(at, "a dict has no attributes; write [%q]", name)
		default:
			f.Failf(at, "%s has no attribute %q", Show(v), name)
		}
		return nil
	}
}

// A Node is a node as a property sees it.
type Node interface {
	Value
	Read(attribute string) (Value, error)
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

func (c *compiler) comprehension(e *syntax.Comprehension) Expr {
	at := c.site(e.Lbrack)
	// What is being built lies in a local, since calls may recur.
	slot := c.slots
	c.slots++
	run := c.clauses(e, func() statement {
		if entry, ok := e.Body.(*syntax.DictEntry); ok {
			key, value := c.expr(entry.Key), c.expr(entry.Value)
			return func(f *Frame) flow {
				k, v := key(f), value(f)
				f.setKey(at, f.stack[f.base+slot].(*starlark.Dict), k, v)
				return onward
			}
		}
		item := c.expr(e.Body)
		return func(f *Frame) flow {
			v := item(f)
			f.appendTo(at, f.stack[f.base+slot].(*starlark.List), v)
			return onward
		}
	})
	return func(f *Frame) Value {
		var result Value
		if e.Curly {
			f.Spend(at, dictWork)
			result = new(starlark.Dict)
		} else {
			result = new(starlark.List)
		}
		f.stack[f.base+slot] = result
		run(f)
		return result
	}
}

// clauses compiles the for and if clauses of a comprehension around its body.
func (c *compiler) clauses(e *syntax.Comprehension, compileBody func() statement) statement {
	outer := c.locals
	c.locals = maps.Clone(outer)
	defer func() { c.locals = outer }()
	var from func(i int) statement
	from = func(i int) statement {
		if i == len(e.Clauses) {
			return compileBody()
		}
		defer c.descend(e)()
		if clause, ok := e.Clauses[i].(*syntax.ForClause); ok {
			items := c.expr(clause.X)
			c.shadow(clause.Vars)
			return c.loop(clause.X, items, clause.Vars, func() statement { return from(i + 1) })
		}
		test, rest := c.test(e.Clauses[i].(*syntax.IfClause).Cond), from(i+1)
		return func(f *Frame) flow {
			if test(f) {
				return rest(f)
			}
			return onward
		}
	}
	return from(0)
}

func asExpr(test Test) Expr { return func(f *Frame) Value { return starlark.Bool(test(f)) } }

func (c *compiler) unary(e *syntax.UnaryExpr) Expr {
	if e.Op == syntax.NOT {
		return asExpr(c.test(e))
	}
	at := c.site(e.OpPos)
	if e.Op == syntax.STAR || e.Op == syntax.STARSTAR {
		at.Failf("there is no unpacking with %s; pass the value whole", e.Op)
	}
	operand := c.expr(e.X)
	return func(f *Frame) Value {
		v, err := starlark.Unary(e.Op, number(operand(f)))
		return f.made(at, v, err)
	}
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
		if v := x(f); bool(v.Truth()) == (op == syntax.OR) {
			return v
		}
		return y(f)
	}
}
