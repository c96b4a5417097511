package script

import "slices"

// Within a step, two names may hold one list, as in Python. Between steps none may, since
// an encoded state could not say so. This file notes each place where a value that may be
// held elsewhere is stored, and gives just those places a copy when the step ends.

// change comes before any change of a list, dict or set. It fails if a condition is about to change the node's.
func (f *Frame) change(at *Site, container Value) {
	f.mutated = true
	if f.acting {
		return
	}
	for _, v := range f.all {
		if f.holds(at, v.value, container) {
			f.Act(at)
		}
	}
}

func (f *Frame) holds(at *Site, v, container Value) bool {
	f.Spend(at, 1)
	return v == container || slices.ContainsFunc(parts(v), func(part Value) bool { return f.holds(at, part, container) })
}

// parts are what a container holds that might change. Keys cannot.
func parts(v Value) []Value {
	switch v := v.(type) {
	case Tuple:
		return v
	case *List:
		return v.Items
	case *Dict:
		return v.values
	}
	return nil
}

// A sharedValue was stored in a variable, or among the items of a list or the values of a dict.
type sharedValue struct {
	at    *Site
	value Value
	among *[]Value // nil for a variable
	place int      // it may have moved since, unless it is a variable's
}

// keep notes that a value has been stored. A fresh one was just made, so that only
// what it contains can be held elsewhere.
func (f *Frame) keep(at *Site, v Value, fresh bool, among *[]Value, place int) {
	if !isScalar(v) && f.acting && !f.unshared(at, v, fresh, 0) {
		f.Spend(at, containerWork)
		f.shared = append(f.shared, sharedValue{at, v, among, place})
	}
}

func (f *Frame) unshared(at *Site, v Value, fresh bool, depth int) bool {
	switch v.(type) {
	case Tuple:
	case *List, *Set, *Dict:
		if !fresh {
			return false
		}
	default:
		return isScalar(v)
	}
	items := parts(v)
	depth = f.descend(at, depth, len(items))
	for _, item := range items {
		if !isScalar(item) && !f.unshared(at, item, false, depth) {
			return false
		}
	}
	return true
}

// Settle ends a step, and leaves no two places in the variables holding the same list, dict or set.
func (f *Frame) Settle() {
	if len(f.shared) > 0 {
		f.copyShared()
	}
}

func (f *Frame) copyShared() {
	for i := range f.shared {
		if place := f.locate(&f.shared[i]); place != nil {
			*place = f.copy(f.shared[i].at, *place, 0)
		}
	}
}

// locate returns where a value is now, or nil if it has been replaced or removed.
func (f *Frame) locate(s *sharedValue) *Value {
	if s.among == nil {
		if place := &f.all[s.place].value; isSame(*place, s.value) {
			return place
		}
		return nil
	}
	items := *s.among
	if s.place < len(items) && isSame(items[s.place], s.value) {
		return &items[s.place]
	}
	f.Spend(s.at, len(items)/sortWork)
	if i := slices.IndexFunc(items, func(item Value) bool { return isSame(item, s.value) }); i >= 0 {
		return &items[i]
	}
	return nil
}

// isSame is Python's is.
func isSame(a, b Value) bool {
	x, aIsTuple := a.(Tuple)
	y, bIsTuple := b.(Tuple)
	if aIsTuple && bIsTuple {
		return len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0])
	}
	return a == b
}

// copy returns a value that shares nothing that can change, in a form that can be stored.
func (f *Frame) copy(at *Site, v Value, depth int) Value {
	if isScalar(v) {
		return v
	}
	copies := func(items []Value) []Value {
		inner := f.descend(at, depth, len(items))
		items = slices.Clone(items)
		for i, item := range items {
			items[i] = f.copy(at, item, inner)
		}
		return items
	}
	switch v := f.storable(at, v).(type) {
	case *List:
		return &List{copies(v.Items)}
	case *Set:
		return &Set{sortedKeys{keys: f.lend(at, &v.sortedKeys), lent: true}}
	case *Dict:
		return &Dict{sortedKeys{keys: f.lend(at, &v.sortedKeys), lent: true}, copies(v.values)}
	}
	if f.unshared(at, v, false, depth) {
		return v
	}
	return Tuple(copies(v.(Tuple)))
}

// storable turns a dict's keys into a set, and any other view, range or iterator into a list.
func (f *Frame) storable(at *Site, v Value) Value {
	switch v.(type) {
	case view, span, *iterator:
		if v.Type() == keysView {
			return f.asSet(at, v)
		}
		return &List{f.collect(at, v)}
	}
	return v
}
