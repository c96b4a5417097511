package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"dq/internal/codec"
)

var errTooDeep = fmt.Errorf("it nests more than %d levels deep", MaxDepth)

// Append appends v as JSON.
func (c Coder) Append(dst []byte, v reflect.Value) ([]byte, error) {
	c.depth++
	if c.depth > MaxDepth {
		return nil, errTooDeep
	}
	s := shapeOf(v.Type())
	switch kind := v.Kind(); {
	case s.coding != byKind:
		return appendSelf(dst, v.Addr().Interface(), s.coding)
	case (v.Type() == c.Opaque || kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Interface) && v.IsZero():
		return append(dst, "null"...), nil
	case v.Type() == c.Opaque:
		return c.AppendOpaque(dst, v)
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	case v.CanFloat():
		text := strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
		if math.IsInf(v.Float(), 0) || math.IsNaN(v.Float()) {
			return appendString(dst, text)
		}
		return append(dst, text...), nil
	case kind == reflect.Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case kind == reflect.String:
		return appendString(dst, v.String())
	case kind == reflect.Pointer:
		return c.Append(dst, v.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		return appendEach(dst, "[]", v.Len(), func(dst []byte, i int) ([]byte, error) { return c.Append(dst, v.Index(i)) })
	case kind == reflect.Struct:
		return appendEach(dst, "{}", len(s.fields), func(dst []byte, i int) ([]byte, error) {
			return c.Append(append(dst, s.fields[i].key...), open(v, s.fields[i]))
		})
	case kind == reflect.Map:
		return c.appendMap(dst, v)
	case kind == reflect.Interface:
		dst, err := appendString(append(dst, `{"type":`...), Register(v.Elem().Type()))
		if err == nil {
			dst, err = c.Append(append(dst, `,"value":`...), addressable(v.Elem()))
		}
		return append(dst, '}'), err
	}
	return nil, fmt.Errorf("a %s cannot be written as JSON", v.Type())
}

func appendSelf(dst []byte, value any, how coding) ([]byte, error) {
	var err error
	switch how {
	case byBinary:
		value, err = value.(selfBinary).AppendBinary(nil)
	case byMarshal:
		value, err = codec.Marshal(value)
	}
	if err != nil {
		return nil, err
	}
	var text []byte
	if how == byJSON {
		text, err = value.(selfJSON).MarshalJSON()
	} else {
		text, err = json.Marshal(value)
	}
	return append(dst, text...), err
}

func appendString(dst []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return nil, fmt.Errorf("the string %.40q is not UTF-8, which JSON needs; use []byte", s)
	}
	text, err := json.Marshal(s)
	return append(dst, text...), err
}

func appendEach(dst []byte, brackets string, n int, item func(dst []byte, i int) ([]byte, error)) (_ []byte, err error) {
	dst = append(dst, brackets[0])
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = item(dst, i); err != nil {
			return nil, err
		}
	}
	return append(dst, brackets[1]), nil
}

// appendMap writes a key that is no string as a string that holds its JSON.
func (c Coder) appendMap(dst []byte, v reflect.Value) ([]byte, error) {
	var entries [][]byte
	for key, value := range v.Seq2() {
		entry, err := c.Append(nil, addressable(key))
		if err == nil && !isString(key.Type()) {
			entry, err = appendString(nil, string(entry))
		}
		if err == nil {
			entry, err = c.Append(append(entry, ':'), addressable(value))
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, bytes.Compare)
	return append(append(append(dst, '{'), bytes.Join(entries, []byte(","))...), '}'), nil
}

func isString(t reflect.Type) bool { return t.Kind() == reflect.String && shapeOf(t).coding == byKind }

func addressable(v reflect.Value) reflect.Value {
	held := reflect.New(v.Type()).Elem()
	held.Set(v)
	return held
}
