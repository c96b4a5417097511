package engine

import (
	"encoding/binary"
	"errors"
	"slices"

	"dq/internal/codec"
)

// A Node is one host of a model, with what the library keeps for it. Its step
// methods change it in place and overwrite the Effects. They trust that the step
// is enabled and let the host's panics through; [Node.Do] does neither.
type Node struct {
	Status
	ID   int
	Loop Loop

	// What every step reads comes first, to share a cache line.
	receive receiveFunc
	poller  poller
	hosts   int
	able    Ability

	Timers []int // those set, in order

	model    *Model
	host     machine
	gate     gate
	readOnly ReadOnlyNode
	layer    layerMachine
	delivery *delivery
	encoder  codec.Encoder
	decoder  codec.Decoder
}

// NewNode returns a host that has not yet started, and may make so many requests.
func (m *Model) NewNode(id, requests int) (n *Node, err error) {
	defer Catch(&err, func() string { return "the making of " + m.HostName(id) })
	host, err := m.newHost(id)
	if err != nil {
		return nil, err
	}
	n = &Node{ID: id, hosts: m.Hosts, model: m, host: host, able: host.abilities()}
	n.receive = host.receiver(n)
	n.gate, _ = n.Host().(gate)
	if n.Can(Locks) {
		n.Left = requests
	}
	if n.Can(Polls) {
		n.poller = n.Host().(poller)
	}
	if m.layer != nil {
		n.able |= SetsTimers
		n.receive = n.receiveThroughLayer
		n.layer, err = m.layer.newLayer(id)
	}
	return n, err
}

// Host returns the author's host.
func (n *Node) Host() any { return n.host.state().value }

// ReadOnly returns the node as an author's code may see it, until its next step.
func (n *Node) ReadOnly() *ReadOnlyNode {
	n.readOnly = ReadOnlyNode{n.Status, n.ID, n.Host()}
	return &n.readOnly
}

// Hosts is the number of hosts in the model.
func (n *Node) Hosts() int { return n.hosts }

// Gated reports whether the host can be unready to request while it is idle.
func (n *Node) Gated() bool { return n.gate != nil }

// HasCanonicalForm reports whether Canonical can change the host.
func (n *Node) HasCanonicalForm() bool {
	_, ok := n.Host().(canonicalizer)
	return ok
}

// Can reports whether the host has any of the abilities.
func (n *Node) Can(a Ability) bool { return n.able&a != 0 }

// CanRequest reports whether the host could begin a request now.
func (n *Node) CanRequest() bool {
	return n.Phase == Idle && n.Left != 0 && (n.gate == nil || n.gate.Ready())
}

// Start runs the host's start-up code. Unlike a step, it may cost no tick.
func (n *Node) Start(e *Effects) {
	e.begin(n)
	n.host.start(e)
	if e.Ticks > 0 {
		n.finish(e)
	}
}

// Request begins a request.
func (n *Node) Request(e *Effects) {
	e.begin(n)
	n.Phase = Waiting
	if n.Left > 0 {
		n.Left--
	}
	n.host.request(e)
	e.unusual &^= awaited
	n.finish(e)
}

// Release ends a transmission.
func (n *Node) Release(e *Effects) {
	e.begin(n)
	n.Phase = Idle
	n.host.release(e)
	n.finish(e)
}

// Receive handles a message.
func (n *Node) Receive(e *Effects, from int, port int32, m Message) { n.receive(e, from, port, m) }

// Fire fires a timer that is set.
func (n *Node) Fire(e *Effects, timer int) {
	e.begin(n)
	n.arm(timer, false)
	if timer < 0 {
		n.inLayer(e, func() { n.layer.timeout(e, ^timer) })
		e.Ticks = max(e.Ticks, 1)
		return
	}
	n.host.timeout(e, timer)
	n.finish(e)
}

// OwnSteps appends the steps that a Stepper offers now.
func (n *Node) OwnSteps(dst []Move) []Move { return n.host.offers(dst, n.ID) }

// Take runs one of OwnSteps, and reports whether it was enabled.
func (n *Node) Take(e *Effects, step Move) bool {
	e.begin(n)
	taken := n.host.take(e, step)
	n.finish(e)
	return taken
}

// Crash stops the host for good. Its variables stay as they were.
func (n *Node) Crash() { n.Status, n.Loop, n.Timers = Status{Phase: Crashed}, Loop{}, nil }

func (n *Node) finish(e *Effects) {
	if n.layer != nil {
		n.frame(e, 0)
	}
	e.Ticks = max(e.Ticks, 1)
}

func (n *Node) arm(timer int, on bool) {
	switch i, set := slices.BinarySearch(n.Timers, timer); {
	case on && !set:
		n.Timers = slices.Insert(n.Timers, i, timer)
	case set && !on:
		n.Timers = slices.Delete(n.Timers, i, i+1)
	}
}

