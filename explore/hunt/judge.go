package hunt

import (
	"bytes"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
)

// admitted reports whether the state is within the model's constraints. If not, the
// walk ends in the state before it.
func (w *walker) admitted() bool {
	for _, p := range w.set.Constraints {
		var holds bool
		if holds, w.end.fault = p.Eval(w.world.Nodes); !holds {
			if w.end.fault == nil {
				w.coverage.cutBy[p.Name] = true
				w.end.length = max(w.end.length-1, 0)
			}
			return false
		}
	}
	return true
}

func (w *walker) activity() (invariants.Activity, error) {
	if w.inFlight > 0 || w.progressing > 0 || w.someStepChangesItsHost() {
		return invariants.Busy, nil
	}
	return invariants.ActivityOf(w.world)
}

// someStepChangesItsHost tries one of the protocol's steps on a copy of its host,
// which is far cheaper than comparing whole states. False settles nothing.
func (w *walker) someStepChangesItsHost() (changes bool) {
	defer func() { _ = recover() }() // ActivityOf reports the fault
	for id, moves := range w.own {
		for _, move := range moves {
			if move.Kind == engine.OwnMove || move.Kind == engine.TimerMove && !w.world.InFlight() {
				n := w.world.Nodes[id]
				twin, err := n.Clone()
				return err == nil && twin.Do(new(engine.Effects), move, engine.Message{}, w.Scope.Grain) == nil &&
					!bytes.Equal(n.AppendState(nil), twin.AppendState(nil))
			}
		}
	}
	return false
}

// judge tests the present state, and reports whether the walk goes on.
func (w *walker) judge() bool {
	if w.end.length == 0 && !w.admitted() {
		return false
	}
	quiet := w.inFlight == 0 && w.progressing == 0
	if len(w.set.Own) > 0 || quiet && w.waiting > 0 || invariants.Collides(w.model, w.transmitting) {
		if w.end.violation, w.end.fault = w.set.Nodes(w.model, w.world.Nodes, w.activity); w.end.fault == nil {
			w.end.fault = w.judgeGoals(quiet)
		}
	}
	if w.audit != nil {
		w.audit.visit(w)
	}
	return !w.end.failed()
}

// judgeGoals evaluates the properties that some state has to reach.
func (w *walker) judgeGoals(quiet bool) (err error) {
	for i, p := range w.set.Own {
		if w.reached[i] || p.Kind != engine.Eventually && p.Kind != engine.Sometimes {
			continue
		}
		if w.reached[i], err = p.Eval(w.world.Nodes); err != nil {
			return err
		}
		if w.reached[i] {
			w.coverage.reached[i] = true
		} else if p.Kind == engine.Eventually && quiet && w.outranks(p) {
			a, err := w.activity()
			if err != nil {
				return err
			} else if a == invariants.AtRest {
				w.end.violation = invariants.Failed(p)
			}
		}
	}
	return nil
}

// outranks reports whether a violation of p would be reported before the one found in this state, if any.
func (w *walker) outranks(p *engine.Property) bool {
	if w.end.violation == nil {
		return true
	}
	order := w.set.Names()
	return slices.Index(order, p.Name) < slices.Index(order, w.end.violation.Property)
}
