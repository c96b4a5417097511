package alike

import (
	"go.starlark.net/syntax"
)

func (a *analysis) method(c call, ownerExpr syntax.Expr) *class {
	owner := a.place(ownerExpr)
	if v := a.variable(ownerExpr); v != nil && v.lasting {
		a.keep(c, owner)
	}
	if result := a.entryMethod(c, owner); result != nil {
		return result
	}
	if result := a.changingMethod(c, owner); result != nil {
		return result
	}
	a.access(access{container: owner, operation: readingAll})
	args := a.arguments(c)
	switch c.name {
	case "copy":
		return owner
	case "keys":
		keys := of(setKind)
		a.addKeys(keys, a.element(owner))
		return viewing(keys, owner)
	case "values":
		return viewing(a.follow(a.listOf(a.addItems(owner, new(class))), owner), owner)
	case "items":
		return viewing(a.items(owner), owner)
	case "index", "count":
		if c.name == "index" {
			a.pick(c, owner)
		}
		a.seek(c, owner, args[:min(1, len(args))])
		return a.numeric(c, args[min(1, len(args)):]...)
	case "union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset":
		for _, other := range args {
			a.seek(c, owner, []*class{a.element(other)})
		}
		if c.name == "issubset" || c.name == "issuperset" {
			return a.boolean(c)
		}
		return owner
	case "startswith", "endswith", "isdigit", "find", "lower", "upper", "strip", "join", "format", "replace", "split":
		a.expose(c, a.tupleOf(args...), makesText)
		if c.name == "split" {
			return a.listOf(of(textKind))
		}
		return a.computed(c, textKind|intKind|boolKind)
	}
	a.refuse(c, unknownCode)
	return nil
}

// items is the class of a dict's pairs, which can be gone through as a list, and compared as a set.
func (a *analysis) items(dict *class) *class {
	pairs := of(setKind)
	a.addKeys(pairs, a.tupleOf(a.element(dict), a.addItems(dict, new(class))))
	return pairs
}

// seek notes that values are compared with a container's elements, or become ones.
func (a *analysis) seek(c call, container *class, values []*class) {
	for _, v := range values {
		a.compare(c, a.merge(v, a.element(container)))
	}
}

// pour notes that a container takes the elements of another one by one, while a generator may be looking at it.
func (a *analysis) pour(c call, container, more *class, op operation) {
	a.repeat(c, more, func(*loop) { a.access(access{container: container, operation: op}) })
}

// entryMethod reads a method that touches one entry of a container, or returns nil.
func (a *analysis) entryMethod(c call, owner *class) *class {
	if len(c.args) == 0 || c.keywords != nil {
		return nil
	}
	switch c.name {
	case "get", "pop", "setdefault":
		how := access{operation: writing}
		if c.name == "get" {
			how.operation = reading
		}
		result := a.index(c, owner, c.args[0], how)
		if c.name == "pop" {
			a.when(owner, sequenceKind, func() { a.addItems(owner, result) }) // the positions shift
		}
		for _, otherwise := range a.exprs(c.args[1:]) {
			a.merge(result, otherwise)
		}
		return result
	case "add", "discard", "remove":
		a.seek(c, owner, a.exprs(c.args))
		op := map[string]operation{"add": uniting, "discard": removing, "remove": removing}[c.name]
		a.access(access{container: owner, key: a.local(c.args[0]), operation: op})
		return new(class)
	}
	return nil
}

// changingMethod reads another method that changes its owner, or returns nil.
func (a *analysis) changingMethod(c call, owner *class) *class {
	result, op := new(class), writing
	switch c.name {
	case "append":
		a.extend(owner, a.tupleOf(a.arguments(c)...))
		op = adding
	case "extend":
		for _, more := range a.arguments(c) {
			a.extend(owner, more)
			a.pour(c, owner, more, adding)
		}
		op = adding
	case "insert":
		args := a.arguments(c)
		a.numeric(c, args[:min(1, len(args))]...)
		a.extend(owner, a.tupleOf(args[min(1, len(args)):]...))
	case "update":
		a.fill(c, owner)
		op = uniting
	case "pop":
		a.pick(c, owner)
		result = a.element(owner)
	case "popitem":
		a.pick(c, owner)
		result = a.element(a.items(owner))
	case "sort":
		a.sorting(c, []*class{owner})
	case "reverse":
		a.addItems(owner, new(class))
	case "clear":
	default:
		return nil
	}
	a.access(access{container: owner, operation: op, operand: owner})
	return result
}
