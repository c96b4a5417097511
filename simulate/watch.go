package simulate

import (
	"slices"

	"dq/invariants"
	"dq/model"
)

// A watcher follows a model's own properties along a run.
type watcher struct {
	nodes []*model.Node
	// open are those that any state may still settle: always, eventually and sometimes.
	open    []*model.Property
	finally []*model.Property
	// read has what each open property last read of each host.
	read map[*model.Property][]any
}

func newWatcher(m *model.Model) *watcher {
	w := &watcher{read: map[*model.Property][]any{}}
	for i := range m.Properties {
		switch p := &m.Properties[i]; p.Kind {
		case model.Constraint: // it bounds only the checker
		case model.Finally:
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
func (w *watcher) unchanged(p *model.Property, n *model.Node) bool {
	if p.Reads == nil || n == nil {
		return false
	}
	if w.read[p] == nil {
		w.read[p] = make([]any, len(w.nodes))
	}
	last, now := &w.read[p][n.ID], p.Reads(n)
	_, isText := now.(string)
	same := isText && *last == now
	*last = now
	return same
}

// judge judges the state after a step of some host, or of all if nil, that began in some tick.
func (e *engine) judge(tick int64, stepped *model.Node) {
	e.watcher.open = slices.DeleteFunc(e.watcher.open, func(p *model.Property) bool {
		if e.watcher.unchanged(p, stepped) {
			return false
		}
		holds := e.holds(p)
		if p.Kind != model.Always {
			return holds
		}
		if !holds {
			e.failOwn(p, tick)
		}
		return !holds
	})
}

// judgeRest judges the state in which nothing more can happen.
func (e *engine) judgeRest(tick int64) {
	w := e.watcher
	for i := range e.model.Properties {
		p := &e.model.Properties[i]
		if p.Kind == model.Eventually && slices.Contains(w.open, p) || slices.Contains(w.finally, p) && !e.holds(p) {
			e.failOwn(p, tick)
		}
	}
	w.open, w.finally = slices.DeleteFunc(w.open, func(p *model.Property) bool { return p.Kind == model.Eventually }), nil
}

func (e *engine) failOwn(p *model.Property, tick int64) {
	v, err := invariants.FailedIn(p, e.watcher.nodes)
	if err != nil {
		panic(halt{err})
	}
	e.fail(v, tick)
}

func (e *engine) holds(p *model.Property) bool {
	holds, err := p.Eval(e.watcher.nodes)
	if err != nil {
		panic(halt{err})
	}
	return holds
}

func (w *watcher) unreached() (names []string) {
	for _, p := range w.open {
		if p != nil && p.Kind != model.Always {
			names = append(names, p.Name)
		}
	}
	return names
}