// Moves appends the moves that the host can take with no message: a timer for
// each that is set, and no fault.
func (n *Node) Moves(dst []Move, grain Grain) (moves []Move, err error) {
	defer Catch(&err, func() string { return n.model.HostName(n.ID) + ", listing its steps" })
	if n.Phase == Crashed {
		return dst, nil
	}
	for kind := RequestMove; kind <= ReleaseMove; kind++ {
		if n.enabled(Move{Kind: kind}, grain) {
			dst = append(dst, Move{Kind: kind, Host: n.ID})
		}
	}
	dst = n.OwnSteps(dst)
	for _, timer := range n.Timers {
		dst = append(dst, Move{Kind: TimerMove, Host: n.ID, Timer: timer})
	}
	return dst, nil
}

func (n *Node) enabled(m Move, grain Grain) bool {
	switch m.Kind {
	case RequestMove:
		return n.CanRequest()
	case EnterMove:
		return grain == StepGrain && n.Polling() && n.Clear()
	case PollMove:
		return grain == StatementGrain && n.Polling()
	case ReleaseMove:
		return n.Phase == Transmitting
	case TimerMove:
		return slices.Contains(n.Timers, m.Timer)
	}
	return n.Phase != Crashed
}

// Do takes the host's part in any move, with msg if the move takes a message.
// The error is ErrNotEnabled or a *Bug; after a Bug the node is unusable.
func (n *Node) Do(e *Effects, m Move, msg Message, grain Grain) (err error) {
	defer func() {
		e.script, e.inLayer = nil, false
		if r := recover(); r != nil {
			if cause, ok := r.(error); ok && errors.Is(cause, ErrNotEnabled) {
				err = cause
			} else {
				err = NewBug(n.model.StepName(m, msg), r)
			}
		}
	}()
	if !n.enabled(m, grain) {
		return ErrNotEnabled
	}
	e.script = m.Choices
	e.begin(n)
	switch m.Kind {
	case StartMove:
		n.Start(e)
	case RequestMove:
		n.Request(e)
	case EnterMove, PollMove:
		e.Ticks = 1
		if m.Kind == EnterMove || n.Loop.step(n) {
			e.Enter()
		}
	case ReleaseMove:
		n.Release(e)
	case OwnMove, EventMove:
		if !n.Take(e, m) {
			return ErrNotEnabled
		}
	case TimerMove:
		n.Fire(e, m.Timer)
	case ReceiveMove, DuplicateMove:
		before, watched := n.blockersBut(m.From)
		n.Receive(e, m.From, int32(m.Port), msg)
		if after, still := n.blockersBut(m.From); watched && still && after != before {
			panic(errors.New("the model promises EntryPerSender, but this message changed Blocks for a host other than its sender"))
		}
	case CrashMove:
		n.Crash()
	}
	return nil
}

// Canonical forgets what can no longer matter, and reports whether the host has such a form.
func (n *Node) Canonical() bool {
	c, ok := n.Host().(canonicalizer)
	if ok {
		c.Canonical(n.Status)
	}
	return ok
}

// Variables returns a copy of the host's variables, and then its layer's.
func (n *Node) Variables() []Variable {
	variables := n.host.state().variables()
	if n.layer != nil {
		variables = slices.Concat(variables, n.layer.state().variables())
	}
	return variables
}

// AppendState appends the node's whole state. Equal states give equal bytes,
// which are valid only in this process. It panics on state that cannot be captured.
func (n *Node) AppendState(dst []byte) []byte {
	flags := byte(n.Phase) | byte(n.Loop.At)<<2
	if n.Loop.Waiting {
		flags |= loopWaitingFlag
	}
	dst = append(dst, flags)
	for _, number := range [...]int{n.Left, int(n.Loop.J), len(n.Timers)} {
		dst = binary.AppendVarint(dst, int64(number))
	}
	for _, timer := range n.Timers {
		dst = binary.AppendVarint(dst, int64(timer))
	}
	if n.layer != nil {
		s := n.layer.state()
		dst = s.codec.Append(&n.encoder, dst, s.address)
	}
	s := n.host.state()
	return s.codec.Append(&n.encoder, dst, s.address)
}

const loopWaitingFlag = 1 << 7

// LoadState restores what AppendState gave for the same host. With emptyNotNil,
// empty slices come back non-nil, which must make no difference to the host.
func (n *Node) LoadState(state string, emptyNotNil bool) {
	flags := state[0]
	state = state[1:]
	number := func() int {
		v, size := binary.Varint([]byte(state[:min(len(state), binary.MaxVarintLen64)]))
		state = state[size:]
		return int(v)
	}
	n.Status = Status{Phase(flags & 3), number()}
	n.Loop = Loop{At: LoopStatement(flags >> 2 & 7), Waiting: flags&loopWaitingFlag != 0, J: int32(number())}
	n.Timers = n.Timers[:0]
	for range number() {
		n.Timers = append(n.Timers, number())
	}
	n.decoder.EmptyNotNil = emptyNotNil
	n.decoder.Recycle()
	if n.layer != nil {
		s := n.layer.state()
		state = s.codec.Load(&n.decoder, state, s.address)
	}
	s := n.host.state()
	s.codec.Load(&n.decoder, state, s.address)
}

// Clone returns an independent copy.
func (n *Node) Clone() (clone *Node, err error) {
	defer Catch(&err, func() string { return "the state of " + n.model.HostName(n.ID) })
	if clone, err = n.model.NewNode(n.ID, 0); err == nil {
		clone.LoadState(string(n.AppendState(nil)), false)
	}
	return clone, err
}
