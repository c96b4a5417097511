package explore

import (
	"math"
	"math/bits"
	"slices"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/invariants"
)

// An edge is one step out of the state that an expander has opened.
type edge struct {
	sum     uint64  // of the state that it leads to
	outcome outcome // with faultEffect, it leads nowhere
	input   uint32
	host    uint16
	kind    engine.MoveKind
}

// An occupied channel holds at least one message.
type occupied struct {
	*channelTable
	id uint32
}

// An expander finds the successors of one state after another, for one worker.
// It follows engine.World, on ids in place of values.
type expander struct {
	runner
	judge  judge
	needs  []hostSet // working memory of ample
	places []uint64  // working memory of open

	// The state now open:
	key                   []uint64
	sum                   uint64
	ids                   []uint32 // of the hosts
	phases                []engine.Phase
	channels              []occupied
	waiting, transmitting int

	// Its successors, after expand:
	edges []edge
	keys  []uint64 // a key for each edge
}

func newExpander(sp *space) expander {
	n := len(sp.hosts)
	return expander{
		runner: newRunner(sp), judge: newJudge(sp), ids: store.Apart[uint32](n), phases: store.Apart[engine.Phase](n),
		needs: store.Apart[hostSet](n), channels: store.Apart[occupied](64), edges: store.Apart[edge](64), keys: store.Apart[uint64](256),
	}
}

// open unpacks a state.
func (x *expander) open(key []uint64) {
	sum := uint64(x.budgets.Get(key)) * x.budgets.Weight
	var inPhase [engine.Crashed + 1]int
	for i, h := range x.hosts {
		id := h.Get(key)
		phase := h.states.at(id).phase
		x.ids[i], x.phases[i] = id, phase
		inPhase[phase&3]++
		sum += uint64(id) * h.Weight
	}
	x.key = key
	if len(key) > store.DenseWords {
		x.sum = sum + x.openSparse()
	} else {
		x.sum = sum + x.openDense()
	}
	x.waiting, x.transmitting = inPhase[engine.Waiting], inPhase[engine.Transmitting]
}

// openDense lists the occupied channels, and returns their part of the sum. Whether
// a channel is empty is too hard to predict for a branch.
func (x *expander) openDense() (sum uint64) {
	channels, n := slices.Grow(x.channels[:0], len(x.active))[:len(x.active)], 0
	for _, c := range x.active {
		id := c.Get(x.key)
		channels[n] = occupied{c, id}
		n += int((uint64(id) + math.MaxUint32) >> 32)
		sum += uint64(id) * c.Weight
	}
	x.channels = channels[:n]
	return sum
}

// openSparse is openDense for many channels, most of them empty.
func (x *expander) openSparse() (sum uint64) {
	x.places = append(x.places[:0], make([]uint64, len(x.active)/64+1)...)
	for slot := range x.layout.Nonzero(x.key) {
		if place := x.placeOf[slot]; place >= 0 {
			x.places[place>>6] |= 1 << (place & 63)
		}
	}
	x.channels = x.channels[:0]
	for word, places := range x.places {
		for ; places != 0; places &= places - 1 {
			c := x.active[word<<6+bits.TrailingZeros64(places)]
			id := c.Get(x.key)
			x.channels = append(x.channels, occupied{c, id})
			sum += uint64(id) * c.Weight
		}
	}
	return sum
}

func (x *expander) state() state { return x.layout.Unpack(nil, x.key) }

func (x *expander) keyOf(edge int) []uint64 { return x.keys[edge*len(x.key):][:len(x.key)] }

// A hostSet has a bit for each host that may move. All hosts past 63 share bits,
// which is harmless in the only set that has them, everyHost.
type hostSet uint64

const everyHost = ^hostSet(0)

func (s hostSet) has(host int) bool { return s>>(host&63)&1 != 0 }

// expand lists the steps of some hosts, in the same order in every run.
func (x *expander) expand(movers hostSet) {
	x.edges, x.keys = x.edges[:0], x.keys[:0]
	for i, h := range x.hosts {
		if movers.has(i) {
			if o := x.own(h, x.ids[i]); o.effect() != noOutcome {
				x.follow(h, o, occupied{}, take{})
			}
		}
	}
	if x.faulty {
		x.expandFaulty()
		return
	}
	for _, c := range x.channels {
		if movers.has(c.To) {
			x.receive(c)
		}
	}
}

// receive adds the edges that take a channel's oldest message.
func (x *expander) receive(c occupied) {
	h := x.hosts[c.To]
	in, rest := x.pop(c.channelTable, c.id)
	x.follow(h, x.receipt(h, x.ids[c.To], in), c, take{input: in, rest: rest})
}

