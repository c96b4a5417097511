package invariants

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dq/internal/engine"
	"dq/model"
)

// A MisfitError names the first step of a run that the model does not allow, or in
// which the model has a fault.
type MisfitError struct {
	Step  int // from 1; 0 is start-up
	Cause error
}

func (e *MisfitError) Error() string { return fmt.Sprintf("step %d: %v", e.Step, e.Cause) }

func (e *MisfitError) Unwrap() error { return e.Cause }

// Run replays a run on the plain model, and returns its first violation, or nil,
// and the number of steps that lead to it. A run that does not fit gives a *MisfitError.
func (s Set) Run(m *model.Model, scope model.Scope, run engine.Run) (v *Violation, steps int, err error) {
	j := judge{Set: s, reached: map[*engine.Property]bool{}}
	if v, err = j.replay(m, scope, run); err != nil {
		err = &MisfitError{j.steps, err}
	}
	return v, j.steps, err
}

type judge struct {
	Set
	steps   int
	reached map[*engine.Property]bool
	// Within the loop:
	first   string                 // its first state
	waiting []int                  // the hosts that have waited throughout
	owed    map[engine.Action]bool // the forced actions enabled throughout and not taken
}

func (j *judge) replay(m *model.Model, scope model.Scope, run engine.Run) (*Violation, error) {
	w, err := engine.Initial(m, scope, run.Start)
	if err != nil {
		return nil, err
	}
	for {
		if v, err := j.visit(w, j.steps == len(run.Moves)); v != nil || err != nil {
			return v, err
		}
		if j.steps == len(run.Moves) {
			break
		}
		move := run.Moves[j.steps]
		if j.steps++; j.steps > len(run.Moves)-run.Loop {
			if err := j.visitLoop(w); err != nil {
				return nil, err
			}
		}
		if move.Kind == engine.StartMove {
			return nil, fmt.Errorf("%w: the host has already started", engine.ErrNotEnabled)
		}
		if err := w.Apply(move); err != nil {
			return nil, err
		}
		delete(j.owed, scope.Action(move, w.Taken))
	}
	if run.Loop == 0 {
		return nil, nil
	}
	return j.closeLoop(w)
}

func (j *judge) visit(w *engine.World, last bool) (*Violation, error) {
	v, err := j.State(w)
	if err != nil {
		return nil, err
	}
	order := j.Names()
	for _, p := range j.Own {
		if p.Kind != engine.Eventually || j.reached[p] {
			continue
		}
		if j.reached[p], err = p.Eval(w.Nodes); err != nil {
			return nil, err
		}
		if j.reached[p] || !last || v != nil && slices.Index(order, v.Property) < slices.Index(order, p.Name) {
			continue
		}
		if a, err := ActivityOf(w); err != nil {
			return nil, err
		} else if a == AtRest {
			v = Failed(p)
		}
	}
	return v, nil
}

func (j *judge) visitLoop(w *engine.World) error {
	moves, err := w.Moves()
	if err != nil {
		return err
	}
	enabled := map[engine.Action]bool{}
	for _, m := range moves {
		if m.Kind.Forced(w.InFlight()) {
			enabled[w.Scope.Action(m, w.MessageOf(m))] = true
		}
	}
	if j.owed == nil {
		j.owed, j.waiting = enabled, InPhase(w.Nodes, engine.Waiting)
		j.first, err = canonicalKey(w)
	}
	maps.DeleteFunc(j.owed, func(a engine.Action, _ bool) bool { return !enabled[a] })
	j.waiting = slices.DeleteFunc(j.waiting, func(id int) bool { return w.Nodes[id].Phase != engine.Waiting })
	return err
}

func (j *judge) closeLoop(w *engine.World) (*Violation, error) {
	if key, err := canonicalKey(w); err != nil {
		return nil, err
	} else if key != j.first {
		return nil, errors.New("the loop does not return to its first state")
	}
	if len(j.owed) > 0 {
		return nil, nil
	}
	for _, p := range j.Own {
		if p.Kind == engine.Eventually && !j.reached[p] {
			return Failed(p), nil
		}
	}
	if j.Starvation && len(j.waiting) > 0 {
		return Starved(w.Model, j.waiting), nil
	}
	return nil, nil
}

// canonicalKey lets a loop close although it changes what no longer matters.
func canonicalKey(w *engine.World) (string, error) {
	view := *w
	view.Nodes = make([]*engine.Node, len(w.Nodes))
	for id, n := range w.Nodes {
		clone, err := n.Clone()
		if err != nil {
			return "", err
		}
		clone.Canonical()
		view.Nodes[id] = clone
	}
	return view.Key()
}
