package script

import (
	"cmp"
	"strings"

	"go.starlark.net/syntax"
)

// compare applies any operator of comparison, in and not in too.
func (f *Frame) compare(at *Site, op syntax.Token, x, y Value) bool {
	switch op {
	case syntax.EQL, syntax.NEQ:
		return f.equal(at, x, y, 0) == (op == syntax.EQL)
	case syntax.IN, syntax.NOT_IN:
		return f.contains(at, y, x) == (op == syntax.IN)
	}
	return f.ordered(at, op, x, y, 0)
}

func (f *Frame) equal(at *Site, x, y Value, depth int) bool {
	switch a := x.(type) {
	case Int:
		if b, ok := y.(Int); ok {
			return a == b
		}
	case Text:
		b, ok := y.(Text)
		f.Spend(at, min(len(a), len(b))/bytesPerOperation)
		return ok && a == b
	case none:
		return is[none](y)
	case Tuple:
		b, ok := y.(Tuple)
		return ok && f.equalItems(at, a, b, depth)
	case *List:
		b, ok := y.(*List)
		return ok && f.equalItems(at, a.Items, b.Items, depth)
	case *Dict:
		b, ok := y.(*Dict)
		return ok && f.equalItems(at, a.keys, b.keys, depth) && f.equalItems(at, a.values, b.values, depth)
	case span:
		b, ok := y.(span)
		return ok && a.count == b.count && (a.count < 1 || a.start == b.start) && (a.count < 2 || a.step == b.step)
	case *Set, view, *iterator:
		if !isSetLike(x) && IsIterable(y) {
			f.Failf(at, "in Python this %s equals nothing but itself; compare list(...) of it", x.Type())
		}
		return isSetLike(y) && size(x) == size(y) && f.isSubset(at, x, y, depth)
	case Message:
		f.Spend(at, len(a.Fields)/bytesPerOperation)
	}
	f.refuseNodeAndNumber(at, x, y)
	return isScalar(y) && order(x, y) == 0
}

func (f *Frame) equalItems(at *Site, xs, ys []Value, depth int) bool {
	return len(xs) == len(ys) && f.commonPrefix(at, xs, ys, depth) == len(xs)
}

// commonPrefix counts the equal items that two sequences begin with.
func (f *Frame) commonPrefix(at *Site, xs, ys []Value, depth int) (n int) {
	depth = f.descend(at, depth, 0)
	for n < min(len(xs), len(ys)) && f.equal(at, xs[n], ys[n], depth) {
		n++
	}
	f.Spend(at, n)
	return n
}

func (f *Frame) isSubset(at *Site, x, y Value, depth int) bool {
	depth = f.descend(at, depth, size(x))
	for _, member := range f.Items(at, x) {
		if !f.hasMember(at, y, member, depth) {
			return false
		}
	}
	return true
}

// hasMember is contains for a set, or a dict's keys or items.
func (f *Frame) hasMember(at *Site, set, member Value, depth int) bool {
	if s, ok := set.(*Set); ok {
		_, found := f.find(at, &s.sortedKeys, member)
		return found
	}
	v := set.(view)
	if v.part == keysView {
		return f.contains(at, v.dict, member)
	}
	pair, _ := member.(Tuple)
	if len(pair) != 2 {
		return false
	}
	i, found := f.find(at, &v.dict.sortedKeys, pair[0])
	return found && f.equal(at, v.dict.values[i], pair[1], depth)
}

// satisfies applies <, <=, > or >= to the result of a cmp.Compare.
func satisfies(op syntax.Token, sign int) bool {
	switch op {
	case syntax.LT:
		return sign < 0
	case syntax.LE:
		return sign <= 0
	case syntax.GT:
		return sign > 0
	}
	return sign >= 0
}

// ordered applies <, <=, > or >=.
func (f *Frame) ordered(at *Site, op syntax.Token, x, y Value, depth int) bool {
	a, xIsInt := x.(Int)
	b, yIsInt := y.(Int)
	switch {
	case xIsInt && yIsInt:
		return satisfies(op, cmp.Compare(a, b))
	case is[Tuple](x) && is[Tuple](y), is[*List](x) && is[*List](y):
		xs, ys := parts(x), parts(y)
		n := f.commonPrefix(at, xs, ys, depth)
		if n == len(xs) || n == len(ys) {
			return satisfies(op, cmp.Compare(len(xs), len(ys)))
		}
		return f.ordered(at, op, xs[n], ys[n], depth+1)
	case rank(x) == numberRank && rank(y) == numberRank, is[Text](x) && is[Text](y):
		f.checkKey(at, x, depth)
		return satisfies(op, order(x, y))
	case isSetLike(x) && isSetLike(y):
		if !satisfies(op, cmp.Compare(size(x), size(y))) {
			return false
		}
		if size(x) > size(y) {
			x, y = y, x
		}
		return f.isSubset(at, x, y, depth)
	}
	f.refuseNodeAndNumber(at, x, y)
	f.Failf(at, "cannot compare %s %s %s", x.Type(), op, y.Type())
	return false
}

func (f *Frame) contains(at *Site, container, item Value) bool {
	switch c := container.(type) {
	case *Dict:
		_, found := f.find(at, &c.sortedKeys, item)
		return found
	case Message:
		name, _ := item.(Text)
		return c.Encoded(string(name)) != ""
	case Text:
		f.Spend(at, len(c)/bytesPerOperation)
		return strings.Contains(string(c), f.text(at, item))
	case span:
		if n, ok := whole(item); ok {
			i := (n - c.start) / c.step
			return i >= 0 && i < c.count && c.at(int(i)) == n
		}
	}
	if isSetLike(container) {
		return f.hasMember(at, container, item, 0)
	}
	items := f.iterate(at, container)
	for other := items.next(); other != nil; other = items.next() {
		f.Spend(at, 1)
		if f.equal(at, item, other, 0) {
			return true
		}
	}
	return false
}
