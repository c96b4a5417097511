package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dq/model"
	"dq/spec/internal/script"
)

// This file turns values into JSON and into the plain ones of package model, and back.

// plain copies a value for traces and results.
func plain(v script.Value) any {
	record := model.Record{}
	switch v := v.(type) {
	case script.Bool:
		return bool(v)
	case script.Int:
		return int64(v)
	case script.Float:
		if math.IsInf(float64(v), 0) {
			return model.Symbol(strings.ToLower(formatFloat(v)))
		}
		return float64(v)
	case script.Text:
		return string(v)
	case script.Tuple:
		return plainItems(v)
	case *script.List:
		return plainItems(v.Items)
	case *script.Set:
		return plainItems(v.Members())
	case script.Message:
		for name, value := range v.All() {
			record = append(record, model.Variable{Name: name, Value: plain(value)})
		}
		if v.Sender >= 0 && !slices.ContainsFunc(record, func(field model.Variable) bool { return field.Name == script.SenderField }) {
			record = append(record, model.Variable{Name: script.SenderField, Value: int64(v.Sender)})
		}
		return record
	case *script.Dict:
		for i, key := range v.Keys() {
			name, ok := key.(script.Text)
			if !ok {
				name = script.Text(script.Format(key))
			}
			record = append(record, model.Variable{Name: string(name), Value: plain(v.Values()[i])})
		}
		return record
	}
	return nil
}

func plainItems(values []script.Value) []any {
	items := make([]any, len(values))
	for i, v := range values {
		items[i] = plain(v)
	}
	return items
}

// fromPlain returns an operation's argument as a field of a message.
func fromPlain(v any) script.Value {
	switch v := v.(type) {
	case bool:
		return script.Bool(v)
	case int64:
		return script.Int(v)
	case float64:
		return script.Float(v)
	case string:
		return script.Text(v)
	case []any:
		items := make(script.Tuple, len(v))
		for i, item := range v {
			items[i] = fromPlain(item)
		}
		return items
	case model.Record:
		var keys, values []script.Value
		for _, field := range v {
			keys, values = append(keys, script.Text(field.Name)), append(values, fromPlain(field.Value))
		}
		return script.NewDict(keys, values)
	}
	return script.None
}

// formatFloat keeps a point or an exponent, so that the number is read back as a float.
func formatFloat(x script.Float) string {
	text := strconv.FormatFloat(float64(x), 'g', -1, 64)
	if !strings.ContainsAny(text, ".eI") {
		text += ".0"
	}
	return text
}

// appendJSON writes a value of a message.
func appendJSON(dst []byte, v script.Value) []byte {
	switch v := v.(type) {
	case script.Bool:
		return strconv.AppendBool(dst, bool(v))
	case script.Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case script.Float:
		return append(dst, formatFloat(v)...)
	case script.Text:
		text, _ := json.Marshal(string(v)) // a string always marshals
		return append(dst, text...)
	case script.Tuple:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(appendJSON(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case *script.Dict:
		dst = append(dst, '{')
		for i, key := range v.Keys() {
			dst = append(appendJSON(append(appendJSON(dst, key), ':'), v.Values()[i]), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	return append(dst, "null"...)
}

// parseJSON reads one JSON value. Arrays become tuples.
func parseJSON(text []byte) (script.Value, error) {
	if !json.Valid(text) {
		return nil, errors.New("it is not valid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return fromJSON(v, 0)
}

func fromJSON(v any, depth int) (result script.Value, err error) {
	if depth > script.MaxDepth+1 {
		return nil, fmt.Errorf("it is nested more than %d deep", script.MaxDepth)
	}
	switch v := v.(type) {
	case bool:
		return script.Bool(v), nil
	case string:
		return script.Text(v), nil
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			if x, err := v.Float64(); err == nil {
				return script.Float(x), nil
			}
		} else if n, err := v.Int64(); err == nil {
			return script.Int(n), nil
		}
		return nil, fmt.Errorf("the number %.40s does not fit in 64 bits", v)
	case []any:
		items := make(script.Tuple, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			items[i], err = fromJSON(v[i], depth+1)
		}
		return items, err
	case map[string]any:
		keys, values := make([]script.Value, len(v)), make([]script.Value, len(v))
		for i, key := range slices.Sorted(maps.Keys(v)) {
			keys[i] = script.Text(key)
			values[i], err = fromJSON(v[key], depth+1)
			if err != nil {
				return nil, err
			}
		}
		return script.NewDict(keys, values), nil
	}
	return script.None, nil
}
