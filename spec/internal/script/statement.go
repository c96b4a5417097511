package script

import (
	"go.starlark.net/starlark"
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

func (c *compiler) block(statements []syntax.Stmt) statement {
	var code []statement
	for _, s := range statements {
		if e, ok := s.(*syntax.ExprStmt); ok {
			if comment, ok := e.X.(*syntax.Literal); ok && comment.Token == syntax.STRING {
				continue
			}
		}
		c.size++
		code = append(code, c.statement(s))
	}
	return func(f *Frame) flow {
		for _, run := range code {
			f.Statements++
			if how := run(f); how != onward {
				return how
			}
		}
		return onward
	}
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
				return yes(f)
			}
			return no(f)
		}
	case *syntax.ForStmt:
		items := c.expr(s.X)
		return c.loop(s.X, items, s.Vars, func() statement { return c.loopBody(s.Body) })
	case *syntax.WhileStmt:
		return c.while(s)
	case *syntax.BranchStmt:
		how := map[syntax.Token]flow{syntax.BREAK: breaking, syntax.CONTINUE: continuing}[s.Token]
		if how != onward && c.loops == 0 {
			c.siteOf(s).Failf("%s is not in a loop; write return to end the rule", s.Token)
		}
		return func(*Frame) flow { return how }
	case *syntax.ReturnStmt:
		result := Literal(nil, starlark.None).Eval
		if s.Result != nil {
			result = c.expr(s.Result)
		}
		return func(f *Frame) flow { f.result = result(f); return returning }
	}
	c.siteOf(s).Failf("write def under the key functions, of the file or of a template")
	return nil
}

func (c *compiler) loopBody(statements []syntax.Stmt) statement {
	c.loops++
	defer func() { c.loops-- }()
	return c.block(statements)
}

// loop compiles a for statement or a for clause.
func (c *compiler) loop(over syntax.Expr, items Expr, target syntax.Expr, compileBody func() statement) statement {
	at, start := c.siteOf(over), c.size
	set := c.target(target, false)
	if id, ok := target.(*syntax.Ident); ok {
		c.declare(id).unread = nil
	}
	body := compileBody()
	size := c.size - start + 1
	return func(f *Frame) flow {
		sequence := f.Sequence(at, items(f))
		for i := 0; i < sequence.Len(); i++ {
			f.Spend(at, size)
			set(f, sequence.Index(i))
			if how := body(f); how == returning {
				return how
			} else if how == breaking {
				break
			}
		}
		return onward
	}
}

func (c *compiler) while(s *syntax.WhileStmt) statement {
	at, start := c.site(s.While), c.size
	test, body := c.test(s.Cond), c.loopBody(s.Body)
	size := c.size - start + 1
	return func(f *Frame) flow {
		for test(f) {
			f.Spend(at, size)
			if how := body(f); how == returning {
				return how
			} else if how == breaking {
				break
			}
		}
		return onward
	}
}

func (c *compiler) assign(s *syntax.AssignStmt) statement {
	targets, values := elementsOf(s.LHS), elementsOf(s.RHS)
	if len(targets) < 2 || len(targets) != len(values) {
		value := c.expr(s.RHS)
		set := c.target(s.LHS, isFresh(s.RHS))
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

// push evaluates code onto the stack, and returns where the values begin.
func (f *Frame) push(code []Expr) (start int) {
	start = len(f.stack)
	for _, value := range code {
		v := value(f)
		f.stack = append(f.stack, v)
	}
	return start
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
		return func(f *Frame, v Value) {
			f.keep(at, v, fresh)
			f.setIndex(at, container(f), key(f), v)
		}
	case *syntax.TupleExpr, *syntax.ListExpr:
		at := c.siteOf(e)
		var setters []setter
		for _, element := range elementsOf(e) {
			setters = append(setters, c.target(element, false))
		}
		return func(f *Frame, v Value) {
			items := f.Sequence(at, v)
			if items.Len() != len(setters) {
				f.Failf(at, "%d values cannot be unpacked into %d names", items.Len(), len(setters))
			}
			for i, set := range setters {
				set(f, items.Index(i))
			}
		}
	}
	c.siteOf(e).Failf("this cannot be assigned; write a name, self.NAME or items[key]")
	return nil
}

// update compiles += and its like.
func (c *compiler) update(s *syntax.AssignStmt) statement {
	at, op := c.site(s.OpPos), s.Op-syntax.PLUS_EQ+syntax.PLUS
	switch target := unparen(s.LHS).(type) {
	case *syntax.IndexExpr:
		container, key, operand := c.expr(target.X), c.expr(target.Y), c.expr(s.RHS)
		return func(f *Frame) flow {
			items, k := container(f), key(f)
			if v := f.updated(at, op, f.index(at, items, k), operand(f)); v != nil {
				f.keep(at, v, true)
				f.setIndex(at, items, k, v)
			}
			return onward
		}
	case *syntax.Ident, *syntax.DotExpr:
		old, operand, set := c.expr(target), c.expr(s.RHS), c.target(target, true)
		return func(f *Frame) flow {
			if v := f.updated(at, op, old(f), operand(f)); v != nil {
				set(f, v)
			}
			return onward
		}
	}
	at.Failf("%s needs a name, self.NAME or items[key] on its left", s.Op)
	return nil
}

// updated returns x op y, or changes x in place, as Python would, and returns nil.
func (f *Frame) updated(at *Site, op syntax.Token, x, y Value) Value {
	var refill string
	switch x.(type) {
	case *starlark.List:
		refill = "extend"
	case *starlark.Set, *starlark.Dict:
		refill = "update"
	default:
		return f.binary(at, op, x, y)
	}
	if adds := refill == "extend" && op == syntax.PLUS || refill == "update" && op == syntax.PIPE; !adds {
		y = f.binary(at, op, x, y)
		f.callMethod(at, x, "clear", nil, nil)
	}
	f.callMethod(at, x, refill, starlark.Tuple{y}, nil)
	return nil
}
