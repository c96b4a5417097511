package smt

import (
	"fmt"
	"slices"
	"strconv"
)

// A Value is an integer, 0 or 1 for a Bool, or an [Evaluator]'s number for a
// datatype's value. Sorts are not checked here; Z3 does that.
type Value int

// Bool returns the value of a Bool.
func Bool(b bool) Value {
	if b {
		return 1
	}
	return 0
}

// A Model gives meaning to what a theory only declares.
type Model interface {
	// Function returns the meaning of a declared function or constant.
	Function(name string) func(args []Value) Value
	// Range returns the values that a quantifier over a sort needs to try.
	Range(sort string) (first, last Value)
}

const maxFields = 3

type datum struct {
	constructor int
	fields      [maxFields]Value
}

// An Evaluator computes a theory's functions in a model. It is far faster than
// asking a solver, and is not safe for concurrent use. Its methods and the
// functions that they return panic with an error on what it cannot compute.
type Evaluator struct {
	model   Model
	kinds   []constructor
	data    []datum
	numbers map[datum]Value
	stack   []Value // arguments and bound variables
}

// NewEvaluator returns an evaluator for a theory and any made from it by With.
func NewEvaluator(t *Theory, m Model) *Evaluator {
	return &Evaluator{model: m, kinds: t.constructors, numbers: map[datum]Value{}}
}

// Construct returns a datatype's value.
func (ev *Evaluator) Construct(name string, fields ...Value) Value {
	i := slices.IndexFunc(ev.kinds, func(c constructor) bool { return c.name == name })
	if i < 0 || len(fields) != len(ev.kinds[i].fields) || len(fields) > maxFields {
		panic(fmt.Errorf("there is no constructor %s of %d fields", name, len(fields)))
	}
	d := datum{constructor: i}
	copy(d.fields[:], fields)
	number, ok := ev.numbers[d]
	if !ok {
		number = Value(len(ev.data))
		ev.data, ev.numbers[d] = append(ev.data, d), number
	}
	return number
}

// Term returns a value of some sort as an expression.
func (ev *Evaluator) Term(v Value, sort string) Expr {
	if sort == "Bool" {
		return Atom(strconv.FormatBool(v != 0))
	} else if !slices.ContainsFunc(ev.kinds, func(c constructor) bool { return c.sort == sort }) {
		return Int(int(v))
	}
	d := ev.data[v]
	var fields []Expr
	for i, field := range ev.kinds[d.constructor].fields {
		fields = append(fields, ev.Term(d.fields[i], field.Sort))
	}
	return Apply(ev.kinds[d.constructor].name, fields...)
}

// code computes an expression whose variables begin at frame in the stack.
type code func(frame int) Value

// Compile returns an expression as a function of some parameters.
func (ev *Evaluator) Compile(t *Theory, params []Param, e Expr) func(args ...Value) Value {
	body := (&compiler{ev, t, map[string]code{}}).expr(e, params)
	return func(args ...Value) Value {
		ev.stack = append(ev.stack[:0], args...)
		return body(0)
	}
}

type compiler struct {
	*Evaluator
	theory *Theory
	bodies map[string]code
}

func (c *compiler) expr(e Expr, scope []Param) code {
	name, rest := e.Split()
	for i, p := range slices.Backward(scope) {
		if p.Name == e.Atom {
			return func(frame int) Value { return c.stack[frame+i] }
		}
	}
	if n, err := strconv.Atoi(e.Atom); err == nil {
		return constant(Value(n))
	}
	if (name == "forall" || name == "exists") && len(rest) == 2 {
		return c.quantifier(Bool(name == "exists"), rest[0].List, rest[1], scope)
	}
	args := make([]code, len(rest))
	for i, arg := range rest {
		args[i] = c.expr(arg, scope)
	}
	if len(args) == 1 && name == "" {
		return c.tester(e.List[0], args[0])
	} else if f, ok := c.theory.funcs[name]; ok && len(args) == len(f.Params) {
		return c.call(args, c.body(f))
	} else if code := c.datatype(name, args); code != nil {
		return code
	} else if code := operator(name, args); code != nil {
		return code
	}
	panic(fmt.Errorf("cannot evaluate %s", e))
}

func constant(v Value) code { return func(int) Value { return v } }

