package spec

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// A property is a compiled claim about the nodes.
type property struct {
	name      string
	kind      model.PropertyKind
	condition *condition
	conjuncts []*condition // the parts of condition that and joins, to tell which is false
	whenever  *condition   // or nil
	code      []script.Code
	// specification is what a linearizable property has in place of all the above.
	specification *specification
}

// A condition is compiled code that reads the nodes and the monitors.
type condition struct {
	where      string // how errors name it
	text       string // on one line
	test       script.Test
	uses       *script.Uses
	attributes []string // all that it can read of a node
}

var propertyKinds = map[string]model.PropertyKind{
	"always": model.Always, "finally": model.Finally, "eventually": model.Eventually, "sometimes": model.Sometimes,
}

// watchedNames are those by which a condition reaches the nodes and the monitors.
func (f *file) watchedNames() names {
	all := names{}
	for i, e := range f.entries {
		if f.constants[e.name] == nil {
			all[e.name] = func(frame *script.Frame) script.Value { return hostOf(frame).viewed.entries[i] }
		}
	}
	for i, monitor := range f.monitors {
		all[monitor.name] = func(frame *script.Frame) script.Value { return hostOf(frame).viewed.monitors[i] }
	}
	all["nodes"] = func(frame *script.Frame) script.Value { return hostOf(frame).viewed.nodes }
	return all
}

func (f *file) readProperties(properties, constraints *yaml.Node) {
	watched := f.watchedNames()
	for _, p := range f.limited(properties, "properties") {
		f.try(func() { f.readProperty(watched, p) })
	}
	for _, p := range f.constraints(constraints) {
		f.try(func() { f.readConditions(watched, f.newProperty(p, model.Constraint), p.value, nil) })
	}
}

// constraints returns each with its name. One that has none is named by its code.
func (f *file) constraints(n *yaml.Node) []pair {
	if n == nil || n.Kind != yaml.ScalarNode {
		return f.limited(n, "constraints")
	}
	return []pair{{oneLine(n.Value), n, n}}
}

// propertyParts checks a property's keys. It returns the one that gives its kind, and its whenever if it has one.
func (f *file) propertyParts(p pair) (main pair, whenever *yaml.Node) {
	const shapes = "a property has one of the keys always, finally, eventually, sometimes and linearizable, or whenever with eventually"
	if p.value.Kind != yaml.MappingNode {
		if slices.Contains(propertyKeys, p.name) {
			f.failf(p.key, `a property needs a name; write "NAME:" and under it "%s: ..."`, p.name)
		}
		f.failf(p.key, shapes)
	}
	var others []pair
	for _, part := range f.keyed(p.value, propertyKeys).pairs {
		if part.name == "whenever" {
			whenever = part.value
		} else {
			others = append(others, part)
		}
	}
	if len(others) != 1 || whenever != nil && others[0].name != "eventually" {
		f.failf(p.key, shapes)
	}
	return others[0], whenever
}

func (f *file) readProperty(watched names, p pair) {
	main, whenever := f.propertyParts(p)
	if main.name == "linearizable" {
		f.newProperty(p, model.Always).specification = f.readSpecification(main)
	} else {
		f.readConditions(watched, f.newProperty(p, propertyKinds[main.name]), main.value, whenever)
	}
}

func (f *file) newProperty(named pair, kind model.PropertyKind) *property {
	if slices.Contains([]string{"", model.MutualExclusion, model.Deadlock, model.Starvation}, named.name) ||
		slices.ContainsFunc(f.properties, func(other *property) bool { return other.name == named.name }) {
		f.failf(named.key, "the name %q is taken; give this another", named.name)
	}
	p := &property{name: named.name, kind: kind}
	f.properties = append(f.properties, p)
	return p
}

func (f *file) readConditions(watched names, p *property, main, whenever *yaml.Node) {
	read := func(n *yaml.Node) *condition {
		scope, source := f.scope(watched), f.source(n)
		c := f.newCondition(p, source, scope.StrictTest(source), scope.Uses)
		f.checkAttributes(c)
		p.code = append(p.code, c.uses.Code...)
		return c
	}
	p.condition = read(main)
	if whenever != nil {
		p.whenever = read(whenever)
	}
	parts := f.source(main).Conjuncts()
	for i := 0; i < len(parts) && len(parts) > 1; i++ {
		scope := f.scope(watched)
		scope.Uses = new(script.Uses) // the file has counted these already
		p.conjuncts = append(p.conjuncts, f.newCondition(p, parts[i], scope.Test(parts[i]), scope.Uses))
	}
}

func (f *file) newCondition(p *property, source *script.Source, test script.Test, uses *script.Uses) *condition {
	c := &condition{where: "property " + p.name, text: oneLine(source.Text), test: test, uses: uses}
	attributes := uses.Attributes
	if uses.Calls {
		attributes = slices.Concat(attributes, f.globals.Uses.Attributes)
	}
	for _, use := range attributes {
		if !slices.Contains(c.attributes, use.Name) {
			c.attributes = append(c.attributes, use.Name)
		}
	}
	return c
}

// checkAttributes refuses a name after a dot that no node, monitor or message has.
func (f *file) checkAttributes(c *condition) {
	known := slices.Collect(maps.Keys(facts))
	for _, t := range f.templates {
		known = append(known, t.variables...)
	}
	for _, monitor := range f.monitors {
		known = append(known, monitor.template.variables...)
	}
	for _, use := range c.uses.Attributes {
		if !slices.Contains(known, use.Name) && !f.fields[use.Name] && !f.anyField && use.Name != script.SenderField {
			use.At.Failf("no node has a variable %q%s", use.Name, script.Suggest(use.Name, known))
		}
	}
}

func (s *system) defineProperty(h *host, p *property) model.Property {
	if p.specification != nil {
		return s.defineLinearizable(h, p)
	}
	defined := model.Property{
		Name: p.name, Kind: p.kind, Condition: s.newEvaluator(p.condition).onViews(),
		Explain: func(nodes []*model.Node) string { return s.explain(p, nodes) },
	}
	if p.whenever != nil {
		defined.Whenever = s.newEvaluator(p.whenever).onViews()
	}
	return defined
}
