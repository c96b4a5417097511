package live

import (
	"bytes"
	"math"
	"slices"
	"time"

	"dq/internal/engine"
)

// An agenda is what a host knows of the steps that need no message.
type agenda struct {
	moves      []engine.Move
	due        map[int]time.Time // by timer
	releaseDue time.Time
	alarm      *time.Timer

	// A step that changes nothing does not keep a run from rest. To find those,
	// state is kept from one step that sent nothing to the next.
	state, scratch []byte
	futile         []engine.Move
}

// An activity is what came of looking for an own step.
type activity uint8

const (
	acted    activity = iota
	delayed           // it has one to take later, and will be woken
	finished          // it has none until a message comes
)

// act takes one of the own steps that are due, at random.
func (h *host) act() (_ activity, err error) {
	if h.run.stopped() {
		return finished, nil
	}
	if h.moves, err = h.node.Moves(h.moves[:0], engine.StepGrain); err != nil || len(h.moves) == 0 {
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

// changed forgets which steps were futile.
func (h *host) changed() { h.state, h.futile = h.state[:0], h.futile[:0] }

func (h *host) noteFutility(move engine.Move) error {
	if move.Kind == engine.TimerMove && !slices.Contains(h.node.Timers, move.Timer) {
		delete(h.due, move.Timer)
	}
	if len(h.effects.Sends)+len(h.unread) > 0 || move.Kind < engine.OwnMove {
		h.changed()
		return nil
	}
	h.scratch = h.node.AppendState(h.scratch[:0])
	if !bytes.Equal(h.scratch, h.state) {
		h.state, h.scratch, h.futile = h.scratch, h.state, h.futile[:0]
		return nil
	}
	futile, err := len(h.effects.Choices) == 0, error(nil)
	if !futile {
		futile, err = h.everyOutcomeIsFutile(move)
	}
	if futile {
		h.futile = append(h.futile, move)
	}
	return err
}

func (h *host) everyOutcomeIsFutile(move engine.Move) (bool, error) {
	const mostOutcomes = 1 << 12
	trial, err := h.node.Clone()
	if err != nil {
		return false, err
	}
	sent := false
	e := engine.Effects{Unread: func(int, engine.Message) { sent = true }}
	for range mostOutcomes {
		// A fault in an outcome counts only once that outcome is drawn.
		faulty := trial.Do(&e, move, engine.Message{}, engine.StepGrain) != nil
		if faulty || sent || len(e.Sends) > 0 || !bytes.Equal(trial.AppendState(h.scratch[:0]), h.state) {
			break
		}
		if move.Choices = e.NextOutcomes(); move.Choices == nil {
			return true, nil
		}
	}
	return false, nil
}
