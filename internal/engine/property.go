package engine

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"dq/internal/codec"
)

// PropertyKind says when a property's condition must be true. Package invariants gives each its meaning.
type PropertyKind uint8

// The kinds of property.
const (
	Always PropertyKind = iota
	Finally
	Eventually
	Sometimes
	Constraint
)

var propertyKindNames = map[PropertyKind]string{
	Always: "always", Finally: "finally", Eventually: "eventually", Sometimes: "sometimes", Constraint: "constraint",
}

func (k PropertyKind) String() string { return propertyKindNames[k] }

// Valid reports whether k is one of the kinds.
func (k PropertyKind) Valid() bool { return propertyKindNames[k] != "" }

// The properties that every lock has.
const (
	MutualExclusion = "mutual-exclusion"
	Deadlock        = "deadlock"
	Starvation      = "starvation"
)

// A Property is a model.Property, with its condition in one form.
type Property struct {
	Name      string
	Kind      PropertyKind
	Condition *Condition
	Whenever  *Condition // or nil
	Explain   func(nodes []*ReadOnlyNode) string
	// HistoryMonitor, if the property is linearizability, is the node whose verdict its condition reads. Otherwise it is 0.
	HistoryMonitor int
}

// Where names the property in a Bug.
func (p *Property) Where() string { return "property " + p.Name }

// A Condition is true or false of the hosts. Either it reads them directly, or it
// sees only a view of each: bytes, on which alone its answer then depends.
// Its methods let the author's panics through.
type Condition struct {
	onNodes    func(nodes []*ReadOnlyNode) bool
	appendView func(dst []byte, n *ReadOnlyNode) []byte
	onViews    func(views []string) bool
}

// OnNodes makes a condition with no views.
func OnNodes(holds func(nodes []*ReadOnlyNode) bool) *Condition { return &Condition{onNodes: holds} }

// OnViews is model.OnViews.
func OnViews[V any](view func(n *ReadOnlyNode) V, holds func(views []V) bool) *Condition {
	if text, ok := any(view).(func(*ReadOnlyNode) string); ok {
		return &Condition{
			appendView: func(dst []byte, n *ReadOnlyNode) []byte { return append(dst, text(n)...) },
			onViews:    any(holds).(func([]string) bool),
		}
	}
	c, err := codec.For(reflect.TypeFor[V]())
	return &Condition{
		appendView: func(dst []byte, n *ReadOnlyNode) []byte {
			if err != nil {
				panic(err)
			}
			s, value := scratchPool.Get().(*captureScratch), view(n)
			defer scratchPool.Put(s)
			return c.Append(&s.encoder, dst, unsafe.Pointer(&value))
		},
		onViews: func(views []string) bool {
			var decoder codec.Decoder
			values := make([]V, len(views))
			for i := range views {
				c.Load(&decoder, views[i], unsafe.Pointer(&values[i]))
			}
			return holds(values)
		},
	}
}

// OnFirst returns the condition with all but so many nodes hidden from it.
func (c *Condition) OnFirst(count int) *Condition {
	if !c.HasViews() {
		return OnNodes(func(nodes []*ReadOnlyNode) bool { return c.onNodes(nodes[:count]) })
	}
	return &Condition{
		appendView: func(dst []byte, n *ReadOnlyNode) []byte {
			if n.ID >= count {
				return dst
			}
			return c.appendView(dst, n)
		},
		onViews: func(views []string) bool { return c.onViews(views[:count]) },
	}
}

// HasViews reports whether AppendView and HoldsOfViews can be used.
func (c *Condition) HasViews() bool { return c.onNodes == nil }

// AppendView appends all that the condition sees of a node.
func (c *Condition) AppendView(dst []byte, n *Node) []byte {
	if n.memo != nil {
		return n.memo.view(c, dst, n)
	}
	return c.appendView(dst, n.ReadOnly())
}

// HoldsOfViews evaluates the condition on one view for each node.
func (c *Condition) HoldsOfViews(views []string) bool { return c.onViews(views) }

// Holds evaluates a condition of either form.
func (c *Condition) Holds(nodes []*Node) bool {
	if !c.HasViews() {
		return c.onNodes(ReadOnly(nodes))
	}
	views := make([]string, len(nodes))
	var view []byte
	for i, n := range nodes {
		view = c.AppendView(view[:0], n)
		views[i] = string(view)
	}
	return c.onViews(views)
}

// ReadOnly returns the nodes as an author's code may see them.
func ReadOnly(nodes []*Node) []*ReadOnlyNode {
	seen := make([]*ReadOnlyNode, len(nodes))
	for i, n := range nodes {
		seen[i] = n.ReadOnly()
	}
	return seen
}

// Eval evaluates the property's condition, and turns a panic into a *Bug.
func (p *Property) Eval(nodes []*Node) (holds bool, err error) {
	defer Catch(&err, p.Where)
	return p.Condition.Holds(nodes), nil
}

// Explanation calls Explain, which must be set, and turns a panic into a *Bug.
func (p *Property) Explanation(nodes []*Node) (text string, err error) {
	defer Catch(&err, p.Where)
	return p.Explain(ReadOnly(nodes)), nil
}

func checkNames(properties []Property) error {
	names := []string{MutualExclusion, Deadlock, Starvation}
	for _, p := range properties {
		if slices.Contains(names, p.Name) {
			return fmt.Errorf("the property name %q is taken", p.Name)
		}
		names = append(names, p.Name)
	}
	return nil
}
