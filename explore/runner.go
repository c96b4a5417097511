package explore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"dq/internal/engine"
)

const (
	// One step's outcomes are all found at once, with no look at the memory budget.
	maxOutcomes     = 1 << 16
	maxOutcomeBytes = 32 << 20
	// Two runs over a small map often agree by chance, so a worker's first steps get more.
	earlySteps, earlyRepeats = 256, 12
)

var errTwoAnswers = errors.New("it answered the same input in two ways; likely causes are ranging over a map, " +
	"a clock or random numbers, a global or `dq:\"-\"` variable that changes, and telling a nil slice from an empty one")

// A runner runs the model's code for one worker, where the space has no answer yet.
type runner struct {
	*space
	nodes         []*engine.Node // by host, made on first use
	steps         int            // run so far
	first, second engine.Effects
	raw, again    []byte
	reduced       []byte
	moves, repeat []engine.Move
	outcomes      []outcome
	effectKey     []byte
	knownEffects  map[string]uint32
	views         [][]byte
}

func newRunner(sp *space) runner {
	return runner{space: sp, nodes: make([]*engine.Node, len(sp.hosts)), knownEffects: map[string]uint32{}, views: make([][]byte, len(sp.watched))}
}

// load restores a host state into one of nodes. The model's panics pass through.
func (sp *space) load(nodes []*engine.Node, h *hostTable, id uint32, emptyNotNil bool) *engine.Node {
	if nodes[h.id] == nil {
		n, err := sp.model.NewNode(h.id, 0)
		if err != nil {
			panic(err)
		}
		nodes[h.id] = n
	}
	nodes[h.id].LoadState(h.bytes(id), emptyNotNil)
	return nodes[h.id]
}

// guard turns an error or a panic of run into an outcome, since a fault counts
// only if the search comes to take that step.
func (r *runner) guard(h *hostTable, where func() string, run func() error) {
	var err error
	defer func() {
		if p := recover(); p != nil {
			err = engine.NewBug(where(), p)
		}
		if err != nil {
			r.nodes[h.id] = nil
			r.mu.Lock()
			r.outcomes = append(r.outcomes, newOutcome(r.faults.append(err), faultEffect))
			r.mu.Unlock()
		}
	}()
	err = run()
}

func (r *runner) runOwn(h *hostTable, id uint32) outcome {
	r.outcomes, r.moves = r.outcomes[:0], r.moves[:0]
	r.guard(h, func() string { return r.model.HostName(h.id) + ", listing its steps" }, func() (err error) {
		if r.moves, err = r.load(r.nodes, h, id, false).Moves(r.moves, r.scope.Grain); err != nil {
			return err
		}
		if n := r.nodes[h.id]; r.model.Hermetic || !n.Can(engine.TakesSteps) {
			return nil
		}
		if r.repeat, err = r.load(r.nodes, h, id, true).Moves(r.repeat[:0], r.scope.Grain); err != nil {
			return err
		}
		if !slices.EqualFunc(r.moves, r.repeat, func(a, b engine.Move) bool { return a.Kind == b.Kind && a.Name == b.Name }) {
			panic(errTwoAnswers)
		}
		return nil
	})
	if len(r.outcomes) == 0 {
		for _, move := range r.moves {
			r.run(h, id, move, noInput)
		}
	}
	return r.combine()
}

func (r *runner) runInput(h *hostTable, id, in uint32) outcome {
	r.outcomes = r.outcomes[:0]
	if in == crashInput {
		r.run(h, id, engine.Move{Kind: engine.CrashMove, Host: h.id}, noInput)
	} else {
		c := r.inputs.at(in).channel
		r.run(h, id, engine.Move{Kind: engine.ReceiveMove, Host: h.id, From: c.From, Port: c.Port}, in)
	}
	return r.combine()
}

