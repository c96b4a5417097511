package spec

import (
	"go.starlark.net/starlark"

	"dq/model"
	"dq/spec/internal/script"
)

// A fact is what code can read of a node besides its variables.
type fact func(s *system, n *node, phase model.Phase) script.Value

var facts = map[string]fact{
	"number":   func(_ *system, n *node, _ model.Phase) script.Value { return starlark.MakeInt(n.number) },
	"name":     func(_ *system, n *node, _ model.Phase) script.Value { return starlark.String(n.name) },
	"template": func(_ *system, n *node, _ model.Phase) script.Value { return starlark.String(n.template.name) },
	"peers":    func(s *system, n *node, _ model.Phase) script.Value { return tupleOf(s.peers(n)) },
	"next":     func(_ *system, n *node, _ model.Phase) script.Value { return starlark.MakeInt(n.along(1)) },
	"previous": func(_ *system, n *node, _ model.Phase) script.Value { return starlark.MakeInt(n.along(-1)) },
	"children": func(_ *system, n *node, _ model.Phase) script.Value { return tupleOf(n.children()) },
	"parent": func(_ *system, n *node, _ model.Phase) script.Value {
		if n.parent() == n.number {
			return starlark.None
		}
		return starlark.MakeInt(n.parent())
	},
	"idle": inPhase(model.Idle), "waiting": inPhase(model.Waiting),
	"transmitting": inPhase(model.Transmitting), "crashed": inPhase(model.Crashed),
}

// phaseFacts are those that change.
var phaseFacts = []string{"idle", "waiting", "transmitting", "crashed"}

func inPhase(wanted model.Phase) fact {
	return func(_ *system, _ *node, phase model.Phase) script.Value { return starlark.Bool(phase == wanted) }
}

func tupleOf(numbers []int) starlark.Tuple {
	tuple := make(starlark.Tuple, len(numbers))
	for i, n := range numbers {
		tuple[i] = starlark.MakeInt(n)
	}
	return tuple
}

// selfFacts are the facts as a rule reads them.
var selfFacts = func() names {
	all := names{}
	for name, read := range facts {
		all[name] = func(frame *script.Frame) script.Value {
			h := hostOf(frame)
			return read(h.system, h.node, h.phase)
		}
	}
	all["peers"] = func(frame *script.Frame) script.Value {
		h := hostOf(frame)
		if h.peers == nil {
			h.peers = facts["peers"](h.system, h.node, h.phase)
		}
		return h.peers
	}
	delete(all, "crashed") // a node that runs has not
	return all
}()
