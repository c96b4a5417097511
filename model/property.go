package model

import (
	"fmt"
	"slices"
)

// PropertyKind says when a property's condition must be true.
type PropertyKind uint8

const (
	// Always holds in every state.
	Always PropertyKind = iota
	// Finally holds in every state at rest, where nothing more can happen.
	Finally
	// Eventually holds somewhere in every run that comes to rest or goes on fairly for ever.
	Eventually
	// Sometimes holds in at least one state.
	Sometimes
	// Constraint bounds the search: a state where it is false is neither counted nor expanded.
	Constraint
)

func (k PropertyKind) String() string {
	return [...]string{"always", "finally", "eventually", "sometimes", "constraint"}[k]
}

// The properties that every lock has.
const (
	MutualExclusion = "mutual-exclusion"
	Deadlock        = "deadlock"
	Starvation      = "starvation"
)

// A Property is a named condition on the hosts.
type Property struct {
	Name string
	Kind PropertyKind
	// Holds evaluates the condition. It must not change the nodes, and may be
	// called from several goroutines.
	Holds func(nodes []*Node) bool
	// Reads is optional, for speed. It returns a plain value with all that Holds
	// reads of one node. The checker then evaluates Holds once for each combination
	// of those values, and may skip orders of the steps that change none.
	Reads func(n *Node) any
	// Explain is optional. It says in a clause what is wrong with a state in which
	// an always or finally condition is false, for the last line of a trace.
	Explain func(nodes []*Node) string
}

// Eval evaluates the property, and turns a panic into a *Fault.
func (p *Property) Eval(nodes []*Node) (holds bool, err error) {
	defer catch(&err, func() string { return "property " + p.Name })
	return p.Holds(nodes), nil
}

// Explanation calls Explain, which must be set, and turns a panic into a *Fault.
func (p *Property) Explanation(nodes []*Node) (text string, err error) {
	defer catch(&err, func() string { return "property " + p.Name })
	return p.Explain(nodes), nil
}

func checkProperties(properties []Property) error {
	names := []string{MutualExclusion, Deadlock, Starvation}
	for _, p := range properties {
		if p.Name == "" || p.Holds == nil || p.Kind > Constraint {
			return fmt.Errorf("property %q needs a Name, a Kind and a Holds function", p.Name)
		}
		if slices.Contains(names, p.Name) {
			return fmt.Errorf("the property name %q is taken", p.Name)
		}
		names = append(names, p.Name)
	}
	return nil
}
