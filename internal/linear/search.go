package linear

import (
	"math/bits"
	"slices"

	"dq/internal/engine"
)

// maxChains and maxOrders bound the work on one answer. A key that reaches them more than maxOverruns times is given up.
const (
	maxChains   = 20_000
	maxOrders   = 2_000
	maxOverruns = 20
)

// A search carries a key's orders over one event. It is working memory, shared by all keys.
//
// Any valid sequence stays valid if each operation takes effect as late as it can. So nothing
// happens until an answer, and then only chains of operations that lead to the one answered.
type search struct {
	spec     *Spec
	orders   *orders
	answered *operation
	queue    []chain
	seen     map[chainEnd][]order
	next     []order
	applied  map[application]outcome
}

// A chain is an order that is being extended.
type chain struct {
	order
	chainEnd
}

// A chainEnd is where the next operation of a chain would go.
type chainEnd struct {
	value string // the state there
	stage stage
}

type stage uint8

const (
	atEnd    stage = iota // after all other operations
	afterPut              // the same, in a chain that has had its one put
	hidden                // just before the order's last put
)

func (s *search) call(in *orders, op *operation) {
	op.slot = 1 << bits.TrailingZeros64(uint64(^in.slots))
	in.slots |= op.slot
	in.pending = append(in.pending, op)
	for i := range in.all {
		if o := &in.all[i]; s.fitsUnseen(op, o.state) {
			o.settled |= op.slot
		}
	}
}

// answer keeps the orders in which op has taken effect. If there are none, it leaves
// them as they were, and returns false.
func (s *search) answer(in *orders, op *operation) bool {
	s.orders, s.answered, s.queue, s.next = in, op, s.queue[:0], s.next[:0]
	s.seen = nil
	for _, o := range in.all {
		if op.kind == custom {
			s.beginCustom(o)
		} else {
			s.beginRegister(o)
		}
	}
	for i := 0; i < len(s.queue); i++ {
		if i == maxChains || len(s.next) > maxOrders {
			in.rough = true
			in.overruns++
			break
		}
		if op.kind == custom {
			s.extendCustom(s.queue[i])
		} else {
			s.extendRegister(s.queue[i])
		}
	}
	if len(s.next) == 0 {
		return false
	}
	in.all = append(in.all[:0], s.next...)
	in.pending = slices.DeleteFunc(in.pending, func(p *operation) bool { return p == op })
	in.slots &^= op.slot
	in.thin()
	in.forgetUsed()
	return true
}

// keep takes an order that explains the answer.
func (s *search) keep(o order) {
	o.settled &^= s.answered.slot
	o.spent &^= s.answered.slot
	s.next, _ = addOrder(s.next, o, s.orders.rough)
}

// pushNew queues a chain unless one that covers it has been queued.
func (s *search) pushNew(c chain) {
	if s.seen == nil {
		s.seen = map[chainEnd][]order{}
	}
	all, added := addOrder(s.seen[c.chainEnd], c.order, s.orders.rough)
	if added {
		s.seen[c.chainEnd] = all
		s.queue = append(s.queue, c)
	}
}

// fitsUnseen reports whether op gives its answer in a state, and leaves it as it is.
// A register's writes never count, since they have rules of their own.
func (s *search) fitsUnseen(op *operation, state string) bool {
	switch op.kind {
	case get:
		return state == string(op.Result)
	case cas:
		return op.Result == engine.False && state != op.old
	case put:
		return false
	}
	return s.apply(state, op) == outcome{state, op.Result}
}

// settle marks the pending operations that fit unseen at the end of a chain.
func (s *search) settle(c *chain) {
	for _, op := range s.orders.pending {
		if c.settled&op.slot == 0 && c.admits(op) && s.fitsUnseen(op, c.value) {
			c.settled |= op.slot
		}
	}
}

// admits reports whether op was called early enough to go at the end of the chain.
func (c *chain) admits(op *operation) bool { return c.stage != hidden || op.called <= c.lastPut }

// then returns the chain with op at its end.
func (s *search) then(c chain, op *operation, state string) chain {
	c.order, c.value = c.with(op), state
	if c.stage != hidden {
		c.state = state
	}
	s.settle(&c)
	return c
}
