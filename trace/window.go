package trace

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// MaxLeadIn is the most steps that may come before a window.
const MaxLeadIn = 100_000_000

var errLongLeadIn = fmt.Errorf("a trace's window must begin within the first %d steps of the run", MaxLeadIn)

// A LeadIn is the steps before a window, packed to about a byte each. A replay
// takes them all, since only its own steps can bring a model to a state.
type LeadIn struct {
	Steps int `json:"steps"`
	// Moves are the distinct moves.
	Moves []engine.Move `json:"moves"`
	// Order is a zlib stream of unsigned varints: for each step its index in Moves,
	// and after a poll its number of statements.
	Order []byte `json:"order"`
}

func (l *LeadIn) play(w *engine.World) error {
	if l == nil {
		return nil
	}
	if l.Steps > MaxLeadIn {
		return errLongLeadIn
	}
	errDamaged := errors.New("it is a damaged trace: its lead-in cannot be unpacked")
	unpacked, err := zlib.NewReader(bytes.NewReader(l.Order))
	if err != nil {
		return errDamaged
	}
	order := bufio.NewReader(unpacked)
	for step := range l.Steps {
		i, err := binary.ReadUvarint(order)
		if err != nil || i >= uint64(len(l.Moves)) || l.Moves[i].Kind == engine.StartMove {
			return errDamaged
		}
		var repeat uint64
		if l.Moves[i].Kind == engine.PollMove {
			if repeat, err = binary.ReadUvarint(order); err != nil {
				return errDamaged
			}
		}
		if err := apply(w, l.Moves[i], int(repeat)); err != nil {
			return fmt.Errorf("step %d of the %d before the window no longer fits: %w", step+1, l.Steps, err)
		}
	}
	if _, err := order.ReadByte(); err != io.EOF { // reading to the end checks the stream's checksum
		return errDamaged
	}
	return nil
}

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
	player *player
	opened bool
	leadIn LeadIn
	index  map[moveKey]int // of leadIn.Moves
	packed bytes.Buffer
	zipper *zlib.Writer
	order  *bufio.Writer
}

type moveKey struct {
	kind                           engine.MoveKind
	host, from, port, index, timer int
	name, choices                  string
}

// NewRecorder starts the hosts, with the choices of [engine.Run].Start. The scope
// must allow all that the run does, as [engine.Unlimited] requests and budgets do.
func NewRecorder(m *model.Model, scope model.Scope, properties []string, start [][]int) (*Recorder, error) {
	p, err := newPlayer(m, scope, properties)
	if err != nil {
		return nil, err
	}
	r := &Recorder{player: p, index: map[moveKey]int{}}
	r.zipper = zlib.NewWriter(&r.packed)
	r.order = bufio.NewWriter(r.zipper)
	return r, p.start(start)
}

// Skip takes a step before the window.
func (r *Recorder) Skip(e Event) error {
	switch {
	case r.opened:
		return errors.New("a step cannot be skipped once the window has begun")
	case r.leadIn.Steps == MaxLeadIn:
		return errLongLeadIn
	}
	move := r.locate(e)
	if err := apply(r.player.world, move, e.Repeat); err != nil {
		return fmt.Errorf("tick %d: %w", e.Tick, err)
	}
	var choices []byte
	for _, c := range move.Choices {
		choices = binary.AppendUvarint(choices, uint64(c))
	}
	key := moveKey{move.Kind, move.Host, move.From, move.Port, move.Index, move.Timer, move.Name, string(choices)}
	i, known := r.index[key]
	if !known {
		i, move.Choices = len(r.index), slices.Clone(move.Choices)
		r.index[key], r.leadIn.Moves = i, append(r.leadIn.Moves, move)
	}
	numbers := binary.AppendUvarint(r.order.AvailableBuffer(), uint64(i))
	if move.Kind == engine.PollMove {
		numbers = binary.AppendUvarint(numbers, uint64(max(e.Repeat, 1)))
	}
	r.leadIn.Steps++
	_, err := r.order.Write(numbers)
	return err
}

// Add takes a step in the window. Steps after a violation are left out.
func (r *Recorder) Add(e Event) error {
	if err := r.open(); err != nil || r.player.trace.Violation != nil {
		return err
	}
	s := Step{Move: r.locate(e), Tick: &e.Tick}
	if e.Repeat > 1 {
		s.Repeat = e.Repeat
	}
	if err := r.player.step(s); err != nil {
		return err
	}
	return r.player.judge(false)
}

// Trace ends the recording.
func (r *Recorder) Trace() (*Trace, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	if err := r.player.judge(true); err != nil {
		return r.player.stop(err)
	}
	return r.player.trace, nil
}

func (r *Recorder) open() error {
	if r.opened {
		return nil
	}
	// The state that a window opens in may be the only one with the violation.
	if r.opened = true; r.leadIn.Steps == 0 {
		return r.player.judge(false)
	}
	if err := errors.Join(r.order.Flush(), r.zipper.Close()); err != nil {
		return err
	}
	r.leadIn.Order, r.player.trace.LeadIn = r.packed.Bytes(), &r.leadIn
	if err := r.player.openWindow(); err != nil {
		return err
	}
	return r.player.judge(false)
}

// locate fills in the place of an event's message. Of equal messages, the oldest
// is received and the newest lost.
func (r *Recorder) locate(e Event) engine.Move {
	move := e.Move
	if move.Kind.TakesMessage() {
		contents := r.player.world.Contents(move.Channel())
		move.Index = slices.Index(contents, e.Message)
		for i := move.Index + 1; move.Kind == engine.LoseMove && i < len(contents)-e.Behind; i++ {
			if contents[i] == e.Message {
				move.Index = i
			}
		}
	}
	return move
}

// judge looks for a violation in the present state of a window. Whether nothing
// more can happen is asked only of the last, as the run goes on from the others.
func (p *player) judge(last bool) (err error) {
	if p.trace.Violation != nil {
		return nil
	}
	p.trace.Violation, err = p.set.Nodes(p.world.Model, p.world.Nodes, func() (invariants.Activity, error) {
		if !last {
			return invariants.Busy, nil
		}
		return invariants.ActivityOf(p.world)
	})
	if err != nil {
		return misfit(len(p.trace.Steps), err)
	}
	return nil
}
