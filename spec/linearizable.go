package spec

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// A specification says what operations would do if they ran one at a time.
type specification struct {
	template   *template        // with a rule for each operation; nil for the register
	operations map[string]*rule // by name
	at         *script.Site
}

// registerArguments are those of each operation of a register, in order, besides key.
var registerArguments = map[string][]string{"get": nil, "put": {"value"}, "cas": {"new", "old"}}

func (f *file) readSpecification(p pair) *specification {
	if len(f.calls) == 0 {
		f.failf(p.key, `no node has an operation to check; write call("get") and answer(result) in its rules`)
	}
	if p.value.Kind == yaml.MappingNode {
		return f.readOwnSpecification(p)
	}
	if p.value.Kind != yaml.ScalarNode || p.value.Value != "register" {
		f.failf(p.value, "linearizable takes the word register, or the keys variables and operations")
	}
	for _, c := range f.calls {
		wanted, known := registerArguments[c.name]
		given := slices.DeleteFunc(slices.Sorted(slices.Values(c.arguments)), func(name string) bool { return name == "key" })
		if c.name != "" && (!known || !c.open && !slices.Equal(given, wanted)) {
			c.at.Failf(`a register has call("get"), call("put", value=...) and call("cas", old=..., new=...), each with a key=... if you wish; for others, write a specification of your own`)
		}
	}
	return &specification{}
}

func (f *file) readOwnSpecification(p pair) *specification {
	s, scope := f.keyed(p.value, specificationKeys), f.observerScope()
	t := newTemplate("the specification", scope)
	f.readVariables(t, scope, s.get("variables"))
	scope.Self, scope.Variables, scope.Receiving = true, t.variables, true
	own := &specification{template: t, operations: map[string]*rule{}, at: f.site(p.key)}
	for _, operation := range f.limited(s.need("operations"), "operations") {
		r := &rule{name: operation.name, where: "operation " + operation.name, at: f.site(operation.key), receiving: true}
		before := len(scope.Uses.Code)
		r.actions = []script.Expr{scope.Block(f.statements(operation.value))}
		r.code = slices.Clip(scope.Uses.Code[before:])
		t.rules, own.operations[r.name] = append(t.rules, r), r
	}
	f.checkFields(t)
	for _, c := range f.calls {
		if c.name != "" && own.operations[c.name] == nil {
			c.at.Failf("the specification has no operation %q%s", c.name, script.Suggest(c.name, slices.Collect(maps.Keys(own.operations))))
		}
	}
	return own
}

func (s *system) defineLinearizable(*host, *property) model.Property {
	s.failf(s.root, "linearizable cannot be checked yet")
	return model.Property{}
}
