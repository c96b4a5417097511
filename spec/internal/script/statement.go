package script

import (
	"go.starlark.net/syntax"
)

// flow says how a statement ended.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
	returning
)

type statement = func(*Frame) flow

// A setter assigns to a target.
type setter = func(*Frame, Value)

type block []statement

func (b block) run(f *Frame) (how flow) {
	for _, next := range b {
		f.Statements++
		how = next(f)
		if how != onward {
			break
		}
	}
	return how
}

func (c *compiler) block(statements []syntax.Stmt) (code block) {
	for _, s := range statements {
		if e, ok := s.(*syntax.ExprStmt); ok {
			if comment, ok := e.X.(*syntax.Literal); ok && comment.Token == syntax.STRING {
				continue
			}
		}
		c.size++
		code = append(code, c.statement(s))
	}
	return code
}

func (c *compiler) statement(s syntax.Stmt) statement {
	switch s := s.(type) {
	case *syntax.ExprStmt:
		code := c.expr(s.X)
		switch unparen(s.X).(type) {
		case *syntax.CallExpr, *syntax.Comprehension, *syntax.CondExpr:
		default:
			c.siteOf(s).Failf("this value is not used; write = to assign, or () to call")
		}
		return func(f *Frame) flow { code(f); return onward }
	case *syntax.AssignStmt:
		if s.Op != syntax.EQ {
			return c.update(s)
		}
		return c.assign(s)
	case *syntax.IfStmt:
		test, yes, no := c.test(s.Cond), c.block(s.True), c.block(s.False)
		return func(f *Frame) flow {
			if test(f) {
				return yes.run(f)
			}
			return no.run(f)
		}
	case *syntax.ForStmt:
		return c.loop(s)
	case *syntax.WhileStmt:
		return c.while(s)
	case *syntax.BranchStmt:
		how := map[syntax.Token]flow{syntax.BREAK: breaking, syntax.CONTINUE: continuing}[s.Token]
		if how != onward && c.loops == 0 {
			c.siteOf(s).Failf("%s is not in a loop; write return to end the rule", s.Token)
		}
		return func(*Frame) flow { return how }
	case *syntax.ReturnStmt:
		result := Literal(nil, None).Eval
		if s.Result != nil {
			result = c.expr(s.Result)
		}
		return func(f *Frame) flow { f.result = result(f); return returning }
	}
	c.siteOf(s).Failf("write def under the key functions, of the file or of a template")
	return nil
}

func (c *compiler) loopBody(statements []syntax.Stmt) block {
	c.loops++
	defer func() { c.loops-- }()
	return c.block(statements)
}

// loopTarget compiles the names that a for sets, which need not be read.
func (c *compiler) loopTarget(target syntax.Expr) setter {
	set := c.target(target, false)
	if id, ok := target.(*syntax.Ident); ok {
		c.declare(id).unread = nil
	}
	return set
}

// afterLoop is how a loop ends whose body broke out of it or returned.
func afterLoop(body flow) flow {
	if body == breaking {
		return onward
	}
	return body
}

func (c *compiler) loop(s *syntax.ForStmt) statement {
	at, over, start := c.siteOf(s.X), c.iterable(s.X), c.size
	set := c.loopTarget(s.Vars)
	body := c.loopBody(s.Body)
	work := c.size - start + 1
	return func(f *Frame) flow {
		items := f.iterate(at, over(f))
		for item := items.next(); item != nil; item = items.next() {
			f.Spend(at, work)
			set(f, item)
			how := body.run(f)
			if how == breaking || how == returning {
				return afterLoop(how)
			}
		}
		return onward
	}
}

func (c *compiler) while(s *syntax.WhileStmt) statement {
	at, start := c.site(s.While), c.size
	test, body := c.test(s.Cond), c.loopBody(s.Body)
	work := c.size - start + 1
	return func(f *Frame) flow {
		for test(f) {
			f.Spend(at, work)
			how := body.run(f)
			if how == breaking || how == returning {
				return afterLoop(how)
			}
		}
		return onward
	}
}

func (c *compiler) assign(s *syntax.AssignStmt) statement {
	targets, values := elementsOf(s.LHS), elementsOf(s.RHS)
	if len(targets) < 2 || len(targets) != len(values) {
		compile := c.expr
		if targets != nil {
			compile = c.iterable
		}
		value := compile(s.RHS)
		fresh := isFresh(s.RHS)
		if i := c.variableOf(s.LHS); i >= 0 { // the commonest statement goes without a setter
			at := c.siteOf(s.LHS)
			return func(f *Frame) flow { f.assign(at, i, value(f), fresh); return onward }
		}
		set := c.target(s.LHS, fresh)
		return func(f *Frame) flow { set(f, value(f)); return onward }
	}
	// a, b = x, y needs no tuple.
	code, setters := c.exprs(values), make([]setter, len(targets))
	for i, target := range targets {
		setters[i] = c.target(target, isFresh(values[i]))
	}
	return func(f *Frame) flow {
		start := f.push(code)
		for i, set := range setters {
			set(f, f.stack[start+i])
		}
		f.stack = f.stack[:start]
		return onward
	}
}

