package linear

import (
	"cmp"
	"slices"
	"strings"

	"dq/internal/engine"
)

// maxPossibilities bounds the work of a Monitor on one event.
const maxPossibilities = 50_000

// An object is what a Monitor knows of one key.
type object struct {
	open     []engine.Operation // sorted; of equal ones, the one called first comes first
	possible []possibility      // sorted; none covers another
}

// A possibility is one way in which the history so far may have gone.
type possibility struct {
	state     string
	results   []engine.Value     // for each open operation
	abandoned []engine.Operation // sorted; those that may yet take effect
}

// notYet is the result of an open operation that has not taken effect.
const notYet engine.Value = ""

func (p possibility) clone() possibility {
	return possibility{p.state, slices.Clone(p.results), slices.Clone(p.abandoned)}
}

func comparePossibilities(a, b possibility) int {
	if c := cmp.Or(cmp.Compare(a.state, b.state), slices.Compare(a.results, b.results)); c != 0 {
		return c
	}
	return slices.CompareFunc(a.abandoned, b.abandoned, engine.Operation.Compare)
}

func (o *object) isInitial(spec *Spec) bool {
	return len(o.open) == 0 && len(o.possible) == 1 && o.possible[0].state == spec.Initial && len(o.possible[0].abandoned) == 0
}

func (o *object) addColumn(op engine.Operation) (column int) {
	for column < len(o.open) && o.open[column].Compare(op) <= 0 {
		column++
	}
	o.open = slices.Insert(o.open, column, op)
	for i := range o.possible {
		o.possible[i].results = slices.Insert(o.possible[i].results, column, notYet)
	}
	return column
}

func (o *object) dropColumn(column int) {
	o.open = slices.Delete(o.open, column, column+1)
	for i := range o.possible {
		o.possible[i].results = slices.Delete(o.possible[i].results, column, column+1)
	}
}

// abandon lets an operation take effect later, wherever it has not yet.
func (o *object) abandon(column int) {
	for i := range o.possible {
		if p := &o.possible[i]; p.results[column] == notYet {
			p.abandoned = append(p.abandoned, o.open[column])
			slices.SortFunc(p.abandoned, engine.Operation.Compare)
		}
	}
}

// interchangeable reports whether swapping two open operations would change nothing.
func (o *object) interchangeable(i, j int) bool {
	return o.open[i] == o.open[j] && !slices.ContainsFunc(o.possible, func(p possibility) bool {
		p = p.clone()
		p.results[i], p.results[j] = p.results[j], p.results[i]
		_, found := slices.BinarySearchFunc(o.possible, p, comparePossibilities)
		return !found
	})
}

// complete adds every possibility that follows when more operations take effect, unless there are too many.
func (o *object) complete(spec *Spec) bool {
	found := possibilitySet{}
	queue := slices.DeleteFunc(o.possible, func(p possibility) bool { return !found.add(p) })
	for i := 0; i < len(queue); i++ {
		for _, next := range o.successors(spec, queue[i]) {
			if found.add(next) {
				queue = append(queue, next)
			}
		}
		if len(queue) > maxPossibilities {
			return false
		}
	}
	o.possible = nil
	for _, group := range found {
		o.possible = append(o.possible, group...)
	}
	slices.SortFunc(o.possible, comparePossibilities)
	return true
}

func (o *object) successors(spec *Spec, p possibility) (all []possibility) {
	for i, op := range o.open {
		if p.results[i] == notYet {
			next, a := p.clone(), spec.parse(op)
			next.state, next.results[i] = spec.apply(p.state, &a)
			all = append(all, next)
		}
	}
	for i, op := range p.abandoned {
		if i == 0 || op != p.abandoned[i-1] {
			next, a := p.clone(), spec.parse(op)
			next.state, _ = spec.apply(p.state, &a)
			next.abandoned = slices.Delete(next.abandoned, i, i+1)
			all = append(all, next)
		}
	}
	return all
}

// A possibilitySet groups possibilities that differ only in their abandoned operations. An
// abandoned operation need never take effect, so one with more of them covers one with fewer.
type possibilitySet map[string][]possibility

// add reports whether p was not covered.
func (s possibilitySet) add(p possibility) bool {
	var key strings.Builder
	for _, result := range p.results {
		key.WriteString(string(result) + "\n")
	}
	key.WriteString(p.state)
	group := s[key.String()]
	if slices.ContainsFunc(group, func(q possibility) bool { return includes(q.abandoned, p.abandoned) }) {
		return false
	}
	group = slices.DeleteFunc(group, func(q possibility) bool { return includes(p.abandoned, q.abandoned) })
	s[key.String()] = append(group, p)
	return true
}

// includes reports whether part is all with some items left out.
func includes[T comparable](all, part []T) bool {
	for _, item := range all {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}
