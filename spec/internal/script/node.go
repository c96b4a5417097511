package script

// A Node is a node as a property sees it.
type Node struct {
	Name   string
	Number int
	// Read returns a new copy of a variable or a fact.
	Read func(attribute string) (Value, error)

	known []attribute // what Read has returned since Forget
}

type attribute struct {
	name  string
	value Value
}

// Type implements [Value].
func (*Node) Type() string { return "node" }

// Forget must be called when Read's answers change, or code has changed one of them.
func (n *Node) Forget() { n.known = n.known[:0] }

func (f *Frame) attribute(at *Site, n *Node, name string) Value {
	for i := range n.known {
		if n.known[i].name == name {
			return n.known[i].value
		}
	}
	v, err := n.Read(name)
	if err != nil {
		f.Failf(at, "%s", err)
	}
	n.known = append(n.known, attribute{name, v})
	return v
}

// refuseNodeAndNumber catches a comparison that could never be true. An entry's
// name is a number in a rule, but a node in a property.
func (f *Frame) refuseNodeAndNumber(at *Site, x, y Value) {
	if is[Int](x) {
		x, y = y, x
	}
	if n, ok := x.(*Node); ok && is[Int](y) {
		f.Failf(at, "%s is a node here, and equals no number; write .number after it", n.Name)
	}
}
