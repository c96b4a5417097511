package spec

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// A parameter turns a setting that its Param has accepted into a value.
type parameter struct {
	model.Param
	isText bool // any other setting is JSON
}

func (p parameter) value(setting string) script.Value {
	if p.isText {
		return starlark.String(setting)
	}
	v, _ := parseJSON([]byte(setting)) // Parse has made it
	return v
}

func (f *file) isParameter(name string) bool { return name != "N" && f.constants[name] != nil }

// checkName refuses a name that code could not use.
func (f *file) checkName(key *yaml.Node, what string) {
	if name := key.Value; !namePattern.MatchString(name) {
		f.failf(key, "the name of a %s must be letters, digits and _, beginning with a letter", what)
	} else if script.Reserved(name) || slices.Contains([]string{"N", "NODE_ID", "nodes"}, name) {
		f.failf(key, "%s already has a meaning; give the %s another name", name, what)
	}
}

func (f *file) readParameters(n *yaml.Node) {
	for i, p := range f.pairs(n) {
		f.checkName(p.key, "parameter")
		s := section{f.document, p.value, []pair{{"default", p.key, p.value}}}
		if p.value.Kind == yaml.MappingNode {
			s = f.keyed(p.value, parameterKeys)
		}
		param := f.readParameter(p.name, s)
		if about := s.get("about"); about != nil {
			param.About = f.text(about)
		}
		f.parameters = append(f.parameters, param)
		f.constants[p.name] = func(frame *script.Frame) script.Value { return hostOf(frame).system.parameters[i] }
	}
}

func (f *file) readParameter(name string, s section) parameter {
	initial := s.need("default")
	value := f.constant(initial)
	p, typed := parameter{}, string(appendJSON(nil, value))
	allowed := []string{"default", "about"}
	switch value := value.(type) {
	case starlark.Bool:
		p.Param = model.BoolParam(name, "", bool(value))
	case starlark.Int:
		allowed = append(allowed, "min", "max")
		p.Param = model.IntParam(name, "", 0, f.bound(s.get("min"), -math.MaxInt32), f.bound(s.get("max"), math.MaxInt32))
		if s.get("max") == nil {
			p.Values = "a whole number"
			if least := s.get("min"); least != nil {
				p.Values += " from " + least.Value
			}
		}
	case starlark.Float:
		p.Param = model.Param{Name: name, Values: "a number", Parse: func(typed string) (string, bool) {
			x, err := strconv.ParseFloat(strings.ReplaceAll(typed, "_", ""), 64)
			return starlark.Float(x).String(), err == nil && !math.IsInf(x, 0) && !math.IsNaN(x)
		}}
	case starlark.String:
		allowed = append(allowed, "values")
		p.Param = model.Param{Name: name, Values: "any text", Parse: func(typed string) (string, bool) { return typed, true }}
		p.isText, typed = true, string(value)
		var words []string
		for _, word := range items(s.get("values")) {
			words = append(words, f.text(word))
		}
		if words != nil {
			p.Param = model.ChoiceParam(name, "", words...)
		}
	default:
		p.Param = model.Param{Name: name, Values: "a list, such as [1,2]", Parse: parseList}
	}
	for _, key := range s.pairs {
		if !slices.Contains(allowed, key.name) {
			f.failf(key.key, "min and max go with a default that is a whole number, and values with one that is text")
		}
	}
	var ok bool
	if p.Default, ok = p.Parse(typed); !ok {
		f.failf(initial, "%s cannot be %s; it takes %s", name, typed, p.Values)
	}
	return p
}

func parseList(typed string) (list string, ok bool) {
	if !strings.HasPrefix(typed, "[") {
		typed = "[" + typed + "]"
	}
	mistake := attempt(func() {
		d := parse("", []byte(typed))
		list = string(appendJSON(nil, d.constant(d.root)))
	})
	_, err := parseJSON([]byte(list))
	return list, mistake == nil && err == nil
}

// constant reads a value that cannot be changed.
func (d *document) constant(n *yaml.Node) script.Value {
	if n.Kind != yaml.SequenceNode {
		return d.scalar(n)
	}
	var tuple starlark.Tuple
	for _, item := range n.Content {
		tuple = append(tuple, d.constant(item))
	}
	return tuple
}

func (f *file) bound(n *yaml.Node, otherwise int) int {
	if n == nil {
		return otherwise
	}
	bound, err := starlark.AsInt32(f.scalar(n))
	if err != nil {
		f.failf(n, "this must be a whole number, within ±%d", math.MaxInt32)
	}
	return bound
}
