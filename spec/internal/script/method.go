package script

import (
	"maps"
	"slices"

	"go.starlark.net/syntax"
)

// A method is one of Python's, on values of the type T.
type method[T Value] struct {
	arity
	changes bool // its owner
	run     func(c call, owner T) Value
}

// apply calls the method, which is the zero one if T has none of this name.
func (m *method[T]) apply(c call, owner T) Value {
	if m.run == nil || !m.allows(c.callSite) {
		return nil
	}
	if m.changes {
		c.change(c.at, owner)
	}
	return m.run(c, owner)
}

// methodsNamed returns a function that calls the method of some name, or returns nil if the owner has none that fits.
func methodsNamed(name string) func(c call, owner Value) Value {
	ofList, ofTuple, ofSet, ofDict := listMethods[name], tupleMethods[name], setMethods[name], dictMethods[name]
	ofText, ofMessage := textMethods[name], messageMethods[name]
	return func(c call, owner Value) Value {
		switch owner := owner.(type) {
		case *List:
			return ofList.apply(c, owner)
		case *Set:
			return ofSet.apply(c, owner)
		case *Dict:
			return ofDict.apply(c, owner)
		case Tuple:
			return ofTuple.apply(c, owner)
		case Text:
			return ofText.apply(c, owner)
		case Message:
			return ofMessage.apply(c, owner)
		}
		return nil
	}
}

var methodNames = slices.Concat(namesOf(listMethods), namesOf(setMethods), namesOf(dictMethods), namesOf(textMethods))

func namesOf[T any](table map[string]T) []string { return slices.Collect(maps.Keys(table)) }

// visitingMethods visit the items of their first argument at once, which may therefore be a generator.
var visitingMethods = []string{"extend", "update", "join", "union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset"}

var lackingMethods = map[string]string{
	"isdisjoint":          "write not (a & b)",
	"difference_update":   "write a -= b",
	"intersection_update": "write a &= b",
	"fromkeys":            "write {key: value for key in keys}",
	"popleft":             "write .pop(0)",
	"appendleft":          "write .insert(0, item)",
}

// changing makes a method that changes its owner, and returns None.
func changing[T Value](a arity, change func(c call, owner T)) method[T] {
	return method[T]{a, true, func(c call, owner T) Value {
		change(c, owner)
		return None
	}}
}

var tupleMethods = map[string]method[Tuple]{
	"index": {arity: takes(1, 3), run: func(c call, t Tuple) Value { return Int(indexOf(c, t)) }},
	"count": {arity: takes(1, 1), run: func(c call, t Tuple) Value { return count(c, t) }},
}

var listMethods = map[string]method[*List]{
	"index":   {arity: takes(1, 3), run: func(c call, l *List) Value { return Int(indexOf(c, l.Items)) }},
	"count":   {arity: takes(1, 1), run: func(c call, l *List) Value { return count(c, l.Items) }},
	"copy":    {run: func(c call, l *List) Value { return &List{c.collect(c.at, l)} }},
	"append":  changing(takes(1, 1), func(c call, l *List) { c.insertItem(c.at, l, len(l.Items), c.args[0], c.lastIsFresh) }),
	"extend":  changing(takes(1, 1), func(c call, l *List) { c.extend(c.at, l, c.args[0]) }),
	"remove":  changing(takes(1, 1), func(c call, l *List) { l.Items = c.remove(c.at, l.Items, indexOf(c, l.Items)) }),
	"clear":   changing(takes(0, 0), func(_ call, l *List) { l.Items = nil }),
	"sort":    changing(takes(0, 0, "key", "reverse"), func(c call, l *List) { l.Items = sorted(c, c.collect(c.at, l)) }),
	"reverse": changing(takes(0, 0), func(c call, l *List) { l.Items = c.slice(c.at, l, None, None, Int(-1)).(*List).Items }),
	"insert": changing(takes(2, 2), func(c call, l *List) {
		before := c.between(c.at, len(l.Items), None, Int(c.integer(c.at, c.args[0])), None)
		c.insertItem(c.at, l, int(before.count), c.args[1], c.lastIsFresh)
	}),
	"pop": {takes(0, 1), true, func(c call, l *List) Value {
		i := c.position(c.at, c.optional(0, "", Int(-1)), len(l.Items))
		item := l.Items[i]
		l.Items = c.remove(c.at, l.Items, i)
		return item
	}},
}

func indexOf(c call, items []Value) int {
	searched := c.between(c.at, len(items), c.optional(1, "", None), c.optional(2, "", None), None)
	for i := searched.start; i < searched.start+searched.count; i++ {
		c.Spend(c.at, 1)
		if c.equal(c.at, items[i], c.args[0], 0) {
			return int(i)
		}
	}
	c.Failf(c.at, "%s is not among the items; test with in", Show(c.args[0]))
	return 0
}

func count(c call, items []Value) (n Int) {
	c.Spend(c.at, len(items))
	for _, item := range items {
		if c.equal(c.at, item, c.args[0], 0) {
			n++
		}
	}
	return n
}

