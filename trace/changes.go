package trace

import (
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
				if !sameScalar(b[i], a[i]) {
					changes = changesOf(changes, name+"["+strconv.Itoa(i)+"]", b[i], a[i])
				}
			}
			return changes
		}
	}
	if sameScalar(before, after) {
		return changes
	}
	if was, is := engine.Format(before), engine.Format(after); was != is {
		changes = append(changes, Change{name, was, is})
	}
	return changes
}

func sameScalar(a, b any) bool {
	switch a.(type) {
	case bool, int64, uint64, string, engine.Symbol:
		return a == b
	}
	return false
}

func recordChanges(changes []Change, name string, before, after engine.Record) []Change {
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
