package script

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func whole(v Value) (int64, bool) {
	if i, ok := v.(starlark.Int); ok {
		return i.Int64()
	}
	return 0, false
}

// Show describes a value in an error, briefly.
func Show(v Value) string {
	const longest = 40
	switch v.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Dict, *starlark.Set:
		return "a " + v.Type()
	}
	text := v.String()
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// contents lists what a container holds directly, in no set order.
func contents(v Value) (items []Value) {
	switch v := v.(type) {
	case starlark.Tuple:
		return v
	case *starlark.List:
		for i := range v.Len() {
			items = append(items, v.Index(i))
		}
	case *starlark.Set:
		return slices.Collect(v.Elements())
	case *starlark.Dict:
		for key, value := range v.Entries() {
			items = append(items, key, value)
		}
	}
	return items
}

// order is a total order on the values that can be keys.
func order(a, b Value) int {
	if byKind := cmp.Compare(rank(a), rank(b)); byKind != 0 {
		return byKind
	}
	switch a := a.(type) {
	case starlark.Tuple:
		return slices.CompareFunc(a, b.(starlark.Tuple), order)
	case starlark.String:
		return cmp.Compare(a, b.(starlark.String))
	case Message:
		b := b.(Message)
		return cmp.Or(cmp.Compare(a.Fields, b.Fields), cmp.Compare(a.Sender, b.Sender))
	case starlark.Int, starlark.Float:
		if less, _ := starlark.Compare(syntax.LT, a, b); less {
			return -1
		} else if equal, _ := starlark.Equal(a, b); equal {
			return 0
		}
		return 1
	}
	return strings.Compare(a.String(), b.String())
}

func rank(v Value) int {
	switch v.(type) {
	case starlark.NoneType, starlark.Bool:
		return 0
	case starlark.Int, starlark.Float:
		return 1
	case starlark.String:
		return 2
	case starlark.Tuple:
		return 3
	case Message:
		return 4
	}
	return 5
}

func sortedEntries(d *starlark.Dict) (entries []starlark.Tuple, wereSorted bool) {
	return sortBy(d.Items(), func(a, b starlark.Tuple) int { return order(a[0], b[0]) })
}

func sortedMembers(s *starlark.Set) (members []Value, wereSorted bool) {
	return sortBy(contents(s), order)
}

func sortBy[T any](items []T, compare func(a, b T) int) (sorted []T, wereSorted bool) {
	if wereSorted = slices.IsSortedFunc(items, compare); !wereSorted {
		slices.SortFunc(items, compare)
	}
	return items, wereSorted
}

// An encoded value begins with one of these. The encoding never leaves the process.
const (
	noneTag byte = iota
	falseTag
	trueTag
	intTag
	floatTag
	textTag
	tupleTag
	listTag
	dictTag
	setTag
	messageTag
)

// Append encodes a variable of a settled frame. Equal values give equal bytes.
func Append(dst []byte, v Value) []byte { return encoder{}.append(dst, v, 0) }

// Encode is [Append] for a value that has yet to be checked against the limits.
func (f *Frame) Encode(at *Site, dst []byte, v Value) []byte {
	return encoder{f, at, false}.append(dst, v, 0)
}

// An encoder with a frame checks the value against the limits.
type encoder struct {
	frame *Frame
	at    *Site
	json  bool // the value goes into a message
}

