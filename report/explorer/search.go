package explorer

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/report/verdict"
	"dq/report/viewer"
	"dq/trace"
)

// A finding is the reply to a search.
type finding struct {
	Verdict *viewer.Verdict `json:"verdict,omitempty"`
	// Run is the one to show, if there is one, and About says what it is.
	Run   *Run   `json:"run,omitempty"`
	About string `json:"about,omitempty"`
}

// check checks the whole subject, as dq-check does.
func (q *question) check() (*finding, error) {
	o := q.Options
	o.Witnesses = true
	defer q.beginSearch(&o)()
	r, err := verdict.Check(q.ctx, q.Model, o)
	if err != nil {
		return q.findingOfBug(err)
	}
	t, about := viewer.Shown(r)
	if about != "" {
		about = words.Printable("This is " + about + ".")
	}
	return &finding{viewer.VerdictOf(r), q.runOf(t), about}, nil
}

// seek looks for the shortest way on from step At of the Run: to the sometimes property
// called Name, or with no Name to a violation.
func (q *question) seek() (*finding, error) {
	o, goal := q.runOptions(), cmp.Or(q.Name, "a violation")
	o.From = &engine.Run{Start: q.Run.Start, Moves: q.Run.Moves[:q.At]}
	o.Fixed = explore.Fixed{Requests: true, Early: true}
	searched := o
	if q.Name != "" {
		searched.Properties, searched.Witnesses = []string{q.Name}, true
	}
	defer q.beginSearch(&searched)()
	result, err := explore.Check(q.ctx, q.Model, searched)
	if err != nil {
		return q.findingOfBug(verdict.Explain(q.Model, o, err))
	}
	run := cmp.Or(result.Witnesses[q.Name], result.Run)
	if run == nil {
		return &finding{About: words.Printable(noWay(result, goal))}, nil
	}
	t, err := trace.New(q.Model, result.Scope, o.Properties, *run)
	if err != nil {
		return nil, err
	}
	about := fmt.Sprintf("From step %d, the shortest way to %s takes %s.", q.At, goal, words.Count(len(run.Moves)-q.At, "step"))
	switch {
	case len(t.Steps) < len(run.Moves):
		about += " It meets a violation on the way, and ends there."
	case q.Name == "" && !result.Shortest:
		about = fmt.Sprintf("From step %d, this is a way to a violation. A shorter one may exist.", q.At)
	}
	return &finding{Run: q.runOf(t), About: words.Printable(about)}, nil
}

func noWay(r *explore.Result, goal string) string {
	switch {
	case r.Stopped != nil:
		return fmt.Sprintf("No way to %s was found in %s, and then the search stopped: %v.", goal, words.Count(r.States, "state"), r.Stopped)
	case r.DepthCut || r.CutBy != nil:
		return fmt.Sprintf("From here there is no way to %s within the depth and the constraints. Other runs were not checked.", goal)
	}
	return fmt.Sprintf("From here there is no way to %s in this scope.", goal)
}

// beginSearch waits for any other search to end, and has the options report progress. Call what it returns afterwards.
func (q *question) beginSearch(o *explore.Options) (end func()) {
	q.session.searching.Lock()
	o.Progress = func(p explore.Progress) {
		q.progress(fmt.Sprintf("%s: depth %d, %s", p.Stage, p.Depth, words.Count(p.States, "state")))
	}
	return q.session.searching.Unlock
}

// findingOfBug shows the run that leads to a bug in the model, and passes on any other error.
func (q *question) findingOfBug(err error) (*finding, error) {
	bug, ok := errors.AsType[*verdict.BugError](err)
	if !ok {
		return nil, err
	}
	return &finding{viewer.VerdictOf(bug.Report()), q.runOf(bug.Trace), bug.Trace.Conclusion()}, nil
}

// runOf is nil for no trace.
func (q *question) runOf(t *trace.Trace) *Run {
	if t == nil {
		return nil
	}
	run := RunOf(t.Run())
	if !reflect.DeepEqual(t.Scope, q.Options.Scope) {
		run.Scope = &t.Scope
	}
	return &run
}
