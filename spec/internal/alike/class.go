package alike

// kinds is a set of kinds of value.
type kinds uint16

const (
	boolKind kinds = 1 << iota
	intKind
	floatKind
	textKind
	sequenceKind // a tuple, a list or a range
	setKind
	dictKind
	messageKind
	iteratorKind // a sequence that a loop uses up

	numbers    = boolKind | intKind | floatKind
	containers = sequenceKind | setKind | dictKind
)

// traits say what the values of a class may be. They only grow.
type traits struct {
	kinds  kinds
	groups Groups // a value may be one of their nodes, or its number
	// overlaps are the groups in whose range a number may fall that the code wrote or computed.
	overlaps Groups
	// order are the groups whose numbering decides the order of a sequence's items.
	order Groups
	// templates are those of the nodes that a property sees. Templates 64 apart share a bit.
	templates uint64
}

func (t traits) with(u traits) traits {
	return traits{t.kinds | u.kinds, t.groups | u.groups, t.overlaps | u.overlaps, t.order | u.order, t.templates | u.templates}
}

// A class stands for all the values of some expressions. Merged classes form a
// tree, and only the fields of its root count.
type class struct {
	parent *class
	traits
	keys *class // a dict's keys and a set's members
	// parts are a sequence's items by position (an int), and a dict's values or a message's
	// fields by name (a string). Once code reaches one without saying which, items stands for all.
	parts map[any]*class
	items *class
	// deferred is what a view of a dict, or an iterator, does only while a loop goes through it.
	deferred []*access
}

func of(k kinds) *class { return &class{traits: traits{kinds: k}} }

func (c *class) root() *class {
	for c.parent != nil {
		if c.parent.parent != nil {
			c.parent = c.parent.parent
		}
		c = c.parent
	}
	return c
}

func (c *class) is(k kinds) bool { return c.root().kinds&k != 0 }

// A solver merges classes, and applies rules to them until nothing changes.
type solver struct {
	rules   []func()
	changed bool
	work    int
}

// overworked is the panic of an analysis that has done maxWork.
type overworked struct{}

func (s *solver) spend() {
	s.work++
	if s.work > maxWork {
		panic(overworked{})
	}
}

func (s *solver) solve() {
	for s.changed = true; s.changed; {
		s.changed = false
		for i := 0; i < len(s.rules); i++ { // a rule may add others
			s.spend()
			s.rules[i]()
		}
	}
}

// always adds a rule that is applied in every round.
func (s *solver) always(rule func()) { s.rules = append(s.rules, rule) }

// when runs code once, if a class turns out to have one of some kinds. The code
// may run after the walk of the syntax has moved on, so it must not use the scope.
func (s *solver) when(c *class, k kinds, code func()) {
	done := false
	s.always(func() {
		if !done && c.is(k) {
			done, s.changed = true, true
			code()
		}
	})
}

func (s *solver) add(c *class, more traits) {
	c = c.root()
	if all := c.with(more); all != c.traits {
		c.traits, s.changed = all, true
	}
}

// merge makes one class of two, and returns it.
func (s *solver) merge(x, y *class) *class {
	s.spend()
	x, y = x.root(), y.root()
	if x == y {
		return x
	}
	y.parent, x.traits, s.changed = x, x.with(y.traits), true
	x.deferred = append(x.deferred, y.deferred...)
	if y.keys != nil {
		s.join(&x.root().keys, y.keys)
	}
	if y.items != nil {
		s.addItems(x, y.items)
	}
	for label, part := range y.parts {
		s.addPart(x, label, part)
	}
	return x
}

func (s *solver) join(place **class, c *class) {
	if *place == nil {
		*place, s.changed = c, true
	} else {
		s.merge(*place, c)
	}
}

// addKeys makes keys the class of a container's keys, and returns it.
func (s *solver) addKeys(container, keys *class) *class {
	s.join(&container.root().keys, keys)
	return keys
}

// addItems makes items the class of all a container's parts, and returns it.
func (s *solver) addItems(container, items *class) *class {
	root := container.root()
	parts := root.parts
	root.parts = nil
	s.join(&root.items, items)
	for _, part := range parts {
		s.merge(items, part)
	}
	return items
}

// addPart makes part the class of one part of a container, and returns it. With no label, it may be any.
func (s *solver) addPart(container *class, label any, part *class) *class {
	switch root := container.root(); {
	case label == nil || root.items != nil:
		s.addItems(root, part)
	case root.parts[label] != nil:
		s.merge(root.parts[label], part)
	case root.parts == nil:
		root.parts, s.changed = map[any]*class{label: part}, true
	default:
		root.parts[label], s.changed = part, true
	}
	return part
}

// element is the class of what a loop over a container visits.
func (s *solver) element(container *class) *class {
	e := new(class)
	s.when(container, sequenceKind, func() { s.addItems(container, e) })
	s.when(container, setKind|dictKind, func() { s.addKeys(container, e) })
	s.when(container, textKind, func() { s.add(e, traits{kinds: textKind}) })
	return e
}

// listOf is a new sequence.
func (s *solver) listOf(items *class) *class {
	list := of(sequenceKind)
	s.addItems(list, items)
	return list
}

// tupleOf is a new sequence with a class for each position.
func (s *solver) tupleOf(parts ...*class) *class {
	tuple := of(sequenceKind)
	for i, part := range parts {
		s.addPart(tuple, i, part)
	}
	return tuple
}

// reach returns a class and those of all that its values hold, with or without keys.
func (s *solver) reach(c *class, keys bool) map[*class]bool {
	found := map[*class]bool{}
	var visit func(c *class)
	visit = func(c *class) {
		if c == nil || found[c.root()] {
			return
		}
		s.spend()
		c = c.root()
		found[c] = true
		if keys {
			visit(c.keys)
		}
		visit(c.items)
		for _, part := range c.parts {
			visit(part)
		}
	}
	visit(c)
	return found
}

func traitsOf(classes map[*class]bool) (all traits) {
	for c := range classes {
		all = all.with(c.traits)
	}
	return all
}

// within returns the traits of a class and of all that its values hold.
func (s *solver) within(c *class) traits { return traitsOf(s.reach(c, true)) }

// orderOf returns the groups whose numbering decides the order of a loop over a container.
func (s *solver) orderOf(container *class) Groups {
	return container.root().order | s.within(container.root().keys).groups
}

// follow says that a list has its items in the order of a loop over a container, and returns the list.
func (s *solver) follow(list, container *class) *class {
	s.always(func() { s.add(list, traits{order: s.orderOf(container)}) })
	return list
}
