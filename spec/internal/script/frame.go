package script

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// The limits on one step or property.
const (
	MaxWork  = 20_000_000 // operations, where each item that is copied or compared is one
	MaxItems = 1_000_000  // in one list, dict, set or text
	MaxDepth = 64         // of values, brackets and calls
)

// dictWork is what making a dict or a set costs, for the memory that it takes.
const dictWork = 64

// A Value is a Python value. Whole numbers fit in 64 bits.
type Value = starlark.Value

// An Expr is compiled code.
type Expr func(*Frame) Value

// A Test is a compiled condition.
type Test func(*Frame) bool

// A Frame is what code runs on. Code sees dicts and sets in the order of their
// keys, and [Frame.Settle] leaves no two variables sharing memory. So a frame
// whose variables were encoded and decoded behaves just as the original does.
type Frame struct {
	Variables []Value // of self
	Message   Message // the one being received
	Host      any     // for the functions in a [Scope]
	// Statements counts those run. The host resets it.
	Statements int
	// Rule names what is running, in errors.
	Rule *string

	work     int
	acting   bool  // the code may change the node
	sharedAt *Site // where something was stored that may also be held elsewhere
	stack    []Value
	base     int // of the running function's locals
	calls    int
	result   Value
	scratch  []byte
	thread   *starlark.Thread
}

// Begin readies the frame for a rule or a condition. Only if acting may the code change the node.
func (f *Frame) Begin(rule *string, acting bool) {
	f.Rule, f.acting = rule, acting
	f.work, f.calls, f.stack = 0, 0, f.stack[:0]
}

// Work is the number of operations since Begin.
func (f *Frame) Work() int { return f.work }

// Failf reports a fault at a place in the running code.
func (f *Frame) Failf(at *Site, format string, args ...any) {
	at.Failf("in %s: %s", *f.Rule, fmt.Sprintf(format, args...))
}

// Act fails unless the code may have effects.
func (f *Frame) Act(at *Site) {
	if !f.acting {
		f.Failf(at, "a condition must not change anything; do this in the rule's actions")
	}
}

func (f *Frame) check(at *Site, err error) {
	if err != nil {
		f.Failf(at, "%s", explain(err))
	}
}

// Spend charges for some operations.
func (f *Frame) Spend(at *Site, work int) {
	if f.work += work; f.work > MaxWork {
		f.Failf(at, "this takes over %d operations; is a loop endless, or a value huge?", MaxWork)
	}
}

func (f *Frame) fit(at *Site, items int) {
	if items > MaxItems {
		f.Failf(at, "this value would have over %d items", MaxItems)
	}
}

func (f *Frame) descend(at *Site, depth int) int {
	if depth > MaxDepth {
		f.Failf(at, "this value is nested more than %d deep, or contains itself", MaxDepth)
	}
	f.Spend(at, 1)
	return depth + 1
}

// enter makes the top of the stack, from base on, the locals of a function, and returns the caller's base.
func (f *Frame) enter(base, slots int) (outer int) {
	filled := len(f.stack)
	f.stack = slices.Grow(f.stack, slots)[:base+slots]
	clear(f.stack[filled:])
	outer, f.base = f.base, base
	return outer
}

func (f *Frame) leave(outer int) { f.stack, f.base = f.stack[:f.base], outer }

