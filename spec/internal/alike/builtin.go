package alike

import (
	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// A call is one of a function or a method, with its arguments sorted out.
type call struct {
	*syntax.CallExpr
	name     string
	args     []syntax.Expr
	keywords []keyword
}

type keyword struct {
	name  string
	value syntax.Expr
}

const makesText = "makes text of their numbers"

func (a *analysis) call(e *syntax.CallExpr) *class {
	c := call{CallExpr: e}
	for _, argument := range e.Args {
		if pair, ok := argument.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			c.keywords = append(c.keywords, keyword{script.NameOf(pair.X.(*syntax.Ident)), pair.Y})
		} else {
			c.args = append(c.args, argument)
		}
	}
	switch fn := unparen(e.Fn).(type) {
	case *syntax.DotExpr:
		c.name = script.NameOf(fn.Name)
		return a.method(c, fn.X)
	case *syntax.Ident:
		c.name = script.NameOf(fn)
	}
	// A function may hide an action, but not from the key send, whose syntax has no position.
	if def, source := a.function(c.name); def != nil && syntax.Start(e).IsValid() {
		return a.callFunction(e, def, source)
	}
	if a.scope.template != nil && a.action(c) {
		return new(class)
	}
	return a.builtin(c)
}

// arguments reads all of a call's arguments, those with keywords last.
func (a *analysis) arguments(c call) []*class {
	classes := a.exprs(c.args)
	for _, k := range c.keywords {
		classes = append(classes, a.expr(k.value))
	}
	return classes
}

func (a *analysis) builtin(c call) *class {
	switch c.name {
	case "min", "max", "sorted":
		return a.sorting(c, a.exprs(c.args))
	case "dict":
		dict := of(dictKind)
		a.fill(c, dict)
		return dict
	}
	args := a.arguments(c)
	first := new(class)
	if len(args) > 0 {
		first = args[0]
	}
	switch c.name {
	case script.Identical, "fail":
		return new(class)
	case "len":
		return a.computed(c, intKind)
	case "abs", "int", "ord":
		return a.numeric(c, args...)
	case "float", "pow":
		return a.numeric(c, append(args, of(floatKind))...)
	case "str", "chr":
		a.expose(c, first, makesText)
		return of(textKind)
	case "bool":
		a.truth(c, first)
		return a.boolean(c)
	case "any", "all":
		a.truth(c, a.element(first))
		return a.boolean(c)
	case "sum":
		return a.sum(c, first, args[min(1, len(args)):])
	case "set":
		set := of(setKind)
		a.compare(c, a.addKeys(set, a.element(first)))
		return set
	case "list", "tuple":
		list := a.follow(of(sequenceKind), first)
		a.when(first, sequenceKind, func() { a.merge(list, first) })
		a.when(first, setKind|dictKind|textKind, func() { a.addItems(list, a.element(first)) })
		return list
	case "reversed":
		return a.follow(a.iterator(a.element(first), first), first)
	case "enumerate":
		a.pick(c, first)
		return a.iterator(a.tupleOf(a.numeric(c, args[min(1, len(args)):]...), a.element(first)), first)
	case "zip":
		row := make([]*class, len(args))
		for i, container := range args {
			a.pick(c, container)
			row[i] = a.element(container)
		}
		return a.iterator(a.tupleOf(row...), args...)
	case "range":
		counted := a.counting(c, args)
		list := a.listOf(counted)
		a.always(func() { a.add(list, traits{order: counted.root().groups}) })
		return list
	case "choose":
		result, counted := a.element(first), a.counting(c, args)
		a.when(first, numbers, func() { a.merge(result, counted) })
		return result
	}
	a.refuse(c, unknownCode)
	return nil
}

func (a *analysis) iterator(items *class, sources ...*class) *class {
	result := a.listOf(items)
	a.add(result, traits{kinds: iteratorKind})
	return viewing(result, sources...)
}