// extend appends each item before it asks for the next, since a generator may look at the list.
func (f *Frame) extend(at *Site, l *List, more Value) {
	if more == Value(l) {
		more = Tuple(l.Items)
	}
	items := f.iterate(at, more)
	for item := items.next(); item != nil; item = items.next() {
		f.insertItem(at, l, len(l.Items), item, false)
	}
}

var setMethods = map[string]method[*Set]{
	"union":                {arity: takes(0, many), run: combining(union)},
	"intersection":         {arity: takes(0, many), run: combining(intersection)},
	"difference":           {arity: takes(0, many), run: combining(difference)},
	"symmetric_difference": {arity: takes(1, 1), run: combining(symmetricDifference)},
	"copy":                 {run: combining(union)},
	"issubset":             {arity: takes(1, 1), run: comparing(syntax.LE)},
	"issuperset":           {arity: takes(1, 1), run: comparing(syntax.GE)},

	"add":     changing(takes(1, 1), func(c call, s *Set) { c.add(c.at, s, c.args[0]) }),
	"discard": changing(takes(1, 1), func(c call, s *Set) { discard(c, s) }),
	"clear":   changing(takes(0, 0), func(_ call, s *Set) { *s = Set{} }),
	"remove": changing(takes(1, 1), func(c call, s *Set) {
		if !discard(c, s) {
			c.Failf(c.at, "%s is not in the set; write discard if it need not be", Show(c.args[0]))
		}
	}),
	"update": changing(takes(0, many), func(c call, s *Set) {
		for _, more := range c.args {
			c.addAll(c.at, s, more)
		}
	}),
	"pop": {changes: true, run: func(c call, s *Set) Value {
		first := s.keys[c.position(c.at, Int(0), len(s.keys))]
		s.keys = c.remove(c.at, s.own(), 0)
		return first
	}},
}

func combining(op setOperation) func(call, *Set) Value {
	return func(c call, s *Set) Value {
		s = c.combine(c.at, union, s, new(Set))
		for _, other := range c.args {
			s = c.combine(c.at, op, s, other)
		}
		return s
	}
}

func comparing(op syntax.Token) func(call, *Set) Value {
	return func(c call, s *Set) Value { return Bool(c.ordered(c.at, op, s, c.asSet(c.at, c.args[0]), 0)) }
}

func discard(c call, s *Set) bool {
	i, found := c.find(c.at, &s.sortedKeys, c.args[0])
	if found {
		s.keys = c.remove(c.at, s.own(), i)
	}
	return found
}

func (f *Frame) addAll(at *Site, s *Set, more Value) {
	members := f.iterate(at, more)
	for member := members.next(); member != nil; member = members.next() {
		f.Spend(at, sortWork)
		f.add(at, s, member)
	}
}

var dictMethods = map[string]method[*Dict]{
	"keys":   {run: func(_ call, d *Dict) Value { return view{d, keysView} }},
	"values": {run: func(_ call, d *Dict) Value { return view{d, valuesView} }},
	"items":  {run: func(_ call, d *Dict) Value { return view{d, itemsView} }},
	"copy":   {run: func(c call, d *Dict) Value { return c.newDict(c.at, d.keys, d.values) }},
	"get": {arity: takes(1, 2), run: func(c call, d *Dict) Value {
		if i, found := c.find(c.at, &d.sortedKeys, c.args[0]); found {
			return d.values[i]
		}
		return c.optional(1, "", None)
	}},
	"clear": changing(takes(0, 0), func(_ call, d *Dict) { *d = Dict{} }),
	"update": changing(takes(0, 1, anyKeyword), func(c call, d *Dict) {
		c.setKeys(c.at, d, c.optional(0, "", Tuple{}))
		for i, v := range c.named {
			c.setKey(c.at, d, Text(c.keywords[i]), v, false)
		}
	}),
	"setdefault": {takes(1, 2), true, func(c call, d *Dict) Value {
		if !c.contains(c.at, d, c.args[0]) {
			c.setKey(c.at, d, c.args[0], c.optional(1, "", None), c.lastIsFresh)
		}
		return c.index(c.at, d, c.args[0])
	}},
	"pop": {takes(1, 2), true, func(c call, d *Dict) Value {
		i, found := c.find(c.at, &d.sortedKeys, c.args[0])
		if found {
			_, v := c.removeKey(c.at, d, i)
			return v
		}
		if len(c.args) == 1 {
			c.Failf(c.at, "the dict has no key %s; write .pop(key, default) if it need not", Show(c.args[0]))
		}
		return c.args[1]
	}},
	"popitem": {changes: true, run: func(c call, d *Dict) Value {
		key, v := c.removeKey(c.at, d, c.position(c.at, Int(-1), len(d.keys)))
		return Tuple{key, v}
	}},
}

func (f *Frame) setKeys(at *Site, d *Dict, from Value) {
	f.eachEntry(at, from, func(key, v Value) { f.setKey(at, d, key, v, false) })
}

var messageMethods = map[string]method[Message]{
	"get": {arity: takes(1, 2), run: func(c call, m Message) Value {
		c.Spend(c.at, len(m.Fields)/fieldBytesPerOperation)
		if v := m.Field(c.text(c.at, c.args[0])); v != nil {
			return v
		}
		return c.optional(1, "", None)
	}},
}
