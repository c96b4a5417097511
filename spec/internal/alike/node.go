package alike

import (
	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// number is the class of the numbers of some groups' nodes, and of nodes in no group.
func number(groups Groups) *class { return &class{traits: traits{kinds: intKind, groups: groups}} }

// inOrder is the class of a tuple of nodes or their numbers, in the order of those.
func (a *analysis) inOrder(nodes *class) *class {
	tuple := a.listOf(nodes)
	tuple.order = nodes.groups
	return tuple
}

// name reads a name that is neither local nor constant.
func (a *analysis) name(id *syntax.Ident) *class {
	name, t := script.NameOf(id), a.scope.template
	entry, isEntry := a.program.Entries[name]
	switch {
	case t == nil && name == "nodes":
		nodes := number(allGroups)
		for i, t := range a.templates {
			if !t.Monitor {
				nodes.templates |= 1 << (i % 64)
			}
		}
		return a.inOrder(nodes)
	case t != nil && name == "NODE_ID":
		if t.Uncounted {
			return a.merge(number(t.Groups), a.computed(id, intKind))
		}
		return number(t.Groups)
	case !isEntry:
		a.refuse(id, unknownCode)
	}
	node := number(entry.Group)
	if t == nil {
		node.templates = 1 << (entry.Template % 64)
	}
	if entry.Counted {
		return a.inOrder(node)
	}
	return node
}

// fact is the class of what code can read of a node besides its variables, or nil.
func (a *analysis) fact(name string, node *class) *class {
	switch name {
	case "number":
		return node
	case "next", "previous", "parent": // the nodes of a ring or a tree are never alike
		return number(0)
	case "children":
		return a.listOf(number(0))
	case "peers":
		return a.inOrder(number(allGroups))
	case "name", "template":
		return of(textKind)
	}
	return nil
}

var phaseFacts = map[string]bool{"idle": true, "waiting": true, "transmitting": true, "crashed": true, "down": true}

// dot reads a fact of self, a field of a message, or what a property reads of a node.
func (a *analysis) dot(e *syntax.DotExpr) *class {
	name, isSelf := script.NameOf(e.Name), isName(e.X, "self")
	var owner *class
	if isSelf {
		owner = number(a.scope.template.Groups)
	} else {
		owner = a.place(e.X)
	}
	fact := a.fact(name, owner)
	if phaseFacts[name] {
		fact = a.boolean(e)
		a.access(access{operation: reading}) // enter() changes it
	}
	named := Groups(0)
	a.hazard(e, misuse, "reads their names", func() Groups { return named })
	if isSelf {
		if fact == nil {
			a.refuse(e, unknownCode)
		}
		if name == "name" {
			named = owner.groups
		}
		return fact
	}
	result := new(class)
	a.when(owner, messageKind, func() { a.addPart(owner, name, result) })
	if a.scope.template != nil {
		return result
	}
	a.always(func() {
		for i, t := range a.templates {
			switch v := t.variables[name]; {
			case owner.root().templates&(1<<(i%64)) == 0:
			case v != nil:
				a.merge(result, v.class)
			case fact != nil:
				a.merge(result, fact)
				if name == "name" {
					named |= owner.root().groups & t.Groups
				}
			}
		}
	})
	return result
}
