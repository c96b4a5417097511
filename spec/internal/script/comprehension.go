package script

import (
	"maps"

	"go.starlark.net/syntax"
)

// A clause is one for of a comprehension or a generator, with the ifs after it.
type clause struct {
	at    *Site
	over  Expr
	set   setter
	tests []Test
	work  int // of one round
}

// clauses are nested loops. Their state is a cursor for each loop that is open, which
// the caller holds, so that it can stop after any round and go on later.
type clauses []clause

// usualClauses is how many cursors a caller has room for without allocating.
const usualClauses = 2

// begin opens the outermost loop.
func (cs clauses) begin(f *Frame, open []cursor) []cursor {
	return append(open, f.iterate(cs[0].at, cs[0].over(f)))
}

// advance gives the loops' names their next values that pass the tests. It returns no cursor at the end.
func (cs clauses) advance(f *Frame, open []cursor) []cursor {
rounds:
	for len(open) > 0 {
		innermost := len(open) - 1
		c, item := &cs[innermost], open[innermost].next()
		if item == nil {
			open = open[:innermost]
			continue
		}
		f.Spend(c.at, c.work)
		c.set(f, item)
		for _, test := range c.tests {
			if !test(f) {
				continue rounds
			}
		}
		if len(open) == len(cs) {
			break
		}
		open = cs[len(open):].begin(f, open)
	}
	return open
}

// clauses compiles those of a comprehension, and its body in their scope.
func (c *compiler) clauses(e *syntax.Comprehension, compileBody func()) (cs clauses) {
	outer, start := c.locals, c.size
	outermost := c.iterable(e.Clauses[0].(*syntax.ForClause).X)
	// All else sees the names of every loop, even of a later one that has yet to set them.
	c.locals = maps.Clone(outer)
	var loops []*syntax.ForClause
	for _, part := range e.Clauses {
		if loop, ok := part.(*syntax.ForClause); ok {
			c.shadow(loop.Vars)
			loops = append(loops, loop)
		}
	}
	first := c.slots
	for _, loop := range loops {
		cs = append(cs, clause{at: c.siteOf(loop.X), set: c.loopTarget(loop.Vars)})
	}
	last, i := c.slots, 0
	cs[0].over = func(f *Frame) Value {
		clear(f.stack[f.base+first : f.base+last])
		return outermost(f)
	}
	for _, part := range e.Clauses[1:] {
		if filter, ok := part.(*syntax.IfClause); ok {
			cs[i].tests = append(cs[i].tests, c.test(filter.Cond))
		} else {
			i++
			cs[i].over = c.iterable(loops[i].X)
		}
	}
	compileBody()
	for i := range cs {
		cs[i].work = c.size - start
	}
	c.locals = outer
	return cs
}

// asGenerator returns e if the rewrite, and not the author, gave it the brackets of a comprehension, and else nil.
func (c *compiler) asGenerator(e syntax.Expr) *syntax.Comprehension {
	if g, ok := unparen(e).(*syntax.Comprehension); ok && c.source.Text[c.site(g.Lbrack).offset()] == '(' {
		return g
	}
	return nil
}

// iterable compiles an expression whose items are about to be visited. Only here can a
// generator stand, since its names are locals of the running function and must not outlive it.
func (c *compiler) iterable(e syntax.Expr) Expr {
	if g := c.asGenerator(e); g != nil {
		defer c.descend(e)()
		return c.generator(g)
	}
	if call, ok := unparen(e).(*syntax.CallExpr); ok && (c.is(call.Fn, "enumerate") || c.is(call.Fn, "zip")) {
		defer c.descend(e)()
		return c.callBuiltin(call.Fn.(*syntax.Ident), call.Args, len(call.Args))
	}
	return c.expr(e)
}

func (c *compiler) generator(e *syntax.Comprehension) Expr {
	var item Expr
	cs := c.clauses(e, func() { item = c.expr(e.Body) })
	return func(f *Frame) Value {
		open := cs.begin(f, nil)
		return &iterator{func() Value {
			open = cs.advance(f, open)
			if len(open) == 0 {
				return nil
			}
			return item(f)
		}}
	}
}

func (c *compiler) comprehension(e *syntax.Comprehension) Expr {
	at := c.site(e.Lbrack)
	if c.asGenerator(e) != nil {
		at.Failf("a generator must go straight into a for, or a call such as all(...), any(...) or sum(...); for a list, write [ ] in place of ( )")
	}
	var key, value Expr
	cs := c.clauses(e, func() {
		body := e.Body
		if entry, ok := body.(*syntax.DictEntry); ok {
			key, body = c.expr(entry.Key), entry.Value
		}
		value = c.expr(body)
	})
	return func(f *Frame) Value {
		var keys, values []Value
		open := cs.begin(f, make([]cursor, 0, usualClauses))
		for open = cs.advance(f, open); len(open) > 0; open = cs.advance(f, open) {
			if key != nil {
				keys = append(keys, key(f))
			}
			values = f.append(at, values, value(f))
		}
		if key != nil {
			return f.newDict(at, keys, values)
		}
		return &List{values}
	}
}

// quantifier compiles any or all over a generator, with no iterator between them. Nearly every property has one.
func (c *compiler) quantifier(e *syntax.Comprehension, decisive bool) Expr {
	var test Test
	cs := c.clauses(e, func() { test = c.test(e.Body) })
	return func(f *Frame) Value {
		open := cs.begin(f, make([]cursor, 0, usualClauses))
		for open = cs.advance(f, open); len(open) > 0; open = cs.advance(f, open) {
			if test(f) == decisive {
				return Bool(decisive)
			}
		}
		return Bool(!decisive)
	}
}
