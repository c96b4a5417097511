package trace

import (
	"slices"
	"strconv"

	"dq/internal/engine"
)

// A Change is a variable, or a part of one such as msgq[1], that a step changed.
type Change struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// absent stands for an entry that a map does not have.
const absent = engine.Symbol("absent")

// ChangesOf lists what a step changed in a host's variables, as a [Step] holds it.
func ChangesOf(before, after engine.Record) []Change { return recordChanges(nil, "", before, after) }

// changesOf appends the smallest parts in which two plain values differ.
func changesOf(changes []Change, name string, before, after any) []Change {
	switch a := after.(type) {
	case engine.Record:
		if b, ok := before.(engine.Record); ok {
			return recordChanges(changes, name, b, a)
		}
	case []any:
		if b, ok := before.([]any); ok && len(a) == len(b) {
			for i := range a {
				if !samePlain(b[i], a[i]) {
					changes = changesOf(changes, name+"["+strconv.Itoa(i)+"]", b[i], a[i])
				}
			}
			return changes
		}
	}
	if samePlain(before, after) {
		return changes
	}
	if was, is := engine.Format(before), engine.Format(after); was != is {
		changes = append(changes, Change{name, was, is})
	}
	return changes
}

// samePlain spares a value that has not changed the naming and formatting of its parts.
func samePlain(a, b any) bool {
	switch a := a.(type) {
	case nil, bool, int64, uint64, string, engine.Symbol:
		return a == b
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, samePlain)
	case engine.Record:
		b, ok := b.(engine.Record)
		return ok && slices.EqualFunc(a, b, func(x, y engine.Variable) bool { return x.Name == y.Name && samePlain(x.Value, y.Value) })
	}
	return false
}

func recordChanges(changes []Change, name string, before, after engine.Record) []Change {
	// Most steps keep the names and their order, and then need no map.
	for len(before) > 0 && len(after) > 0 && before[0].Name == after[0].Name {
		if !samePlain(before[0].Value, after[0].Value) {
			changes = changesOf(changes, partName(name, after[0].Name), before[0].Value, after[0].Value)
		}
		before, after = before[1:], after[1:]
	}
	// A layer may name a variable as its host does, so a name can have several values.
	old := make(map[string][]any, len(before))
	for _, v := range before {
		old[v.Name] = append(old[v.Name], v.Value)
	}
	for _, v := range after {
		var was any = absent
		if values := old[v.Name]; len(values) > 0 {
			was, old[v.Name] = values[0], values[1:]
		}
		changes = changesOf(changes, partName(name, v.Name), was, v.Value)
	}
	for _, v := range before {
		if len(old[v.Name]) > 0 {
			changes = changesOf(changes, partName(name, v.Name), v.Value, absent)
		}
	}
	return changes
}

func partName(whole, part string) string {
	if whole == "" {
		return part
	}
	if _, err := strconv.Atoi(part); err == nil {
		return whole + "[" + part + "]"
	}
	return whole + "." + part
}
