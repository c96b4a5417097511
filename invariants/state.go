package invariants

import (
	"dq/internal/engine"
	"dq/model"
)

// Activity is how much can still happen in a state. Faults, steps that change
// nothing and the polls of a loop that cannot fall through count for nothing.
type Activity uint8

const (
	// AtRest means that nothing more can happen.
	AtRest Activity = iota
	// Quiet means that only the environment can act. A host that waits here is deadlocked.
	Quiet
	// Busy means that the protocol can act.
	Busy
)

// ActivityOfMove is what an enabled move that changes the state adds to its activity.
func ActivityOfMove(kind engine.MoveKind, spinning bool) Activity {
	switch {
	case kind.Class() == engine.FaultClass || kind == engine.PollMove && spinning:
		return AtRest
	case kind.Class() == engine.EnvironmentClass:
		return Quiet
	}
	return Busy
}

// ActivityOf tries a state's moves to see how much can still happen.
func ActivityOf(w *engine.World) (Activity, error) {
	// Only a message to the host itself can be put back by its own receipt.
	if w.InFlightBetweenHosts() {
		return Busy, nil
	}
	moves, err := w.Moves()
	if err != nil {
		return AtRest, err
	}
	activity, key := AtRest, ""
	for _, m := range moves {
		adds := ActivityOfMove(m.Kind, m.Kind == engine.PollMove && w.Nodes[m.Host].Spinning())
		if adds <= activity {
			continue
		}
		if key == "" {
			if key, err = w.Key(); err != nil {
				return AtRest, err
			}
		}
		var keyErr error
		err = w.EachOutcome(m, func(_ engine.Move, next *engine.World) bool {
			var nextKey string
			if nextKey, keyErr = next.Key(); nextKey != key {
				activity = adds
			}
			return keyErr == nil && activity != adds
		})
		if err == nil {
			err = keyErr
		}
		if err != nil || activity == Busy {
			break
		}
	}
	return activity, err
}

// Admits reports whether the hosts satisfy every constraint.
func (s Set) Admits(nodes []*engine.Node) (bool, error) {
	for _, p := range s.Constraints {
		if holds, err := p.Eval(nodes); !holds {
			return false, err
		}
	}
	return true, nil
}

// State returns the first violation that shows in one state, or nil: of mutual
// exclusion, an always or finally property, or freedom from deadlock.
func (s Set) State(w *engine.World) (*Violation, error) {
	return s.Nodes(w.Model, w.Nodes, func() (Activity, error) { return ActivityOf(w) })
}

// Nodes is State for a driver that keeps its own channels. It calls activity
// only when the answer matters.
func (s Set) Nodes(m *model.Model, nodes []*engine.Node, activity func() (Activity, error)) (*Violation, error) {
	if s.MutualExclusion {
		if hosts := InPhase(nodes, engine.Transmitting); Collides(m, len(hosts)) {
			return Collision(m, hosts), nil
		}
	}
	for _, p := range s.Own {
		switch p.Kind {
		case engine.Finally:
			if a, err := activity(); err != nil {
				return nil, err
			} else if a != AtRest {
				continue
			}
			fallthrough
		case engine.Always:
			if holds, err := p.Eval(nodes); err != nil {
				return nil, err
			} else if !holds {
				return FailedIn(p, nodes)
			}
		}
	}
	if hosts := InPhase(nodes, engine.Waiting); s.Deadlock && len(hosts) > 0 {
		if a, err := activity(); err != nil || a == Busy {
			return nil, err
		}
		return Deadlocked(m, hosts), nil
	}
	return nil, nil
}
