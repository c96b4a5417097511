package trace

import (
	"sync"

	"dq/internal/engine"
	"dq/invariants"
)

// A window builds and judges a stretch of a timed run. Call skip for each step
// before it, then begin, add for each step in it, and end.
//
// What went wrong before the window is not the window's to show, but what is owed in it
// may have been paid before. So each property goes to one of two judges.
type window struct {
	builder *builder
	// ofStates judges what one state settles, from where the window begins.
	ofStates *invariants.Judge
	// ofHistory judges the rest, from start-up.
	ofHistory *invariants.Judge
	states    invariants.Set // those of ofStates
}

func newWindow(b *builder, start [][]int) (*window, error) {
	w := &window{builder: b, states: b.set}
	var history []*engine.Property
	w.states.Own = nil
	for _, p := range b.set.Own {
		switch {
		case p.Kind == engine.Sometimes: // one run cannot violate it
		case p.Kind == engine.Eventually || p.HistoryMonitor != 0:
			history = append(history, p)
		default:
			w.states.Own = append(w.states.Own, p)
		}
	}
	b.listen(history)
	if err := b.start(start); err != nil {
		return w, err
	}
	w.ofHistory = b.listener
	if _, err := w.ofHistory.Step(); err != nil {
		return w, misfit(0, err)
	}
	return w, nil
}

func (w *window) skip(move engine.Move, repeat int) error {
	err := w.builder.advance(move, repeat, 0)
	if err == nil && w.ofHistory.Follows() {
		_, err = w.ofHistory.Step(move.Host)
	}
	return err
}

// begin judges the state that the window opens in, which may be the only one with a violation.
func (w *window) begin(leadIn *LeadIn) error {
	b := w.builder
	if leadIn != nil {
		b.trace.LeadIn = leadIn
		if err := b.open(); err != nil {
			return err
		}
	}
	w.ofStates = w.states.NewJudge(b.world.Model, b.world.Watched())
	return w.ask(func(j *invariants.Judge) ([]*invariants.Violation, error) { return j.Step() })
}

// add leaves out the steps after a violation.
func (w *window) add(s Step) error {
	if w.builder.trace.Violation != nil {
		return nil
	}
	if err := w.builder.step(s); err != nil {
		return err
	}
	return w.ask(func(j *invariants.Judge) ([]*invariants.Violation, error) { return j.Step(s.Host) })
}

// end asks how much can still happen only of the last state, as the run went on from the others.
// Unless that state is at rest the run may go on from there too, and pay what it owes.
// But a trace that a violation has cut short ends here, as its replay will.
func (w *window) end() error {
	cut := w.builder.trace.Violation != nil
	activity := sync.OnceValues(func() (invariants.Activity, error) { return invariants.ActivityOf(w.builder.world) })
	return w.ask(func(j *invariants.Judge) ([]*invariants.Violation, error) {
		if j == w.ofStates {
			return j.Pass(activity)
		}
		violations, err := j.CloseHistory()
		if j.Owed() == nil || err != nil {
			return violations, err
		}
		if a, err := activity(); a != invariants.AtRest && !cut || err != nil {
			return violations, err
		}
		owed, err := j.Stop(activity)
		return append(violations, owed...), err
	})
}

// ask puts a question to both judges, and adds what they find to the trace's violation.
func (w *window) ask(question func(*invariants.Judge) ([]*invariants.Violation, error)) error {
	t := w.builder.trace
	violations := t.Violations()
	if violations != nil {
		t.Violation.Also = nil
	}
	for _, j := range []*invariants.Judge{w.ofStates, w.ofHistory} {
		found, err := question(j)
		if err != nil {
			return misfit(len(t.Steps), err)
		}
		violations = append(violations, found...)
	}
	t.Violation = w.builder.set.First(violations)
	return nil
}
