package script

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"dq/internal/words"
)

func (c *compiler) call(e *syntax.CallExpr) Expr {
	if dot, ok := e.Fn.(*syntax.DotExpr); ok {
		return c.method(dot, e.Args)
	}
	id, ok := e.Fn.(*syntax.Ident)
	if !ok || c.locals[nameOf(id)] != nil {
		c.siteOf(e).Failf("this is a value, and cannot be called")
	}
	at, name := c.site(id.NamePos), nameOf(id)
	switch {
	case c.functions[name] != nil:
		return c.callFunction(at, name, e.Args)
	case c.Actions[name] != nil:
		if c.condition {
			at.Failf("a condition must not call %s; do that in the rule's actions", name)
		}
		args, keywords := c.arguments(e.Args, false)
		return c.Actions[name](at, args, keywords)
	case builtins[name] != nil:
		return c.callBuiltin(at, name, e.Args)
	case name == identical:
		at.Failf("is works only with None, True and False; put brackets around it and its two sides")
	case lackingFunctions[name] != "":
		at.Failf("there is no %s(); %s", name, lackingFunctions[name])
	}
	at.Failf("unknown function %q%s", name, Suggest(name, c.callables()))
	return nil
}

// arguments compiles those without keywords and those with. If sorting, key= takes a function.
func (c *compiler) arguments(list []syntax.Expr, sorting bool) (args, keywords []Argument) {
	for _, e := range list {
		pair, ok := e.(*syntax.BinaryExpr)
		if !ok || pair.Op != syntax.EQ {
			if len(keywords) > 0 {
				c.siteOf(e).Failf("this argument needs a name, as those before it have")
			}
			args = append(args, c.argument(e))
			continue
		}
		name := nameOf(pair.X.(*syntax.Ident))
		if slices.ContainsFunc(keywords, func(a Argument) bool { return a.Name == name }) {
			c.siteOf(e).Failf("%s is given twice", name)
		}
		var a Argument
		if sorting && name == "key" {
			a.Eval = c.key(pair.Y)
		} else {
			a = c.argument(pair.Y)
		}
		a.Name = name
		keywords = append(keywords, a)
	}
	return args, keywords
}

func (c *compiler) argument(e syntax.Expr) Argument {
	a := Argument{Eval: c.expr(e), At: c.siteOf(e), Fixed: c.literal(e)}
	switch e := e.(type) {
	case *syntax.Ident:
		if c.locals[nameOf(e)] == nil {
			a.Path = nameOf(e)
		}
	case *syntax.DotExpr:
		if name := nameOf(e.Name); c.is(e.X, "self") && !slices.Contains(c.Variables, name) {
			a.Path = "self." + name
		}
	}
	return a
}

// key compiles a lambda of one argument, or the name of a function. Starlark
// calls it back before the locals that it sees are gone.
func (c *compiler) key(e syntax.Expr) Expr {
	parameter := &syntax.Ident{Name: "the item", NamePos: syntax.Start(e)}
	var body syntax.Expr = &syntax.CallExpr{Fn: e, Args: []syntax.Expr{parameter}}
	at := c.siteOf(e)
	if lambda, ok := unparen(e).(*syntax.LambdaExpr); ok {
		if ok = len(lambda.Params) == 1; ok {
			parameter, ok = lambda.Params[0].(*syntax.Ident)
		}
		if !ok {
			at.Failf("a key takes one argument")
		}
		body = lambda.Body
	}
	outer, start := c.locals, c.size
	c.locals = maps.Clone(outer)
	c.shadow(parameter)
	set, code := c.target(parameter, false), c.expr(body)
	c.locals = outer
	size := c.size - start
	return func(f *Frame) Value {
		return starlark.NewBuiltin("key", func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (Value, error) {
			f.Spend(at, size)
			set(f, args[0])
			v := code(f)
			f.inspect(at, v, 0)
			return v, nil
		})
	}
}

func evaluate(f *Frame, args, keywords []Argument) (values starlark.Tuple, pairs []starlark.Tuple) {
	values = make(starlark.Tuple, len(args))
	for i := range args {
		values[i] = args[i].Eval(f)
	}
	for i := range keywords {
		pairs = append(pairs, starlark.Tuple{starlark.String(keywords[i].Name), keywords[i].Eval(f)})
	}
	return values, pairs
}

