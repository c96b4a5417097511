package script

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// A Range is the numbers from Low up to but not including High.
type Range struct{ Low, High int }

// A Shape says where a value holds the numbers of nodes. A nil one says nowhere.
type Shape struct {
	Numbers []Range // the value is a node's number, if it is in one of these
	Keys    *Shape  // of a dict's keys and a set's members
	// A sequence's items are Placed, and a dict's values and a message's fields are Named, unless Items stands for all.
	Items  *Shape
	Placed map[int]*Shape
	Named  map[string]*Shape
}

// Rename appends the encoded value that data begins with, with each node number i
// in it changed to to[i], and returns the rest of data. If no two numbers become
// one, the result is what [Append] would give. Otherwise a set may have a member twice
// and a dict a key, and their order still depends only on the new numbers.
func (s *Shape) Rename(dst []byte, data string, to []int) (out []byte, rest string) {
	tag := data[0]
	if s == nil || tag < intTag || tag == floatTag || tag == textTag {
		rest = Skip(data)
		return append(dst, data[:len(data)-len(rest)]...), rest
	}
	n, data := CutNumber(data[1:])
	dst = append(dst, tag)
	switch tag {
	case intTag:
		return s.appendNumber(dst, signed(n), to), data
	case messageTag:
		fields, rest := cutText(data)
		dst = s.field(SenderField).appendNumber(dst, signed(n), to)
		return appendText(dst, s.RenameFields(fields, to)), rest
	case setTag, dictTag:
		return s.renameEntries(binary.AppendUvarint(dst, n), data, int(n), tag == dictTag, to)
	}
	dst = binary.AppendUvarint(dst, n)
	for i := range int(n) {
		item := s.Items
		if item == nil {
			item = s.Placed[i]
		}
		dst, data = item.Rename(dst, data, to)
	}
	return dst, data
}

// RenameFields is [Shape.Rename] for the Fields of a message.
func (s *Shape) RenameFields(fields string, to []int) string {
	if s == nil {
		return fields
	}
	var room, valueRoom [128]byte
	out := room[:0]
	for rest := fields; rest != ""; {
		var name, data string
		name, data, rest = cutField(rest)
		value, _ := s.field(name).Rename(valueRoom[:0], data, to)
		out = append(binary.AppendUvarint(appendText(out, name), uint64(len(value))), value...)
	}
	if string(out) == fields {
		return fields
	}
	return string(out)
}

func (s *Shape) field(name string) *Shape {
	if s.Items != nil {
		return s.Items
	}
	return s.Named[name]
}

func (s *Shape) appendNumber(dst []byte, n Int, to []int) []byte {
	if s != nil && slices.ContainsFunc(s.Numbers, func(r Range) bool { return Int(r.Low) <= n && n < Int(r.High) }) {
		n = Int(to[n])
	}
	return binary.AppendVarint(dst, int64(n))
}

// renameEntries renames the members of a set, or the keys and values of a dict, and sorts them again.
func (s *Shape) renameEntries(dst []byte, data string, count int, hasValues bool, to []int) (out []byte, rest string) {
	type entry struct {
		key        Value // nil if the order stays
		start, end int   // in dst
	}
	var room [16]entry
	entries, first := room[:0], len(dst)
	for range count {
		e, name := entry{start: len(dst)}, ""
		if data[0] == textTag {
			name, _ = cutText(data[1:])
		}
		dst, data = s.Keys.Rename(dst, data, to)
		if s.Keys != nil {
			e.key = decodeKey(dst[e.start:])
		}
		if hasValues {
			dst, data = s.field(name).Rename(dst, data, to)
		}
		e.end = len(dst)
		entries = append(entries, e)
	}
	compare := func(a, b entry) int {
		return cmp.Or(order(a.key, b.key), bytes.Compare(dst[a.start:a.end], dst[b.start:b.end]))
	}
	if s.Keys == nil || slices.IsSortedFunc(entries, compare) {
		return dst, data
	}
	slices.SortFunc(entries, compare)
	end := len(dst)
	for _, e := range entries {
		dst = append(dst, dst[e.start:e.end]...)
	}
	return append(dst[:first], dst[end:]...), data
}

// decodeKey is [Decode], with no allocation for a small number.
func decodeKey(data []byte) Value {
	if data[0] == intTag {
		n, _ := binary.Varint(data[1:])
		return Int(n)
	}
	key, _ := Decode(string(data))
	return key
}
