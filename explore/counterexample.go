package explore

import (
	"cmp"
	"errors"
	"fmt"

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

// runTo returns a run of the plain model to a state, and on round a loop.
func (s *search) runTo(target state, depth int, loop []waypoint) (*engine.Run, *tracker, error) {
	path, err := s.pathTo(target, depth)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.checker.replay(append(path, loop...))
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
	name := d.space.checks.Names()[end.order]
	only, err := invariants.Select(d.space.model, []string{name})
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
	exact := d.space.use.keepingLengths(&d.space.question)
	exact.partialOrder = d.space.use.partialOrder
	shortest := exact == d.space.use && (s.ampleFrom < 0 || end.depth <= s.ampleFrom)
	v, steps, err := only.Run(d.space.model, d.space.scope, *run)
	if bug, ok := errors.AsType[*engine.Bug](err); ok {
		return &BugError{Cause: bug, Run: run}
	} else if err != nil || v == nil || steps != len(run.Moves) && shortest {
		return errNoReplay
	}
	if !shortest && run.Loop == 0 && !run.Trapped {
		run.Moves = run.Moves[:steps]
		*run = shorten(d.space.model, d.space.scope, only, *run, d.checker.options.stepsBefore())
		v, _, _ = only.Run(d.space.model, d.space.scope, *run)
	}
	// The judge of all the properties also names the others that the last state violates.
	if all, steps, err := d.space.checks.Run(d.space.model, d.space.scope, *run); err == nil && all != nil && all.Property == name && steps == len(run.Moves) {
		v = all
	}
	if c := (&counterexample{run, v, end.depth, end.order, shortest}); c.before(d.best) {
		d.best = c
	}
	return nil
}

func (d *decision) reportBug(s *search, b *bug) error {
	if _, isSetback := errors.AsType[*setback](b.err); isSetback {
		return b.err
	}
	run, t, err := s.runTo(b.state, s.depth, nil)
	if errors.Is(err, errNoReplay) && d.space.use != (reductions{}) {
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
	if _, err := d.space.checks.NewJudge(d.space.model, w.Watched()).Step(); err != nil {
		return err
	}
	moves, err := w.Moves()
	for i := 0; i < len(moves) && err == nil; i++ {
		err = w.EachOutcome(moves[i], func(engine.Move, *engine.World) bool { return true })
	}
	return err
}
