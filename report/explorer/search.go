package explorer

import (
	"errors"
	"fmt"
	"reflect"

	"dq/explore"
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
	r, err := q.search(q.Options)
	if err != nil {
		return nil, err
	}
	t, about := viewer.Shown(r)
	if t != nil && t.Fault != "" {
		about = t.Fault // the run stops short of it
	}
	return &finding{viewer.VerdictOf(r), q.runOf(t), trace.PrintableLines(about)}, nil
}

func (q *question) seek() (*finding, error) {
	return nil, errors.New("todo")
}

// search gives a report even for a bug in the model, if a run leads to it.
func (q *question) search(o explore.Options) (*verdict.Report, error) {
	q.session.searching.Lock()
	defer q.session.searching.Unlock()
	o.Progress = func(p explore.Progress) {
		q.progress(fmt.Sprintf("%s: depth %d, %s", p.Stage, p.Depth, words.Count(p.States, "state")))
	}
	r, err := verdict.Check(q.ctx, q.Model, o)
	if bug, ok := errors.AsType[*verdict.BugError](err); ok {
		return bug.Report(), nil
	}
	return r, err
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
