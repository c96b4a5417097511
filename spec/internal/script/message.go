package script

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// MaxMessage is the most bytes in one message.
const MaxMessage = 1 << 20

// SenderField is the field that every message seems to have.
const SenderField = "sender"

// A Message is a received message, as code sees it. It is immutable.
type Message struct {
	// Fields is each name and its encoded value, as two texts, in the order of the names.
	Fields string
	Sender int // negative if it came from outside
}

// All yields the fields.
func (m Message) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for rest := m.Fields; rest != ""; {
			var name, data string
			name, rest = cutText(rest)
			data, rest = cutText(rest)
			if v, _ := Decode(data); !yield(name, v) {
				return
			}
		}
	}
}

// encoded returns a field's encoded value, or nothing.
func (m Message) encoded(field string) string {
	for rest := m.Fields; rest != ""; {
		var name, data string
		name, rest = cutText(rest)
		if data, rest = cutText(rest); name == field {
			return data
		}
	}
	return ""
}

// Field returns a copy of a field, or nil.
func (m Message) Field(name string) Value {
	switch data := m.encoded(name); {
	case data != "":
		v, _ := Decode(data)
		return v
	case name != SenderField || m.Sender < 0:
		return nil
	}
	return starlark.MakeInt(m.Sender)
}

func (f *Frame) field(at *Site, m Message, name string) Value {
	f.Spend(at, len(m.Fields)/4)
	v := m.Field(name)
	if v == nil {
		var names []string
		for name := range m.All() {
			names = append(names, name)
		}
		f.Failf(at, "the message has no field %q%s", name, strings.Replace(Suggest(name, names), "choose from", "it has", 1))
	}
	return v
}

func (m Message) String() string {
	var fields []string
	for name, v := range m.All() {
		fields = append(fields, name+"="+v.String())
	}
	return "message(" + strings.Join(fields, ", ") + ")"
}

// Type is part of [starlark.Value].
func (Message) Type() string { return "message" }

// Freeze is part of [starlark.Value].
func (Message) Freeze() {}

// Truth is part of [starlark.Value].
func (Message) Truth() starlark.Bool { return true }

// Hash is part of [starlark.Value].
func (m Message) Hash() (uint32, error) { return crc32.ChecksumIEEE([]byte(m.Fields)), nil }

// CompareSameType is part of [starlark.Comparable].
func (m Message) CompareSameType(op syntax.Token, other Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("messages have no order; compare their fields")
	}
	return (m == other.(Message)) == (op == syntax.EQL), nil
}

// An Argument is a compiled argument of an action, or a field of a message.
type Argument struct {
	Name  string // if it is given by keyword
	At    *Site
	Eval  Expr
	Fixed Value  // its value, if it is a literal
	Path  string // its text, if it is one of the scope's Names or a fact such as self.next
}

// Literal is an argument with a fixed, immutable value.
func Literal(at *Site, v Value) Argument {
	return Argument{At: at, Fixed: v, Eval: func(*Frame) Value { return v }}
}

func (f *Frame) appendField(at *Site, dst []byte, name string, v Value) []byte {
	dst = append(appendText(dst, name), 0)
	start := len(dst)
	dst = encoder{f, at, true}.append(dst, v, 0)
	if size := len(dst) - start; size < 0x80 {
		dst[start-1] = byte(size)
	} else {
		dst = slices.Replace(dst, start-1, start, binary.AppendUvarint(nil, uint64(size))...)
	}
	if len(dst) > MaxMessage {
		f.Failf(at, "this message is larger than %d KiB", MaxMessage>>10)
	}
	return dst
}

// Compose returns code that makes the Fields of a message. Those of base, a
// message or a dict, are the defaults if it is not nil.
func Compose(base *Argument, fields []Argument) func(*Frame) string {
	if base != nil {
		return func(f *Frame) string { return f.extend(base, fields) }
	}
	byName := make([]int, len(fields))
	for i := range byName {
		byName[i] = i
	}
	slices.SortFunc(byName, func(a, b int) int { return cmp.Compare(fields[a].Name, fields[b].Name) })
	ready, fixed := make([][]byte, len(fields)), true
	for i, field := range fields {
		if rule := "this message"; field.Fixed != nil {
			ready[i] = (&Frame{Rule: &rule}).appendField(field.At, nil, field.Name, field.Fixed)
		} else {
			fixed = false
		}
	}
	compose := func(f *Frame) string {
		start := len(f.stack)
		for i := range fields {
			v := fields[i].Eval(f)
			f.stack = append(f.stack, v)
		}
		out := f.scratch[:0]
		for _, i := range byName {
			if ready[i] != nil {
				out = append(out, ready[i]...)
			} else {
				out = f.appendField(fields[i].At, out, fields[i].Name, f.stack[start+i])
			}
		}
		f.stack, f.scratch = f.stack[:start], out
		f.work += len(out)
		return string(out)
	}
	if fixed {
		text := compose(new(Frame))
		return func(*Frame) string { return text }
	}
	return compose
}

func (f *Frame) extend(base *Argument, fields []Argument) string {
	all := starlark.NewDict(len(fields))
	switch v := base.Eval(f).(type) {
	case Message:
		for name, value := range v.All() {
			f.check(base.At, all.SetKey(starlark.String(name), value))
		}
	case *starlark.Dict:
		all = v.Union(all)
	default:
		f.Failf(base.At, `%s is not a message or a dict; name each field, as in kind="ask"`, Show(v))
	}
	for _, field := range fields {
		f.check(field.At, all.SetKey(starlark.String(field.Name), field.Eval(f)))
	}
	return f.Pack(base.At, all)
}

// Pack returns the Fields of the message that has a dict's entries.
func (f *Frame) Pack(at *Site, dict *starlark.Dict) string {
	entries, _ := sortedEntries(dict)
	var out []byte
	for _, entry := range entries {
		name, ok := entry[0].(starlark.String)
		if !ok {
			f.Failf(at, "the name of a field must be text, not %s", Show(entry[0]))
		}
		out = f.appendField(at, out, string(name), entry[1])
	}
	return string(out)
}
