package explore

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"dq/internal/engine"
)

// On any network every message in a channel can arrive, and most change nothing. So each host
// state has a row of reactions, with a column for each message that the host can be sent, and each
// channel's contents has a list of its members. Together they answer with no hashing.

// A member is one message of some contents.
type member struct{ input, column uint32 }

// A reaction is the outcome of a message, or one of these.
const (
	unknownReaction outcome = 0
	idleReaction            = outcome(noOutcome)         // it changes nothing, and sends nothing
	deadReaction            = outcome(noOutcome) | 1<<32 // the same, and it is taken for dead
)

// members lists some contents that are not empty, oldest first.
func (sp *space) members(c *channelTable, id uint32) []member {
	span := atomic.LoadUint64(&c.contents.at(id).members)
	if span == 0 {
		span = sp.listMembers(c, id)
	}
	return c.members.slice(uint32(span>>32), uint32(span))
}

func (sp *space) listMembers(c *channelTable, id uint32) (span uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.members.count
	for _, in := range c.inputs(id) {
		c.members.append(member{in, sp.inputs.at(in).column})
	}
	span = memoKey(first, c.members.count)
	atomic.StoreUint64(&c.contents.at(id).members, span)
	return span
}

// A row is the reactions of one host state, as far as they are known. It is replaced as it grows.
type row []outcome

func (h *hostTable) row(id uint32) row {
	if known := atomic.LoadPointer(&h.rows.at(id).row); known != nil {
		return *(*row)(known)
	}
	return nil
}

// A rowHolder is an atomic.Pointer[row] that a vector can copy.
type rowHolder struct{ row unsafe.Pointer }

// react returns what a host in some state does with a message. Known is its row, or an older one.
func (r *runner) react(h *hostTable, id uint32, known row, m member) outcome {
	if int(m.column) < len(known) {
		if o := atomic.LoadUint64((*uint64)(&known[m.column])); o != 0 {
			return outcome(o)
		}
	}
	return r.findReaction(h, id, m)
}

func (r *runner) findReaction(h *hostTable, id uint32, m member) outcome {
	o := r.arrival(h, id, m.input)
	r.space.noteSteps(h, id, o)
	r.space.noteEchoes(id, o)
	if r.ignores(h, id, m.input) {
		// On FIFO channels the message may not be able to arrive in this state.
		if !r.space.scope.Ordered() {
			r.space.noteIdle(o)
		}
		if r.space.guesses != nil && r.space.guesses.takesForDead(place{h.id, id}, m.input) {
			o = deadReaction
		} else if o.effect() != branchEffect {
			o = idleReaction
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	known := h.row(id)
	if int(m.column) >= len(known) {
		grown := make(row, max(m.column+1, h.columns.Load()))
		copy(grown, known)
		r.space.interned.Add(int64(8 * len(grown)))
		atomic.StorePointer(&h.rows.at(id).row, unsafe.Pointer(&grown))
		known = grown
	}
	atomic.StoreUint64((*uint64)(&known[m.column]), uint64(o))
	return o
}

// echoes reports whether an outcome leaves all as it was, but for the messages that it sends.
func (sp *space) echoes(id uint32, o outcome) bool {
	return o.next() == id && o.effect() != bugEffect && !sp.effects.at(o.effect()).reaches
}

// arrival is receipt, for a host that may be down.
func (r *runner) arrival(h *hostTable, id, in uint32) outcome {
	if phase := h.states.at(id).phase; phase == engine.Down || phase == engine.Crashed {
		return newOutcome(0, noOutcome)
	}
	return r.receipt(h, id, in)
}

// ignores reports whether a message would change nothing and cause no send. One that the host
// marks as unused does not count on a network where that is reported.
func (r *runner) ignores(h *hostTable, id, in uint32) bool {
	ignored := true
	r.space.eachOutcome(r.arrival(h, id, in), func(o outcome) {
		e := r.space.effects.at(o.effect())
		ignored = ignored && r.space.echoes(id, o) && e.sends == nil && (r.space.scope.Any || !e.dropped)
	})
	return ignored
}

// noteIdle gives coverage the steps that get no edge.
func (sp *space) noteIdle(o outcome) {
	sp.eachOutcome(o, func(o outcome) {
		if label := sp.effects.at(o.effect()).label; label != 0 {
			sp.ranIdle[label].Store(true)
		}
	})
}

// receiveAny adds the edges of the messages in a channel of any network.
func (x *expander) receiveAny(c occupied) {
	h, id := x.space.hosts[c.To], x.ids[c.To]
	if x.phases[c.To] == engine.Down {
		return
	}
	known := h.row(id)
	for _, m := range x.space.members(c.channelTable, c.id) {
		if o := x.runner.react(h, id, known, m); o.effect() == noOutcome {
			x.idle++
		} else {
			x.follow(h, o, occupied{}, take{input: m.input})
		}
	}
}

// forgetDead makes the next search decide again which messages are dead. No worker may be running.
func (sp *space) forgetDead() {
	for _, h := range sp.hosts {
		for id := range h.rows.count {
			known := h.row(id)
			for column, o := range known {
				if o == deadReaction {
					known[column] = unknownReaction
				}
			}
		}
	}
}

// without returns some contents less their ith message.
func (sp *space) without(c *channelTable, id uint32, i int) uint32 {
	key := memoKey(id, uint32(i)+1)
	if rest, ok := c.removals.get(key); ok {
		return uint32(rest)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	rest := sp.build(c, slices.Delete(sp.messages(c, id), i, i+1))
	c.removals.put(key, uint64(rest))
	return rest
}

// incoming returns the channels into a host that the layout has room for.
func (sp *space) incoming(host int) []*channelTable {
	return sp.active[sp.firstInto[host]:sp.firstInto[host+1]]
}
