package invariants

import (
	"bytes"

	"dq/internal/engine"
)

// Activity is how much can still happen in a state. Faults, steps that change
// nothing and the polls of a loop that cannot fall through count for nothing.
// More activity compares greater.
type Activity uint8

const (
	// AtRest means that nothing more can happen.
	AtRest Activity = iota
	// Quiet means that only the environment can act, so a fair run may stop here.
	Quiet
	// Busy means that the protocol can act.
	Busy
)

// ActivityOfMove is what an enabled move that changes the state adds to its activity.
func ActivityOfMove(kind engine.MoveKind, spinning bool) Activity {
	switch {
	case kind.Class() == engine.FaultClass || kind == engine.PollMove && spinning:
		return AtRest
	case !kind.Rule().Owed:
		return Quiet
	}
	return Busy
}

// ActivityOf tries a state's moves to see how much can still happen.
func ActivityOf(w *engine.World) (Activity, error) {
	// Only a message to the host itself can be put back by its own receipt.
	if w.Scope.Any || w.IsSplit() || w.InFlightBetweenHosts() {
		return Busy, nil
	}
	trial := Trial{Crashed: func(host int) bool { return w.Nodes[host].Phase == engine.Crashed }}
	activity := AtRest
	for _, n := range w.Nodes {
		own, err := trial.ActivityOfHost(n, w.Scope.Grain)
		if own == Busy || err != nil {
			return own, err
		}
		activity = max(activity, own)
	}
	if w.InFlight() {
		if changes, err := someReceiptChanges(w); changes || err != nil {
			return Busy, err
		}
	}
	return activity, nil
}

func someReceiptChanges(w *engine.World) (changes bool, err error) {
	key, err := w.Key()
	if err != nil {
		return false, err
	}
	receipts, err := w.MovesOf(func(r *engine.Rule) bool { return r.Owed && r.Handles })
	for i := 0; i < len(receipts) && !changes && err == nil; i++ {
		err = w.EachOutcome(receipts[i], func(_ engine.Move, next *engine.World) bool {
			nextKey, _ := next.Key() // a state that cannot be captured is a change
			changes = nextKey != key
			return !changes
		})
	}
	return changes, err
}

// A Trial tries a host's steps on a copy. It is reusable working memory.
type Trial struct {
	// Crashed, if it is set, says to which hosts a message would vanish, and so change nothing.
	Crashed func(host int) bool

	copies  map[int]*engine.Node // by host
	effects engine.Effects
	moves   []engine.Move
	state   []byte
}

// ActivityOfHost is how much a host can still do with no message. If no message is in
// flight and the hosts are not split, a state's activity is the greatest of its hosts'.
func (t *Trial) ActivityOfHost(n *engine.Node, grain engine.Grain) (activity Activity, err error) {
	if t.moves, err = n.Moves(t.moves[:0], grain); err != nil {
		return AtRest, err
	}
	for _, m := range t.moves {
		adds := ActivityOfMove(m.Kind, m.Kind == engine.PollMove && n.Spinning())
		if adds > activity && t.Changes(n, m, grain) {
			activity = adds
		}
	}
	return activity, nil
}

// Changes reports whether some outcome of a move that a host offers changes the host, sends
// or tells the monitors anything. A step with a bug does: that is reported when it is taken.
func (t *Trial) Changes(n *engine.Node, m engine.Move, grain engine.Grain) (changes bool) {
	if m.Kind != engine.OwnMove && m.Kind != engine.EventMove && m.Kind != engine.TimerMove {
		return true // it changes the phase, or the place in the wait loop
	}
	defer func() { changes = recover() != nil || changes }()
	if t.copies == nil {
		t.copies = map[int]*engine.Node{}
	}
	if t.copies[n.ID] == nil {
		clone, err := n.Clone()
		if err != nil {
			return true
		}
		t.copies[n.ID] = clone
	}
	trial, before := t.copies[n.ID], n.AppendState(nil)
	trial.LoadState(string(before), false)
	for m.Choices = []int{}; m.Choices != nil; m.Choices = t.effects.NextOutcomes() {
		if trial.Do(&t.effects, m, engine.Message{}, grain) != nil {
			delete(t.copies, n.ID)
			return true
		}
		t.state = trial.AppendState(t.state[:0])
		if len(t.effects.Notices) > 0 || !bytes.Equal(before, t.state) {
			return true
		}
		for c := range t.effects.Deliveries() {
			if t.Crashed == nil || !t.Crashed(c.To) {
				return true
			}
		}
	}
	return false
}
