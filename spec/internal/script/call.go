package script

import (
	"maps"
	"math"
	"slices"

	"go.starlark.net/syntax"

	"dq/internal/words"
)

// A callSite is what the text of a call says.
type callSite struct {
	at          *Site
	positional  int
	lastIsFresh bool // of the positional arguments; see isFresh
	keywords    []string
	code        []Expr // for the positional arguments, and then the others
}

// A call is a builtin's or a method's arguments. They lie on the stack, so their slices must not be kept.
type call struct {
	*Frame
	*callSite
	args  []Value
	named []Value // for each of keywords
}

// keyword returns the argument of that name, or nil.
func (c call) keyword(name string) Value {
	if i := slices.Index(c.keywords, name); i >= 0 {
		return c.named[i]
	}
	return nil
}

// optional returns an argument that is given by its place or its keyword, or not at all.
func (c call) optional(i int, keyword string, otherwise Value) Value {
	if i < len(c.args) {
		return c.args[i]
	}
	if v := c.keyword(keyword); v != nil {
		return v
	}
	return otherwise
}

// An arity says which arguments a builtin or a method takes.
type arity struct {
	least, most int
	keywords    []string
}

const (
	many       = math.MaxInt
	anyKeyword = "*"
)

func takes(least, most int, keywords ...string) arity { return arity{least, most, keywords} }

func (a *arity) allows(site *callSite) bool {
	for _, keyword := range site.keywords {
		if !slices.Contains(a.keywords, keyword) && !slices.Contains(a.keywords, anyKeyword) {
			return false
		}
	}
	return site.positional >= a.least && site.positional <= a.most
}

func newCallSite(at *Site, args, keywords []Argument) *callSite {
	site := &callSite{at: at, positional: len(args)}
	for _, a := range args {
		site.code, site.lastIsFresh = append(site.code, a.Eval), a.fresh
	}
	for _, a := range keywords {
		site.code, site.keywords = append(site.code, a.Eval), append(site.keywords, a.Name)
	}
	return site
}

// evaluate pushes the arguments. The caller cuts the stack back to start.
func (site *callSite) evaluate(f *Frame) (c call, start int) {
	start = f.push(site.code)
	return call{f, site, f.stack[start : start+site.positional], f.stack[start+site.positional:]}, start
}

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
		args, keywords := c.arguments(e.Args, 1, false)
		return c.Actions[name](at, args, keywords)
	case builtins[name].visits:
		return c.callBuiltin(id, e.Args, 1)
	case builtins[name].run != nil:
		return c.callBuiltin(id, e.Args, 0)
	case name == identical:
		at.Failf("is works only with None, True and False; put brackets around it and its two sides")
	case lackingFunctions[name] != "":
		at.Failf("there is no %s(); %s", name, lackingFunctions[name])
	}
	at.Failf("unknown function %q%s", name, Suggest(name, c.Callables()))
	return nil
}

// arguments compiles those without keywords and those with. So many of the first may
// be generators. If sorting, key= takes a function.
func (c *compiler) arguments(list []syntax.Expr, generators int, sorting bool) (args, keywords []Argument) {
	for i, e := range list {
		pair, ok := e.(*syntax.BinaryExpr)
		if !ok || pair.Op != syntax.EQ {
			if len(keywords) > 0 {
				c.siteOf(e).Failf("this argument needs a name, as those before it have")
			}
			compile := c.expr
			if i < generators {
				compile = c.iterable
			}
			args = append(args, c.argument(e, compile(e)))
			continue
		}
		name := nameOf(pair.X.(*syntax.Ident))
		if slices.ContainsFunc(keywords, func(a Argument) bool { return a.Name == name }) {
			c.siteOf(e).Failf("%s is given twice", name)
		}
		var a Argument
		if sorting && name == "key" {
			a = Literal(c.siteOf(e), c.key(pair.Y))
		} else {
			c.expectText(name, pair.Y)
			a = c.argument(pair.Y, c.expr(pair.Y))
		}
		a.Name = name
		keywords = append(keywords, a)
		c.Uses.Texts = append(c.Uses.Texts, Use{name, a.At})
	}
	return args, keywords
}

