package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
)

// A counterexample is a run that violates a property.
type counterexample struct {
	run       *engine.Run
	violation *invariants.Violation
	depth     int // of its end, or of its loop's entry
	order     int // of the property among those chosen
	shortest  bool
}

// before reports whether c is the one to report: a run that ends comes before one
// that loops, then the shallower, then the earlier property.
func (c *counterexample) before(other *counterexample) bool {
	switch {
	case c == nil || other == nil:
		return c != nil
	case (c.run.Loop == 0) != (other.run.Loop == 0):
		return c.run.Loop == 0
	case c.depth != other.depth:
		return c.depth < other.depth
	}
	return c.order < other.order
}

// A decision gathers the searches that make up one result: one of the whole graph,
// and one for each eventually property.
type decision struct {
	*checker
	Result
	best     *counterexample
	reached  []string              // the sometimes properties that held
	untraced *invariants.Violation // found, with no time or room left for its run
	decided  []string              // of the properties that a cut may leave open
	reduced  bool                  // by partial order
}

func (c *checker) decide(p plan) (*Result, error) {
	d := &decision{checker: c}
	p.limit, p.until, p.keep = c.options.Depth, -1, c.tuning.keep
	err := d.searchWhole(p)
	for i, property := range c.checks.Own {
		if err != nil || property.Kind != engine.Eventually {
			continue
		}
		p.stage, p.until = "checking "+property.Name, i
		if d.best != nil && d.best.run.Loop == 0 {
			p.limit, p.ample = d.best.depth, false
			if !d.best.shortest {
				break // the search for the shortest counterexample follows
			}
		} else if !d.DepthCut {
			p.limit = NoDepthLimit // a run that avoids the property may be longer than the graph is deep
		}
		err = d.searchEventually(p)
	}
	if d.stops(err) {
		d.Stopped, err = err, nil
	}
	if err == nil && d.best == nil && d.untraced == nil {
		err = d.verifyClaims()
	}
	if err != nil {
		return nil, err
	}
	d.conclude()
	return &d.Result, nil
}

// verifyClaims returns a setback if the search has rested on a false claim of the model's.
func (d *decision) verifyClaims() error {
	if d.use.canonicalForm {
		if err := d.verifyCanonical(d.Stopped != nil); err != nil {
			return err
		}
	}
	if d.use.symmetry && !d.model.AlikeProven {
		return d.verifySymmetry()
	}
	return nil
}

// stops reports whether an error is a budget or the context ending a search.
func (d *decision) stops(err error) bool {
	return errors.Is(err, ErrMemory) || errors.Is(err, ErrWork) || d.ctx.Err() != nil && errors.Is(err, context.Cause(d.ctx))
}

func (d *decision) searchWhole(p plan) error {
	s, trusted := d.newSearch(p), 0
	defer func() { s.free() }()
	stopped := s.run()
	for errors.Is(stopped, errWrongGuess) {
		if d.standsAnyway(s) {
			stopped = nil
			break
		}
		s.free()
		d.patience, trusted = max(d.patience, 4*s.states(s.depth)), max(trusted, s.trusted)
		d.guesses.startAgain()
		d.forgetDead()
		s = d.newSearch(p)
		stopped = s.run()
	}
	d.States, d.Transitions, d.Depth = s.states(s.depth), s.transitions, s.depth
	if stopped != nil && !s.found.ends() && s.depth > 0 {
		// The last layer was stored, but not all of it was tested.
		d.States, d.Transitions, d.Depth = s.states(s.depth-1), s.earlierTransitions, s.depth-1
	} else if s.depth > 0 && s.layerSize(s.depth) == 0 {
		d.Depth-- // it had only a state that a constraint cut
	}
	switch {
	case s.ampleFrom >= 0:
		d.Covered = min(d.Depth, s.ampleFrom)
	case stopped != nil && s.depth == 0:
		d.Covered = trusted - 1
	case stopped != nil:
		d.Covered = max(min(d.Depth, s.trusted), trusted-1)
	default:
		d.Covered = d.Depth
	}
	if !s.found.ends() {
		d.noteCoverage(s)
	}
	if err := d.settle(s, stopped); err != nil || s.found.ends() {
		return err
	}
	return d.noteSightings(s)
}

// standsAnyway reports whether a violation found after a wrong guess is real, which saves a search.
// With saturation the search does not claim that it is the shortest.
func (d *decision) standsAnyway(s *search) bool {
	if !d.use.saturation || s.found.violation == nil || s.found.bug != nil {
		return false
	}
	return d.offer(s, ending{violation: s.found.violation, depth: s.depth}) == nil
}

func (d *decision) searchEventually(p plan) error {
	s := d.newSearch(p)
	defer s.free()
	return d.settle(s, s.run())
}

