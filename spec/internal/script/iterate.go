package script

import (
	"slices"
	"strings"
)

// An iterator is what enumerate, zip, reversed and a generator give. As in Python,
// it works each item out only when that is asked for, and can be visited once.
type iterator struct {
	next func() Value // nil at the end
}

func (*iterator) Type() string { return "iterator" }

// A cursor is a loop's place in one of its first four fields.
type cursor struct {
	items    []Value
	list     *List // may change during the loop
	numbers  span
	iterator *iterator
	i        int
}

// next returns nil at the end.
func (c *cursor) next() Value {
	i := c.i
	c.i++
	switch {
	case i < len(c.items):
		return c.items[i]
	case c.list != nil && i < len(c.list.Items):
		return c.list.Items[i]
	case i < int(c.numbers.count):
		return c.numbers.at(i)
	case c.iterator != nil:
		return c.iterator.next()
	}
	c.list = nil // an iterator that has ended stays ended, even if its list grows
	return nil
}

// iterate begins a loop. Over a dict or a set, it visits the keys that were there at this moment.
func (f *Frame) iterate(at *Site, v Value) cursor {
	switch v := v.(type) {
	case Tuple:
		return cursor{items: v}
	case *List:
		return cursor{list: v}
	case span:
		return cursor{numbers: v}
	case *Set:
		return cursor{items: f.lend(at, &v.sortedKeys)}
	case *Dict:
		return cursor{items: f.lend(at, &v.sortedKeys)}
	case view:
		return f.iterateView(at, v, f.lend(at, &v.dict.sortedKeys))
	case *iterator:
		return cursor{iterator: v}
	case Text:
		f.Spend(at, len(v))
		return cursor{items: texts(strings.Split(string(v), ""))}
	}
	f.Failf(at, "%s is not a list, tuple, set or dict", Show(v))
	return cursor{}
}

func (f *Frame) iterateView(at *Site, v view, keys []Value) cursor {
	if v.part == keysView {
		return cursor{items: keys}
	}
	return cursor{iterator: &iterator{func() Value {
		if len(keys) == 0 {
			return nil
		}
		key := keys[0]
		keys = keys[1:]
		i, found := f.find(at, &v.dict.sortedKeys, key)
		if !found {
			f.Failf(at, "the key %s was removed before this loop came to it; loop over list(...) of the dict's items", Show(key))
		}
		if v.part == valuesView {
			return v.dict.values[i]
		}
		return Tuple{key, v.dict.values[i]}
	}}}
}

func texts(all []string) []Value {
	items := make([]Value, len(all))
	for i, text := range all {
		items[i] = Text(text)
	}
	return items
}

// collect returns a new slice of what a loop over v would visit.
func (f *Frame) collect(at *Site, v Value) []Value {
	known := max(size(v), 0)
	f.fit(at, known)
	return f.appendAll(at, make([]Value, 0, known), v)
}

func (f *Frame) appendAll(at *Site, items []Value, v Value) []Value {
	c := f.iterate(at, v)
	for item := c.next(); item != nil; item = c.next() {
		items = f.append(at, items, item)
	}
	return items
}

func (f *Frame) append(at *Site, items []Value, item Value) []Value {
	f.fit(at, len(items)+1)
	f.Spend(at, 1)
	return append(items, item)
}

// Items returns what a loop over v would visit, for reading at once.
func (f *Frame) Items(at *Site, v Value) []Value {
	switch v := v.(type) {
	case Tuple:
		return v
	case *List:
		return v.Items
	case *Set:
		return v.keys
	}
	return f.collect(at, v)
}

func enumerate(c call) Value {
	items, count := c.iterate(c.at, c.args[0]), c.optional(1, "start", Int(0))
	n := Int(c.integer(c.at, count))
	return &iterator{func() Value {
		item := items.next()
		if item == nil {
			return nil
		}
		c.Spend(c.at, containerWork)
		pair := Tuple{n, item}
		n = c.addWhole(c.at, n, 1)
		return pair
	}}
}

func zip(c call) Value {
	columns := make([]cursor, len(c.args))
	for i, v := range c.args {
		columns[i] = c.iterate(c.at, v)
	}
	return &iterator{func() Value {
		c.Spend(c.at, containerWork+len(columns))
		var row Tuple
		for i := range columns {
			item := columns[i].next()
			if item == nil {
				return nil
			}
			row = append(row, item)
		}
		if row == nil {
			return nil
		}
		return row
	}}
}

func reversed(c call) Value {
	var backwards cursor
	switch v := c.args[0].(type) {
	case *List:
		i := len(v.Items)
		return &iterator{func() Value {
			i--
			if i < 0 || i >= len(v.Items) {
				i = 0
				return nil
			}
			return v.Items[i]
		}}
	case span:
		backwards.numbers = span{v.at(int(v.count) - 1), -v.step, v.count}
	case view:
		keys := c.collect(c.at, v.dict)
		slices.Reverse(keys)
		backwards = c.iterateView(c.at, v, keys)
	default:
		backwards.items = c.collect(c.at, v)
		slices.Reverse(backwards.items)
	}
	return &iterator{backwards.next}
}
