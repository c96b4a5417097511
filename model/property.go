package model

import (
	"fmt"

	"dq/internal/engine"
)

// A Node is a host as a property sees it, read-only. It has the host's ID and its
// [Status], and its method Host returns your own struct, as in nodes[i].Host().(*myHost).
type Node = engine.ReadOnlyNode

// PropertyKind says when a property's condition must be true.
type PropertyKind = engine.PropertyKind

const (
	// Always holds in every state.
	Always = engine.Always
	// Finally holds wherever the system ends up and cannot leave, faults aside.
	Finally = engine.Finally
	// Eventually holds somewhere in every fair run, stopped or endless.
	Eventually = engine.Eventually
	// Sometimes holds in at least one state.
	Sometimes = engine.Sometimes
	// Constraint bounds the search: it does not go on from a state where this is false.
	Constraint = engine.Constraint
)

// The properties that every lock has.
const (
	MutualExclusion = engine.MutualExclusion
	Deadlock        = engine.Deadlock
	Starvation      = engine.Starvation
)

// A Property is a named condition on the hosts. It has either Holds or Condition.
// Its functions must not change the hosts, and may be called from several goroutines.
type Property struct {
	Name string
	Kind PropertyKind
	// Holds is the condition, on the hosts themselves.
	Holds func(nodes []*Node) bool
	// Condition is the faster form, which [OnViews] makes.
	Condition *Condition
	// Whenever, with the kind Eventually, asks for the condition again after every
	// state in which this is true.
	Whenever *Condition
	// Explain is optional. It says in a clause what is wrong with a state in which
	// an always or finally condition is false, for the last line of a trace.
	Explain func(nodes []*Node) string
}

// A Condition is true or false of the hosts, and sees only a view of each.
type Condition = engine.Condition

// OnViews makes a condition in two parts. View picks what matters of one host, as a
// plain value, and holds is given a copy of each host's view and nothing else. So the
// checker evaluates it once for each combination of views, and may skip orders of the
// steps that change none.
func OnViews[V any](view func(n *Node) V, holds func(views []V) bool) *Condition {
	return engine.OnViews(view, holds)
}

func (p *Property) compile() (engine.Property, error) {
	compiled := engine.Property{Name: p.Name, Kind: p.Kind, Condition: p.Condition, Whenever: p.Whenever, Explain: p.Explain}
	switch {
	case p.Name == "" || !p.Kind.Valid() || (p.Holds == nil) == (p.Condition == nil):
		return compiled, fmt.Errorf("property %q needs a Name, a Kind, and either a Holds function or a Condition", p.Name)
	case p.Whenever != nil && p.Kind != Eventually:
		return compiled, fmt.Errorf("property %q has Whenever, which goes only with the kind Eventually", p.Name)
	case p.Holds != nil:
		compiled.Condition = engine.OnNodes(p.Holds)
	}
	return compiled, nil
}
