package script

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// A Scope is what code can name.
type Scope struct {
	// Names are the values that need no prefix. They must be immutable.
	Names []map[string]Expr
	// Self says that there is a node, with these Variables and read-only Facts.
	Self      bool
	Variables []string
	Facts     map[string]Expr
	// Receiving says that there is a message.
	Receiving bool
	// Actions compile the calls that have effects. A condition may not call them.
	Actions map[string]Action
	// Uses collects what the compiled code names.
	Uses *Uses

	functions map[string]*function
}

// An Action compiles a call, given its arguments without and with keywords.
type Action func(at *Site, args, keywords []Argument) Expr

// A compiler compiles one piece of code, or one function.
type compiler struct {
	*Scope
	source     *Source
	condition  bool
	locals     map[string]*local
	slots      int
	size       int // expressions and statements so far, which is the work of running them
	depth      int
	loops      int
	likelyText *syntax.Ident // see expectText
}

type local struct {
	slot   int
	unread *Site // where it is assigned, until something reads it
}

func (s *Scope) compiler(source *Source) *compiler {
	return &compiler{Scope: s, source: source, locals: map[string]*local{}}
}

func (c *compiler) site(position syntax.Position) *Site { return &Site{c.source, position} }

func (c *compiler) siteOf(n syntax.Node) *Site { return c.site(syntax.Start(n)) }

func nameOf(id *syntax.Ident) string {
	if digits, ok := strings.CutPrefix(id.Name, escaped); ok {
		name, _ := hex.DecodeString(digits) // the rewrite wrote them
		return string(name)
	}
	return id.Name
}

// withLocals gives code room for its local names.
func withLocals[T any](slots int, code func(*Frame) T) func(*Frame) T {
	if slots == 0 {
		return code
	}
	return func(f *Frame) T {
		outer := f.enter(len(f.stack), slots)
		result := code(f)
		f.leave(outer)
		return result
	}
}

// Expr compiles an expression that has no effects.
func (s *Scope) Expr(source *Source) Expr {
	c, e := s.compiler(source), source.expression()
	s.Uses.record(source, &syntax.ReturnStmt{Result: e})
	c.condition = true
	code := c.expr(e)
	return withLocals(c.slots, code)
}

// Test compiles a condition.
func (s *Scope) Test(source *Source) Test { return s.test(source, (*compiler).test) }

// StrictTest compiles a property's condition, whose value must be True or False.
func (s *Scope) StrictTest(source *Source) Test { return s.test(source, (*compiler).strictTest) }

func (s *Scope) test(source *Source, compile func(*compiler, syntax.Expr) Test) Test {
	c, e := s.compiler(source), source.expression()
	s.Uses.record(source, &syntax.IfStmt{Cond: e})
	c.condition = true
	c.refuseAlwaysTrue(e)
	code := compile(c, e)
	return withLocals(c.slots, code)
}

// Block compiles statements. The code gives what they return, or nil if they run to their end.
func (s *Scope) Block(source *Source) Expr {
	c, statements := s.compiler(source), source.statements()
	s.Uses.record(source, statements...)
	body := c.body(statements)
	return withLocals(c.slots, func(f *Frame) Value {
		if body.run(f) == returning {
			return f.result
		}
		return nil
	})
}

// body compiles a rule's or a function's statements.
func (c *compiler) body(statements []syntax.Stmt) block {
	code := c.block(statements)
	for _, name := range c.Variables {
		if l := c.locals[name]; l != nil && l.unread != nil {
			l.unread.Failf("this sets a local name that nothing reads; did you mean %q?", "self."+name)
		}
	}
	return code
}

// Attribute compiles self.name.
func (s *Scope) Attribute(at *Site, name string) Expr {
	if !s.Self {
		at.Failf("there is no self here; in a property, write nodes[0].%s or a loop over nodes", name)
	}
	if i := slices.Index(s.Variables, name); i >= 0 {
		return readVariable(i)
	}
	if s.Facts[name] == nil {
		s.noVariable(at, name, slices.Collect(maps.Keys(s.Facts)))
	}
	s.Uses.Facts = append(s.Uses.Facts, Use{name, at})
	return s.Facts[name]
}

func (s *Scope) noVariable(at *Site, name string, others []string) {
	known := slices.Concat(s.Variables, others)
	if Nearest(name, known) == "" {
		at.Failf("unknown variable %q; add it under variables%s", name, strings.Replace(Suggest(name, s.Variables), "; choose", ", or choose", 1))
	}
	at.Failf("unknown variable %q%s", name, Suggest(name, known))
}

// Setter compiles an assignment to self.name. A fresh value is one that nothing else holds.
func (s *Scope) Setter(at *Site, name string, fresh bool) func(*Frame, Value) {
	i := slices.Index(s.Variables, name)
	if i < 0 {
		if s.Facts[name] != nil {
			at.Failf("self.%s is read-only; list %s under variables to have one of your own", name, name)
		}
		s.Attribute(at, name) // fails
	}
	return func(f *Frame, v Value) { f.assign(at, i, v, fresh) }
}

