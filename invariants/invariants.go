// Package invariants says what it means for a state or a run of a model to
// violate a property. Every driver judges by these definitions.
package invariants

import (
	"fmt"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/linear"
	"dq/internal/words"
	"dq/model"
)

// A Set is the properties chosen for checking.
type Set struct {
	MutualExclusion, Deadlock, Starvation bool
	// Own are the model's chosen properties, in its order. Constraints always apply.
	Own, Constraints []*engine.Property
}

// Select returns the named properties of a model, or all of them if names is empty.
func Select(m *model.Model, names []string) (Set, error) {
	var valid []string
	chosen := func(name string) bool {
		valid = append(valid, name)
		return len(names) == 0 || slices.Contains(names, name)
	}
	var s Set
	if m.Lock {
		s = Set{MutualExclusion: chosen(engine.MutualExclusion), Deadlock: chosen(engine.Deadlock), Starvation: chosen(engine.Starvation)}
	}
	for i := range m.Properties {
		if p := &m.Properties[i]; p.Kind == engine.Constraint {
			s.Constraints = append(s.Constraints, p)
		} else if chosen(p.Name) {
			s.Own = append(s.Own, p)
		}
	}
	for _, name := range names {
		if len(valid) == 0 {
			return Set{}, fmt.Errorf("%s has no property %q, nor any other", m.Name, name)
		} else if !slices.Contains(valid, name) {
			return Set{}, fmt.Errorf("%s has no property %q; it has %s", m.Name, name, strings.Join(valid, ", "))
		}
	}
	return s, nil
}

// Within returns the properties that a scope can decide, and names the others. On any
// network no message need arrive, so only what must never happen, or can, is left.
func (s Set) Within(scope *model.Scope) (decidable Set, others []string) {
	if !scope.Any {
		return s, nil
	}
	decidable = Set{MutualExclusion: s.MutualExclusion, Constraints: s.Constraints}
	for _, p := range s.Own {
		if p.Kind == engine.Always || p.Kind == engine.Sometimes {
			decidable.Own = append(decidable.Own, p)
		}
	}
	kept := decidable.Names()
	return decidable, slices.DeleteFunc(s.Names(), func(name string) bool { return slices.Contains(kept, name) })
}

// Names lists the properties, in the order that settles ties between violations.
func (s Set) Names() []string {
	names := []string{}
	if s.MutualExclusion {
		names = append(names, engine.MutualExclusion)
	}
	for _, p := range s.Own {
		names = append(names, p.Name)
	}
	if s.Deadlock {
		names = append(names, engine.Deadlock)
	}
	if s.Starvation {
		names = append(names, engine.Starvation)
	}
	return names
}

// Collides reports whether so many transmitters violate mutual exclusion.
func Collides(m *model.Model, transmitting int) bool { return transmitting > m.Capacity }

// A Violation says what is violated, and by whom.
type Violation struct {
	Property string `json:"property"`
	Hosts    []int  `json:"hosts,omitempty"`
	Text     string `json:"text"` // a clause, such as "host 0 and host 1 transmit at once"
	// History, for linearizability, has the operations that led to the violation, if they are known.
	History *linear.Violation `json:"-"`
	// Also are the other properties that the same state violates.
	Also []*Violation `json:"also,omitempty"`
}

// Collision is the violation of mutual exclusion by some transmitting hosts.
func Collision(m *model.Model, hosts []int) *Violation {
	return &Violation{Property: engine.MutualExclusion, Hosts: hosts, Text: hostList(m, hosts) + " transmit at once"}
}

// Deadlocked is the deadlock of some waiting hosts.
func Deadlocked(m *model.Model, hosts []int) *Violation {
	return &Violation{Property: engine.Deadlock, Hosts: hosts, Text: waitText(m, hosts) + ", and the protocol has no step left to take"}
}

// Starved is the starvation of some waiting hosts.
func Starved(m *model.Model, hosts []int) *Violation {
	return &Violation{Property: engine.Starvation, Hosts: hosts, Text: waitText(m, hosts) + " for ever, though the run is fair"}
}

// Failed is the violation of one of a model's own properties.
func Failed(p *engine.Property) *Violation {
	if p.Whenever != nil {
		return &Violation{Property: p.Name, Text: "its whenever has held, and its eventually never follows in this run"}
	}
	return &Violation{Property: p.Name, Text: map[engine.PropertyKind]string{
		engine.Always:     "it must always hold, and is false here",
		engine.Finally:    atRestWords + ", and it is false",
		engine.Eventually: "it never holds in this run",
		engine.Sometimes:  "no run reaches a state where it holds",
	}[p.Kind]}
}

// Why a finally property had to hold. An explanation that begins with the first gets the second in a trap.
const (
	atRestWords  = "nothing more can happen"
	trappedWords = "the system keeps coming back to this state"
)

// FailedIn is Failed, in the property's own words if it has any for this state.
func FailedIn(p *engine.Property, nodes []*engine.Node) (v *Violation, err error) {
	v = Failed(p)
	if p.Explain != nil && (p.Kind == engine.Always || p.Kind == engine.Finally) {
		v.Text, err = p.Explanation(nodes)
	}
	return v, err
}

// First returns the violation that is reported, of some that show in one state, with the others in its Also.
func (s Set) First(violations []*Violation) *Violation {
	if len(violations) == 0 {
		return nil
	}
	order := s.Names()
	slices.SortStableFunc(violations, func(a, b *Violation) int { return slices.Index(order, a.Property) - slices.Index(order, b.Property) })
	first := *violations[0]
	first.Also = append(first.Also, violations[1:]...)
	return &first
}

// InPhase lists the hosts that are in a phase.
func InPhase(nodes []*engine.Node, phase engine.Phase) []int {
	var hosts []int
	for _, n := range nodes {
		if n.Phase == phase {
			hosts = append(hosts, n.ID)
		}
	}
	return hosts
}

func waitText(m *model.Model, hosts []int) string {
	if len(hosts) == 1 {
		return hostList(m, hosts) + " waits"
	}
	return hostList(m, hosts) + " wait"
}

func hostList(m *model.Model, hosts []int) string {
	const shown = 8
	var names []string
	for _, id := range hosts[:min(len(hosts), shown)] {
		names = append(names, m.HostName(id))
	}
	if len(hosts) > shown {
		names = append(names, fmt.Sprintf("%d more", len(hosts)-shown))
	}
	return words.And(names)
}
