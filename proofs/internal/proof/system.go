package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dq/proofs/internal/smt"
)

// The names that hosts.smt2 and channels.smt2 give to the tools.
const (
	hostSort     = "Host"
	positionSort = "Position"
	hostCount    = "N"
	actor        = "me"
	sender       = "from"
	lengths      = "length"
	slots        = "slot"
)

// effects are the definitions that a step replaces with its own.
var effects = []string{"takes", "outgoing"}

// A System is a protocol's state, steps and lemmas.
type System struct {
	theory                         *smt.Theory
	variables, assumptions, lemmas []smt.Func
	theorem                        smt.Func
	steps                          []step
}

type step struct {
	name  string
	guard smt.Expr
	// params are the constants that the guard depends on, me first.
	params []smt.Param
	// theory defines next.v for each variable v that the step may change.
	theory *smt.Theory
}

// Read returns the system that some SMT-LIB describes.
func Read(text string) (*System, error) {
	t, err := smt.Read(text)
	if err != nil {
		return nil, err
	}
	return newSystem(t)
}

func newSystem(t *smt.Theory) (*System, error) {
	s := &System{theory: t}
	var steps []string
	for _, f := range t.Funcs() {
		switch prefix, rest, _ := strings.Cut(f.Name, "."); {
		case f.Body == nil && len(f.Params) > 0:
			s.variables = append(s.variables, f)
		case prefix == "assume":
			s.assumptions = append(s.assumptions, f)
		case prefix == "lemma":
			s.lemmas = append(s.lemmas, f)
		case f.Name == "theorem":
			s.theorem = f
		case rest == "guard":
			steps = append(steps, prefix)
		}
	}
	if s.theorem.Body == nil || len(steps) == 0 {
		return nil, errors.New("a proof needs a theorem and a step")
	}
	for _, name := range steps {
		s.steps = append(s.steps, s.newStep(name))
	}
	for _, f := range t.Funcs() {
		if err := s.vet(f, steps); err != nil {
			return nil, fmt.Errorf("%s %w", f.Name, err)
		}
	}
	return s, nil
}

func (s *System) newStep(name string) step {
	st := step{name, smt.Atom(name + ".guard"), []smt.Param{{Name: actor, Sort: hostSort}}, s.theory}
	for _, f := range s.theory.Needs(st.guard) {
		if isStepParam(f) && f.Name != actor {
			st.params = append(st.params, smt.Param{Name: f.Name, Sort: f.Sort})
		}
	}
	for _, effect := range effects {
		if f, ok := s.theory.Func(name + "." + effect); ok {
			st.theory = st.theory.With(f.Define(effect, *f.Body))
		}
	}
	for _, v := range s.variables {
		if f, ok := s.theory.Func(name + "." + v.Name); ok {
			args := v.Args()
			mine := smt.Apply("=", args[0], smt.Atom(actor))
			st.theory = st.theory.With(v.Define(next(v.Name), smt.Apply("ite", mine, smt.Apply(f.Name, args[1:]...), smt.Apply(v.Name, args...))))
		}
	}
	return st
}

func next(name string) string { return "next." + name }

func isStepParam(f smt.Func) bool { return f.Body == nil && len(f.Params) == 0 && f.Name != hostCount }

// IsGhost reports whether only lemmas may read a variable.
func IsGhost(f smt.Func) bool { return strings.HasPrefix(f.Name, "ghost.") }

// vet refuses what would make the obligations say something other than the files seem to.
func (s *System) vet(f smt.Func, steps []string) error {
	for _, p := range f.Params {
		if _, ok := s.theory.Func(p.Name); ok {
			return fmt.Errorf("has a parameter that hides %s", p.Name)
		}
	}
	prefix, rest, dotted := strings.Cut(f.Name, ".")
	needs := s.theory.Needs(smt.Atom(f.Name))
	isVariable := slices.ContainsFunc(s.variables, func(v smt.Func) bool { return v.Name == rest })
	ofStep := slices.Contains(steps, prefix)
	_, shared := s.theory.Func(next(rest))
	switch {
	case prefix == "lemma" || prefix == "assume" || prefix == "initial" && isVariable || f.Name == "theorem":
		ofAStep := func(g smt.Func) bool { return isStepParam(g) || slices.Contains(effects, g.Name) }
		if i := slices.IndexFunc(needs, ofAStep); i >= 0 {
			return fmt.Errorf("is about a state, but depends on a step's %s", needs[i].Name)
		}
	case !dotted || IsGhost(f) || prefix == "example" && isVariable:
	case ofStep && isVariable && shared:
		return fmt.Errorf("conflicts with %s", next(rest))
	case (ofStep || prefix == "next") && isVariable || ofStep && (rest == "guard" || slices.Contains(effects, rest)):
		if i := slices.IndexFunc(needs, IsGhost); i >= 0 && !strings.HasPrefix(rest, "ghost.") {
			return fmt.Errorf("is part of the protocol, but reads %s", needs[i].Name)
		}
	default:
		return errors.New("names no step's guard, effect or variable")
	}
	return nil
}

// invariant is the assumptions and the lemmas, which are proved inductive together.
func (s *System) invariant() []smt.Func { return slices.Concat(s.assumptions, s.lemmas) }

// Steps names the steps.
func (s *System) Steps() (names []string) {
	for _, st := range s.steps {
		names = append(names, st.name)
	}
	return names
}