func (f *Frame) assign(at *Site, variable int, v Value, fresh bool) {
	f.Act(at)
	f.set(variable, v)
	if !is[Int](v) {
		f.keep(at, v, fresh, nil, variable)
	}
}

// variableOf returns the variable that e is, if it is self.NAME, and else -1.
func (c *compiler) variableOf(e syntax.Expr) int {
	if dot, ok := e.(*syntax.DotExpr); ok && c.is(dot.X, "self") {
		return slices.Index(c.Variables, nameOf(dot.Name))
	}
	return -1
}

// Field compiles message.name.
func (s *Scope) Field(at *Site, name string) Expr {
	s.needMessage(at)
	s.Uses.Fields = append(s.Uses.Fields, Use{name, at})
	if name != SenderField {
		return func(f *Frame) Value { return f.field(at, f.Message, name) }
	}
	return func(f *Frame) Value {
		if f.PlainSender && f.Message.Sender >= 0 {
			return Int(f.Message.Sender)
		}
		return f.field(at, f.Message, name)
	}
}

func (s *Scope) needMessage(at *Site) {
	if !s.Receiving {
		if !s.Self {
			at.Failf("there is no message here; a property sees only the nodes, and a function of the file only its arguments")
		}
		at.Failf("there is no message here; only a rule that receives one can read it, or pass it to a function")
	}
}

// Name compiles one of the scope's Names, or returns nil.
func (s *Scope) Name(at *Site, name string) Expr {
	for _, names := range s.Names {
		if code := names[name]; code != nil {
			s.Uses.Names = append(s.Uses.Names, Use{name, at})
			return code
		}
	}
	return nil
}

var literals = map[string]Value{
	"None": None, "True": Bool(true), "False": Bool(false),
	"null": None, "true": Bool(true), "false": Bool(false),
}

// Reserved reports whether code could not use a name for a value of the file's.
func Reserved(name string) bool {
	return literals[name] != nil || name == "self" || name == "message" || slices.Contains(keywords, name) && name != "load"
}

func (c *compiler) name(id *syntax.Ident) Expr {
	at, name := c.site(id.NamePos), nameOf(id)
	if l := c.locals[name]; l != nil {
		l.unread = nil
		slot := l.slot
		return func(f *Frame) Value {
			v := f.stack[f.base+slot]
			if v == nil {
				f.Failf(at, "%s has not been given a value", name)
			}
			return v
		}
	}
	if code := c.Name(at, name); code != nil {
		return code
	}
	switch {
	case name == "message":
		c.needMessage(at)
		return func(f *Frame) Value { return f.Message }
	case name == "self":
		at.Failf("self cannot stand alone; write self.NAME for a variable, or self.number")
	case c.likelyText == id:
		at.Failf("unknown name %q; a message's kind is text, so write it in quotes: %[1]q", name)
	case slices.Contains(c.Variables, name) || c.Facts[name] != nil:
		at.Failf("unknown name %q; did you mean %q?", name, "self."+name)
	case slices.Contains(c.Callables(), name):
		at.Failf("%s is a function; call it, as in %s(...)", name, name)
	case lackingModules[name] != "":
		at.Failf("there is no module %s; %s", name, lackingModules[name])
	}
	known := slices.AppendSeq([]string{"None", "True", "False"}, maps.Keys(c.locals))
	if c.Self {
		known = append(known, "self")
	}
	if c.Receiving {
		known = append(known, "message")
	}
	for _, names := range c.Names {
		known = slices.AppendSeq(known, maps.Keys(names))
	}
	if Nearest(name, known) == "" {
		at.Failf("unknown name %q; if it is text, write it in quotes", name)
	}
	at.Failf("unknown name %q%s", name, Suggest(name, known))
	return nil
}

// KindFields are those that may name a message's kind, the likeliest first.
var KindFields = []string{"kind", "type", "text"}

// expectText notes that e is a message's kind, so that an unknown name there probably lacks its quotes.
func (c *compiler) expectText(field string, e syntax.Expr) {
	if id, ok := e.(*syntax.Ident); ok && slices.Contains(KindFields, field) {
		c.likelyText = id
	}
}

// is reports whether e is the given name, and no local one.
func (c *compiler) is(e syntax.Expr, name string) bool {
	id, ok := e.(*syntax.Ident)
	return ok && id.Name == name && c.locals[name] == nil
}

func (c *compiler) declare(id *syntax.Ident) *local {
	name := nameOf(id)
	if Reserved(name) && name != "message" {
		c.site(id.NamePos).Failf("%s cannot be assigned", name)
	}
	if c.locals[name] == nil {
		c.locals[name] = &local{slot: c.slots, unread: c.site(id.NamePos)}
		c.slots++
	}
	return c.locals[name]
}

// shadow makes the names in a target new ones, as in a comprehension.
func (c *compiler) shadow(target syntax.Expr) {
	syntax.Walk(target, func(n syntax.Node) bool {
		if id, ok := n.(*syntax.Ident); ok {
			delete(c.locals, nameOf(id))
		}
		return true
	})
}