func (c *compiler) argument(e syntax.Expr, code Expr) Argument {
	a := Argument{Eval: code, At: c.siteOf(e), Fixed: c.literal(e), fresh: isFresh(e)}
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

// key compiles a lambda of one argument, or the name of a function. It is called
// before the locals that it sees are gone.
func (c *compiler) key(e syntax.Expr) keyFunction {
	parameter := &syntax.Ident{Name: "the item", NamePos: syntax.Start(e)}
	var body syntax.Expr = &syntax.CallExpr{Fn: e, Args: []syntax.Expr{parameter}}
	at := c.siteOf(e)
	if lambda, ok := unparen(e).(*syntax.LambdaExpr); ok {
		if len(lambda.Params) != 1 || !isName(lambda.Params[0]) {
			at.Failf("a key takes one argument")
		}
		parameter, body = lambda.Params[0].(*syntax.Ident), lambda.Body
	}
	outer, start := c.locals, c.size
	c.locals = maps.Clone(outer)
	c.shadow(parameter)
	set, code := c.target(parameter, false), c.expr(body)
	c.locals = outer
	work := c.size - start
	return func(f *Frame, item Value) Value {
		f.Spend(at, work)
		set(f, item)
		return code(f)
	}
}

func isName(e syntax.Expr) bool {
	_, ok := e.(*syntax.Ident)
	return ok
}

func (c *compiler) callFunction(at *Site, name string, list []syntax.Expr) Expr {
	fn := c.functions[name]
	args, keywords := c.arguments(list, 0, false)
	if len(args) != fn.parameters || len(keywords) > 0 {
		at.Failf("%s takes %s, without names", name, words.Count(fn.parameters, "argument"))
	}
	c.Uses.Calls = true
	code := newCallSite(at, args, nil).code
	return func(f *Frame) Value {
		f.calls++
		if f.calls > MaxDepth {
			f.Failf(at, "calls are nested more than %d deep", MaxDepth)
		}
		f.Spend(at, fn.size)
		outer := f.enter(f.push(code), fn.slots)
		result := None
		if fn.body.run(f) == returning {
			result = f.result
		}
		f.leave(outer)
		f.calls--
		return result
	}
}

func (c *compiler) callBuiltin(id *syntax.Ident, list []syntax.Expr, generators int) Expr {
	at, name := c.site(id.NamePos), id.Name
	if (name == "any" || name == "all") && len(list) == 1 && c.asGenerator(list[0]) != nil {
		return c.quantifier(c.asGenerator(list[0]), name == "any")
	}
	fn := builtins[name]
	args, keywords := c.arguments(list, generators, slices.Contains(fn.keywords, "key"))
	site := newCallSite(at, args, keywords)
	if !fn.allows(site) {
		at.Failf("%s does not take these arguments", name)
	}
	// The commonest calls go without the stack.
	switch {
	case name == "len":
		items := args[0].Eval
		return func(f *Frame) Value { return Int(f.length(at, items(f))) }
	case (name == "min" || name == "max") && len(args) == 2 && keywords == nil:
		first, second, beats := args[0].Eval, args[1].Eval, map[string]syntax.Token{"min": syntax.LT, "max": syntax.GT}[name]
		return func(f *Frame) Value {
			x, y := first(f), second(f)
			if f.ordered(at, beats, y, x, 0) {
				return y
			}
			return x
		}
	}
	return func(f *Frame) Value {
		call, start := site.evaluate(f)
		result := fn.run(call)
		f.stack = f.stack[:start]
		return result
	}
}

func (c *compiler) method(e *syntax.DotExpr, list []syntax.Expr) Expr {
	at, name := c.site(e.Name.NamePos), nameOf(e.Name)
	if c.is(e.X, "self") {
		at.Failf("self has no methods; write %s(...) without self", name)
	}
	owner := c.expr(e.X)
	switch {
	case lackingMethods[name] != "":
		at.Failf("there is no .%s(); %s", name, lackingMethods[name])
	case !slices.Contains(methodNames, name):
		at.Failf("unknown method %q%s", name, Suggest(name, methodNames))
	case dictMethods[name].changes || listMethods[name].changes:
		c.refuseChangeOfMessage(at, e.X)
	}
	generators := 0
	if slices.Contains(visitingMethods, name) {
		generators = 1
	}
	args, keywords := c.arguments(list, generators, name == "sort")
	site, apply := newCallSite(at, args, keywords), methodsNamed(name)
	return func(f *Frame) Value {
		container := owner(f)
		call, start := site.evaluate(f)
		result := apply(call, container)
		if result == nil {
			f.Failf(at, "%s has no method %s(...) that takes these arguments", Show(container), name)
		}
		f.stack = f.stack[:start]
		return result
	}
}

// refuseChangeOfMessage catches a change that would be lost, since each reading of a field gives a new copy.
func (c *compiler) refuseChangeOfMessage(at *Site, container syntax.Expr) {
	switch e := unparen(container).(type) {
	case *syntax.DotExpr:
		c.refuseChangeOfMessage(at, e.X)
	case *syntax.IndexExpr:
		c.refuseChangeOfMessage(at, e.X)
	default:
		if c.is(e, "message") {
			at.Failf("a message cannot be changed; take list(...) or dict(...) of the field, and change that")
		}
	}
}
