package trace

import (
	"errors"
	"fmt"
	"slices"

	"dq/internal/engine"
	"dq/model"
)

// An Event is a step of a timed run.
type Event struct {
	// Move needs no Index for a message: Message finds it in its channel.
	Move    engine.Move
	Message engine.Message
	// Behind is how many messages are known to follow a lost one in its channel.
	Behind int
	Tick   int64
	// Repeat is how many statements of the wait loop a PollMove stands for; 0 means 1.
	Repeat int
}

// A Recorder makes the trace of a window of a timed run, and checks each step
// against the plain model as it comes. Call Skip for each step before the window,
// Add for each in it, and then Trace.
type Recorder struct {
	window *window
	packer *packer // nil once the window has begun
}

// NewRecorder starts the hosts, with the choices of [engine.Run].Start. The scope
// must allow all that the run does, as [engine.Unlimited] requests and budgets do.
func NewRecorder(m *model.Model, scope model.Scope, properties []string, start [][]int) (*Recorder, error) {
	b, err := newBuilder(m, scope, properties)
	if err != nil {
		return nil, err
	}
	w, err := newWindow(b, start)
	return &Recorder{w, newPacker()}, err
}

// Skip takes a step before the window.
func (r *Recorder) Skip(e Event) error {
	if r.packer == nil {
		return errors.New("a step cannot be skipped once the window has begun")
	}
	move := r.locate(e)
	if err := r.window.skip(move, e.Repeat); err != nil {
		return fmt.Errorf("tick %d: %w", e.Tick, err)
	}
	return r.packer.add(move, e.Repeat)
}

// Add takes a step in the window. Steps after a violation are left out.
func (r *Recorder) Add(e Event) error {
	if err := r.begin(); err != nil {
		return err
	}
	s := Step{Move: r.locate(e), Tick: &e.Tick}
	s.Side = slices.Clone(s.Side)
	if e.Repeat > 1 {
		s.Repeat = e.Repeat
	}
	return r.window.add(s)
}

// Trace ends the recording.
func (r *Recorder) Trace() (*Trace, error) {
	if err := r.begin(); err != nil {
		return nil, err
	}
	return r.window.builder.finish(r.window.end())
}

func (r *Recorder) begin() error {
	if r.packer == nil {
		return nil
	}
	leadIn, err := r.packer.close()
	if err != nil {
		return err
	}
	r.packer = nil
	return r.window.begin(leadIn)
}

// locate fills in the place of an event's message. Of equal messages, the oldest
// arrives and the newest is lost on its way.
func (r *Recorder) locate(e Event) engine.Move {
	move := e.Move
	if move.Kind.TakesMessage() {
		contents := r.window.builder.world.Contents(move.Channel())
		move.Index = slices.Index(contents, e.Message)
		for i := move.Index + 1; move.Kind == engine.LoseMove && i < len(contents)-e.Behind; i++ {
			if contents[i] == e.Message {
				move.Index = i
			}
		}
	}
	return move
}
