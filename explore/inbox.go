package explore

import (
	"slices"

	"dq/internal/engine"
)

// An inbox is what a host, in one state, makes of one channel's contents. On any network
// all of them can arrive, and most change nothing, so it is worked out once.
type inbox struct {
	kept     uint32    // the contents without the messages that are taken for dead
	receipts []receipt // those that need an edge
	idle     int       // how many others there are
	echoes   []send    // what those others send, if the search saturates
}

type receipt struct {
	input   uint32
	outcome outcome
}

// echoes reports whether an outcome leaves all as it was, but for the messages that it sends.
func (sp *space) echoes(id uint32, o outcome) bool {
	return o.effect() != bugEffect && o.next() == id && !sp.effects.at(o.effect()).reaches
}

func (r *runner) inbox(c *channelTable, host, contents uint32) *inbox {
	if i, ok := c.inboxIDs.get(memoKey(host, contents)); ok {
		return c.inboxes.at(uint32(i))
	}
	return r.newInbox(c, host, contents)
}

func (r *runner) newInbox(c *channelTable, host, contents uint32) *inbox {
	h, box := r.hosts[c.To], inbox{kept: contents}
	inputs := c.inputs(contents)
	var kept []engine.Message
	for _, in := range inputs {
		if r.guesses != nil && r.ignores(h, host, in) && r.guesses.takesForDead(place{h.id, host}, in) {
			r.noteIdle(r.arrival(h, host, in))
			continue
		}
		kept = append(kept, r.inputs.at(in).message)
		r.eachOutcome(r.arrival(h, host, in), func(o outcome) {
			r.guesses.noteStep(h.id, host, o)
			if sends := r.effects.at(o.effect()).sends; r.echoes(host, o) && (sends == nil || r.use.saturation) {
				box.idle, box.echoes = box.idle+1, append(box.echoes, sends...)
				r.noteIdle(o)
			} else {
				box.receipts = append(box.receipts, receipt{in, o})
			}
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(kept) < len(inputs) {
		box.kept = r.build(c, kept)
	}
	r.interned.Add(int64(16 * (4 + len(box.receipts) + len(box.echoes))))
	i := c.inboxes.append(box)
	c.inboxIDs.put(memoKey(host, contents), uint64(i))
	return c.inboxes.at(i)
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
	r.eachOutcome(r.arrival(h, id, in), func(o outcome) {
		e := r.effects.at(o.effect())
		ignored = ignored && r.echoes(id, o) && e.sends == nil && (r.scope.Any || !e.dropped)
	})
	return ignored
}

// noteIdle gives coverage the steps that get no edge.
func (sp *space) noteIdle(o outcome) {
	sp.eachOutcome(o, func(o outcome) {
		if label := sp.effects.at(o.effect()).label; label != 0 {
			sp.mu.Lock()
			sp.ranIdle[label] = true
			sp.mu.Unlock()
		}
	})
}

// receiveAny adds the edges of the messages in a channel of any network.
func (x *expander) receiveAny(c occupied) {
	h := x.hosts[c.To]
	box := x.inbox(c.channelTable, x.ids[c.To], c.id)
	x.idle += box.idle
	for _, r := range box.receipts {
		x.add(h, r.outcome, engine.ReceiveMove, occupied{}, take{input: r.input})
	}
}

// forgetInboxes makes the next search work them out again. No worker may be running.
func (sp *space) forgetInboxes() {
	for _, c := range sp.channels {
		c.inboxIDs.clear()
		c.inboxes.count = 0
	}
}

// incoming returns the channels into a host that the layout has room for.
func (sp *space) incoming(host int) []*channelTable {
	byReceiver := func(c *channelTable, host int) int { return c.To - host }
	from, _ := slices.BinarySearchFunc(sp.active, host, byReceiver)
	to, _ := slices.BinarySearchFunc(sp.active, host+1, byReceiver)
	return sp.active[from:to]
}
