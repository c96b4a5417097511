package alike

import (
	"maps"
	"slices"

	"go.starlark.net/syntax"
)

// A loop over nodes, or over a set or dict of their numbers, goes in the order of
// those numbers. This file shows that the order does not matter, by listing what
// the loop reads and writes, and finding that no two rounds get in each other's way.

// A loop is a for or while statement, or a for clause.
type loop struct {
	over       *class    // nil for while
	key        *variable // two rounds differ in it, or do the same; may be nil
	start, end int       // its accesses
	exits      []string  // the result of each way to leave early; "" if it is not a constant
	conflicts  bool      // the result of checkLoops
}

// An access reads or changes a variable, a container, or with neither, what is outside the node.
type access struct {
	variable  *variable
	container *class
	key       *variable // it touches only the entry, or the channel, that this names
	operation operation
	operand   *class // of an update such as +=

	index int // its place in the list of all
	// For a variable: the access that surely assigned it before, or -1, and the start of the innermost loop.
	assigned, loopStart int
}

// Two accesses with the same operation, other than writing, may come in either order.
// An assignment of a constant has "=" and the constant as its operation.
type operation string

const (
	writing    operation = ""
	reading    operation = "read"
	readingAll operation = "read all" // of a container and what it holds
	adding     operation = "+"        // to a number, or to a list whose order is then not relied on
	removing   operation = "-"
	uniting    operation = "|"
	usingUp    operation = "use up" // an iterator; like writing, it cannot be swapped
)

func (o operation) reads() bool   { return o == reading || o == readingAll }
func (o operation) assigns() bool { return o == writing || o[0] == '=' }

// effects lists the accesses of all code, in the order in which it is read.
type effects struct {
	accesses []*access
	loops    []*loop
	open     []*loop           // those around the code being read
	assigned map[*variable]int // the latest access that has surely assigned each
}

func (e *effects) access(x access) {
	x.index = len(e.accesses)
	if v := x.variable; v != nil {
		x.assigned = -1
		if index, ok := e.assigned[v]; ok {
			x.assigned = index
		}
		if len(e.open) > 0 {
			x.loopStart = e.open[len(e.open)-1].start
		}
		if x.operation.assigns() {
			e.assigned[v] = x.index
		} else {
			v.reads = append(v.reads, &x)
		}
	} else if len(e.open) == 0 {
		return // only what loops do matters
	}
	e.accesses = append(e.accesses, &x)
}

// either reads two pieces of code, of which one will run.
func (e *effects) either(first, second func()) {
	before := maps.Clone(e.assigned)
	first()
	afterFirst := e.assigned
	e.assigned = before
	second()
	for v, index := range e.assigned {
		if other, both := afterFirst[v]; both {
			e.assigned[v] = min(index, other)
		} else {
			delete(e.assigned, v)
		}
	}
}

// repeat reads the body of a loop.
func (a *analysis) repeat(n syntax.Node, over *class, body func(*loop)) {
	l := &loop{over: over, start: len(a.accesses)}
	a.open = append(a.open, l)
	a.either(func() { body(l) }, func() {})
	a.open, l.end = a.open[:len(a.open)-1], len(a.accesses)
	if over == nil {
		return
	}
	a.loops = append(a.loops, l)
	a.hazard(n, a.doubtWeight(), dependsOnOrder, func() Groups {
		if l.conflicts {
			return a.orderOf(over)
		}
		return 0
	})
}

// appendTo notes that a list grows at its end, so that the loops around decide its order.
func (a *analysis) appendTo(list *class) {
	for _, l := range a.open {
		if l.over != nil {
			a.when(list, sequenceKind, func() { a.follow(list, l.over) })
		}
	}
}

func (a *analysis) checkLoops() {
	for _, l := range a.loops {
		l.conflicts = a.orderOf(l.over) != 0 && !a.commutes(l)
	}
}

// commutes reports whether the rounds of a loop have the same outcome in any order.
func (a *analysis) commutes(l *loop) bool {
	if slices.ContainsFunc(l.exits, func(result string) bool { return result == "" || result != l.exits[0] }) {
		return false
	}
	accesses := slices.Concat(a.accesses[l.start:l.end], a.during(l.over))
	for _, change := range accesses {
		if change.operation.reads() || change.isVoid() || l.owns(change.variable) {
			continue
		}
		if len(l.exits) > 0 {
			return false
		}
		for _, other := range accesses {
			a.spend()
			if !other.isVoid() && a.touches(other, change) && (!l.separates(change) || !l.separates(other)) && !swappable(change, other) {
				return false
			}
		}
	}
	return true
}

// during returns the accesses that a loop makes by going through a container. A loop
// over a set or a dict has a copy of the keys, but one over a list sees it change.
func (a *analysis) during(over *class) (accesses []*access) {
	seen := map[*class]bool{}
	var visit func(c *class)
	visit = func(c *class) {
		if c == nil || seen[c.root()] {
			return
		}
		seen[c.root()] = true
		for _, x := range c.root().deferred {
			accesses = append(accesses, x)
			visit(x.container)
		}
	}
	visit(over)
	if over.is(sequenceKind) {
		accesses = append(accesses, &access{container: over, operation: reading})
	}
	return accesses
}

// viewing says that a loop over a view, or an iterator, reads some containers as it goes. It returns the view.
func viewing(view *class, containers ...*class) *class {
	for _, c := range containers {
		view.root().deferred = append(view.root().deferred, &access{container: c, operation: readingAll})
	}
	return view
}

// isVoid reports whether an access is to a container that turned out not to be one.
func (x *access) isVoid() bool {
	if x.operation == usingUp {
		return !x.container.is(iteratorKind)
	}
	return x.container != nil && !x.container.is(containers)
}

// owns reports whether what one round assigns to a variable is read only in that round.
func (l *loop) owns(v *variable) bool {
	return v != nil && !v.lasting && !slices.ContainsFunc(v.reads, func(read *access) bool {
		switch {
		case read.index < l.start: // a loop around both could come back to it
			return read.assigned < read.loopStart
		case read.index < l.end:
			return read.assigned < l.start
		}
		return read.assigned < l.end
	})
}

// separates reports whether an access touches something else in each round.
func (l *loop) separates(x *access) bool {
	if x.key == nil || x.key != l.key || x.key.class.is(floatKind) {
		return false
	}
	if x.container == nil {
		return !x.key.class.is(containers) // two lists of receivers may overlap
	}
	return !x.container.is(sequenceKind) // -1 may be the same place as 2
}

func (a *analysis) touches(x, change *access) bool {
	switch {
	case x.container == nil || change.container == nil:
		return x.container == change.container && x.variable == change.variable
	case x.operation == readingAll:
		return a.reach(x.container, true)[change.container.root()]
	}
	return x.container.root() == change.container.root()
}

func swappable(change, other *access) bool {
	// Texts and dicts join, and floats round, differently in another order.
	return change.operation != writing && change.operation != usingUp && change.operation == other.operation &&
		(change.operand == nil || !change.operand.is(textKind|dictKind|floatKind))
}
