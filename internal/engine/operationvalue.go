package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Value is an operation's argument or result, as JSON in one spelling, so that == compares
// two of them and they pass unchanged through a file or a broker.
type Value string

// The values that a register gives a meaning to.
const (
	None  Value = "null"
	True  Value = "true"
	False Value = "false"
)

// ValueOf converts anything that a host could hold. It panics at what JSON cannot keep apart.
func ValueOf(v any) Value {
	switch v {
	case nil:
		return None
	case true:
		return True
	case false:
		return False
	}
	var room [32]byte
	return Value(appendValue(room[:0], v))
}

func appendValue(dst []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, None...)
	case Value:
		return append(dst, v...)
	case bool:
		return strconv.AppendBool(dst, v)
	case int:
		return strconv.AppendInt(dst, int64(v), 10)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case uint64:
		return strconv.AppendUint(dst, v, 10)
	case float64:
		return appendFloat(dst, v)
	case string:
		return appendText(dst, v)
	case Symbol:
		return appendText(dst, string(v))
	}
	return append(dst, containerValue(value)...)
}

func containerValue(value any) string {
	var parts []string
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, string(ValueOf(item)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case Record:
		for _, field := range slices.SortedFunc(slices.Values(v), byName) {
			parts = append(parts, string(ValueOf(field.Name)+":"+ValueOf(field.Value)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return string(ValueOf(Plain(value)))
}

func byName(a, b Variable) int { return cmp.Compare(a.Name, b.Name) }

// appendFloat writes 1.0 as 1, which it equals.
func appendFloat(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		panic(fmt.Errorf("an operation cannot hold the number %v", f))
	case f == math.Trunc(f) && math.Abs(f) < math.MaxInt64:
		return strconv.AppendInt(dst, int64(f), 10)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, 64)
}

func appendText(dst []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(dst, '"'), text...), '"')
	}
	if !utf8.ValidString(text) {
		panic(fmt.Errorf("an operation cannot hold the text %q, which is not UTF-8", text))
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(dst, quoted...)
}

// Plain returns the value as nil, a bool, int64, uint64, float64, string, []any or Record.
// Text that is not JSON, which only a damaged file can hold, becomes a Symbol.
func (v Value) Plain() any {
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n
	}
	decoder := json.NewDecoder(strings.NewReader(string(v)))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return Symbol(v)
	}
	return plainOfJSON(decoded)
}

func plainOfJSON(decoded any) any {
	switch v := decoded.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(string(v), 10, 64); err == nil {
			return n
		}
		f, _ := v.Float64() // one that is out of range becomes an infinity
		return f
	case []any:
		for i := range v {
			v[i] = plainOfJSON(v[i])
		}
	case map[string]any:
		record := Record{}
		for name, field := range v {
			record = append(record, Variable{name, plainOfJSON(field)})
		}
		slices.SortFunc(record, byName)
		return record
	}
	return decoded
}

// Text shows the value as a trace shows a variable.
func (v Value) Text() string { return Format(v.Plain()) }