// inspect pays for reading all of a value, and puts its dicts and sets in order.
// Everything that is handed to Starlark whole passes through it.
func (f *Frame) inspect(at *Site, v Value, depth int) {
	switch v := v.(type) {
	case starlark.Int, starlark.NoneType, starlark.Bool, starlark.Float:
		f.work++
	case starlark.String:
		f.Spend(at, 1+len(v))
	case Message:
		f.Spend(at, 1+len(v.Fields))
	case starlark.Tuple, *starlark.List:
		depth = f.descend(at, depth)
		items := v.(starlark.Indexable)
		for i := range items.Len() {
			f.inspect(at, items.Index(i), depth)
		}
	case *starlark.Dict:
		depth = f.descend(at, depth)
		entries, wereSorted := sortedEntries(v)
		if !wereSorted {
			f.check(at, v.Clear())
		}
		for _, entry := range entries {
			f.inspect(at, entry[0], depth)
			f.inspect(at, entry[1], depth)
			if !wereSorted {
				f.check(at, v.SetKey(entry[0], entry[1]))
			}
		}
	case *starlark.Set:
		depth = f.descend(at, depth)
		members, wereSorted := sortedMembers(v)
		if !wereSorted {
			f.check(at, v.Clear())
		}
		for _, member := range members {
			if f.inspect(at, member, depth); !wereSorted {
				f.check(at, v.Insert(member))
			}
		}
	default:
		f.Spend(at, min(max(starlark.Len(v), 1), MaxWork+1))
	}
}

// keep notes that a value is being stored. A fresh one was just made, so that
// only what it contains can be held elsewhere.
func (f *Frame) keep(at *Site, v Value, fresh bool) {
	if _, isInt := v.(starlark.Int); !isInt && f.acting && !f.unshared(at, v, fresh, 0) {
		f.sharedAt = at
	}
}

func (f *Frame) unshared(at *Site, v Value, fresh bool, depth int) bool {
	var items []Value
	switch v := v.(type) {
	case starlark.Int, starlark.NoneType, starlark.Bool, starlark.Float, starlark.String, Message:
		return true
	case starlark.Tuple:
		items = v
	case *starlark.List, *starlark.Set, *starlark.Dict:
		if !fresh {
			return false
		}
		items = contents(v)
	default:
		return false
	}
	depth = f.descend(at, depth)
	f.Spend(at, len(items))
	for _, item := range items {
		if !f.unshared(at, item, false, depth) {
			return false
		}
	}
	return true
}

// Settle ends a step, and gives each variable a copy of whatever it may share.
func (f *Frame) Settle() {
	if at := f.sharedAt; at != nil {
		for i, v := range f.Variables {
			f.scratch = f.Encode(at, f.scratch[:0], v)
			f.Variables[i], _ = Decode(string(f.scratch))
		}
		f.sharedAt = nil
	}
}

// change fails if a condition is about to change a list, dict or set of the node's.
func (f *Frame) change(at *Site, container Value) {
	if !f.acting && f.holds(at, f.Variables, container) {
		f.Act(at)
	}
}

func (f *Frame) holds(at *Site, values []Value, container Value) bool {
	f.Spend(at, len(values))
	return slices.ContainsFunc(values, func(v Value) bool {
		switch v.(type) {
		case *starlark.List, *starlark.Dict, *starlark.Set:
			if v == container {
				return true
			}
		}
		return f.holds(at, contents(v), container)
	})
}

// Sequence returns what a loop over v visits.
func (f *Frame) Sequence(at *Site, v Value) starlark.Indexable {
	switch v := v.(type) {
	case starlark.String:
		f.Spend(at, len(v))
		var letters starlark.Tuple
		for _, r := range string(v) {
			letters = append(letters, starlark.String(r))
		}
		return letters
	case starlark.Indexable:
		return v
	case *starlark.Dict:
		f.Spend(at, v.Len())
		keys := v.Keys()
		slices.SortFunc(keys, order)
		return starlark.Tuple(keys)
	case *starlark.Set:
		f.Spend(at, v.Len())
		members, _ := sortedMembers(v)
		return starlark.Tuple(members)
	}
	f.Failf(at, "%s is not a list, tuple, set or dict", Show(v))
	return nil
}

// Int returns a value that must be a whole number.
func (f *Frame) Int(at *Site, v Value) int {
	n, ok := whole(v)
	if !ok {
		f.Failf(at, "%s is not a whole number", Show(v))
	}
	return int(n)
}
