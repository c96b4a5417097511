package script

import (
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const tooLarge = "this number does not fit in 64 bits"

// explain puts an error of Starlark's in a Python user's words.
func explain(err error) string {
	text := strings.NewReplacer("NoneType", "None", "unknown binary op: ", "cannot compute ").Replace(err.Error())
	if comparison, ok := strings.CutSuffix(text, " not implemented"); ok {
		return "cannot compare " + comparison
	}
	if strings.Contains(text, "unhashable") {
		return text + "; a key or a set's member must be a number, text or tuple"
	}
	return text
}

// number makes True and False count as 1 and 0, as they do in Python.
func number(v Value) Value {
	switch v {
	case starlark.True:
		return starlark.MakeInt(1)
	case starlark.False:
		return starlark.MakeInt(0)
	}
	return v
}

// made checks a result of Starlark's against the limits.
func (f *Frame) made(at *Site, v Value, err error) Value {
	f.check(at, err)
	switch v := v.(type) {
	case starlark.Int:
		if _, fits := v.Int64(); !fits {
			f.Failf(at, "%s", tooLarge)
		}
	case *starlark.Dict, *starlark.Set:
		f.Spend(at, dictWork)
		f.fit(at, starlark.Len(v))
	case starlark.String, starlark.Tuple, *starlark.List:
		f.fit(at, starlark.Len(v))
	}
	return v
}

func (f *Frame) binary(at *Site, op syntax.Token, x, y Value) Value {
	a, aIsInt := whole(x)
	b, bIsInt := whole(y)
	if aIsInt && bIsInt && a == int64(int32(a)) && b == int64(int32(b)) {
		switch op {
		case syntax.PLUS:
			return starlark.MakeInt64(a + b)
		case syntax.MINUS:
			return starlark.MakeInt64(a - b)
		case syntax.STAR:
			return starlark.MakeInt64(a * b)
		}
	}
	if areAlike[starlark.Bool](x, y) && (op == syntax.AMP || op == syntax.PIPE || op == syntax.CIRCUMFLEX) {
		return f.binary(at, op, number(x), number(y)).Truth()
	}
	if _, formats := x.(starlark.String); formats && op == syntax.PERCENT {
		f.inspectProduct(at, x, y)
	} else {
		x, y = number(x), number(y)
		f.inspect(at, x, 0)
		f.inspect(at, y, 0)
	}
	if op == syntax.STAR {
		f.repeat(at, x, y)
		f.repeat(at, y, x)
	}
	v, err := starlark.Binary(op, x, y)
	return f.made(at, v, err)
}

// repeat pays for items * times before it is made.
func (f *Frame) repeat(at *Site, items, times Value) {
	if n, ok := whole(times); ok && n > 0 && starlark.Len(items) > 0 {
		size := int(min(n, MaxItems+1)) * min(starlark.Len(items), MaxItems+1)
		f.fit(at, size)
		f.Spend(at, size)
	}
}

// inspectProduct pays for a text in which each letter might become all of the arguments.
func (f *Frame) inspectProduct(at *Site, text, arguments Value) {
	before := f.work
	f.inspect(at, arguments, 0)
	f.Spend(at, (f.work-before+1)*(starlark.Len(text)+1))
}

func (f *Frame) compare(at *Site, op syntax.Token, x, y Value) bool {
	if op == syntax.IN || op == syntax.NOT_IN {
		return f.contains(at, y, x) == (op == syntax.IN)
	}
	return f.ordered(at, op, x, y, 0)
}

func (f *Frame) ordered(at *Site, op syntax.Token, x, y Value, depth int) bool {
	if a, ok := whole(x); ok {
		if b, ok := whole(y); ok {
			switch op {
			case syntax.EQL:
				return a == b
			case syntax.NEQ:
				return a != b
			case syntax.LT:
				return a < b
			case syntax.LE:
				return a <= b
			case syntax.GT:
				return a > b
			}
			return a >= b
		}
	}
	if areAlike[starlark.Tuple](x, y) || areAlike[*starlark.List](x, y) {
		depth = f.descend(at, depth)
		xs, ys := x.(starlark.Indexable), y.(starlark.Indexable)
		switch n := f.commonPrefix(at, xs, ys, depth); {
		case n == xs.Len() || n == ys.Len():
			return f.ordered(at, op, starlark.MakeInt(xs.Len()), starlark.MakeInt(ys.Len()), depth)
		case op == syntax.EQL || op == syntax.NEQ:
			return op == syntax.NEQ
		default:
			return f.ordered(at, op, xs.Index(n), ys.Index(n), depth)
		}
	}
	f.refuseNodeAndNumber(at, x, y)
	f.refuseNodeAndNumber(at, y, x)
	// Comparing reads no more than either side holds.
	if starlark.Len(x) < starlark.Len(y) {
		f.inspect(at, x, 0)
	} else {
		f.inspect(at, y, 0)
	}
	result, err := starlark.CompareDepth(op, number(x), number(y), MaxDepth+2)
	f.check(at, err)
	return result
}

// refuseNodeAndNumber catches a comparison that could never be true. An entry's
// name is a number in a rule, but a node in a property.
func (f *Frame) refuseNodeAndNumber(at *Site, x, y Value) {
	if _, isInt := y.(starlark.Int); isInt {
		if _, isNode := x.(Node); isNode {
			f.Failf(at, "%s is a node here, and equals no number; write .number after it", x)
		}
	}
}

// refuseNodeAsKey does the same for a node that is sought in a dict or a set.
func (f *Frame) refuseNodeAsKey(at *Site, container, key Value) {
	if _, isNode := key.(Node); isNode {
		keys := f.Sequence(at, container)
		for i := range keys.Len() {
			f.refuseNodeAndNumber(at, key, keys.Index(i))
		}
	}
}

func areAlike[T Value](x, y Value) bool {
	_, first := x.(T)
	_, second := y.(T)
	return first && second
}

// commonPrefix counts the equal items that two sequences begin with.
func (f *Frame) commonPrefix(at *Site, xs, ys starlark.Indexable, depth int) (n int) {
	for n < min(xs.Len(), ys.Len()) && f.ordered(at, syntax.EQL, xs.Index(n), ys.Index(n), depth) {
		f.Spend(at, 1)
		n++
	}
	return n
}

func (f *Frame) contains(at *Site, container, item Value) bool {
	switch c := container.(type) {
	case Message:
		name, _ := item.(starlark.String)
		return c.encoded(string(name)) != ""
	case starlark.Tuple, *starlark.List:
		items := c.(starlark.Indexable)
		for i := range items.Len() {
			if f.Spend(at, 1); f.compare(at, syntax.EQL, item, items.Index(i)) {
				return true
			}
		}
		return false
	case starlark.String:
		f.Spend(at, len(c))
	case *starlark.Dict, *starlark.Set:
		f.refuseNodeAsKey(at, c, item)
	case starlark.Indexable: // a range, in which Starlark would find 1.5 and refuse to seek None
		f.refuseNodeAndNumber(at, item, starlark.MakeInt(0))
		item = number(item)
		if x, ok := starlark.AsFloat(item); !ok || x != math.Trunc(x) {
			return false
		}
	}
	f.inspect(at, item, 0)
	found, err := starlark.Binary(syntax.IN, item, container)
	f.check(at, err)
	return found == starlark.True
}

func (f *Frame) position(at *Site, key Value, length int) int {
	i, ok := whole(key)
	if !ok {
		i = int64(f.Int(at, number(key)))
	}
	if i < -int64(length) || i >= int64(length) {
		f.Failf(at, "index %d is out of range; there are %d items", i, length)
	}
	if i < 0 {
		return int(i) + length
	}
	return int(i)
}

func (f *Frame) index(at *Site, container, key Value) Value {
	switch c := container.(type) {
	case starlark.Tuple:
		return c[f.position(at, key, len(c))]
	case *starlark.List:
		return c.Index(f.position(at, key, c.Len()))
	case *starlark.Dict:
		f.inspect(at, key, 0)
		v, found, err := c.Get(key)
		if f.check(at, err); !found {
			f.refuseNodeAsKey(at, c, key)
			f.Failf(at, "the dict has no key %s; test with in, or write .get(key, default)", key)
		}
		return v
	case Message:
		if name, ok := key.(starlark.String); ok {
			return f.field(at, c, string(name))
		}
	case starlark.Indexable:
		items := f.Sequence(at, c)
		return items.Index(f.position(at, key, items.Len()))
	}
	f.Failf(at, "%s cannot be indexed by %s", Show(container), Show(key))
	return nil
}

func (f *Frame) setIndex(at *Site, container, key, v Value) {
	switch c := container.(type) {
	case *starlark.List:
		f.change(at, c)
		f.check(at, c.SetIndex(f.position(at, key, c.Len()), v))
	case *starlark.Dict:
		f.change(at, c)
		f.keep(at, key, false)
		f.setKey(at, c, key, v)
	default:
		f.Failf(at, "%s cannot be changed; for a tuple, take list(...) of it first", Show(container))
	}
}

func (f *Frame) setKey(at *Site, dict *starlark.Dict, key, v Value) {
	f.inspect(at, key, 0)
	before := dict.Len()
	f.check(at, dict.SetKey(key, v))
	f.grown(at, dict, before)
}

// crowded is the size from which keys that share a hash can make a dict or a set slow.
const crowded = 1024

// grown checks a list, dict or set that had so many items before.
func (f *Frame) grown(at *Site, container Value, before int) {
	n := starlark.Len(container)
	f.fit(at, n)
	if _, isList := container.(*starlark.List); !isList && n >= crowded && bits.Len(uint(n)) > bits.Len(uint(before)) {
		f.collide(at, container, false)
	}
}

// collide pays for the collisions among many keys, or among the keys of pairs. Starlark hashes
// numbers by their low bits, so a table of multiples of 65536 takes quadratic time to fill.
func (f *Frame) collide(at *Site, keys Value, pairs bool) {
	const free, hashWork = 64, 16 // collisions in one bucket, and the least that a key costs
	n := starlark.Len(keys)
	if _, isText := keys.(starlark.String); isText || n < crowded {
		return
	}
	f.fit(at, n)
	buckets := make([]int32, 1<<bits.Len(uint(n/8)))
	for key := range starlark.Elements(keys.(starlark.Iterable)) {
		if pair, ok := key.(starlark.Indexable); ok && pairs && pair.Len() > 0 {
			key = pair.Index(0)
		}
		if hash, err := key.Hash(); err == nil {
			bucket := &buckets[int(hash)&(len(buckets)-1)]
			*bucket++
			f.Spend(at, max(4*(int(*bucket)-free), hashWork))
		}
	}
}

func (f *Frame) appendTo(at *Site, list *starlark.List, v Value) {
	f.fit(at, list.Len()+1)
	f.check(at, list.Append(v))
}

func (f *Frame) length(at *Site, v Value) int {
	if text, ok := v.(starlark.String); ok {
		f.Spend(at, len(text))
		return utf8.RuneCountInString(string(text))
	}
	n := starlark.Len(v)
	if n < 0 {
		f.Failf(at, "%s has no length", Show(v))
	}
	return n
}

func (f *Frame) slice(at *Site, v, low, high, step Value) Value {
	if _, ok := v.(starlark.Indexable); !ok {
		f.Failf(at, "%s cannot be sliced", Show(v))
	}
	items := f.Sequence(at, v)
	n, stride := items.Len(), 1
	f.fit(at, n)
	if step != starlark.None {
		if stride = min(max(f.Int(at, step), -n-1), n+1); stride == 0 {
			f.Failf(at, "a slice's step cannot be 0")
		}
	}
	least, most := 0, n
	start, end := least, most
	if stride < 0 {
		least, most = -1, n-1
		start, end = most, least
	}
	bound := func(given Value, otherwise int) int {
		if given == starlark.None {
			return otherwise
		}
		i := f.Int(at, given)
		if i < 0 {
			i += n
		}
		return min(max(i, least), most)
	}
	start, end = bound(low, start), bound(high, end)
	if tuple, ok := v.(starlark.Tuple); ok && stride == 1 && start <= end {
		return tuple[start:end:end]
	}
	var part []Value
	for i := start; (end-i)*stride > 0; i += stride {
		part = append(part, items.Index(i))
	}
	f.Spend(at, len(part))
	switch v.(type) {
	case starlark.Tuple:
		return starlark.Tuple(part)
	case starlark.String:
		var text strings.Builder
		for _, letter := range part {
			text.WriteString(string(letter.(starlark.String)))
		}
		return starlark.String(text.String())
	}
	return starlark.NewList(part)
}
