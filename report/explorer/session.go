// Package explorer lets a person choose the steps of a run, in a browser.
//
// The page (web/) holds the run, and sends it with every [Request], so a reload, a link or a
// second tab needs nothing from the [Session] but speed. Requests come by HTTP from the page of
// dq-check --explore (see [Serve]), or by message to the playground's worker.
package explorer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
	"dq/report/viewer"
	"dq/trace"
)

// A Subject is what is explored.
type Subject struct {
	Model   *model.Model
	Options explore.Options
}

// A Run is [engine.Run] as the page holds it.
type Run struct {
	// Scope, if set, replaces the subject's: a check may find its counterexample in a wider one.
	Scope   *model.Scope  `json:"scope,omitempty"`
	Start   [][]int       `json:"start,omitempty"`
	Moves   []engine.Move `json:"moves"`
	Loop    int           `json:"loop,omitempty"`
	Trapped bool          `json:"trapped,omitempty"`
}

// RunOf is a run of the subject's own scope.
func RunOf(r engine.Run) Run {
	return Run{Start: r.Start, Moves: append([]engine.Move{}, r.Moves...), Loop: r.Loop, Trapped: r.Trapped}
}

// A Request is one thing that the page asks. Each action says which fields it reads.
type Request struct {
	Action string `json:"action"`
	Run    Run    `json:"run"`
	// At is the step of the run that is shown, from which anything new begins.
	At int `json:"at"`
	// Known is how many frames the page has of this run, for the subject that Version names.
	// Lanes are those of its diagram.
	Lanes   string `json:"lanes"`
	Known   int    `json:"known"`
	Version string `json:"version"`
	// Number is a count of steps, or a state of the graph.
	Number int `json:"number"`
	// Name is that of a property or of a file.
	Name string `json:"name"`
}

// A Session answers requests. Its zero value is ready, and safe for concurrent use.
type Session struct {
	mutex  sync.Mutex // guards played and drawn
	played *played
	drawn  *drawn
	// searching lets one search run at a time, since each may take the whole memory budget.
	searching sync.Mutex
}

// A question is a request with all that answering it needs.
type question struct {
	Request
	Subject
	ctx      context.Context
	session  *Session
	progress func(text string)
}

// Answer returns what a request asks for, as a value for [Send]. Long work reports its progress.
func (s *Session) Answer(ctx context.Context, subject Subject, r Request, progress func(text string)) (reply any, err error) {
	defer engine.Catch(&err, func() string { return "the showing of a state" })
	if len(r.Run.Moves) > viewer.MaxSteps || r.Run.Loop < 0 || r.Run.Loop > len(r.Run.Moves) {
		return nil, fmt.Errorf("a run may have at most %s, and its loop no more than itself", words.Count(viewer.MaxSteps, "step"))
	}
	r.At = min(max(r.At, 0), len(r.Run.Moves))
	q := &question{r, subject, ctx, s, progress}
	switch r.Action {
	case "show":
		return q.show()
	case "choices":
		return q.choices()
	case "wander":
		return q.wander()
	case "save":
		return q.save()
	case "graph":
		return q.graph()
	case "visit":
		return q.visit()
	case "check":
		return q.check()
	case "seek":
		return q.seek()
	}
	return nil, fmt.Errorf("there is no action %q", r.Action)
}

// runOptions are the subject's, with the scope of the request's run.
func (q *question) runOptions() explore.Options {
	o := q.Options
	if q.Run.Scope != nil {
		o.Scope = *q.Run.Scope
	}
	return o
}

// Version is the same for two subjects only if the same moves give the same frames in both.
func (s Subject) Version() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{s.Model.Origin, s.Options.Scope, s.Options.Properties}) // these always encode
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// A Message is one line of an answer: any number with Progress, and then one with a Reply or an Error.
type Message struct {
	Progress string `json:"progress,omitempty"`
	Reply    any    `json:"reply,omitempty"`
	Error    string `json:"error,omitempty"`
}

// Send writes the messages of an answer, each by one call of Write.
func Send(w io.Writer, answer func(progress func(text string)) (any, error)) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	reply, err := answer(func(text string) { _ = out.Encode(Message{Progress: text}) }) // the last message fails too
	if err != nil {
		return out.Encode(Message{Error: trace.PrintableLines(err.Error())})
	}
	return out.Encode(Message{Reply: reply})
}
