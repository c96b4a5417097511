package linear

import (
	"slices"

	"dq/internal/engine"
)

// A Monitor keeps, in place of a history, the possibilities that the history allows. It is plain
// data, which a search copies and compares, and two histories that allow the same possibilities
// give equal Monitors. Its size can double with each operation that is open on one key.
type Monitor struct {
	// open is the only mention of hosts, so that renaming them reorders nothing.
	open    map[engine.ID]place
	objects map[string]*object // by key; one that is as it began is left out
	verdict verdict
}

type verdict uint8

const (
	explained verdict = iota
	violated
	givenUp
)

// A place is where a host's open operation is kept.
type place struct {
	key string
	// column is an index in object.open. Of operations that are interchangeable, each has the first's.
	column int
}

// NewMonitor returns the monitor of an empty history.
func NewMonitor() Monitor {
	return Monitor{open: map[engine.ID]place{}, objects: map[string]*object{}}
}

// Violated reports whether some answer so far had no explanation.
func (m *Monitor) Violated() bool { return m.verdict == violated }

// GiveUp frees the monitor's memory, and makes it ignore all further events.
func (m *Monitor) GiveUp() { m.stop(givenUp) }

func (m *Monitor) stop(v verdict) {
	*m = NewMonitor()
	m.verdict = v
}

// Observe takes the next event of a history, in which each host has one operation open at most.
// It panics at an operation that the specification does not have, and gives up past maxPossibilities.
func (m *Monitor) Observe(spec *Spec, host engine.ID, event engine.OperationEvent) {
	if m.verdict != explained {
		return
	}
	at := m.open[host]
	if event.Kind == engine.Called {
		at = m.call(spec, host, event.Operation)
	} else {
		m.end(spec, host, event)
	}
	o := m.objects[at.key]
	completed := o.complete(spec)
	switch {
	case !completed:
		m.GiveUp()
	case len(o.possible) == 0:
		m.stop(violated)
	case o.isInitial(spec):
		delete(m.objects, at.key)
	}
	for h, p := range m.open {
		for p.key == at.key && p.column > 0 && o.interchangeable(p.column-1, p.column) {
			p.column--
		}
		m.open[h] = p
	}
}

func (m *Monitor) call(spec *Spec, host engine.ID, op engine.Operation) place {
	key := spec.parse(op).key
	if m.objects[key] == nil {
		m.objects[key] = &object{possible: []possibility{{state: spec.Initial}}}
	}
	at := place{key, m.objects[key].addColumn(op)}
	m.shift(key, at.column, +1)
	m.open[host] = at
	return at
}

func (m *Monitor) end(spec *Spec, host engine.ID, event engine.OperationEvent) {
	at := m.open[host]
	o := m.objects[at.key]
	if event.Kind == engine.Answered {
		o.possible = slices.DeleteFunc(o.possible, func(p possibility) bool { return p.results[at.column] != event.Result })
	} else if spec.parse(o.open[at.column]).kind != get {
		o.abandon(at.column)
	}
	o.dropColumn(at.column)
	delete(m.open, host)
	m.shift(at.key, at.column+1, -1)
}

// shift moves the places from a column on.
func (m *Monitor) shift(key string, from, by int) {
	for h, p := range m.open {
		if p.key == key && p.column >= from {
			m.open[h] = place{key, p.column + by}
		}
	}
}

// allowed lists, in order, the answers that a host's open operation could have now.
func (m *Monitor) allowed(host engine.ID) []engine.Value {
	at := m.open[host]
	var results []engine.Value
	for _, p := range m.objects[at.key].possible {
		if p.results[at.column] != notYet {
			results = append(results, p.results[at.column])
		}
	}
	slices.Sort(results)
	return slices.Compact(results)
}