// settle draws the conclusion from a search that has ended.
func (d *decision) settle(s *search, stopped error) error {
	d.reduced = d.reduced || s.ampleFrom >= 0
	if errors.Is(stopped, ErrMemory) {
		s.free() // a change to the store may have been left half done
	}
	v, b := s.found.violation, s.found.bug
	switch _, isSetback := errors.AsType[*setback](stopped); {
	case isSetback:
		return stopped
	case stopped != nil && s.guesses != nil && !d.scope.Any:
		return stopped // with its guesses unchecked, what it found may be no run of the model
	case b != nil && (v == nil || b.inState):
		return d.reportBug(s, b)
	case v != nil && s.guessedWrong():
		return nil // standsAnyway has offered it
	case v != nil:
		return d.offer(s, ending{violation: v, depth: s.depth})
	case stopped != nil:
		return stopped
	case d.best != nil && d.best.run.Loop == 0:
		return nil
	}
	found, err := s.findLoops()
	if _, isBug := errors.AsType[*engine.Bug](err); isBug {
		return &BugError{Cause: err}
	}
	d.TimersCut = d.TimersCut || found.heldForEver
	switch {
	case err != nil:
		return err
	case found.trap != nil:
		return d.offer(s, ending{violation: found.trap, depth: found.depth, trapped: true})
	case found.fair == nil:
		d.noteDecided(s, found.heldForEver)
		return nil
	}
	end := ending{&violation{witness: witness{state: found.fair[len(found.fair)-1].state}}, found.depth, found.fair, false}
	if s.surveys() {
		d.Endless, _, err = s.runTo(end.state, end.depth, end.loop)
		return err
	}
	end.order = slices.Index(d.checks.Names(), engine.Starvation)
	if s.until >= 0 {
		end.order = d.orderOf(s.until)
	}
	return d.offer(s, end)
}

func (d *decision) reportBug(s *search, b *bug) error {
	if _, isSetback := errors.AsType[*setback](b.err); isSetback {
		return b.err
	}
	run, t, err := s.runTo(b.state, s.depth, nil)
	if errors.Is(err, errNoReplay) && d.use != (reductions{}) {
		return err
	}
	if err == nil && t.naming != nil {
		// The error names the hosts as the search had renamed them.
		return &BugError{Cause: cmp.Or(d.bugIn(t.world), b.err), Run: run}
	}
	return &BugError{Cause: b.err, Run: run} // the bug is worth more than its run
}

// bugIn returns the first bug of a property in a state, or of a step from it.
func (d *decision) bugIn(w *engine.World) error {
	if _, err := d.checks.NewJudge(d.model, w.Watched()).Step(); err != nil {
		return err
	}
	moves, err := w.Moves()
	for i := 0; i < len(moves) && err == nil; i++ {
		err = w.EachOutcome(moves[i], func(engine.Move, *engine.World) bool { return true })
	}
	return err
}

// noteDecided notes the properties that depend on loops, if a search has found that no loop violates them.
func (d *decision) noteDecided(s *search, heldForEver bool) {
	if heldForEver || s.depthCut.Load() || slices.Contains(s.found.cut, true) {
		return
	}
	if s.until >= 0 {
		d.decided = append(d.decided, d.checks.Own[s.until].Name)
		return
	}
	d.decided = append(d.decided, engine.Starvation)
	for _, p := range d.checks.Own {
		if p.Kind == engine.Finally {
			d.decided = append(d.decided, p.Name)
		}
	}
}

// runTo returns a run of the plain model to a state, and on round a loop.
func (s *search) runTo(target state, depth int, loop []waypoint) (*engine.Run, *tracker, error) {
	path, err := s.pathTo(target, depth)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.replay(append(path, loop...))
	if err != nil {
		return nil, nil, err
	}
	t.run.Loop = len(loop)
	return &t.run, t, nil
}

// An ending is where a counterexample ends, or enters its loop.
type ending struct {
	*violation
	depth   int
	loop    []waypoint
	trapped bool
}

// offer confirms a counterexample on the plain model, and keeps it if it is the best so far.
func (d *decision) offer(s *search, end ending) error {
	name := d.checks.Names()[end.order]
	only, err := invariants.Select(d.model, []string{name})
	if err != nil {
		return err
	}
	run, _, err := s.runTo(end.state, end.depth, end.loop)
	if d.stops(err) {
		d.untraced = &invariants.Violation{Property: name, Text: fmt.Sprintf("it fails after %s, but the run could not be rebuilt: %v", words.Count(end.depth, "step"), err)}
	}
	if err != nil {
		return err
	}
	run.Trapped = end.trapped
	exact := d.use.keepingLengths(&d.question)
	exact.partialOrder = d.use.partialOrder
	shortest := exact == d.use && (s.ampleFrom < 0 || end.depth <= s.ampleFrom)
	v, steps, err := only.Run(d.model, d.scope, *run)
	if bug, ok := errors.AsType[*engine.Bug](err); ok {
		return &BugError{Cause: bug, Run: run}
	} else if err != nil || v == nil || steps != len(run.Moves) && shortest {
		return errNoReplay
	}
	if !shortest && run.Loop == 0 && !run.Trapped {
		run.Moves = run.Moves[:steps]
		*run = shorten(d.model, d.scope, only, *run, d.options.stepsBefore())
		v, _, _ = only.Run(d.model, d.scope, *run)
	}
	// The judge of all the properties also names the others that the last state violates.
	if all, steps, err := d.checks.Run(d.model, d.scope, *run); err == nil && all != nil && all.Property == name && steps == len(run.Moves) {
		v = all
	}
	if c := (&counterexample{run, v, end.depth, end.order, shortest}); c.before(d.best) {
		d.best = c
	}
	return nil
}
