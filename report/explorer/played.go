package explorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/report/verdict"
	"dq/report/viewer"
	"dq/trace"
)

// played is a run that has been taken. The session keeps the last, since most requests add a step to it.
type played struct {
	version string // of its subject, with its own scope
	start   [][]int
	player  *trace.Player
	// moves is how many were taken. It is one more than the steps if the last had a bug.
	moves int
	// misfit says why the next of the moves that were asked for was not taken, if one was not.
	misfit string
	// film has a frame for each state if every step was taken to be shown, and is otherwise nil.
	film *viewer.Film
}

// play takes moves of the request's run, as far as they fit. The caller holds the session's mutex.
func (q *question) play(moves []engine.Move, filmed bool) (*played, error) {
	o := q.runOptions()
	version := Subject{q.Model, o}.Version()
	p := q.session.played
	q.session.played = nil // until it is known to be whole
	kept := p
	if p == nil || p.version != version || !p.leadsTo(q.Run.Start, moves) || filmed && p.film == nil {
		player, err := trace.NewPlayer(q.Model, o.Scope, o.Properties, q.Run.Start)
		if err != nil {
			return nil, err
		}
		p = &played{version: version, start: q.Run.Start, player: player}
		if filmed {
			p.film = viewer.NewFilm(player.World(), player.Properties(), nil)
		}
	}
	p.misfit = ""
	for _, move := range moves[len(p.player.Steps()):] {
		taken := len(p.player.Steps())
		if p.player.Ended() {
			break
		}
		err := p.take(move)
		if misfit, ok := errors.AsType[*invariants.MisfitError](err); ok {
			p, err := q.play(moves[:taken], filmed)
			if err == nil {
				p.misfit = (&trace.Misfit{Step: misfit.Step, Reason: misfit.Cause.Error()}).Error()
			}
			return p, err
		} else if err != nil {
			return nil, err
		}
	}
	// A look at an earlier step must not cost the run that is on the page.
	if filmed || kept == p {
		kept = p
	}
	q.session.played = kept
	return p, nil
}

func (p *played) take(move engine.Move) error {
	taken := len(p.player.Steps())
	err := p.player.Take(move)
	p.moves++
	if steps := p.player.Steps(); p.film != nil && len(steps) > taken { // a move with a bug makes no step
		p.film.Add(&steps[taken], p.player.World())
	}
	return err
}

// leadsTo reports whether a run goes on from this one. One that has ended may have a move that is in no step.
func (p *played) leadsTo(start [][]int, moves []engine.Move) bool {
	steps := p.player.Steps()
	return !p.player.Ended() && len(steps) <= len(moves) && reflect.DeepEqual(start, p.start) &&
		slices.EqualFunc(steps, moves[:len(steps)], func(s trace.Step, m engine.Move) bool { return sameMove(s.Move, m) })
}

func sameMove(a, b engine.Move) bool {
	return a.Kind == b.Kind && a.Channel() == b.Channel() && a.Index == b.Index && a.Name == b.Name && a.Timer == b.Timer &&
		slices.Equal(a.Choices, b.Choices) && slices.Equal(a.Side, b.Side)
}

// whole plays the request's run and judges it. The trace is valid while the caller holds the session's mutex.
func (q *question) whole() (*played, *trace.Trace, error) {
	p, err := q.play(q.Run.Moves, true)
	if err != nil {
		return nil, nil, err
	}
	if len(p.player.Steps()) == len(q.Run.Moves) && (q.Run.Loop > 0 || q.Run.Trapped) {
		t, err := p.player.Trace(q.Run.Loop, q.Run.Trapped)
		if err == nil {
			return p, t, nil
		}
		p.misfit = words.Printable(err.Error())
	}
	t, err := p.player.Trace(0, false)
	return p, t, err
}

// A view is the reply to "show".
type view struct {
	// Version is for the next request.
	Version string      `json:"version"`
	Shown   *viewer.Run `json:"shown"`
	// Moves is how many of the run's were taken. Misfit says why no more, unless the run ended there.
	Moves  int           `json:"moves"`
	Misfit string        `json:"misfit,omitempty"`
	Facts  []viewer.Fact `json:"facts"`
	// Goals are the sometimes properties.
	Goals []string `json:"goals"`
	// Choices are those of the last state.
	Choices *choices `json:"choices"`
}

// show draws the Run.
func (q *question) show() (*view, error) {
	q.session.mutex.Lock()
	defer q.session.mutex.Unlock()
	p, t, err := q.whole()
	if err != nil {
		return nil, err
	}
	if q.Request.Version != p.version {
		q.Known = 0
	}
	v := &view{Version: p.version, Shown: p.film.Run(t, q.Known, q.Lanes), Moves: p.moves, Misfit: p.misfit, Goals: []string{}, Choices: q.choicesOf(p.player)}
	v.Facts = viewer.FactsOf(verdict.Scope(q.Model, t.Scope))
	for _, property := range p.player.Properties().Own {
		if property.Kind == engine.Sometimes {
			v.Goals = append(v.Goals, property.Name)
		}
	}
	return v, nil
}

// wander returns the Run up to At, and then Number random steps, or as many as there are.
func (q *question) wander() (*Run, error) {
	q.session.mutex.Lock()
	defer q.session.mutex.Unlock()
	p, err := q.play(q.Run.Moves[:q.At], false)
	if err != nil {
		return nil, err
	}
	q.session.played = nil
	run := &Run{Scope: q.Run.Scope, Start: q.Run.Start, Moves: []engine.Move{}}
	dice := rand.New(rand.NewPCG(rand.Uint64(), 0))
	for range min(q.Number, viewer.MaxSteps-q.At) {
		move, found, err := p.player.AnyMove(dice, wanderingWeight)
		if found && err == nil {
			err = p.take(move)
		}
		if err := cmp.Or(err, context.Cause(q.ctx)); err != nil {
			return nil, err
		} else if !found {
			break
		}
		run.Moves = append(run.Moves, move)
	}
	run.Moves = slices.Concat(q.Run.Moves[:q.At], run.Moves)
	q.session.played = p
	return run, nil
}

// wanderingWeight keeps the faults, of which many are enabled at once, from all being spent in the first steps.
func wanderingWeight(r *engine.Rule) float64 {
	if r.Class == engine.FaultClass {
		return 0.05
	}
	return 1
}

// save returns the Run as the text of a file called Name.
func (q *question) save() (string, error) {
	q.session.mutex.Lock()
	defer q.session.mutex.Unlock()
	_, t, err := q.whole()
	if err != nil {
		return "", err
	}
	var file strings.Builder
	if err := t.Write(&file, trace.FormatOf(q.Name)); err != nil {
		return "", fmt.Errorf("cannot save %s: %w", q.Name, err)
	}
	return file.String(), nil
}
