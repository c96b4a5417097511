package explore

import (
	"context"
	"errors"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
)

// A decision gathers the searches that make up one result: one of the whole graph,
// and one for each eventually property.
type decision struct {
	checker *checker
	space   *space
	Result
	best       *counterexample
	reached    []string              // the sometimes properties that held
	untraced   *invariants.Violation // found, with no time or room left for its run
	decided    []string              // of the properties that a cut may leave open
	maybeLater bool                  // something that the search leaves out may violate a property sooner
	reduced    bool                  // by partial order
}

func (c *checker) decide(p plan) (*Result, error) {
	d := &decision{checker: c, space: c.space}
	p.limit, p.until, p.keep = c.options.Depth, -1, c.tuning.keep
	err := d.searchWhole(p)
	for i, property := range c.space.checks.Own {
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
		d.Stopped, err = err, d.vouchForEventually(p, err)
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

// vouchForEventually looks for runs that stop within the depth that a stopped search has covered.
// If there is no time or room for them all, it vouches for less.
func (d *decision) vouchForEventually(p plan, stopped error) error {
	if !d.space.asks(engine.Eventually) || d.best != nil || d.untraced != nil {
		return nil
	}
	if ctx := d.checker.ctx; ctx.Err() != nil {
		var cancel context.CancelFunc
		d.checker.ctx, cancel = lastLookAfter(ctx, d.checker.began, stopped)
		defer func() {
			cancel()
			d.checker.ctx = ctx
		}()
	}
	d.checker.work = 0
	for i, property := range d.space.checks.Own {
		if property.Kind != engine.Eventually || d.Covered < 0 || d.best != nil {
			continue
		}
		p.stage, p.until, p.limit, p.ample = "checking "+property.Name, i, d.Covered, false
		s := d.checker.newSearch(p)
		err := s.run()
		if s.found.ends() {
			err = d.settle(s, err)
		}
		s.free()
		if d.stops(err) {
			d.Covered = min(d.Covered, s.depth-1)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// verifyClaims returns a setback if the search has rested on a false claim of the model's.
func (d *decision) verifyClaims() error {
	if d.space.use.canonicalForm {
		if err := d.checker.verifyCanonical(d.Stopped != nil); err != nil {
			return err
		}
	}
	if !d.space.use.symmetry || d.space.model.AlikeProven {
		return nil
	}
	if d.Stopped == nil {
		if err := d.checker.verifySymmetry(); !d.stops(err) {
			return err
		}
		d.Stopped = context.Cause(d.checker.ctx)
	}
	d.Covered = min(d.Covered, 0) // the rest would rest on the claim
	return nil
}

// stops reports whether an error is a budget or the context ending a search.
func (d *decision) stops(err error) bool {
	return errors.Is(err, ErrMemory) || errors.Is(err, ErrWork) || d.checker.ctx.Err() != nil && errors.Is(err, context.Cause(d.checker.ctx))
}

func (d *decision) searchWhole(p plan) error {
	s, trusted := d.checker.newSearch(p), 0
	defer func() { s.free() }()
	stopped := s.run()
	for errors.Is(stopped, errWrongGuess) {
		if d.standsAnyway(s) {
			stopped = nil
			break
		}
		s.free()
		d.checker.patience, trusted = max(d.checker.patience, 4*s.states(s.depth)), max(trusted, s.trusted)
		d.space.guesses.startAgain()
		d.space.forgetDead()
		s = d.checker.newSearch(p)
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
	if s.heldAcrossIslands() {
		d.Covered, d.maybeLater = min(d.Covered, s.unheld), true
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
	if !d.space.use.saturation || s.found.violation == nil || s.found.bug != nil {
		return false
	}
	return d.offer(s, ending{violation: s.found.violation, depth: s.depth}) == nil
}

func (d *decision) searchEventually(p plan) error {
	s := d.checker.newSearch(p)
	defer s.free()
	err := d.settle(s, s.run())
	if p := d.space.checks.Own[s.until]; err == nil && p.Whenever != nil && !s.found.triggered {
		d.NeverRan, d.untriggered = append(d.NeverRan, "the whenever of "+p.Name), d.untriggered+1
	}
	return err
}

// settle draws the conclusion from a search that has ended.
func (d *decision) settle(s *search, stopped error) error {
	d.reduced = d.reduced || s.ampleFrom >= 0
	if errors.Is(stopped, ErrMemory) {
		s.free() // a change to the store may have been left half done
	}
	v, b := s.found.violation, s.found.bug
	switch {
	case stopped != nil && !d.stops(stopped):
		return stopped
	case stopped != nil && s.space.guesses != nil:
		// With its guesses unchecked, what it found may be no run of the model.
		if v != nil && d.offer(s, ending{violation: v, depth: s.depth}) == nil {
			return nil
		}
		return stopped
	case b != nil && (v == nil || b.inState):
		return d.reportBug(s, b)
	case v != nil && s.guessedWrong():
		return nil // standsAnyway has offered it
	case v != nil:
		// A trap may lie less deep than this state at rest, and is found only in a whole graph.
		if own := v.order - d.space.orderOf(0); own >= 0 && own < len(d.space.checks.Own) && d.space.checks.Own[own].Kind == engine.Finally {
			recurrent, _ := s.recurrent()
			d.maybeLater = d.maybeLater || recurrent != nil
		}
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
	end.order = slices.Index(d.space.checks.Names(), engine.Starvation)
	if s.until >= 0 {
		end.order = d.space.orderOf(s.until)
	}
	return d.offer(s, end)
}

// noteDecided notes the properties that depend on loops, if a search has found that no loop violates them.
func (d *decision) noteDecided(s *search, heldForEver bool) {
	if heldForEver || s.depthCut.Load() || slices.Contains(s.found.cut, true) {
		return
	}
	if s.until >= 0 {
		d.decided = append(d.decided, d.space.checks.Own[s.until].Name)
		return
	}
	d.decided = append(d.decided, engine.Starvation)
	for _, p := range d.space.checks.Own {
		if p.Kind == engine.Finally {
			d.decided = append(d.decided, p.Name)
		}
	}
}
