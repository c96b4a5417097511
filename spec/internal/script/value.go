package script

import (
	"cmp"
	"math"
	"slices"
)

// A Value is a Python value: one of the types in this file, a [Set], a [Dict], a
// [Message] or a [Node]. Within a step it may also be a range, a view of a dict or an iterator.
type Value interface {
	// Type is Python's name for it.
	Type() string
}

// The values that cannot change.
type (
	none struct{}
	// A Bool is True or False. It counts as 1 or 0.
	Bool bool
	// An Int is a whole number. A result that does not fit is a mistake.
	Int int64
	// A Float is never NaN, so that all numbers have an order.
	Float float64
	// A Text is indexed by character.
	Text string
	// A Tuple's items must not be replaced.
	Tuple []Value
)

// None is Python's.
var None Value = none{}

// A List is Python's.
type List struct{ Items []Value }

// Type implements [Value].
func (none) Type() string { return "None" }

// Type implements [Value].
func (Bool) Type() string { return "bool" }

// Type implements [Value].
func (Int) Type() string { return "int" }

// Type implements [Value].
func (Float) Type() string { return "float" }

// Type implements [Value].
func (Text) Type() string { return "str" }

// Type implements [Value].
func (Tuple) Type() string { return "tuple" }

// Type implements [Value].
func (*List) Type() string { return "list" }

// A span is what range() returns.
type span struct{ start, step, count Int }

func (span) Type() string { return "range" }

func (s span) at(i int) Int { return s.start + Int(i)*s.step }

func truth(v Value) bool {
	switch v := v.(type) {
	case Bool:
		return bool(v)
	case none:
		return false
	case Int:
		return v != 0
	case Float:
		return v != 0
	case Text:
		return v != ""
	}
	return size(v) != 0
}

// size is the number of items in a container, and -1 for any other value.
func size(v Value) int {
	switch v := v.(type) {
	case Tuple:
		return len(v)
	case *List:
		return len(v.Items)
	case *Set:
		return len(v.keys)
	case *Dict:
		return len(v.keys)
	case view:
		return len(v.dict.keys)
	case span:
		return int(v.count)
	}
	return -1
}

// IsIterable reports whether a value is a container or an iterator. A text is neither.
func IsIterable(v Value) bool { return size(v) >= 0 || is[*iterator](v) }

func is[T Value](v Value) bool {
	_, ok := v.(T)
	return ok
}

// isScalar reports whether a value has no part that could change.
func isScalar(v Value) bool {
	switch v.(type) {
	case Int, Text, Bool, none, Float, Message, *Node:
		return true
	}
	return false
}

// isFrozen reports whether a decoded value is a scalar, or a tuple of frozen ones.
func isFrozen(v Value) bool {
	tuple, ok := v.(Tuple)
	if !ok {
		return isScalar(v)
	}
	return !slices.ContainsFunc(tuple, func(item Value) bool { return !isFrozen(item) })
}

// whole returns a whole number, or a Bool as one.
func whole(v Value) (Int, bool) {
	switch v := v.(type) {
	case Int:
		return v, true
	case Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// fraction returns any number as a float.
func fraction(v Value) (float64, bool) {
	if x, ok := v.(Float); ok {
		return float64(x), true
	}
	n, ok := whole(v)
	return float64(n), ok
}

// order is the total order of the values that can be keys. It is 0 where Python's == is true.
func order(a, b Value) int {
	switch a := a.(type) {
	case Int:
		if b, ok := b.(Int); ok {
			return cmp.Compare(a, b)
		}
	case Text:
		if b, ok := b.(Text); ok {
			return cmp.Compare(a, b)
		}
	case Tuple:
		if b, ok := b.(Tuple); ok {
			return slices.CompareFunc(a, b, order)
		}
	case Message:
		if b, ok := b.(Message); ok {
			return cmp.Or(cmp.Compare(a.Fields, b.Fields), cmp.Compare(a.Sender, b.Sender))
		}
	case *Node:
		if b, ok := b.(*Node); ok {
			return cmp.Compare(a.Number, b.Number)
		}
	}
	if rank(a) == numberRank && rank(b) == numberRank {
		return orderNumbers(a, b)
	}
	return cmp.Compare(rank(a), rank(b))
}

// orderNumbers is exact, although a float cannot hold every whole number.
func orderNumbers(a, b Value) int {
	x, _ := fraction(a)
	y, _ := fraction(b)
	m, aIsWhole := whole(a)
	n, bIsWhole := whole(b)
	switch {
	case x != y || !aIsWhole && !bIsWhole:
		return cmp.Compare(x, y)
	case aIsWhole && bIsWhole:
		return cmp.Compare(m, n)
	case bIsWhole:
		return -orderNumbers(b, a)
	case y >= math.MaxInt64:
		return -1
	}
	return cmp.Compare(m, Int(y))
}

// Keys of different types are in this order.
const (
	noneRank = iota
	numberRank
	textRank
	tupleRank
	messageRank
	nodeRank
)

func rank(v Value) int {
	switch v.(type) {
	case none:
		return noneRank
	case Bool, Int, Float:
		return numberRank
	case Text:
		return textRank
	case Tuple:
		return tupleRank
	case Message:
		return messageRank
	}
	return nodeRank
}
