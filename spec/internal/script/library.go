package script

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

type builtin func(f *Frame, at *Site, args starlark.Tuple, keywords []starlark.Tuple) Value

var builtins = func() map[string]builtin {
	all := map[string]builtin{"sum": sum, "pow": pow, "min": extreme("min"), "max": extreme("max"), "fail": fail}
	for name := range strings.FieldsSeq("abs all any bool chr dict enumerate float int len list ord range reversed set sorted str tuple zip") {
		all[name] = borrowed(name)
	}
	return all
}()

var lackingFunctions = map[string]string{
	"print":      "traces and logs show every variable and message",
	"map":        "write [f(x) for x in items]",
	"filter":     "write [x for x in items if condition]",
	"next":       "write [x for x in items if condition][0]",
	"iter":       "write list(items)",
	"round":      "write int(x + 0.5)",
	"divmod":     "write (x // y, x % y)",
	"frozenset":  "write tuple(sorted(items))",
	"repr":       "write str(x)",
	"isinstance": "test a field such as message.kind, or write x is None",
	"type":       "test a field such as message.kind, or write x is None",
	"hasattr":    `write "name" in message`,
	"getattr":    `write message.get("name", default)`,
	"open":       "a protocol cannot read files; pass values as parameters",
}

var lackingMethods = map[string]string{
	"isdisjoint":          "write not (a & b)",
	"difference_update":   "write a -= b",
	"intersection_update": "write a &= b",
	"fromkeys":            "write {key: value for key in keys}",
	"popleft":             "write .pop(0)",
	"appendleft":          "write .insert(0, item)",
}

// A method says what one of Starlark's does to its owner and arguments.
type method struct {
	changes  bool
	direct   bool // it finds its place without reading the whole of a dict or set
	stores   bool // its arguments
	spreads  bool // it stores what its arguments hold
	combines bool // its result may be as large as its owner times its arguments
}

var methods = map[string]method{
	"get": {direct: true}, "keys": {}, "values": {}, "items": {}, "index": {}, "count": {}, "copy": {},
	"union": {}, "intersection": {}, "difference": {}, "symmetric_difference": {}, "issubset": {}, "issuperset": {},
	"startswith": {}, "endswith": {}, "find": {}, "lower": {}, "upper": {}, "strip": {}, "split": {}, "isdigit": {},
	"join": {combines: true}, "format": {combines: true}, "replace": {combines: true},
	"sort": {changes: true}, "reverse": {changes: true}, "popitem": {changes: true},
	"pop": {changes: true, direct: true}, "remove": {changes: true, direct: true},
	"discard": {changes: true, direct: true}, "clear": {changes: true, direct: true},
	"append": {changes: true, direct: true, stores: true}, "add": {changes: true, direct: true, stores: true},
	"insert": {changes: true, direct: true, stores: true}, "setdefault": {changes: true, direct: true, stores: true},
	"extend": {changes: true, direct: true, spreads: true}, "update": {changes: true, direct: true, spreads: true},
}

var methodNames = func() (names []string) {
	for name := range methods {
		names = append(names, name)
	}
	return names
}()

// hashing are the functions and methods that make keys of all that their arguments hold.
var hashing = strings.Fields("set dict update union intersection difference symmetric_difference issubset issuperset")

// invoke calls a function of Starlark's.
func (f *Frame) invoke(at *Site, fn Value, args starlark.Tuple, keywords []starlark.Tuple) Value {
	for _, v := range args {
		f.inspect(at, v, 0)
	}
	for _, pair := range keywords {
		f.inspect(at, pair[1], 0)
	}
	if name := fn.(*starlark.Builtin).Name(); len(args) > 0 && slices.Contains(hashing, name) {
		_, isSet := fn.(*starlark.Builtin).Receiver().(*starlark.Set)
		for _, v := range args {
			f.collide(at, v, v.Type() != "dict" && !isSet && name != "set")
		}
	}
	if f.thread == nil {
		f.thread = new(starlark.Thread)
	}
	v, err := fn.(*starlark.Builtin).CallInternal(f.thread, args, keywords)
	return f.made(at, v, err)
}

func borrowed(name string) builtin {
	fn := starlark.Universe[name]
	iterates := slices.Contains([]string{"list", "tuple", "set", "sorted", "reversed", "enumerate", "zip"}, name)
	return func(f *Frame, at *Site, args starlark.Tuple, keywords []starlark.Tuple) Value {
		for i := 0; i < len(args) && iterates; i++ {
			if text, ok := args[i].(starlark.String); ok {
				args[i] = f.Sequence(at, text)
			}
			f.fit(at, starlark.Len(args[i]))
		}
		if name == "enumerate" && len(keywords) == 1 && keywords[0][0] == starlark.String("start") {
			args, keywords = append(args, keywords[0][1]), nil
		}
		return f.invoke(at, fn, args, keywords)
	}
}

// extreme adds default= to min or max.
func extreme(name string) builtin {
	return func(f *Frame, at *Site, args starlark.Tuple, keywords []starlark.Tuple) Value {
		if i := slices.IndexFunc(keywords, func(pair starlark.Tuple) bool { return pair[0] == starlark.String("default") }); i >= 0 {
			if len(args) == 1 && starlark.Len(args[0]) == 0 {
				return keywords[i][1]
			}
			keywords = slices.Delete(keywords, i, i+1)
		}
		return f.invoke(at, starlark.Universe[name], args, keywords)
	}
}

