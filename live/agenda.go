package live

import (
	"bytes"
	"math"
	"slices"
	"time"

	"dq/internal/engine"
	"dq/invariants"
)

// An agenda is what a host knows of the steps that need no message.
type agenda struct {
	moves      []engine.Move
	due        map[int]time.Time // by timer
	releaseDue time.Time
	alarm      *time.Timer

	// A step that changes nothing does not keep a run from rest, so it is not taken
	// again until another has changed the host.
	futile []engine.Move
	state  []byte // after the last step, if that was an own one that sent nothing
	skips  int    // how many more such steps are taken to have changed the host, unseen

	trial invariants.Trial
	busy  bool // it counts towards witness.stirring
}

// An outcome is what came of looking for an own step.
type outcome uint8

const (
	acted    outcome = iota
	delayed          // it has one to take later, and will be woken
	finished         // it has none until a message comes
)

// act takes one of the own steps that are due, at random.
func (h *host) act() (_ outcome, err error) {
	h.run.witness.referee.beginTurn()
	defer h.run.witness.referee.endTurn()
	if h.run.stopped() {
		return finished, nil
	}
	h.moves, err = h.node.Moves(h.moves[:0], engine.StepGrain)
	if err != nil || len(h.moves) == 0 {
		return finished, err
	}
	otherwise, soonest, ready := finished, time.Duration(math.MaxInt64), h.moves[:0]
	asked, admitted := false, false
	for _, move := range h.moves {
		if slices.ContainsFunc(h.futile, func(other engine.Move) bool { return sameStep(move, other) }) {
			continue
		}
		otherwise = delayed
		if wait := h.waitFor(move); wait > 0 {
			soonest = min(soonest, wait)
			continue
		}
		// Entering and releasing only finish what a request began.
		exempt := move.Kind == engine.EnterMove || move.Kind == engine.ReleaseMove
		if !exempt && !asked {
			asked, admitted = true, h.run.flow.admits(h)
		}
		if exempt || admitted {
			ready = append(ready, move)
		}
	}
	if len(ready) == 0 {
		if soonest < math.MaxInt64 {
			h.setAlarm(soonest)
		}
		return otherwise, nil
	}
	move := ready[h.random.IntN(len(ready))]
	if err := h.step(move, nil); err != nil {
		return acted, err
	}
	return acted, h.noteFutility(move)
}

func sameStep(a, b engine.Move) bool {
	return a.Kind == b.Kind && a.Name == b.Name && a.Index == b.Index && a.Timer == b.Timer
}

func (h *host) waitFor(move engine.Move) time.Duration {
	switch {
	case move.Kind == engine.TimerMove:
		return time.Until(h.due[move.Timer])
	case move.Kind == engine.ReleaseMove && h.run.Hold > 0:
		return time.Until(h.releaseDue)
	}
	return 0
}

// schedule puts the last step's timers and transmission on the clock.
func (h *host) schedule(now time.Time) {
	const never = 100 * 365 * 24 * time.Hour
	tick := h.run.Tick
	after := func(ticks int64) time.Time { return now.Add(time.Duration(min(ticks, int64(never/tick))) * tick) }
	if h.due == nil {
		h.due = map[int]time.Time{}
	}
	for _, change := range h.effects.Timers {
		if change.Due < 0 {
			delete(h.due, change.Timer)
		} else {
			h.due[change.Timer] = after(change.Due)
		}
	}
	if h.effects.Entered {
		h.releaseDue = after(h.run.Hold)
	}
}

func (h *host) setAlarm(wait time.Duration) {
	if h.alarm == nil {
		h.alarm = time.AfterFunc(wait, h.wake.raise)
	} else {
		h.alarm.Reset(wait)
	}
}

func (h *host) stopAlarm() {
	if h.alarm != nil {
		h.alarm.Stop()
	}
}

// forgetFutile is called when the host has changed, or may have.
func (h *host) forgetFutile() {
	// A large state is captured more rarely, so that a step costs the same at any size.
	const bytesPerStep = 64
	h.skips = max(h.skips, len(h.state)/bytesPerStep)
	h.state, h.futile = h.state[:0], h.futile[:0]
}

// noteFutility compares states only after two silent steps in a row, so that others cost nothing.
func (h *host) noteFutility(move engine.Move) (err error) {
	if move.Kind == engine.TimerMove && !slices.Contains(h.node.Timers, move.Timer) {
		delete(h.due, move.Timer)
	}
	e := &h.effects
	mayBeFutile := move.Kind == engine.OwnMove || move.Kind == engine.EventMove || move.Kind == engine.TimerMove
	if !mayBeFutile || len(e.Sends)+len(e.Notices)+len(h.unread) > 0 {
		h.forgetFutile()
		return nil
	}
	if h.skips > 0 && move.Kind != engine.TimerMove { // a timer may take long to come again
		h.skips--
		h.forgetFutile()
		return nil
	}
	h.scratch, err = h.capture(h.scratch[:0])
	switch {
	case err != nil:
		return err
	case !bytes.Equal(h.scratch, h.state):
		h.forgetFutile()
		h.state, h.scratch = h.scratch, h.state
	case len(e.Choices) == 0 || !h.trial.Changes(h.node, move, engine.StepGrain): // another outcome may do more
		h.futile, h.skips = append(h.futile, move), 0
	}
	return nil
}