func (c *compiler) body(f Func) code {
	if f.Body == nil {
		meaning := c.model.Function(f.Name)
		return func(frame int) Value { return meaning(c.stack[frame:]) }
	}
	if c.bodies[f.Name] == nil {
		c.bodies[f.Name] = c.expr(*f.Body, f.Params)
	}
	return c.bodies[f.Name]
}

func (c *compiler) call(args []code, body code) code {
	return func(frame int) Value {
		top := len(c.stack)
		for _, arg := range args {
			v := arg(frame)
			c.stack = append(c.stack, v)
		}
		v := body(top)
		c.stack = c.stack[:top]
		return v
	}
}

// quantifier looks for values of its variables that give the body a decisive value.
func (c *compiler) quantifier(decisive Value, binders []Expr, body Expr, scope []Param) code {
	bound, ok := params(binders)
	if !ok {
		panic(fmt.Errorf("cannot read the variables %s", Expr{List: binders}))
	}
	inner := c.expr(body, slices.Concat(scope, bound))
	for i, p := range slices.Backward(bound) {
		each, depth := inner, len(scope)+i
		inner = func(frame int) Value {
			// Arguments of a call under way may lie above the frame, so it is copied.
			top := len(c.stack)
			c.stack = append(append(c.stack, c.stack[frame:frame+depth]...), 0)
			result := 1 - decisive
			for v, last := c.model.Range(p.Sort); v <= last && result != decisive; v++ {
				c.stack[top+depth] = v
				result = each(top)
			}
			c.stack = c.stack[:top]
			return result
		}
	}
	return inner
}

// tester compiles ((_ is Constructor) arg).
func (c *compiler) tester(function Expr, arg code) code {
	kind := slices.IndexFunc(c.kinds, func(k constructor) bool { return function.String() == "(_ is "+k.name+")" })
	if kind < 0 {
		panic(fmt.Errorf("cannot evaluate %s", function))
	}
	return func(frame int) Value {
		v := arg(frame)
		return Bool(c.data[v].constructor == kind)
	}
}

func (c *compiler) datatype(name string, args []code) code {
	for _, kind := range c.kinds {
		field := slices.IndexFunc(kind.fields, func(p Param) bool { return p.Name == name })
		switch {
		case kind.name == name && len(args) == 0:
			return constant(c.Construct(name))
		case kind.name == name:
			return c.call(args, func(frame int) Value { return c.Construct(name, c.stack[frame:]...) })
		case field >= 0 && len(args) == 1:
			return func(frame int) Value {
				v := args[0](frame)
				if k := c.data[v].constructor; c.kinds[k].name != kind.name {
					panic(fmt.Errorf("%s has no %s", c.kinds[k].name, name))
				}
				return c.data[v].fields[field]
			}
		}
	}
	return nil
}

var binary = map[string]func(a, b Value) Value{
	"+":        func(a, b Value) Value { return a + b },
	"-":        func(a, b Value) Value { return a - b },
	"=":        func(a, b Value) Value { return Bool(a == b) },
	"distinct": func(a, b Value) Value { return Bool(a != b) },
	"<":        func(a, b Value) Value { return Bool(a < b) },
	"<=":       func(a, b Value) Value { return Bool(a <= b) },
	">":        func(a, b Value) Value { return Bool(a > b) },
	">=":       func(a, b Value) Value { return Bool(a >= b) },
}

// operator evaluates from left to right and no further than it must, so that a
// formula can test a position before it reads what is there.
func operator(name string, args []code) code {
	switch op, n := binary[name], len(args); {
	case n == 0 && (name == "true" || name == "false"):
		return constant(Bool(name == "true"))
	case n == 1 && name == "not":
		return func(frame int) Value { return 1 - args[0](frame) }
	case n == 1 && name == "-":
		return func(frame int) Value { return -args[0](frame) }
	case n == 2 && op != nil:
		return func(frame int) Value { return op(args[0](frame), args[1](frame)) }
	case n == 2 && name == "=>":
		return func(frame int) Value { return Bool(args[0](frame) == 0 || args[1](frame) != 0) }
	case n == 3 && name == "ite":
		return func(frame int) Value { return args[2-args[0](frame)](frame) }
	case n > 0 && (name == "and" || name == "or"):
		decisive := Bool(name == "or")
		return func(frame int) Value {
			for _, arg := range args {
				if arg(frame) == decisive {
					return decisive
				}
			}
			return 1 - decisive
		}
	}
	return nil
}