func sum(f *Frame, at *Site, args starlark.Tuple, keywords []starlark.Tuple) Value {
	var items, total Value = nil, starlark.MakeInt(0)
	f.check(at, starlark.UnpackArgs("sum", args, keywords, "items", &items, "start?", &total))
	sequence := f.Sequence(at, items)
	for i := range sequence.Len() {
		f.Spend(at, 1)
		total = f.binary(at, syntax.PLUS, total, number(sequence.Index(i)))
	}
	return total
}

func pow(f *Frame, at *Site, args starlark.Tuple, keywords []starlark.Tuple) Value {
	var base, result Value = nil, starlark.MakeInt(1)
	var exponent uint32
	f.check(at, starlark.UnpackArgs("pow", args, keywords, "base", &base, "exp", &exponent))
	for range exponent {
		f.Spend(at, 1)
		result = f.binary(at, syntax.STAR, result, base)
	}
	return result
}

func fail(f *Frame, at *Site, args starlark.Tuple, _ []starlark.Tuple) Value {
	f.inspect(at, args, 0)
	words := []string{"it failed:"}
	for _, v := range args {
		text, ok := starlark.AsString(v)
		if !ok {
			text = v.String()
		}
		words = append(words, text)
	}
	f.Failf(at, "%s", strings.TrimSuffix(strings.Join(words, " "), ":"))
	return nil
}

func (f *Frame) callMethod(at *Site, owner Value, name string, args starlark.Tuple, keywords []starlark.Tuple) Value {
	m := methods[name]
	if m.changes {
		f.change(at, owner)
	}
	_, isList := owner.(*starlark.List)
	switch {
	case m.combines:
		f.inspectProduct(at, owner, append(starlark.Tuple{args}, slices.Concat(keywords...)...))
	case !m.direct || isList && name == "remove" || !isList && name == "pop" && len(args) == 0:
		f.inspect(at, owner, 0)
	case isList && len(args) > 0 && !m.spreads:
		f.Spend(at, starlark.Len(owner)/16) // for moving the later items
	}
	if m.spreads {
		for _, v := range args {
			f.keep(at, v, true)
		}
		for _, pair := range keywords {
			f.keep(at, pair[1], false)
		}
	}
	if v := f.pythonMethod(at, owner, name, args, keywords); v != nil {
		return v
	}
	var fn Value
	if attributes, ok := owner.(starlark.HasAttrs); ok {
		fn, _ = attributes.Attr(name)
	}
	if fn == nil {
		f.Failf(at, "%s has no method %s(...) that takes these arguments", Show(owner), name)
	}
	before := starlark.Len(owner)
	v := f.invoke(at, fn, args, keywords)
	f.grown(at, owner, before)
	return v
}

// pythonMethod runs a method that Starlark lacks or runs otherwise, or returns nil.
func (f *Frame) pythonMethod(at *Site, owner Value, name string, args starlark.Tuple, keywords []starlark.Tuple) Value {
	switch kind := owner.Type(); {
	case name == "copy" && len(args) == 0 && (kind == "list" || kind == "dict" || kind == "set"):
		return f.invoke(at, starlark.Universe[kind], starlark.Tuple{owner}, keywords)
	case (name == "sort" || name == "reverse") && len(args) == 0 && kind == "list":
		fn := starlark.Universe[map[string]string{"sort": "sorted", "reverse": "reversed"}[name]]
		for i, v := range contents(f.invoke(at, fn, starlark.Tuple{owner}, keywords)) {
			f.setIndex(at, owner, starlark.MakeInt(i), v)
		}
		return starlark.None
	case name == "count" && len(args) == 1 && (kind == "list" || kind == "tuple"):
		others := slices.DeleteFunc(slices.Clone(contents(owner)), func(v Value) bool { return f.compare(at, syntax.EQL, v, args[0]) })
		return starlark.MakeInt(starlark.Len(owner) - len(others))
	case name == "keys" && len(args) == 0 && kind == "dict": // Python's compare and combine as sets
		return f.invoke(at, starlark.Universe["set"], starlark.Tuple{owner}, keywords)
	case name == "popitem" && len(args) == 0 && kind == "dict" && bool(owner.Truth()):
		keys := f.Sequence(at, owner)
		last := keys.Index(keys.Len() - 1)
		return starlark.Tuple{last, f.callMethod(at, owner, "pop", starlark.Tuple{last}, keywords)}
	case name == "symmetric_difference" && len(args) == 1 && kind == "set": // Starlark's counts a repeated item twice
		return f.binary(at, syntax.CIRCUMFLEX, owner, builtins["set"](f, at, args, keywords))
	case name == "get" && len(args) > 0 && kind == "dict":
		f.refuseNodeAsKey(at, owner, args[0])
	case name == "index" && kind == "tuple":
		return f.callMethod(at, starlark.NewList(contents(owner)), name, args, keywords)
	case name == "get" && kind == "message" && (len(args) == 1 || len(args) == 2):
		field, _ := starlark.AsString(args[0])
		if v := owner.(Message).Field(field); v != nil {
			return v
		}
		return append(args, starlark.None)[1]
	}
	return nil
}
