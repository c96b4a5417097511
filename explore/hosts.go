package explore

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"dq/internal/engine"
)

// A hostTable numbers the states of one host, and remembers its steps.
type hostTable struct {
	slot
	id           int
	locks, timed bool
	polls        bool // it takes the wait loop statement by statement
	states       vector[hostState]
	receipts     memo // state and input to an outcome
	views        []viewTable

	_       [64]byte // keeps writers off the cache line that readers use
	mu      sync.Mutex
	byHash  memo // to a state that may have those bytes
	details vector[hostDetails]
}

// A hostState is what the search reads of a host at every visit.
type hostState struct {
	// own, once known, is the outcome of all its moves with no message. Use atomic loads.
	own   uint64
	phase engine.Phase
}

type hostDetails struct {
	bytes string
	rank  int
}

// A viewTable numbers what one property reads of a host.
type viewTable struct {
	ids     map[string]uint32
	ofState vector[uint32]
}

func (h *hostTable) bytes(id uint32) string { return h.details.at(id).bytes }

// view returns the id of what watched property p reads of a state.
func (sp *space) view(h *hostTable, p int, id uint32) uint32 {
	if !sp.watched[p].Condition.HasViews() {
		return id
	}
	return *h.views[p].ofState.at(id)
}

// An outcome is a host's next state and the step's effect. Some effects give the
// first number another meaning.
type outcome uint64

func newOutcome(next, effect uint32) outcome { return outcome(next)<<32 | outcome(effect) }
func (o outcome) next() uint32               { return uint32(o >> 32) }
func (o outcome) effect() uint32             { return uint32(o) }

// The effects that stand for something else.
const (
	noEffect     uint32 = iota // a loss
	noOutcome                  // there is no step
	branchEffect               // next is an item of space.branches
	faultEffect                // next is an item of space.faults
	firstEffect
)

// An effect is all that a step does outside its host's state.
type effect struct {
	sends   []send
	kind    engine.MoveKind // a duplication has the effect of a receipt
	action  uint32
	label   uint32
	rank    int  // what the messages sent and received add to the rank
	futile  bool // a poll of a loop that cannot fall through
	dropped bool
}

type send struct {
	channel *channelTable
	input   uint32
}

// eachOutcome visits the plain outcomes that o stands for.
func (sp *space) eachOutcome(o outcome, visit func(outcome)) {
	switch o.effect() {
	case noEffect, noOutcome:
	case branchEffect:
		for _, branch := range *sp.branches.at(o.next()) {
			visit(branch)
		}
	default:
		visit(o)
	}
}

// own returns the outcome of a host's moves that take no message.
func (r *runner) own(h *hostTable, id uint32) outcome {
	if o := atomic.LoadUint64(&h.states.at(id).own); o != 0 {
		return outcome(o)
	}
	o := r.runOwn(h, id)
	h.mu.Lock()
	atomic.StoreUint64(&h.states.at(id).own, uint64(o))
	h.mu.Unlock()
	return o
}

// receipt returns the outcome of an input.
func (r *runner) receipt(h *hostTable, id, in uint32) outcome {
	if o, ok := h.receipts.get(memoKey(id, in)); ok {
		return outcome(o)
	}
	o := r.runInput(h, id, in)
	if o.effect() == branchEffect {
		r.branching.Store(true)
	}
	h.mu.Lock()
	h.receipts.put(memoKey(id, in), uint64(o))
	h.mu.Unlock()
	return o
}

// intern returns the id of a node's state, which it first puts in canonical form.
// The model's panics pass through.
func (r *runner) intern(n *engine.Node, raw []byte) uint32 {
	h := r.hosts[n.ID]
	if r.canonical && n.Canonical() {
		r.reduced = n.AppendState(r.reduced[:0])
		raw = r.reduced
	}
	id, key, ok := h.find(raw, maphash.Bytes(hashSeed, raw)|1)
	if ok {
		return id
	}
	details, views := hostDetails{bytes: string(raw)}, r.viewsOf(n)
	if r.ranked {
		details.rank = r.model.Rank.Host(n.ReadOnly())
	}
	r.interned.Add(int64(len(raw)))
	h.mu.Lock()
	defer h.mu.Unlock()
	if id, key, ok = h.find(raw, key); ok {
		return id
	}
	id = h.states.append(hostState{phase: n.Phase})
	h.details.append(details)
	for p, view := range views {
		if r.watched[p].Condition.HasViews() {
			h.views[p].add(view)
		}
	}
	r.admit(&h.slot, id)
	h.byHash.put(key, uint64(id))
	return id
}

var hashSeed = maphash.MakeSeed()

// find looks for a state from some key of byHash on. If it is new, it returns the first free key.
func (h *hostTable) find(bytes []byte, key uint64) (id uint32, free uint64, ok bool) {
	for ; ; key += 2 {
		if id, ok := h.byHash.get(key); !ok || h.bytes(uint32(id)) == string(bytes) {
			return uint32(id), key, ok
		}
	}
}

func (t *viewTable) add(view []byte) {
	id, ok := t.ids[string(view)]
	if !ok {
		if t.ids == nil {
			t.ids = map[string]uint32{}
		}
		id = uint32(len(t.ids))
		t.ids[string(view)] = id
	}
	t.ofState.append(id)
}