// counting is the class of the numbers that range or choose counts through. So range(N) may be the nodes of a group.
func (a *analysis) counting(c call, args []*class) *class {
	anything := a.numeric(c, args...)
	bounds := []int64{0}
	for _, e := range c.args {
		bound, ok := a.fixed(e).(script.Int)
		if !ok {
			return anything
		}
		bounds = append(bounds, int64(bound))
	}
	if len(c.args) != 1 && len(c.args) != 2 || c.keywords != nil {
		return anything
	}
	return a.among(c, intKind, bounds[len(bounds)-2], bounds[len(bounds)-1])
}

func (a *analysis) sum(c call, container *class, start []*class) *class {
	item, total := a.element(container), a.computed(c, intKind)
	for _, v := range start {
		a.merge(total, v)
	}
	a.hazard(c, a.doubtWeight(), dependsOnOrder, func() Groups {
		if item.is(floatKind|textKind) || total.is(floatKind) {
			return a.orderOf(container)
		}
		return 0
	})
	a.when(total, sequenceKind, func() { a.follow(total, container) })
	return a.merge(total, a.arithmetic(c, syntax.PLUS, total, item))
}

// sorting reads min, max, sorted and sort.
func (a *analysis) sorting(c call, args []*class) *class {
	container := a.tupleOf(args...)
	if len(args) == 1 {
		container = args[0]
	}
	item := a.element(container)
	key, result := item, item
	for _, k := range c.keywords {
		switch k.name {
		case "key":
			key = a.sortKey(k.value, container, item)
		case "default":
			result = a.merge(item, a.expr(k.value))
		default:
			a.truth(k.value, a.expr(k.value))
		}
	}
	// Items that tie stay in the order that they had, and may still differ, as 1 and True do.
	ties := func() Groups {
		held := a.within(item).kinds
		if key != item || held&(floatKind|setKind) != 0 || held&boolKind != 0 && held&intKind != 0 {
			return a.orderOf(container)
		}
		return 0
	}
	if c.name != "sorted" {
		a.rank(c, key)
		a.hazard(c, a.doubtWeight(), dependsOnOrder, ties)
		return result
	}
	// Sorting nodes by their numbers is harmless, until the order is relied on.
	a.compare(c, key)
	list := a.listOf(item)
	a.always(func() { a.add(list, traits{order: ties() | traitsOf(a.reach(key, false)).groups}) })
	return list
}

// sortKey reads a lambda of one argument, or the name of a function.
func (a *analysis) sortKey(e syntax.Expr, container, item *class) (key *class) {
	var parameter syntax.Expr = &syntax.Ident{Name: "the item", NamePos: syntax.Start(e)}
	var body syntax.Expr = &syntax.CallExpr{Fn: e, Args: []syntax.Expr{parameter}}
	if lambda, ok := unparen(e).(*syntax.LambdaExpr); ok {
		parameter, body = lambda.Params[0], lambda.Body
	}
	a.shadowing(parameter, func() {
		a.repeat(e, container, func(*loop) {
			a.assign(parameter, item, writing)
			key = a.listOf(a.expr(body)) // a class apart from the item's, even if the key is the item
		})
	})
	return key
}

// fill reads the arguments of dict or update into a dict or a set.
func (a *analysis) fill(c call, container *class) {
	for _, more := range a.exprs(c.args) {
		item := a.element(more)
		a.hazard(c, misuse, dependsOnOrder, func() Groups { return a.within(container.root().keys).order })
		a.pour(c, container, more, uniting)
		a.when(container, setKind, func() { a.addKeys(container, item) })
		a.when(container, dictKind, func() {
			a.when(more, dictKind|messageKind, func() { a.merge(container, more) })
			a.when(more, sequenceKind|setKind, func() {
				a.merge(item, a.tupleOf(a.addKeys(container, new(class)), a.addItems(container, new(class))))
			})
		})
		a.hazard(c, a.doubtWeight(), dependsOnOrder, func() Groups {
			if container.is(dictKind) && more.is(sequenceKind|setKind) { // two pairs may have one key
				return a.orderOf(more) | a.within(item.root().keys).groups
			}
			return 0
		})
	}
	for _, k := range c.keywords {
		a.addKeys(container, of(textKind))
		a.addPart(container, k.name, a.expr(k.value))
	}
}
