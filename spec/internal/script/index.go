package script

import (
	"slices"
	"unicode/utf8"
)

// position checks an index, which counts from the end if it is negative.
func (f *Frame) position(at *Site, key Value, length int) int {
	i := f.integer(at, key)
	if i < -length || i >= length {
		f.Failf(at, "index %d is out of range; there are %d items", i, length)
	}
	if i < 0 {
		return i + length
	}
	return i
}

func (f *Frame) index(at *Site, container, key Value) Value {
	switch c := container.(type) {
	case Tuple:
		return c[f.position(at, key, len(c))]
	case *List:
		return c.Items[f.position(at, key, len(c.Items))]
	case *Dict:
		i, found := f.find(at, &c.sortedKeys, key)
		if !found {
			f.Failf(at, "the dict has no key %s; test with in, or write .get(key, default)", Shorten(Format(key), longestShown))
		}
		return c.values[i]
	case Message:
		if name, ok := key.(Text); ok {
			return f.field(at, c, string(name))
		}
	case span:
		return c.at(f.position(at, key, int(c.count)))
	case Text:
		letters := f.letters(at, c)
		return Text(letters[f.position(at, key, len(letters))])
	case view, *iterator:
		f.Failf(at, "%s cannot be indexed; take list(...) of it first", Show(container))
	}
	f.Failf(at, "%s cannot be indexed by %s", Show(container), Show(key))
	return nil
}

func (f *Frame) letters(at *Site, text Text) []rune {
	f.Spend(at, len(text))
	return []rune(text)
}

func (f *Frame) setIndex(at *Site, container, key, v Value, fresh bool) {
	switch c := container.(type) {
	case *List:
		f.change(at, c)
		i := f.position(at, key, len(c.Items))
		c.Items[i] = v
		f.keep(at, v, fresh, &c.Items, i)
	case *Dict:
		f.change(at, c)
		f.setKey(at, c, key, v, fresh)
	default:
		f.Failf(at, "%s cannot be changed; for a tuple, take list(...) of it first", Show(container))
	}
}

func (f *Frame) length(at *Site, v Value) int {
	if n := size(v); n >= 0 {
		return n
	}
	text, ok := v.(Text)
	if !ok {
		f.Failf(at, "%s has no length", Show(v))
	}
	f.Spend(at, len(text))
	return utf8.RuneCountInString(string(text))
}

// between returns the indices that a slice takes of so many items. Each bound may be None.
func (f *Frame) between(at *Site, n int, low, high, step Value) span {
	stride := 1
	if !is[none](step) {
		stride = min(max(f.integer(at, step), -n-1), n+1)
	}
	if stride == 0 {
		f.Failf(at, "a slice's step cannot be 0")
	}
	least, most := 0, n
	start, end := least, most
	if stride < 0 {
		least, most = -1, n-1
		start, end = most, least
	}
	bound := func(given Value, otherwise int) Int {
		if is[none](given) {
			return Int(otherwise)
		}
		i := f.integer(at, given)
		if i < 0 {
			i += n
		}
		return Int(min(max(i, least), most))
	}
	return newSpan(bound(low, start), bound(high, end), Int(stride))
}

func newSpan(start, end, step Int) span {
	if step == 1 {
		return span{start, step, max(end-start, 0)}
	}
	if step > 0 {
		return span{start, step, max((end-start+step-1)/step, 0)}
	}
	return span{start, step, max((end-start+step+1)/step, 0)}
}

func (f *Frame) slice(at *Site, v, low, high, step Value) Value {
	switch v := v.(type) {
	case Tuple:
		indices := f.between(at, len(v), low, high, step)
		if indices.step == 1 {
			return slices.Clip(v[indices.start : indices.start+indices.count])
		}
		return Tuple(pick(f, at, v, indices))
	case *List:
		return &List{pick(f, at, v.Items, f.between(at, len(v.Items), low, high, step))}
	case Text:
		letters := f.letters(at, v)
		return Text(pick(f, at, letters, f.between(at, len(letters), low, high, step)))
	case span:
		indices := f.between(at, int(v.count), low, high, step)
		if indices.count < 2 {
			indices.step = 1
		}
		return span{v.at(int(indices.start)), v.step * indices.step, indices.count}
	}
	f.Failf(at, "%s cannot be sliced", Show(v))
	return nil
}

func pick[T any](f *Frame, at *Site, items []T, indices span) []T {
	f.Spend(at, int(indices.count))
	picked := make([]T, indices.count)
	for i := range picked {
		picked[i] = items[indices.at(i)]
	}
	return picked
}
