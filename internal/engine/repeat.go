package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// ErrTwoAnswers is the cause of the Bug in a model that is not deterministic.
var ErrTwoAnswers = errors.New("it answered the same input in two ways; likely causes are ranging over a map, " +
	"a clock or random numbers, a global or `dq:\"-\"` variable that changes, and telling a nil slice from an empty one")

// Repeats is how often to take a step again, when it is a driver's nth, from 1. Two
// ranges over a small map agree by chance 7 times in 8, so the first steps, which are
// all that a small model has, get enough to miss that about once in 10^7.
func (m *Model) Repeats(nth int64) int {
	switch {
	case m.Hermetic:
		return 0
	case nth <= 48:
		return 128
	case nth <= 256:
		return 16
	}
	return 1
}

// A Step is a move that a host has taken, with what came of it.
type Step struct {
	Move    Move
	Message Message // that it took, if any
	// Before and After are the host's states, as AppendState gives them.
	Before  string
	After   []byte
	Effects *Effects
}

// A Repeater is the one check that a model is deterministic. It is reusable working memory.
type Repeater struct {
	effects Effects
	state   []byte
	moves   []Move
}

// Check takes a step again so many times, on a node of the same host that it overwrites.
// The error is a *Bug. It lets a panic in capturing the state through.
func (r *Repeater) Check(n *Node, s *Scope, step Step, times int) error {
	if times == 0 {
		return nil
	}
	step.Move.Choices = step.Effects.Outcomes()
	for i := range times {
		n.LoadState(step.Before, i%2 == 0)
		err := n.Do(&r.effects, step.Move, step.Message, s.Grain)
		if errors.Is(err, ErrNotEnabled) {
			return &Bug{n.model.StepName(step.Move, step.Message), ErrTwoAnswers}
		} else if err != nil {
			return err
		}
		r.state = n.AppendState(r.state[:0])
		if !bytes.Equal(r.state, step.After) || !r.effects.same(step.Effects, s.Timed) || !slices.Equal(r.effects.Choices, step.Effects.Choices) {
			return &Bug{n.model.StepName(step.Move, step.Message), r.difference(n, step)}
		}
	}
	return nil
}

// CheckMoves is Check for the moves that a host listed in some state.
func (r *Repeater) CheckMoves(n *Node, s *Scope, state string, moves []Move, times int) (err error) {
	for i := 0; i < times && n.Can(TakesSteps); i++ {
		n.LoadState(state, i%2 == 0)
		if r.moves, err = n.Moves(r.moves[:0], s.Grain); err != nil {
			return err
		}
		if !slices.EqualFunc(moves, r.moves, func(a, b Move) bool { return a.Kind == b.Kind && a.Name == b.Name }) {
			return &Bug{n.model.HostName(n.ID) + ", listing its steps", ErrTwoAnswers}
		}
	}
	return nil
}

// same reports whether two steps did the same outside their hosts, ticks aside. The length of a timer
// counts only if time is kept, and never a layer's, which may adapt to what it measures.
func (e *Effects) same(other *Effects, timed bool) bool {
	sameSend := func(a, b Send) bool { return a.Message == b.Message && a.To == b.To && a.Port == b.Port }
	sameLength := func(a, b TimerChange) bool { return a.Timer < 0 || a.Least == b.Least && a.Most == b.Most }
	return slices.EqualFunc(e.Sends, other.Sends, sameSend) && e.Dropped == other.Dropped &&
		slices.Equal(e.Notices, other.Notices) && (!timed || slices.EqualFunc(e.Timers, other.Timers, sameLength))
}

// difference names the first variable in which a node differs from the step's result, if one shows.
func (r *Repeater) difference(n *Node, step Step) error {
	again := n.Variables()
	n.LoadState(string(step.After), false)
	for i, first := range n.Variables() {
		if i < len(again) && Format(first.Value) != Format(again[i].Value) {
			return fmt.Errorf("%w; %s was %.60s, and then %.60s", ErrTwoAnswers, first.Name, Format(first.Value), Format(again[i].Value))
		}
	}
	return ErrTwoAnswers
}