func elementsOf(e syntax.Expr) []syntax.Expr {
	switch e := unparen(e).(type) {
	case *syntax.TupleExpr:
		return e.List
	case *syntax.ListExpr:
		return e.List
	}
	return nil
}

// isFresh reports whether e's value, if it is a list, dict or set, is a new one.
func isFresh(e syntax.Expr) bool {
	switch e := unparen(e).(type) {
	case *syntax.ListExpr, *syntax.DictExpr, *syntax.Comprehension, *syntax.SliceExpr:
		return true
	case *syntax.BinaryExpr:
		return e.Op != syntax.AND && e.Op != syntax.OR
	case *syntax.CallExpr:
		id, ok := e.Fn.(*syntax.Ident)
		return ok && (id.Name == "set" || id.Name == "list" || id.Name == "dict" || id.Name == "sorted")
	}
	return false
}

func (c *compiler) target(e syntax.Expr, fresh bool) setter {
	switch e := unparen(e).(type) {
	case *syntax.Ident:
		slot := c.declare(e).slot
		return func(f *Frame, v Value) { f.stack[f.base+slot] = v }
	case *syntax.DotExpr:
		if c.is(e.X, "self") {
			return c.Setter(c.site(e.Name.NamePos), nameOf(e.Name), fresh)
		}
		c.siteOf(e).Failf("only a variable of self can be assigned; write send(to, message, field=value) to pass a changed message on")
	case *syntax.IndexExpr:
		at, container, key := c.site(e.Lbrack), c.expr(e.X), c.expr(e.Y)
		c.refuseChangeOfMessage(at, e.X)
		return func(f *Frame, v Value) {
			f.setIndex(at, container(f), key(f), v, fresh)
		}
	case *syntax.TupleExpr, *syntax.ListExpr:
		at := c.siteOf(e)
		var setters []setter
		for _, element := range elementsOf(e) {
			setters = append(setters, c.target(element, false))
		}
		return func(f *Frame, v Value) {
			for i, item := range f.unpack(at, v, len(setters)) {
				setters[i](f, item)
			}
		}
	}
	c.siteOf(e).Failf("this cannot be assigned; write a name, self.NAME or items[key]")
	return nil
}

// unpack returns the items of a value that must have so many.
func (f *Frame) unpack(at *Site, v Value, count int) []Value {
	items, ok := v.(Tuple)
	if !ok {
		items = f.collect(at, v)
	}
	if len(items) != count {
		f.Failf(at, "%d values cannot be unpacked into %d names", len(items), count)
	}
	return items
}

// update compiles += and its like.
func (c *compiler) update(s *syntax.AssignStmt) statement {
	at, op := c.site(s.OpPos), s.Op-syntax.PLUS_EQ+syntax.PLUS
	switch target := unparen(s.LHS).(type) {
	case *syntax.IndexExpr:
		c.refuseChangeOfMessage(at, target.X)
		container, key, operand := c.expr(target.X), c.expr(target.Y), c.expr(s.RHS)
		return func(f *Frame) flow {
			items, k := container(f), key(f)
			v := f.updated(at, op, f.index(at, items, k), operand(f))
			if v != nil {
				f.setIndex(at, items, k, v, true)
			}
			return onward
		}
	case *syntax.Ident, *syntax.DotExpr:
		if i := c.variableOf(target); i >= 0 {
			return updateVariable(at, op, i, c.expr(s.RHS))
		}
		old, operand, set := c.expr(target), c.expr(s.RHS), c.target(target, true)
		return func(f *Frame) flow {
			v := f.updated(at, op, old(f), operand(f))
			if v != nil {
				set(f, v)
			}
			return onward
		}
	}
	at.Failf("%s needs a name, self.NAME or items[key] on its left", s.Op)
	return nil
}

func updateVariable(at *Site, op syntax.Token, variable int, operand Expr) statement {
	return func(f *Frame) flow {
		old := f.Variable(variable)
		v := f.updated(at, op, old, operand(f))
		if v != nil {
			f.assign(at, variable, v, true)
		}
		return onward
	}
}