func (e encoder) append(dst []byte, v Value, depth int) []byte {
	switch v := v.(type) {
	case starlark.Int:
		n, _ := v.Int64()
		return binary.AppendVarint(append(dst, intTag), n)
	case starlark.NoneType:
		return append(dst, noneTag)
	case starlark.Bool:
		if v {
			return append(dst, trueTag)
		}
		return append(dst, falseTag)
	case starlark.Float:
		if e.json && (math.IsInf(float64(v), 0) || math.IsNaN(float64(v))) {
			e.refuse(v.String(), "None or a large number")
		}
		return binary.LittleEndian.AppendUint64(append(dst, floatTag), math.Float64bits(float64(v)))
	case starlark.String:
		if e.json && !utf8.ValidString(string(v)) {
			e.refuse("broken text", "whole letters")
		}
		e.count(len(v), depth)
		return appendText(append(dst, textTag), string(v))
	case Message:
		if e.json {
			e.refuse("another message", "its fields")
		}
		e.count(len(v.Fields), depth)
		return appendText(binary.AppendVarint(append(dst, messageTag), int64(v.Sender)), v.Fields)
	case *starlark.Dict:
		entries, _ := sortedEntries(v)
		dst = e.header(dst, dictTag, len(entries), depth)
		for _, entry := range entries {
			if _, isText := entry[0].(starlark.String); e.json && !isText {
				e.refuse("a dict with the key "+Show(entry[0]), "its items()")
			}
			dst = e.append(e.append(dst, entry[0], depth+1), entry[1], depth+1)
		}
		return dst
	case *starlark.Set:
		if e.json {
			e.refuse("a set", "sorted(...) of it")
		}
		members, _ := sortedMembers(v)
		return e.items(dst, setTag, starlark.Tuple(members), depth)
	case starlark.Indexable:
		if _, isTuple := v.(starlark.Tuple); isTuple || e.json {
			return e.items(dst, tupleTag, v, depth)
		}
		return e.items(dst, listTag, v, depth)
	}
	e.frame.Failf(e.at, "a %s cannot be stored or sent", v.Type())
	return nil
}

func (e encoder) refuse(what, instead string) {
	e.frame.Failf(e.at, "a message holds only JSON values, and %s is none; send %s", what, instead)
}

func (e encoder) count(items, depth int) {
	if e.frame != nil {
		e.frame.descend(e.at, depth)
		e.frame.fit(e.at, items)
		e.frame.Spend(e.at, items)
	}
}

func (e encoder) header(dst []byte, tag byte, items, depth int) []byte {
	e.count(items, depth)
	return binary.AppendUvarint(append(dst, tag), uint64(items))
}

func (e encoder) items(dst []byte, tag byte, items starlark.Indexable, depth int) []byte {
	dst = e.header(dst, tag, items.Len(), depth)
	for i := range items.Len() {
		dst = e.append(dst, items.Index(i), depth+1)
	}
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutNumber(data string) (n uint64, rest string) {
	for i := 0; ; i++ {
		n |= uint64(data[i]&0x7f) << (7 * i & 63)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
}

func cutText(data string) (text, rest string) {
	n, data := cutNumber(data)
	return data[:n], data[n:]
}

func signed(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// Decode returns a new copy of the value that data begins with, and the rest of data.
func Decode(data string) (v Value, rest string) {
	tag, data := data[0], data[1:]
	switch tag {
	case noneTag:
		return starlark.None, data
	case falseTag, trueTag:
		return starlark.Bool(tag == trueTag), data
	case floatTag:
		return starlark.Float(math.Float64frombits(binary.LittleEndian.Uint64([]byte(data[:8])))), data[8:]
	}
	n, data := cutNumber(data)
	switch tag {
	case intTag:
		return starlark.MakeInt64(signed(n)), data
	case textTag:
		return starlark.String(data[:n]), data[n:]
	case messageTag:
		fields, rest := cutText(data)
		return Message{fields, int(signed(n))}, rest
	case dictTag:
		dict := starlark.NewDict(int(n))
		for range n {
			var key, value Value
			key, data = Decode(data)
			value, data = Decode(data)
			_ = dict.SetKey(key, value) // it was a key before
		}
		return dict, data
	case setTag:
		set := starlark.NewSet(int(n))
		for range n {
			v, data = Decode(data)
			_ = set.Insert(v) // it was a member before
		}
		return set, data
	}
	items := make([]Value, n)
	for i := range items {
		items[i], data = Decode(data)
	}
	if tag == listTag {
		return starlark.NewList(items), data
	}
	return starlark.Tuple(items), data
}

// Copy returns a variable of a settled frame with its dicts and sets in order, sharing nothing that can change.
func Copy(v Value) Value {
	switch v.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Dict, *starlark.Set:
		v, _ = Decode(string(Append(nil, v)))
	}
	return v
}