func (x *expander) expandFaulty() {
	budgets := x.budgets.Get(x.key)
	_, mayLose := x.spend(budgets, engine.LoseMove)
	_, mayDuplicate := x.spend(budgets, engine.DuplicateMove)
	for _, c := range x.channels {
		h := x.hosts[c.To]
		takes := []take{{receivable: true}}
		if mayLose || x.scope.Unordered {
			takes = x.takesOf(c.channelTable, c.id)
		} else {
			takes[0].input, takes[0].rest = x.pop(c.channelTable, c.id)
		}
		for _, t := range takes {
			if mayLose {
				x.add(h, newOutcome(x.ids[c.To], noEffect), engine.LoseMove, c, t)
			}
			if !t.receivable {
				continue
			}
			x.eachOutcome(x.receipt(h, x.ids[c.To], t.input), func(o outcome) {
				x.add(h, o, engine.ReceiveMove, c, t)
				if mayDuplicate {
					x.add(h, o, engine.DuplicateMove, c, take{input: t.input, rest: c.id})
				}
			})
		}
	}
	if _, mayCrash := x.spend(budgets, engine.CrashMove); mayCrash {
		for i, h := range x.hosts {
			if x.phases[i] != engine.Crashed {
				x.add(h, x.receipt(h, x.ids[i], crashInput), engine.CrashMove, occupied{}, take{})
			}
		}
	}
}

// follow adds an edge for each outcome that o stands for.
func (x *expander) follow(h *hostTable, o outcome, from occupied, t take) {
	if o.effect() != branchEffect {
		x.add(h, o, x.effects.at(o.effect()).kind, from, t)
		return
	}
	for _, branch := range *x.branches.at(o.next()) {
		x.follow(h, branch, from, t)
	}
}

// add adds the edge of one outcome, if the budgets allow it.
func (x *expander) add(h *hostTable, o outcome, kind engine.MoveKind, from occupied, t take) {
	start := len(x.keys)
	x.keys = store.AppendKey(x.keys, x.key)
	key, sum := x.keys[start:], x.sum
	if o.effect() != faultEffect {
		if kind >= engine.TimerMove && kind != engine.ReceiveMove {
			change, allowed := x.charge(key, h, kind)
			if !allowed {
				x.keys = x.keys[:start]
				return
			}
			sum += change
		}
		sum += h.Change(key, x.ids[h.id], o.next())
		if from.id != 0 {
			sum += from.Change(key, from.id, t.rest)
		}
		for _, s := range x.effects.at(o.effect()).sends {
			if c := s.channel; x.phases[c.To] != engine.Crashed {
				old := c.Get(key)
				sum += c.Change(key, old, x.push(c, old, s.input))
			}
		}
	}
	// Field by field: a literal would be built on the stack, and stall its own copy.
	x.edges = append(x.edges, edge{})
	e := &x.edges[len(x.edges)-1]
	e.sum, e.outcome, e.input, e.host, e.kind = sum, o, t.input, uint16(h.id), kind
}

// charge spends the budget of a fault or a timer, and empties a crashed host's channels.
func (x *expander) charge(key []uint64, h *hostTable, kind engine.MoveKind) (change uint64, allowed bool) {
	if kind == engine.TimerMove && !x.inFlight() {
		return 0, true
	}
	old := x.budgets.Get(key)
	next, allowed := x.spend(old, kind)
	if !allowed {
		return 0, false
	}
	change = x.budgets.Change(key, old, next)
	for _, c := range x.channels {
		if kind == engine.CrashMove && c.To == h.id {
			change += c.Change(key, c.id, 0)
		}
	}
	return change, true
}

func (x *expander) inFlight() bool { return len(x.channels) > 0 }

// activity is how much can still happen in the open state. It may overwrite the edges.
func (x *expander) activity() invariants.Activity {
	for _, c := range x.channels {
		if c.From != c.To {
			return invariants.Busy
		}
	}
	x.expand(everyHost)
	activity := invariants.AtRest
	for i, e := range x.edges {
		if e.outcome.effect() == faultEffect {
			return invariants.Busy
		}
		if !slices.Equal(x.keyOf(i), x.key) {
			activity = max(activity, invariants.ActivityOfMove(e.kind, x.effects.at(e.outcome.effect()).futile))
		}
	}
	return activity
}

// cutBy returns the watched constraint that an edge's state breaks, or -1.
func (x *expander) cutBy(e *edge) (constraint int, err error) {
	old := x.ids[e.host]
	x.ids[e.host] = e.outcome.next()
	constraint, err = x.judge.broken(x.ids)
	x.ids[e.host] = old
	return constraint, err
}
