package script

import "slices"

// sortedKeys are a set's members or a dict's keys. Keeping them in order makes equal
// states behave alike, and for the few keys of a protocol it is quicker than hashing.
type sortedKeys struct {
	keys []Value
	lent bool // a loop may be reading keys, so a change must copy them first
}

// A Set is Python's, with its members in order.
type Set struct{ sortedKeys }

// A Dict is Python's, with its keys in order.
type Dict struct {
	sortedKeys
	values []Value
}

// Type implements [Value].
func (*Set) Type() string { return "set" }

// Type implements [Value].
func (*Dict) Type() string { return "dict" }

// Members returns them in order, for reading only.
func (s *Set) Members() []Value { return s.keys }

// Keys returns them in order, for reading only.
func (d *Dict) Keys() []Value { return d.keys }

// Values returns them in the order of their keys, for reading only.
func (d *Dict) Values() []Value { return d.values }

// NewSet takes over a slice of values that can be keys.
func NewSet(members []Value) *Set {
	slices.SortStableFunc(members, order)
	return &Set{sortedKeys{keys: slices.CompactFunc(members, func(a, b Value) bool { return order(a, b) == 0 })}}
}

// NewDict returns a dict in which each key has the last value given for it.
func NewDict(keys, values []Value) *Dict {
	places := make([]int, len(keys))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return order(keys[a], keys[b]) })
	d := &Dict{sortedKeys{keys: make([]Value, 0, len(keys))}, make([]Value, 0, len(keys))}
	for _, i := range places {
		if last := len(d.keys) - 1; last >= 0 && order(d.keys[last], keys[i]) == 0 {
			d.values[last] = values[i]
		} else {
			d.keys, d.values = append(d.keys, keys[i]), append(d.values, values[i])
		}
	}
	return d
}

// lend returns keys that no later change will disturb, and pays for the copy that one would make.
func (f *Frame) lend(at *Site, s *sortedKeys) []Value {
	f.Spend(at, len(s.keys)/sortWork)
	s.lent = true
	return s.keys
}

// own returns keys that may be changed.
func (s *sortedKeys) own() []Value {
	if s.lent {
		s.keys, s.lent = slices.Clone(s.keys), false
	}
	return s.keys
}

// checkKey refuses what cannot be a key, and pays for comparing what can.
func (f *Frame) checkKey(at *Site, key Value, depth int) {
	switch key := key.(type) {
	case Int, Bool, none, Float, *Node:
	case Text:
		f.Spend(at, len(key)/bytesPerOperation)
	case Message:
		f.Spend(at, len(key.Fields)/bytesPerOperation)
	case Tuple:
		depth = f.descend(at, depth, len(key))
		for _, item := range key {
			f.checkKey(at, item, depth)
		}
	default:
		f.Failf(at, "a key or a set's member must be a number, text or tuple, not %s", Show(key))
	}
}

// checkKeys is checkKey for many that are about to be sorted.
func (f *Frame) checkKeys(at *Site, keys []Value) {
	f.Spend(at, containerWork+sortWork*len(keys))
	for _, key := range keys {
		f.checkKey(at, key, 0)
	}
}

func (f *Frame) newSet(at *Site, members []Value) *Set {
	f.checkKeys(at, members)
	s := NewSet(members)
	f.fit(at, len(s.keys))
	return s
}

func (f *Frame) newDict(at *Site, keys, values []Value) *Dict {
	f.checkKeys(at, keys)
	d := NewDict(keys, values)
	f.fit(at, len(d.keys))
	return d
}

// find returns the place of a key, or else where it would go.
func (f *Frame) find(at *Site, s *sortedKeys, key Value) (int, bool) {
	f.checkKey(at, key, 0)
	i, found := slices.BinarySearchFunc(s.keys, key, order)
	if !found && len(s.keys) > 0 {
		f.refuseNodeAndNumber(at, key, s.keys[len(s.keys)-1])
	}
	return i, found
}

func (f *Frame) add(at *Site, s *Set, member Value) {
	i, found := f.find(at, &s.sortedKeys, member)
	if !found {
		s.keys = f.insert(at, s.own(), i, member)
	}
}

func (f *Frame) setKey(at *Site, d *Dict, key, v Value, fresh bool) {
	i, found := f.find(at, &d.sortedKeys, key)
	if found {
		d.values[i] = v
	} else {
		d.keys, d.values = f.insert(at, d.own(), i, key), f.insert(at, d.values, i, v)
	}
	f.keep(at, v, fresh, &d.values, i)
}

func (f *Frame) insertItem(at *Site, l *List, i int, v Value, fresh bool) {
	l.Items = f.insert(at, l.Items, i, v)
	f.keep(at, v, fresh, &l.Items, i)
}

func (f *Frame) removeKey(at *Site, d *Dict, i int) (key, v Value) {
	key, v = d.keys[i], d.values[i]
	d.keys, d.values = f.remove(at, d.own(), i), f.remove(at, d.values, i)
	return key, v
}

func (f *Frame) insert(at *Site, items []Value, i int, v Value) []Value {
	f.fit(at, len(items)+1)
	f.Spend(at, 1+(len(items)-i)/movesPerOperation)
	if i == len(items) {
		return append(items, v)
	}
	return slices.Insert(items, i, v)
}

func (f *Frame) remove(at *Site, items []Value, i int) []Value {
	f.Spend(at, (len(items)-i)/movesPerOperation)
	return slices.Delete(items, i, i+1)
}

// A view is what a dict's keys(), values() or items() returns. It follows the dict's changes.
type view struct {
	dict *Dict
	part string // one of the three below
}

const (
	keysView   = "dict_keys"
	valuesView = "dict_values"
	itemsView  = "dict_items"
)

func (v view) Type() string { return v.part }

// isSetLike reports whether Python compares and combines a value as a set.
func isSetLike(v Value) bool {
	if v, ok := v.(view); ok {
		return v.part != valuesView
	}
	return is[*Set](v)
}

// asSet returns a set itself, or a new one of anything that a loop can visit.
func (f *Frame) asSet(at *Site, v Value) *Set {
	if s, ok := v.(*Set); ok {
		return s
	}
	return f.newSet(at, f.collect(at, v))
}

// A setOperation says which members of two sets it keeps.
type setOperation struct{ onlyLeft, both, onlyRight bool }

var (
	union               = setOperation{true, true, true}
	intersection        = setOperation{both: true}
	difference          = setOperation{onlyLeft: true}
	symmetricDifference = setOperation{onlyLeft: true, onlyRight: true}
)

func (f *Frame) combine(at *Site, op setOperation, x, y Value) *Set {
	left, right := f.lend(at, &f.asSet(at, x).sortedKeys), f.asSet(at, y).keys
	f.checkKeys(at, left)
	f.checkKeys(at, right)
	var members []Value
	for len(left) > 0 && len(right) > 0 {
		member, kept := left[0], op.both
		switch sign := order(left[0], right[0]); {
		case sign < 0:
			kept, left = op.onlyLeft, left[1:]
		case sign > 0:
			member, kept, right = right[0], op.onlyRight, right[1:]
		default:
			left, right = left[1:], right[1:]
		}
		if kept {
			members = append(members, member)
		}
	}
	if op.onlyLeft {
		members = append(members, left...)
	}
	if op.onlyRight {
		members = append(members, right...)
	}
	f.fit(at, len(members))
	return &Set{sortedKeys{keys: members}}
}
