package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

var (
	magicPattern = regexp.MustCompile(`^(self|message)\.([\pL_].*)$`)
	namePattern  = regexp.MustCompile("^" + script.NamePattern + "$")
	codePattern  = regexp.MustCompile(`[\s+*/%<>=(\[.]`)
	// formulaPattern matches NAME + 1, and set() and its like.
	formulaPattern = regexp.MustCompile(`^\(?(` + script.NamePattern + `) *[-+*/%]+ *\d|^(?:set|dict|list|tuple|range|float)\(.*\)$`)
)

// value compiles a value under variables, message or set, where text is itself
// unless it is a magic variable.
func (f *file) value(s *script.Scope, n *yaml.Node) script.Argument {
	at := f.site(n)
	computed := func(code script.Expr) script.Argument { return script.Argument{At: at, Eval: code} }
	var parts []script.Expr
	for _, part := range n.Content {
		parts = append(parts, f.value(s, part).Eval)
	}
	switch n.Kind {
	case yaml.SequenceNode:
		return computed(script.List(parts))
	case yaml.MappingNode:
		for i := 0; i < len(parts); i += 2 {
			if key := n.Content[i]; key.ShortTag() == "!!str" {
				parts[i] = script.Literal(at, starlark.String(key.Value)).Eval
			}
		}
		return computed(script.Dict(at, parts))
	}
	if magic := magicPattern.FindStringSubmatch(n.Value); magic != nil {
		switch {
		case codePattern.MatchString(magic[2]):
			f.failf(n, "only a plain %s.NAME is replaced here; to compute a value, write Python under do", magic[1])
		case magic[1] == "message":
			return computed(s.Field(at, magic[2]))
		case !s.Self:
			f.failf(n, "a first value cannot read self; set it under init")
		}
		return computed(s.Attribute(at, magic[2]))
	}
	if n.Value == "NODE_ID" || n.Style == 0 && f.isConstant(n.Value) {
		return computed(s.Name(at, n.Value))
	}
	if formula := formulaPattern.FindStringSubmatch(n.Value); n.Style == 0 && formula != nil && (formula[1] == "" || f.isConstant(formula[1])) {
		f.failf(n, "nothing is computed here; assign this in Python under init or do, or if it is text, put it in quotes")
	}
	return script.Literal(at, f.scalar(n))
}

// isConstant reports whether a word without quotes stands for a value.
func (f *file) isConstant(word string) bool {
	return word == "NODE_ID" || word == "N" && f.sized || f.isParameter(word)
}

// scalar reads a value that stands for itself.
func (d *document) scalar(n *yaml.Node) script.Value {
	if n.Kind != yaml.ScalarNode {
		d.failf(n, "a single value belongs here, and this is %s", describe(n))
	}
	var v any
	switch tag := n.ShortTag(); tag {
	case "!!null":
		return starlark.None
	case "!!bool", "!!int", "!!float":
		if err := n.Decode(&v); err != nil {
			d.failf(n, "%q is not a valid %s", n.Value, tag)
		}
	}
	switch v := v.(type) {
	case bool:
		return starlark.Bool(v)
	case int:
		return starlark.MakeInt(v)
	case int64:
		return starlark.MakeInt64(v)
	case uint64:
		d.failf(n, "this number does not fit in 64 bits")
	case float64:
		return starlark.Float(v)
	}
	if n.Style != 0 {
		return starlark.String(n.Value)
	}
	// Python's YAML reads yes and no as booleans, and Python's users write None.
	meant, special := map[string]script.Value{
		"yes": starlark.True, "on": starlark.True, "no": starlark.False, "off": starlark.False,
	}[strings.ToLower(n.Value)]
	if !special && n.Value != "None" {
		return starlark.String(n.Value)
	}
	switch quoted := d.quotes(n.Value); {
	case special && quoted:
		d.failf(n, "%s may mean %s or the text %q, which the file also has; write %[2]s, or put it in quotes", n.Value, meant, n.Value)
	case special:
		return meant
	case quoted:
		return starlark.String(n.Value)
	}
	return starlark.None
}

// quotes reports whether the file has a word in quotes anywhere.
func (d *document) quotes(word string) bool {
	found, known := d.quoted[word]
	if !known {
		found = strings.Contains(d.content, `"`+word+`"`) || strings.Contains(d.content, "'"+word+"'")
		d.quoted[word] = found
	}
	return found
}

// plain copies a value for traces and results.
func plain(v script.Value) any {
	record := model.Record{}
	switch v := v.(type) {
	case starlark.NoneType:
		return nil
	case starlark.Bool:
		return bool(v)
	case starlark.Int:
		n, _ := v.Int64()
		return n
	case starlark.Float:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return model.Symbol(v.String())
		}
		return float64(v)
	case starlark.String:
		return string(v)
	case script.Message:
		for name, value := range v.All() {
			record = append(record, model.Variable{Name: name, Value: plain(value)})
		}
		if v.Sender >= 0 && !slices.ContainsFunc(record, func(field model.Variable) bool { return field.Name == script.SenderField }) {
			record = append(record, model.Variable{Name: script.SenderField, Value: int64(v.Sender)})
		}
		return record
	case *starlark.Dict:
		for _, entry := range v.Items() {
			name, ok := starlark.AsString(entry[0])
			if !ok {
				name = entry[0].String()
			}
			record = append(record, model.Variable{Name: name, Value: plain(entry[1])})
		}
		return record
	}
	items := []any{}
	for item := range starlark.Elements(v.(starlark.Iterable)) {
		items = append(items, plain(item))
	}
	return items
}

// appendJSON writes a value of a message.
func appendJSON(dst []byte, v script.Value) []byte {
	switch v := v.(type) {
	case starlark.NoneType:
		return append(dst, "null"...)
	case starlark.Bool:
		return strconv.AppendBool(dst, bool(v))
	case starlark.String:
		text, _ := json.Marshal(string(v)) // a string always marshals
		return append(dst, text...)
	case starlark.Tuple:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(appendJSON(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case *starlark.Dict:
		dst = append(dst, '{')
		for key, value := range v.Entries() {
			dst = append(appendJSON(append(appendJSON(dst, key), ':'), value), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	return append(dst, v.String()...) // a float keeps its point, and so comes back as one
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
		return starlark.Bool(v), nil
	case string:
		return starlark.String(v), nil
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			if x, err := v.Float64(); err == nil {
				return starlark.Float(x), nil
			}
		} else if n, err := v.Int64(); err == nil {
			return starlark.MakeInt64(n), nil
		}
		return nil, fmt.Errorf("the number %.40s does not fit in 64 bits", v)
	case []any:
		items := make(starlark.Tuple, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			items[i], err = fromJSON(v[i], depth+1)
		}
		return items, err
	case map[string]any:
		dict := starlark.NewDict(len(v))
		for key, item := range v {
			if result, err = fromJSON(item, depth+1); err != nil {
				return nil, err
			}
			_ = dict.SetKey(starlark.String(key), result) // text is always a valid key
		}
		return dict, nil
	}
	return starlark.None, nil
}
