package proof

import (
	"fmt"
	"slices"
	"strings"

	"dq/proofs/internal/smt"
)

// A solver seldom finds a model of quantified formulas by itself. So the evaluator
// searches a small instance for one, and the solver confirms it against the very
// formulas that the proof uses.
const (
	controlHosts = 2
	searchLimit  = 200_000 // states
)

// A route is a run from the first state.
type route struct {
	before *route // nil in the first state
	Transition
}

// search visits the transitions of an instance, nearest first, until one is the last wanted.
func (in *Instance) search(last func(*route) bool) (found *route, err error) {
	first, err := in.Initial()
	if err != nil {
		return nil, err
	}
	queue, seen := []*route{{Transition: Transition{After: first}}}, map[string]bool{first.Key(): true}
	for ; len(queue) > 0 && len(seen) < searchLimit; queue = queue[1:] {
		transitions, err := in.Transitions(queue[0].After)
		if err != nil {
			return nil, err
		}
		for _, t := range transitions {
			r := &route{queue[0], t}
			if last(r) {
				return r, nil
			}
			if key := t.After.Key(); !seen[key] {
				queue, seen[key] = append(queue, r), true
			}
		}
	}
	return nil, fmt.Errorf("not found in the first %d states of %d hosts", len(seen), in.N)
}

// Witnesses returns a claim for each step, that its guard and every lemma hold
// together in some reachable state.
func (s *System) Witnesses() ([]Claim, error) {
	in, err := s.Instance(controlHosts)
	if err != nil {
		return nil, err
	}
	var claims []Claim
	for _, st := range s.steps {
		r, err := in.search(func(r *route) bool { return r.Step() == st.name })
		if err != nil {
			return nil, fmt.Errorf("a state in which %s can be taken: %w", st.name, err)
		}
		script := st.theory.With(in.pinMove(r.before.After, r.Transition)...).Script(s.premises(st)...)
		claims = append(claims, Claim{Role: Witness, Name: st.name + " is possible", Script: script, Want: smt.Sat})
	}
	return claims, nil
}

// Refutation finds a run of a broken system that violates the theorem, and returns
// a claim that the first obligation which that run contradicts is false.
func (s *System) Refutation(name string) (claim Claim, err error) {
	defer catch(&err)
	in, err := s.Instance(controlHosts)
	if err != nil {
		return Claim{}, err
	}
	safe := in.predicate(s.theorem)
	end, err := in.search(func(r *route) bool { return !safe(r.After) })
	if err != nil {
		return Claim{}, fmt.Errorf("a run that violates the theorem: %w", err)
	}
	var run []*route
	for r := end; r != nil; r = r.before {
		run = append(run, r)
	}
	slices.Reverse(run)
	q := in.contradicted(run)
	detail := fmt.Sprintf("two hosts transmit after %d steps; it is false that %s", len(run)-1, q.name)
	var steps strings.Builder
	for _, r := range run[1:] {
		fmt.Fprintf(&steps, "; %s\n", r.Transition)
	}
	return Claim{Role: Refutation, Name: name + " is refuted", Script: steps.String() + q.script(), Want: smt.Sat, Detail: detail}, nil
}

// contradicted returns the first obligation that a run to a violation shows false,
// with the state fixed at that point.
func (in *Instance) contradicted(run []*route) sequent {
	s := in.system
	for _, r := range run {
		for _, lemma := range s.invariant() {
			if in.predicate(lemma)(r.After) {
				continue
			} else if r.before == nil {
				return s.holdsAtFirst(lemma).pinned(in.pin(r.After))
			}
			return s.keeps(r.step.step, lemma).pinned(in.pinMove(r.before.After, r.Transition))
		}
	}
	return s.conclusion().pinned(in.pin(run[len(run)-1].After))
}

func (q sequent) pinned(pins []smt.Func) sequent {
	q.theory = q.theory.With(pins...)
	return q
}
