package script

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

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
	case starlark.Tuple:
		dst = e.header(dst, tupleTag, len(v), depth)
		for _, item := range v {
			dst = e.append(dst, item, depth+1)
		}
		return dst
	case starlark.Indexable:
		if e.json {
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

// Load sets the variables from their encodings. It takes over what it can of
// the old values, since a search loads one state after another that is much like it.
func (f *Frame) Load(data string) {
	if f.sharedAt != nil { // a step failed before it was settled
		clear(f.Variables)
		f.sharedAt = nil
	}
	for i, old := range f.Variables {
		f.Variables[i], data = reload(old, data)
	}
}

func reload(old Value, data string) (v Value, rest string) {
	if list, ok := old.(*starlark.List); ok && data[0] == listTag {
		if n, data := cutNumber(data[1:]); int(n) == list.Len() {
			for i := range int(n) {
				v, data = reload(list.Index(i), data)
				_ = list.SetIndex(i, v) // it is neither frozen nor being read
			}
			return old, data
		}
	}
	if rest, ok := cutEqual(old, data); ok {
		return old, rest
	}
	return Decode(data)
}

// cutEqual reports whether data begins with a value that is made of numbers, texts and tuples.
func cutEqual(v Value, data string) (rest string, equal bool) {
	switch v := v.(type) {
	case starlark.Int:
		if data[0] == intTag {
			n, rest := cutNumber(data[1:])
			own, _ := v.Int64()
			return rest, own == signed(n)
		}
	case starlark.String:
		if data[0] == textTag {
			text, rest := cutText(data[1:])
			return rest, text == string(v)
		}
	case starlark.Tuple:
		if data[0] == tupleTag {
			n, rest := cutNumber(data[1:])
			equal = int(n) == len(v)
			for i := 0; i < len(v) && equal; i++ {
				rest, equal = cutEqual(v[i], rest)
			}
			return rest, equal
		}
	}
	return "", false
}

// Copy returns a variable of a settled frame with its dicts and sets in order, sharing nothing that can change.
func Copy(v Value) Value {
	switch v.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Dict, *starlark.Set:
		v, _ = Decode(string(Append(nil, v)))
	}
	return v
}
