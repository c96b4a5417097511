package explorer

import (
	"errors"

	"dq/report/viewer/stategraph"
)

// mostStates is the most that a picture of a graph can show and still be read.
const mostStates = 400

// drawn is the graph of a subject, or the reason why it has none. The session keeps the last.
type drawn struct {
	version string
	graph   *stategraph.Graph
	err     error
}

// draw needs the session's mutex held.
func (q *question) draw() *drawn {
	o := q.runOptions()
	version := Subject{q.Model, o}.Version()
	if d := q.session.drawn; d != nil && d.version == version {
		return d
	}
	d := &drawn{version: version}
	d.graph, d.err = stategraph.New(q.ctx, q.Model, o, mostStates)
	if d.err == nil {
		d.graph.LayOut()
	}
	if q.ctx.Err() == nil {
		q.session.drawn = d
	}
	return d
}

// A picture is the reply to "graph".
type picture struct {
	Version string `json:"version"`
	// Graph is left out if the page has that of this Version, or if TooLarge says why there is none.
	Graph    *stategraph.Graph `json:"graph,omitempty"`
	TooLarge string            `json:"tooLarge,omitempty"`
	// Visits has the state of each frame of the run.
	Visits []int `json:"visits"`
}

// graph returns the states and steps, and the Run's way through them.
func (q *question) graph() (*picture, error) {
	q.session.mutex.Lock()
	defer q.session.mutex.Unlock()
	d := q.draw()
	p := &picture{Version: d.version, Visits: []int{}}
	if errors.Is(d.err, stategraph.ErrTooLarge) {
		p.TooLarge = d.err.Error()
		return p, nil
	} else if d.err != nil {
		return nil, d.err
	}
	if q.Request.Version != d.version {
		p.Graph = d.graph
	}
	_, t, err := q.whole()
	if err == nil {
		p.Visits, err = d.graph.Visits(t)
	}
	return p, err
}

// visit returns a shortest run to the graph's state of some Number.
func (q *question) visit() (*Run, error) {
	q.session.mutex.Lock()
	defer q.session.mutex.Unlock()
	d := q.draw()
	if d.err != nil || q.Number < 0 || q.Number >= len(d.graph.States) {
		return nil, errors.New("the graph has no such state")
	}
	run := RunOf(d.graph.Way(q.Number))
	run.Scope = q.Run.Scope
	return &run, nil
}
