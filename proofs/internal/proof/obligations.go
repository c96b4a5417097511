package proof

import (
	"slices"

	"dq/proofs/internal/smt"
)

// A Claim is a script, and what the solver must answer.
type Claim struct {
	Role   Role
	Name   string
	Script string
	Want   smt.Answer
	// Detail says how a broken version fails.
	Detail string
}

// Role is what a claim is for.
type Role uint8

// An Obligation is part of the induction. A Witness shows that a step's obligations
// have premises that can be met. A Refutation shows an obligation false of a broken protocol.
const (
	Obligation Role = iota
	Witness
	Refutation
)

// A sequent says that some premises imply a goal.
type sequent struct {
	name     string
	theory   *smt.Theory
	premises []smt.Expr
	goal     smt.Expr
}

// script is unsatisfiable if the sequent is valid.
func (q sequent) script() string {
	return q.theory.Script(append(slices.Clip(q.premises), smt.Apply("not", q.goal))...)
}

// Obligations returns the induction: the lemmas hold at first, every step keeps
// each of them, and they imply the theorem.
func (s *System) Obligations() []Claim {
	var sequents []sequent
	for _, lemma := range s.lemmas {
		sequents = append(sequents, s.holdsAtFirst(lemma))
	}
	for _, st := range s.steps {
		for _, lemma := range s.invariant() {
			sequents = append(sequents, s.keeps(st, lemma))
		}
	}
	var claims []Claim
	for _, q := range append(sequents, s.conclusion()) {
		claims = append(claims, Claim{Role: Obligation, Name: q.name, Script: q.script(), Want: smt.Unsat})
	}
	return claims
}

func (s *System) holdsAtFirst(lemma smt.Func) sequent {
	t := s.theory
	for _, v := range s.variables {
		if f, ok := t.Func("initial." + v.Name); ok {
			t = t.With(f.Define(v.Name, *f.Body))
		}
	}
	return sequent{"the first state has " + lemma.Name, t, everywhere(s.assumptions...), everywhere(lemma)[0]}
}

func (s *System) keeps(st step, lemma smt.Func) sequent {
	// The lemma, and all that it is built from, is defined again over the next state.
	t := st.theory
	primed := func(name string) string {
		if _, ok := t.Func(next(name)); ok {
			return next(name)
		}
		return name
	}
	for _, f := range s.theory.Needs(smt.Atom(lemma.Name)) {
		if f.Body != nil {
			t = t.With(f.Define(next(f.Name), f.Body.Rename(primed)))
		}
	}
	after, _ := t.Func(next(lemma.Name))
	return sequent{st.name + " keeps " + lemma.Name, t, s.premises(st), everywhere(after)[0]}
}

func (s *System) premises(st step) []smt.Expr {
	return append(everywhere(s.invariant()...), areHosts(st.params), st.guard)
}

func (s *System) conclusion() sequent {
	// Z3 does not find by itself that an assumption is wanted of the theorem's own hosts.
	var assumed []smt.Expr
	for _, a := range s.assumptions {
		if slices.Equal(a.Params, s.theorem.Params) {
			assumed = append(assumed, smt.Apply(a.Name, a.Args()...))
		}
	}
	goal := s.theorem.Define(s.theorem.Name, smt.Apply("=>", smt.And(assumed...), *s.theorem.Body))
	return sequent{"the lemmas imply the theorem", s.theory.With(goal), everywhere(s.lemmas...), everywhere(goal)[0]}
}

// everywhere returns, for each predicate, the formula that it holds of all hosts and positions.
func everywhere(predicates ...smt.Func) []smt.Expr {
	var formulas []smt.Expr
	for _, f := range predicates {
		formula := smt.Apply(f.Name, f.Args()...)
		if len(f.Params) > 0 {
			formula = smt.Apply("forall", smt.Binders(f.Params), smt.Apply("=>", areHosts(f.Params), formula))
		}
		formulas = append(formulas, formula)
	}
	return formulas
}

func areHosts(params []smt.Param) smt.Expr {
	var bounds []smt.Expr
	for _, p := range params {
		if p.Sort == hostSort {
			bounds = append(bounds, smt.Apply("host", smt.Atom(p.Name)))
		}
	}
	return smt.And(bounds...)
}
