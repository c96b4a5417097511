package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"dq/internal/codec"
)

// A Variable is a named plain value: nil, a bool, int64, uint64, float64, string,
// Symbol, []any or Record.
type Variable struct {
	Name  string
	Value any
}

// A Symbol is a value that shows itself, without quotes.
type Symbol string

// A Record is a struct or a map, in order. In JSON it is an object.
type Record []Variable

// MarshalJSON keeps the order of the fields.
func (r Record) MarshalJSON() ([]byte, error) {
	fields := make([]string, len(r))
	for i, v := range r {
		name, _ := json.Marshal(v.Name) // a string always marshals
		value, err := json.Marshal(v.Value)
		if err != nil {
			return nil, err
		}
		fields[i] = string(name) + ":" + string(value)
	}
	return []byte("{" + strings.Join(fields, ",") + "}"), nil
}

// Format shows a plain value on one line.
func Format(value any) string {
	var room [128]byte
	return string(appendFormat(room[:0], value))
}

func appendFormat(dst []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "none"...)
	case string:
		return strconv.AppendQuote(dst, v)
	case Symbol:
		return append(dst, v...)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case []any:
		dst = append(dst, '[')
		for i, item := range v {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendFormat(dst, item)
		}
		return append(dst, ']')
	case Record:
		dst = append(dst, '{')
		for i, field := range v {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendFormat(append(append(dst, field.Name...), ": "...), field.Value)
		}
		return append(dst, '}')
	}
	return append(dst, fmt.Sprint(value)...)
}

// Plain copies any capturable Go value as a plain one. A value with a String
// method becomes a Symbol.
func Plain(value any) any {
	if value == nil {
		return nil
	}
	return plain(addressable(reflect.ValueOf(value)))
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	held := reflect.New(v.Type()).Elem()
	held.Set(v)
	return held
}

// maxNesting is how many pointers, slices and maps deep a value can be shown. One that contains itself has no bottom.
const maxNesting = 100_000

var errBottomless = fmt.Errorf("a value contains itself, or is nested more than %d deep", maxNesting)

// nesting is how many pointers, slices and maps lie around a value that is being copied.
type nesting int

// plain needs an addressable value, to reach the methods of unexported fields.
func plain(v reflect.Value) any { return nesting(0).plain(v) }

func fieldsOf(v reflect.Value) Record { return nesting(0).fieldsOf(v) }

func (depth nesting) plain(v reflect.Value) any {
	if depth > maxNesting {
		panic(errBottomless)
	}
	pointer := reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr()))
	if s, ok := pointer.Interface().(fmt.Stringer); ok {
		if shapeOf(v.Type()).protobuf { // its String varies its spaces on purpose
			return depth.protobufFields(pointer.Elem())
		}
		return Symbol(s.String())
	}
	v = pointer.Elem()
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return v.Float()
	}
	switch v.Kind() {
	case reflect.Bool:
		return v.Bool()
	case reflect.String:
		return v.String()
	case reflect.Struct:
		return depth.fieldsOf(v)
	case reflect.Map:
		return (depth + 1).entriesOf(v)
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = (depth + 1).plain(v.Index(i))
		}
		return items
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return (depth + 1).plain(addressable(v.Elem()))
		}
	}
	return nil
}

// A shape is what showing a value needs to know of its type. Finding that out is slow.
type shape struct {
	protobuf bool
	fields   []reflect.StructField // of a struct, those that are not skipped
}

var shapes sync.Map // by reflect.Type

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{protobuf: codec.IsProtobuf(t)}
	if t.Kind() == reflect.Struct {
		s.fields = slices.DeleteFunc(slices.Collect(t.Fields()), codec.Skipped)
	}
	shapes.Store(t, s)
	return s
}

func (depth nesting) fieldsOf(v reflect.Value) Record {
	fields := shapeOf(v.Type()).fields
	record := make(Record, 0, len(fields))
	for i := range fields {
		f := &fields[i]
		value := depth.plain(v.Field(f.Index[0]))
		if embedded, ok := value.(Record); ok && f.Anonymous {
			record = append(record, embedded...)
		} else {
			record = append(record, Variable{f.Name, value})
		}
	}
	return record
}

// protobufFields leaves out the fields that are not set or are zero, and shows bytes as text.
func (depth nesting) protobufFields(v reflect.Value) Record {
	record := Record{}
	for f, field := range v.Fields() {
		field = reflect.Indirect(field)
		switch {
		case !f.IsExported() || codec.Bookkeeping(v.Type(), f) || !field.IsValid() || field.IsZero():
		case field.Type() == reflect.TypeFor[[]byte]():
			record = append(record, Variable{f.Name, Symbol(strconv.Quote(string(field.Bytes())))})
		default:
			record = append(record, Variable{f.Name, depth.plain(field)})
		}
	}
	return record
}

func (depth nesting) entriesOf(v reflect.Value) Record {
	record := Record{}
	for key, value := range v.Seq2() {
		name := depth.plain(addressable(key))
		if text, ok := name.(string); ok {
			name = Symbol(text)
		}
		record = append(record, Variable{Format(name), depth.plain(addressable(value))})
	}
	// Shorter names first, so that 2 comes before 10.
	slices.SortFunc(record, func(a, b Variable) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return record
}