func (c *compiler) callFunction(at *Site, name string, list []syntax.Expr) Expr {
	fn := c.functions[name]
	args, keywords := c.arguments(list, false)
	if len(args) != fn.parameters || len(keywords) > 0 {
		at.Failf("%s takes %s, without names", name, words.Count(fn.parameters, "argument"))
	}
	c.Uses.Calls = true
	code := make([]Expr, len(args))
	for i, a := range args {
		code[i] = a.Eval
	}
	return func(f *Frame) Value {
		if f.calls++; f.calls > MaxDepth {
			f.Failf(at, "calls are nested more than %d deep", MaxDepth)
		}
		f.Spend(at, fn.size)
		outer := f.enter(f.push(code), fn.slots)
		if fn.body(f) != returning {
			f.result = starlark.None
		}
		f.leave(outer)
		f.calls--
		return f.result
	}
}

func (c *compiler) callBuiltin(at *Site, name string, list []syntax.Expr) Expr {
	if (name == "any" || name == "all") && len(list) == 1 {
		if e, ok := unparen(list[0]).(*syntax.Comprehension); ok && c.isGenerator(e) {
			return c.quantifier(e, name == "any")
		}
	}
	extreme := name == "min" || name == "max"
	args, keywords := c.arguments(list, extreme || name == "sorted")
	switch {
	case name == "len" && len(args) == 1 && keywords == nil:
		items := args[0].Eval
		return func(f *Frame) Value { return starlark.MakeInt(f.length(at, items(f))) }
	case extreme && len(args) == 2 && keywords == nil:
		first, second, beats := args[0].Eval, args[1].Eval, map[string]syntax.Token{"min": syntax.LT, "max": syntax.GT}[name]
		return func(f *Frame) Value {
			x, y := first(f), second(f)
			if f.compare(at, beats, y, x) {
				return y
			}
			return x
		}
	}
	run := builtins[name]
	return func(f *Frame) Value {
		values, pairs := evaluate(f, args, keywords)
		return run(f, at, values, pairs)
	}
}

// isGenerator reports whether the rewrite, and not the author, gave e its brackets.
func (c *compiler) isGenerator(e *syntax.Comprehension) bool {
	return c.source.Text[c.site(e.Lbrack).offset()] == '('
}

// quantifier compiles any or all over a generator, which stops at the first item that decides.
func (c *compiler) quantifier(e *syntax.Comprehension, decisive bool) Expr {
	run := c.clauses(e, func() statement {
		test := c.test(e.Body)
		return func(f *Frame) flow {
			if test(f) == decisive {
				return returning
			}
			return onward
		}
	})
	return func(f *Frame) Value { return starlark.Bool((run(f) == returning) == decisive) }
}

func (c *compiler) method(e *syntax.DotExpr, list []syntax.Expr) Expr {
	at, name := c.site(e.Name.NamePos), nameOf(e.Name)
	switch {
	case c.is(e.X, "self"):
		at.Failf("self has no methods; write %s(...) without self", name)
	case lackingMethods[name] != "":
		at.Failf("there is no .%s(); %s", name, lackingMethods[name])
	case !slices.Contains(methodNames, name):
		at.Failf("unknown method %q%s", name, Suggest(name, methodNames))
	}
	owner := c.expr(e.X)
	args, keywords := c.arguments(list, name == "sort")
	for i := range args {
		if value, fresh := args[i].Eval, isFresh(list[i]); methods[name].stores {
			args[i].Eval = func(f *Frame) Value {
				v := value(f)
				f.keep(at, v, fresh)
				return v
			}
		}
	}
	if name == "append" && len(args) == 1 && keywords == nil {
		item := args[0].Eval
		return func(f *Frame) Value {
			container, v := owner(f), item(f)
			items, ok := container.(*starlark.List)
			if !ok {
				return f.callMethod(at, container, name, starlark.Tuple{v}, nil)
			}
			f.change(at, items)
			f.appendTo(at, items, v)
			return starlark.None
		}
	}
	return func(f *Frame) Value {
		container := owner(f)
		values, pairs := evaluate(f, args, keywords)
		return f.callMethod(at, container, name, values, pairs)
	}
}
