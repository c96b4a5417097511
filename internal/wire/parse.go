package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"dq/internal/codec"
)

// Parse reads valid JSON, with no space around it, into the zero value v.
func (c Coder) Parse(text []byte, v reflect.Value) error {
	c.depth++
	if c.depth > MaxDepth {
		return errTooDeep
	}
	s := shapeOf(v.Type())
	switch kind := v.Kind(); {
	case s.coding == byJSON:
		return v.Addr().Interface().(selfJSON).UnmarshalJSON(text)
	case string(text) == "null":
		if v.Type() != c.Opaque && kind != reflect.Pointer && kind != reflect.Map && kind != reflect.Interface && kind != reflect.Slice {
			return misfit(text, v)
		}
		return nil
	case s.coding == byText:
		return json.Unmarshal(text, v.Addr().Interface())
	case s.coding == byBinary || s.coding == byMarshal:
		var data []byte
		if json.Unmarshal(text, &data) != nil {
			return misfit(text, v)
		}
		if s.coding == byMarshal {
			return codec.Unmarshal(v.Addr().Interface(), data)
		}
		return v.Addr().Interface().(selfBinary).UnmarshalBinary(data)
	case v.Type() == c.Opaque:
		return c.ParseOpaque(text, v)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return c.Parse(text, v.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		return c.parseList(text, v)
	case kind == reflect.Struct || kind == reflect.Map || kind == reflect.Interface:
		var object map[string]json.RawMessage
		switch {
		case json.Unmarshal(text, &object) != nil:
			return misfit(text, v)
		case kind == reflect.Struct:
			return c.parseStruct(object, v, s.fields)
		case kind == reflect.Map:
			return c.parseMap(object, v)
		}
		return c.parseInterface(object, v)
	case !parseScalar(text, v):
		return misfit(text, v)
	}
	return nil
}

func misfit(text []byte, v reflect.Value) error {
	return fmt.Errorf("%.40s is no %s", text, v.Type())
}

func parseScalar(text []byte, v reflect.Value) bool {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(string(text), 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case v.CanUint():
		n, err := strconv.ParseUint(string(text), 10, v.Type().Bits())
		v.SetUint(n)
		return err == nil
	case v.CanFloat():
		f, err := strconv.ParseFloat(strings.Trim(string(text), `"`), v.Type().Bits())
		v.SetFloat(f)
		return err == nil
	case v.Kind() == reflect.Bool:
		v.SetBool(string(text) == "true")
		return v.Bool() || string(text) == "false"
	case v.Kind() == reflect.String:
		var s string
		err := json.Unmarshal(text, &s)
		v.SetString(s)
		return err == nil
	}
	return false
}

func (c Coder) parseList(text []byte, v reflect.Value) error {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil || v.Kind() == reflect.Array && len(items) != v.Len() {
		return misfit(text, v)
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	}
	for i, item := range items {
		if err := c.Parse(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (c Coder) parseStruct(object map[string]json.RawMessage, v reflect.Value, fields []field) error {
	for _, f := range fields {
		text, ok := object[f.name]
		if !ok {
			return fmt.Errorf("it lacks the field %q", f.name)
		}
		if err := c.Parse(text, open(v, f)); errors.Is(err, errTooDeep) {
			return err
		} else if err != nil {
			return fmt.Errorf("in %q: %w", f.name, err)
		}
	}
	return nil
}

func (c Coder) parseMap(object map[string]json.RawMessage, v reflect.Value) error {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(object)))
	for name, text := range object {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if isString(key.Type()) {
			key.SetString(name)
		} else if !json.Valid([]byte(name)) || c.Parse([]byte(name), key) != nil || !key.Comparable() {
			return misfit([]byte(strconv.Quote(name)), key)
		}
		if err := c.Parse(text, value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (c Coder) parseInterface(object map[string]json.RawMessage, v reflect.Value) error {
	var name string
	if json.Unmarshal(object["type"], &name) != nil || object["value"] == nil {
		return errors.New(`it lacks the field "type" or "value"`)
	}
	t, ok := registered.Load(name)
	if !ok || !t.(reflect.Type).Implements(v.Type()) {
		return fmt.Errorf("%.80q is no type known here; pass a value of it to model.Register", name)
	}
	held := reflect.New(t.(reflect.Type)).Elem()
	err := c.Parse(object["value"], held)
	v.Set(held)
	return err
}
