package simulate

import (
	"slices"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A watcher follows a model's own properties along a run.
type watcher struct {
	nodes []*engine.Node
	// open are those that any state may still settle: always, eventually and sometimes.
	open    []*engine.Property
	finally []*engine.Property
	// read has what each open property last read of each host.
	read map[*engine.Property][]string
}

func newWatcher(m *model.Model) *watcher {
	w := &watcher{read: map[*engine.Property][]string{}}
	for i := range m.Properties {
		switch p := &m.Properties[i]; p.Kind {
		case engine.Constraint: // it bounds only the checker
		case engine.Finally:
			w.finally = append(w.finally, p)
		default:
			w.open = append(w.open, p)
		}
	}
	if len(w.open)+len(w.finally) == 0 {
		return nil
	}
	return w
}

// unchanged reports whether a host's step surely left a property as it was. If
// Reads gives text, that spares an evaluation whose cost grows with the hosts.
func (w *watcher) unchanged(p *engine.Property, n *engine.Node) bool {
	if !p.Condition.HasViews() || n == nil {
		return false
	}
	if w.read[p] == nil {
		w.read[p] = make([]string, len(w.nodes))
	}
	last, now := &w.read[p][n.ID], "+"+string(p.Condition.AppendView(nil, n))
	same := *last == now
	*last = now
	return same
}

// judge judges the state after a step of some host, or of all if nil, that began in some tick.
func (e *player) judge(tick int64, stepped *engine.Node) {
	e.watcher.open = slices.DeleteFunc(e.watcher.open, func(p *engine.Property) bool {
		if e.watcher.unchanged(p, stepped) {
			return false
		}
		holds := e.holds(p)
		if p.Kind != engine.Always {
			return holds
		}
		if !holds {
			e.failOwn(p, tick)
		}
		return !holds
	})
}

// judgeRest judges the state in which nothing more can happen.
func (e *player) judgeRest(tick int64) {
	w := e.watcher
	for i := range e.model.Properties {
		p := &e.model.Properties[i]
		if p.Kind == engine.Eventually && slices.Contains(w.open, p) || slices.Contains(w.finally, p) && !e.holds(p) {
			e.failOwn(p, tick)
		}
	}
	w.open, w.finally = slices.DeleteFunc(w.open, func(p *engine.Property) bool { return p.Kind == engine.Eventually }), nil
}

func (e *player) failOwn(p *engine.Property, tick int64) {
	v, err := invariants.FailedIn(p, e.watcher.nodes)
	if err != nil {
		panic(halt{err})
	}
	e.fail(v, tick)
}

func (e *player) holds(p *engine.Property) bool {
	holds, err := p.Eval(e.watcher.nodes)
	if err != nil {
		panic(halt{err})
	}
	return holds
}

func (w *watcher) unreached() (names []string) {
	for _, p := range w.open {
		if p != nil && p.Kind != engine.Always {
			names = append(names, p.Name)
		}
	}
	return names
}
