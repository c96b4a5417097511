package spec

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// A property is a compiled condition on all the nodes.
type property struct {
	name, where string
	kind        model.PropertyKind
	condition   string // on one line
	test        script.Test
	attributes  []string // all that it can read of a node
	names       []script.Use
}

func (f *file) readProperties(properties, constraints *yaml.Node) {
	views := names{}
	for i, e := range f.entries {
		if f.constants[e.name] == nil {
			views[e.name] = func(frame *script.Frame) script.Value {
				h := hostOf(frame)
				if g := h.system.groups[i]; e.count != nil {
					return h.viewed[g.first : g.first+g.count]
				}
				return h.viewed[h.system.groups[i].first]
			}
		}
	}
	views["nodes"] = func(frame *script.Frame) script.Value { return hostOf(frame).viewed }
	for _, p := range f.limited(properties, "properties") {
		f.try(func() {
			if slices.Contains(propertyKeys, p.name) && p.value.Kind != yaml.MappingNode {
				f.failf(p.key, `a property needs a name; write "NAME:" and under it "%s: CONDITION"`, p.name)
			}
			if p.value.Kind != yaml.MappingNode || len(p.value.Content) != 2 {
				f.failf(p.key, "a property has exactly one of the keys %s", strings.Join(propertyKeys, ", "))
			}
			condition := f.keyed(p.value, propertyKeys).pairs[0]
			f.readProperty(views, p.name, p.key, model.PropertyKind(slices.Index(propertyKeys, condition.name)), condition.value)
		})
	}
	if constraints != nil && constraints.Kind == yaml.MappingNode {
		for _, p := range f.limited(constraints, "constraints") {
			f.try(func() { f.readProperty(views, p.name, p.key, model.Constraint, p.value) })
		}
	} else if constraints != nil {
		f.readProperty(views, oneLine(constraints.Value), constraints, model.Constraint, constraints)
	}
}

func (f *file) readProperty(views names, name string, key *yaml.Node, kind model.PropertyKind, condition *yaml.Node) {
	scope := f.scope(views)
	p := &property{name: name, where: "property " + name, kind: kind, test: scope.Test(f.source(condition)), names: scope.Uses.Names}
	p.condition = oneLine(condition.Value)
	if slices.Contains([]string{"", model.MutualExclusion, model.Deadlock, model.Starvation}, name) ||
		slices.ContainsFunc(f.properties, func(other *property) bool { return other.name == name }) {
		f.failf(key, "the name %q is taken; give this another", name)
	}
	known := slices.Collect(maps.Keys(facts))
	for _, t := range f.templates {
		known = append(known, t.variables...)
	}
	for _, use := range scope.Uses.Attributes {
		if !slices.Contains(known, use.Name) && !f.fields[use.Name] && !f.anyField && use.Name != script.SenderField {
			use.At.Failf("no node has a variable %q%s", use.Name, script.Suggest(use.Name, known))
		}
	}
	uses := scope.Uses.Attributes
	if scope.Uses.Calls {
		uses = append(uses, f.functionUses.Attributes...)
	}
	for _, use := range uses {
		p.attributes = append(p.attributes, use.Name)
	}
	slices.Sort(p.attributes)
	p.attributes = slices.Compact(p.attributes)
	f.properties = append(f.properties, p)
}