func (r *runner) combine() outcome {
	switch len(r.outcomes) {
	case 0:
		return newOutcome(0, noOutcome)
	case 1:
		return r.outcomes[0]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return newOutcome(r.branches.append(slices.Clone(r.outcomes)), branchEffect)
}

// run appends every outcome of a move.
func (r *runner) run(h *hostTable, id uint32, move engine.Move, in uint32) {
	msg := r.inputs.at(in).message
	r.guard(h, func() string { return r.model.StepName(move, msg) }, func() error {
		for count, size := 1, 0; count <= maxOutcomes && size <= maxOutcomeBytes; count, size = count+1, size+len(r.raw) {
			n, futile, err := r.runStep(h, id, move, msg)
			if err != nil {
				return err
			}
			next, effect := r.intern(n, r.raw), r.internEffect(move, in, futile)
			if r.ranked {
				if rise := h.details.at(next).rank - h.details.at(id).rank + r.effects.at(effect).rank; rise != 1 {
					panic(fmt.Errorf("the model's Rank must rise by 1 in every step, and here it rises by %d", rise))
				}
			}
			r.outcomes = append(r.outcomes, newOutcome(next, effect))
			if move.Choices = r.first.NextOutcomes(); move.Choices == nil {
				return nil
			}
		}
		panic(fmt.Errorf("it has more than %d outcomes, or they hold more than %d MiB of state", maxOutcomes, maxOutcomeBytes>>20))
	})
}

// runStep leaves the step's effects in r.first and the host's next state in r.raw.
// A remembered answer stands for every later visit, so it has to be the only one.
func (r *runner) runStep(h *hostTable, id uint32, move engine.Move, msg engine.Message) (n *engine.Node, futile bool, err error) {
	n = r.load(r.nodes, h, id, false)
	futile = move.Kind == engine.PollMove && n.Spinning()
	if err = n.Do(&r.first, move, msg, r.scope.Grain); err == nil {
		r.raw = n.AppendState(r.raw[:0])
	}
	repeats := 1
	if r.steps++; r.model.Hermetic {
		repeats = 0
	} else if r.steps <= earlySteps {
		repeats = earlyRepeats
	}
	for i := 0; i < repeats && err == nil; i++ {
		if err = r.load(r.nodes, h, id, i%2 == 0).Do(&r.second, move, msg, r.scope.Grain); err == nil && !r.agrees(n) {
			panic(errTwoAnswers)
		}
	}
	if errors.Is(err, engine.ErrNotEnabled) {
		panic(errTwoAnswers)
	}
	return n, futile, err
}

// agrees reports whether a repeat of a step did what its first run did.
func (r *runner) agrees(n *engine.Node) bool {
	r.again = n.AppendState(r.again[:0])
	sameSend := func(a, b engine.Send) bool { return a.Message == b.Message && a.To == b.To && a.Port == b.Port }
	return bytes.Equal(r.raw, r.again) && slices.EqualFunc(r.first.Sends, r.second.Sends, sameSend) &&
		slices.Equal(r.first.Choices, r.second.Choices) && r.first.Dropped == r.second.Dropped
}

func appendNumbers(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, int64(n))
	}
	return dst
}

// internEffect returns the id of the effect in r.first.
func (r *runner) internEffect(move engine.Move, in uint32, futile bool) uint32 {
	e := &r.first
	flags := 0
	for i, flag := range [...]bool{futile, e.Dropped} {
		if flag {
			flags |= 1 << i
		}
	}
	key := appendNumbers(r.effectKey[:0], int(move.Kind), move.Host, int(in), move.Timer, flags, len(move.Name), len(e.Label))
	key = append(append(key, move.Name...), e.Label...)
	for _, s := range e.Sends {
		key = s.Message.Append(appendNumbers(key, int(s.To), int(s.Port)))
	}
	r.effectKey = key
	id, ok := r.knownEffects[string(key)]
	if !ok {
		id = r.newEffect(move, in, futile, flags)
		r.knownEffects[string(key)] = id
		r.interned.Add(int64(len(key)))
	}
	return id
}

func (r *runner) newEffect(move engine.Move, in uint32, futile bool, flags int) uint32 {
	e, msg := &r.first, r.inputs.at(in).message
	made := effect{kind: move.Kind, futile: futile, dropped: e.Dropped}
	made.label = uint32(max(0, slices.Index(r.labels, r.model.Label(move, msg, e))))
	if r.ranked {
		for _, sent := range e.Deliveries() {
			made.rank += r.model.Rank.Message(sent)
		}
		if in != noInput {
			made.rank -= r.model.Rank.Message(msg)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	made.action = r.actions.intern(r.scope.Action(move, msg))
	key := appendNumbers(nil, int(made.action), int(made.label), made.rank, flags)
	for channel, sent := range e.Deliveries() {
		c := r.channel(channel)
		made.sends = append(made.sends, send{c, r.input(c, sent)})
		key = appendNumbers(key, int(r.input(c, sent)))
	}
	id, ok := r.effectIDs[string(key)]
	if !ok {
		id = r.effects.append(made)
		r.effectIDs[string(key)] = id
	}
	return id
}

// viewsOf captures what each watched property reads of a node.
func (r *runner) viewsOf(n *engine.Node) [][]byte {
	for p, property := range r.watched {
		if property.Condition.HasViews() {
			r.views[p] = property.Condition.AppendView(r.views[p][:0], n)
		}
	}
	return r.views
}
