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

// each calls take with every step in turn. Repeat is as in a [Step].
func (l *LeadIn) each(take func(move engine.Move, repeat int) error) error {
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
		if err := take(l.Moves[i], int(repeat)); err != nil {
			return fmt.Errorf("step %d of the %d before the window no longer fits: %w", step+1, l.Steps, err)
		}
	}
	if _, err := order.ReadByte(); err != io.EOF { // reading to the end checks the stream's checksum
		return errDamaged
	}
	return nil
}

// A packer makes a lead-in.
type packer struct {
	leadIn LeadIn
	index  map[moveKey]int // of leadIn.Moves
	packed bytes.Buffer
	zipper *zlib.Writer
	order  *bufio.Writer
}

// A moveKey is a move in a form that a map can hold.
type moveKey struct {
	kind                           engine.MoveKind
	host, from, port, index, timer int
	name, choices, side            string
}

func keyOf(m engine.Move) moveKey {
	text := func(numbers []int) string {
		var out []byte
		for _, n := range numbers {
			out = binary.AppendUvarint(out, uint64(n))
		}
		return string(out)
	}
	return moveKey{m.Kind, m.Host, m.From, m.Port, m.Index, m.Timer, m.Name, text(m.Choices), text(m.Side)}
}

func newPacker() *packer {
	p := &packer{index: map[moveKey]int{}}
	p.zipper = zlib.NewWriter(&p.packed)
	p.order = bufio.NewWriter(p.zipper)
	return p
}

func (p *packer) add(move engine.Move, repeat int) error {
	if p.leadIn.Steps == MaxLeadIn {
		return errLongLeadIn
	}
	key := keyOf(move)
	i, known := p.index[key]
	if !known {
		i = len(p.index)
		move.Choices, move.Side = slices.Clone(move.Choices), slices.Clone(move.Side)
		p.index[key], p.leadIn.Moves = i, append(p.leadIn.Moves, move)
	}
	numbers := binary.AppendUvarint(p.order.AvailableBuffer(), uint64(i))
	if move.Kind == engine.PollMove {
		numbers = binary.AppendUvarint(numbers, uint64(max(repeat, 1)))
	}
	p.leadIn.Steps++
	_, err := p.order.Write(numbers)
	return err
}

// close returns the lead-in, or nil if it has no step.
func (p *packer) close() (*LeadIn, error) {
	if p.leadIn.Steps == 0 {
		return nil, nil
	}
	err := errors.Join(p.order.Flush(), p.zipper.Close())
	p.leadIn.Order = p.packed.Bytes()
	return &p.leadIn, err
}
