package script

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func whole(v Value) (int64, bool) {
	if i, ok := v.(starlark.Int); ok {
		return i.Int64()
	}
	return 0, false
}

// Show describes a value in an error, briefly.
func Show(v Value) string {
	const longest = 40
	switch v.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Dict, *starlark.Set:
		return "a " + v.Type()
	}
	return Shorten(v.String(), longest)
}

// Shorten cuts a text to about so many bytes.
func Shorten(text string, longest int) string {
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// contents lists what a container holds directly, in no set order.
func contents(v Value) (items []Value) {
	switch v := v.(type) {
	case starlark.Tuple:
		return v
	case *starlark.List:
		for i := range v.Len() {
			items = append(items, v.Index(i))
		}
	case *starlark.Set:
		return slices.Collect(v.Elements())
	case *starlark.Dict:
		for key, value := range v.Entries() {
			items = append(items, key, value)
		}
	}
	return items
}

// order is a total order on the values that can be keys.
func order(a, b Value) int {
	if byKind := cmp.Compare(rank(a), rank(b)); byKind != 0 {
		return byKind
	}
	switch a := a.(type) {
	case starlark.Tuple:
		return slices.CompareFunc(a, b.(starlark.Tuple), order)
	case starlark.String:
		return cmp.Compare(a, b.(starlark.String))
	case Message:
		b := b.(Message)
		return cmp.Or(cmp.Compare(a.Fields, b.Fields), cmp.Compare(a.Sender, b.Sender))
	case starlark.Int, starlark.Float:
		if less, _ := starlark.Compare(syntax.LT, a, b); less {
			return -1
		} else if equal, _ := starlark.Equal(a, b); equal {
			return 0
		}
		return 1
	}
	return strings.Compare(a.String(), b.String())
}

func rank(v Value) int {
	switch v.(type) {
	case starlark.NoneType, starlark.Bool:
		return 0
	case starlark.Int, starlark.Float:
		return 1
	case starlark.String:
		return 2
	case starlark.Tuple:
		return 3
	case Message:
		return 4
	}
	return 5
}

func sortedEntries(d *starlark.Dict) (entries []starlark.Tuple, wereSorted bool) {
	return sortBy(d.Items(), func(a, b starlark.Tuple) int { return order(a[0], b[0]) })
}

func sortedMembers(s *starlark.Set) (members []Value, wereSorted bool) {
	return sortBy(contents(s), order)
}

func sortBy[T any](items []T, compare func(a, b T) int) (sorted []T, wereSorted bool) {
	if wereSorted = slices.IsSortedFunc(items, compare); !wereSorted {
		slices.SortFunc(items, compare)
	}
	return items, wereSorted
}
