package spec

import (
	"dq/model"
	"dq/spec/internal/script"
)

// A fact is what code can read of a node besides its variables.
type fact func(s *system, n *node, phase model.Phase) script.Value

var facts = map[string]fact{
	"number":   func(_ *system, n *node, _ model.Phase) script.Value { return script.Int(n.number) },
	"name":     func(_ *system, n *node, _ model.Phase) script.Value { return script.Text(n.name) },
	"template": func(_ *system, n *node, _ model.Phase) script.Value { return script.Text(n.template.name) },
	"peers":    func(s *system, n *node, _ model.Phase) script.Value { return tupleOf(s.peers(n)) },
	"next":     func(_ *system, n *node, _ model.Phase) script.Value { return script.Int(n.along(1)) },
	"previous": func(_ *system, n *node, _ model.Phase) script.Value { return script.Int(n.along(-1)) },
	"children": func(_ *system, n *node, _ model.Phase) script.Value { return tupleOf(n.children()) },
	"parent": func(_ *system, n *node, _ model.Phase) script.Value {
		if n.parent() == n.number {
			return script.None
		}
		return script.Int(n.parent())
	},
	"idle": inPhase(model.Idle), "waiting": inPhase(model.Waiting),
	"transmitting": inPhase(model.Transmitting), "crashed": inPhase(model.Crashed), "down": inPhase(model.Down),
}

// phaseFacts are those that change.
var phaseFacts = []string{"idle", "waiting", "transmitting", "crashed", "down"}

func inPhase(wanted model.Phase) fact {
	return func(_ *system, _ *node, phase model.Phase) script.Value { return script.Bool(phase == wanted) }
}

func tupleOf(numbers []int) script.Tuple {
	tuple := make(script.Tuple, len(numbers))
	for i, n := range numbers {
		tuple[i] = script.Int(n)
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
	// A node that runs is neither.
	delete(all, "crashed")
	delete(all, "down")
	return all
}()
