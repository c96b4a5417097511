package linear

import (
	"fmt"

	"dq/internal/engine"
	"dq/internal/words"
)

// The limits that keep a History's memory and time in bounds. Past one, it may be left undecided.
const (
	maxOpen      = 64      // operations open at once on one key: the bits of a slotSet
	maxWaiting   = 1 << 18 // calls and answers on one key while one operation stays open
	maxAbandoned = 1 << 16 // abandoned operations kept in case they take effect
	maxRecent    = 32      // operations kept per key, to show with a violation
)

// A History checks the operations of one run as they happen. Its memory grows with the number
// of keys, but not with the length of the run.
//
// Knowing how an operation ends rules out most orders, so each call waits in a queue until then.
// A violation may thus be reported some events after the answer that it blames.
type History struct {
	spec      *Spec
	open      map[int]*operation // by host
	keys      map[string]*keyHistory
	keyOrder  []*keyHistory
	abandoned []*operation // oldest first
	events    int64
	search    search

	violation *Violation
	undecided string
}

// An operation is one call, and how it ended.
type operation struct {
	action
	Span
	of *keyHistory
	// called and ended count the events of the history, from 1.
	called, ended int64
	slot          slotSet // its one bit, while it is pending
	overdue       bool    // it stayed open past maxWaiting, and was taken for abandoned
}

// A keyHistory is the part of a history that concerns one key.
type keyHistory struct {
	waiting []event // not yet taken by orders
	orders  orders
	recent  []*operation // the last to end, oldest first
	omitted int          // how many ended before those
	// doubt says why an order may have been missed, if one may.
	doubt   string
	givenUp bool
}

type event struct {
	op     *operation
	isCall bool
}

// NewHistory returns an empty history.
func NewHistory(spec *Spec) *History {
	return &History{spec: spec, open: map[int]*operation{}, keys: map[string]*keyHistory{}, search: search{spec: spec}}
}

// Add takes the next event, in real-time order; at only labels it. Each host has one operation
// open at most. It panics at an operation that the specification does not have.
func (h *History) Add(host int, at int64, e engine.OperationEvent) {
	if h.violation != nil {
		return
	}
	h.events++
	op := h.open[host]
	if e.Kind == engine.Called {
		op = &operation{action: h.spec.parse(e.Operation), Span: Span{Host: host, Operation: e.Operation, From: at}, called: h.events}
		op.of = h.historyOf(op.key)
		h.open[host] = op
	} else {
		op.Outcome, op.Result, op.To, op.ended = e.Kind, e.Result, at, h.events
		h.open[host] = nil
	}
	if op.overdue && e.Kind == engine.Answered {
		h.leaveUndecided(fmt.Sprintf("the answer to %s was not checked, since it came after more than %s on its key",
			op.op, words.Count(maxWaiting/2, "other operation")))
	}
	if k := op.of; !k.givenUp {
		k.waiting = append(k.waiting, event{op, e.Kind == engine.Called})
		h.drain(k, maxWaiting)
	}
}

// Close ends the history. An operation that is still open may or may not have taken effect.
func (h *History) Close() {
	for _, k := range h.keyOrder {
		h.drain(k, 0)
	}
}

// Violation returns the first violation, from when it is known, or nil.
func (h *History) Violation() *Violation { return h.violation }

// Undecided says why a history with no violation is not known to be linearizable, or is empty if it is.
func (h *History) Undecided() string { return h.undecided }

func (h *History) leaveUndecided(why string) {
	if h.undecided == "" {
		h.undecided = why
	}
}

func (h *History) historyOf(key string) *keyHistory {
	k := h.keys[key]
	if k == nil {
		k = &keyHistory{orders: orders{all: []order{{state: h.spec.Initial}}}}
		h.keys[key] = k
		h.keyOrder = append(h.keyOrder, k)
	}
	return k
}

// drain takes events from the queue, up to the call of an open operation that no more than
// patience events are waiting for.
func (h *History) drain(k *keyHistory, patience int) {
	for len(k.waiting) > 0 && h.violation == nil {
		e := k.waiting[0]
		if e.op.ended == 0 && len(k.waiting) <= patience {
			return
		}
		k.waiting[0] = event{}
		k.waiting = k.waiting[1:]
		if e.isCall {
			h.takeCall(k, e.op)
		} else {
			h.takeEnd(k, e.op)
		}
	}
}

func (h *History) takeCall(k *keyHistory, op *operation) {
	op.overdue = op.ended == 0
	k.orders.lastCall = op.called
	switch {
	case op.Outcome == engine.Answered && len(k.orders.pending) == maxOpen:
		h.giveUp(k, fmt.Sprintf("more than %d operations were open at once on one key", maxOpen))
	case op.Outcome == engine.Answered:
		h.search.call(&k.orders, op)
	case op.kind != get:
		h.keepAbandoned(op)
	}
}

func (h *History) keepAbandoned(op *operation) {
	op.of.orders.abandoned.add(op)
	h.abandoned = append(h.abandoned, op)
	if len(h.abandoned) > maxAbandoned {
		oldest := h.abandoned[0]
		h.abandoned[0] = nil
		h.abandoned = h.abandoned[1:]
		if oldest.of.orders.abandoned.remove(oldest) {
			oldest.of.doubt = "only the last " + words.Count(maxAbandoned, "abandoned operation") + " were kept"
		}
	}
}

func (h *History) takeEnd(k *keyHistory, op *operation) {
	if op.slot != 0 {
		explained := h.search.answer(&k.orders, op)
		if k.orders.rough {
			k.doubt = "there were too many orders to try them all"
		}
		switch {
		case !explained && k.doubt == "":
			h.violation = h.violationAt(op)
		case !explained:
			h.giveUp(k, fmt.Sprintf("no order was found that explains the answer %s to %s at %d, but %s", op.Result.Text(), op.op, op.To, k.doubt))
		case k.orders.overruns > maxOverruns:
			h.giveUp(k, fmt.Sprintf("there were too many orders to try, and the check of %s stopped at %d", op.op, op.To))
		}
	}
	k.recent = append(k.recent, op)
	if len(k.recent) > maxRecent {
		k.recent[0] = nil
		k.recent = k.recent[1:]
		k.omitted++
	}
}

func (h *History) giveUp(k *keyHistory, why string) {
	*k = keyHistory{givenUp: true}
	h.leaveUndecided(why)
}
