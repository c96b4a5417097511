package linear

import (
	"fmt"

	"dq/internal/engine"
)

// A Watcher is a Monitor as a node of a model.
type Watcher struct {
	Spec *Spec `dq:"-"`
	Monitor
}

// Variables shows nothing, since a trace has the operations themselves.
func (*Watcher) Variables() []engine.Variable { return nil }

var errGivenUp = fmt.Errorf("the open and abandoned operations can take effect in more than %d ways, "+
	"which is too many for a search; use fewer clients", maxPossibilities)

// Watch adds a Watcher to a model, and returns the property that reads its verdict.
func Watch(m *engine.Model, name string, spec *Spec) engine.Property {
	id := m.Nodes()
	m.Monitors = append(m.Monitors, engine.Monitor{Name: name, New: func() (any, func(int, *engine.Notice)) {
		w := &Watcher{spec, NewMonitor()}
		return w, func(from int, n *engine.Notice) {
			if n.Kind != engine.Emitted {
				w.Observe(spec, engine.ID(from), n.OperationEvent)
			}
		}
	}})
	view := func(n *engine.ReadOnlyNode) verdict {
		if n.ID != id {
			return explained
		}
		return n.Host().(*Watcher).verdict
	}
	holds := func(verdicts []verdict) bool {
		if verdicts[id] == givenUp {
			panic(errGivenUp)
		}
		return verdicts[id] == explained
	}
	return engine.Property{
		Name: name, Kind: engine.Always, Condition: engine.OnViews(view, holds), HistoryMonitor: id,
		Explain: func([]*engine.ReadOnlyNode) string { return "no order of the operations explains the last answer" },
	}
}
