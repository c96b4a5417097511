package explore

import (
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
	untraced *invariants.Violation // found, with no time or room left for its run
	decided  []string              // of the properties that a cut may leave open
	reduced  bool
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
			if d.reduced {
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
	if err != nil {
		return nil, err
	}
	d.conclude()
	return &d.Result, nil
}

// stops reports whether an error is the memory budget or the context ending a search.
func (d *decision) stops(err error) bool {
	return errors.Is(err, ErrMemory) || d.ctx.Err() != nil && errors.Is(err, context.Cause(d.ctx))
}

func (d *decision) searchWhole(p plan) error {
	s := d.newSearch(p)
	defer s.free()
	stopped := s.run()
	d.States, d.Transitions, d.Depth = s.states(s.depth), s.transitions, s.depth
	if stopped != nil && !s.found.ends() && s.depth > 0 {
		// The last layer was stored, but not all of it was tested.
		d.States, d.Transitions, d.Depth = s.states(s.depth-1), s.earlierTransitions, s.depth-1
	}
	if d.Covered = d.Depth; s.ampleFrom >= 0 {
		d.Covered = min(d.Depth, s.ampleFrom)
	} else if stopped != nil && s.depth == 0 {
		d.Covered = -1
	}
	if !s.found.ends() {
		d.noteCoverage(s)
	}
	if err := d.settle(s, stopped); err != nil {
		return err
	}
	if !d.DepthCut && d.CutBy == nil {
		d.decided = append(d.decided, engine.Starvation)
	}
	for _, kind := range s.found.firstDrops() {
		if err := d.noteDrop(s, kind); err != nil {
			return err
		}
	}
	return nil
}

func (d *decision) searchEventually(p plan) error {
	s := d.newSearch(p)
	defer s.free()
	err := d.settle(s, s.run())
	if err == nil && !s.depthCut.Load() && !slices.Contains(s.found.cut, true) {
		d.decided = append(d.decided, d.watched[p.until].Name)
	}
	return err
}

// settle draws the conclusion from a search that has ended.
func (d *decision) settle(s *search, stopped error) error {
	d.reduced = d.reduced || s.ampleFrom >= 0
	if errors.Is(stopped, ErrMemory) {
		s.free() // a change to the store may have been left half done
	}
	v, f := s.found.violation, s.found.fault
	switch {
	case f != nil && (v == nil || f.inState):
		run, _, _ := s.runTo(f.state, s.depth, nil) // the fault is worth more than its run
		return &BugError{f.err, run}
	case v != nil:
		return d.offer(s, v.state, s.depth, nil, v.order)
	case stopped != nil:
		return stopped
	case d.best != nil && d.best.run.Loop == 0:
		return nil
	}
	loop, depth, err := s.findLoop()
	if loop == nil {
		return err
	}
	if s.surveys() {
		d.Endless, _, err = s.runTo(loop[len(loop)-1].state, depth, loop)
		return err
	}
	names, name := d.checks.Names(), engine.Starvation
	if s.until >= 0 {
		name = d.watched[s.until].Name
	}
	return d.offer(s, loop[len(loop)-1].state, depth, loop, slices.Index(names, name))
}

// runTo returns a run of the plain model to a state, and on round a loop.
func (s *search) runTo(target state, depth int, loop []waypoint) (*engine.Run, *engine.World, error) {
	path, err := s.pathTo(target, depth)
	if err != nil {
		return nil, nil, err
	}
	run, end, err := s.replay(append(path, loop...))
	if err != nil {
		return nil, nil, err
	}
	run.Loop = len(loop)
	return run, end, nil
}

// offer confirms a counterexample on the plain model, and keeps it if it is the best so far.
func (d *decision) offer(s *search, target state, depth int, loop []waypoint, order int) error {
	name := d.checks.Names()[order]
	only, err := invariants.Select(d.model, []string{name})
	if err != nil {
		return err
	}
	run, _, err := s.runTo(target, depth, loop)
	if d.stops(err) {
		d.untraced = &invariants.Violation{Property: name, Text: fmt.Sprintf("it fails after %s, but the run could not be rebuilt: %v", words.Count(depth, "step"), err)}
	}
	if err != nil {
		return err
	}
	v, steps, err := only.Run(d.model, d.scope, *run)
	if fault := new(engine.Bug); errors.As(err, &fault) {
		return &BugError{fault, run}
	} else if err != nil || v == nil || steps != len(run.Moves) {
		return errNoReplay
	}
	if c := (&counterexample{run, v, depth, order, s.ampleFrom < 0 || depth <= s.ampleFrom}); c.before(d.best) {
		d.best = c
	}
	return nil
}

func (d *decision) noteCoverage(s *search) {
	d.DepthCut, d.NeverRan = s.depthCut.Load(), s.found.neverRan(d.space)
	for id, did := range s.found.transmitted {
		if !did && d.hosts[id].locks {
			d.NeverTransmitted = append(d.NeverTransmitted, id)
		}
	}
	for p, property := range d.watched {
		if s.found.cut[p] {
			d.CutBy = append(d.CutBy, property.Name)
		}
		if property.Kind == engine.Sometimes && s.found.reached[p] {
			d.decided = append(d.decided, property.Name)
		}
	}
}

func (d *decision) noteDrop(s *search, kind dropKind) error {
	drop := s.found.drops[kind]
	run, w, err := s.runTo(drop.state, drop.depth, nil)
	if err != nil {
		return err
	}
	in := d.inputs.at(drop.input)
	w, err = extend(run, w, func(m engine.Move, next *engine.World) bool {
		return m.Kind == engine.ReceiveMove && m.Channel() == in.channel.Channel && next.Taken == in.message && next.Effects.Dropped
	})
	if err != nil || w == nil {
		return errNoReplay
	}
	d.Dropped = append(d.Dropped, Drop{kind.host, d.model.MessageText(in.message), *run})
	return nil
}

func (d *decision) conclude() {
	if d.canonical {
		d.Reductions = append(d.Reductions, canonicalForm)
	}
	if d.reduced {
		d.Reductions = append(d.Reductions, partialOrder)
	}
	if c := d.best; c != nil {
		// An eventually property that was not searched in full may fail sooner.
		unsure := d.reduced && !c.shortest || d.Stopped != nil && slices.ContainsFunc(d.checks.Own, isEventually)
		d.Verdict, d.Violation, d.Run, d.Shortest = Violated, c.violation, c.run, !unsure
		d.Stopped, d.NeverRan, d.NeverTransmitted = nil, nil, nil
		return
	}
	if d.untraced != nil {
		d.Verdict, d.Violation = Violated, d.untraced
		return
	}
	switch d.Verdict = Holds; {
	case d.Stopped != nil:
		d.Verdict, d.Growing, d.Undecided = Incomplete, d.growing(), d.checks.Names()
		return
	case d.DepthCut || d.CutBy != nil:
		d.Verdict = Bounded
	}
	for _, p := range d.checks.Own {
		switch {
		case p.Kind == engine.Always || p.Kind == engine.Finally || slices.Contains(d.decided, p.Name):
		case d.Verdict == Holds:
			d.Verdict, d.Violation = Violated, invariants.Failed(p)
			return
		default:
			d.Undecided = append(d.Undecided, p.Name)
		}
	}
	if d.checks.Starvation && !slices.Contains(d.decided, engine.Starvation) {
		d.Undecided = append(d.Undecided, engine.Starvation)
	}
}

func isEventually(p *engine.Property) bool { return p.Kind == engine.Eventually }
