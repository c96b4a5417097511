package linear

import (
	"slices"

	"dq/internal/engine"
)

// A put wipes out all that came before it, so k pending puts would make 2^k orders that differ only
// in what was overwritten. A register's chains therefore have one put at most. Whatever else had
// to come before that put is fitted in later, as a hidden chain, when one of its operations is answered.

func (s *search) beginRegister(o order) {
	if s.explains(&o) {
		s.keep(o)
		return
	}
	s.queue = append(s.queue, chain{o, chainEnd{o.state, atEnd}})
	if s.answered.called <= o.lastPut {
		s.tryPuts(chain{o, chainEnd{stage: hidden}})
	}
}

// explains reports whether the answered operation has its place. A put that is only settled
// has none yet, and its place may serve the reads of its value.
func (s *search) explains(o *order) bool {
	return o.has(s.answered) || s.answered.kind != put && o.settled&s.answered.slot != 0
}

func (s *search) extendRegister(c chain) {
	if s.explains(&c.order) {
		s.keep(c.order)
		// Others can be extended at a later answer, but this is a hidden chain's only chance.
		if c.stage != hidden {
			return
		}
	}
	for _, op := range s.orders.pending {
		if op.kind == cas && op.Result == engine.True && op.old == c.value && !c.has(op) && c.admits(op) {
			s.pushNew(s.then(c, op, op.value))
		}
	}
	for _, p := range s.orders.abandoned.casOn[c.value] {
		if op := abandonedCAS(p, &c); op != nil {
			s.pushNew(s.then(c, op, op.value))
		}
	}
	if c.stage == atEnd {
		c.stage = afterPut
		s.tryPuts(c)
	}
}

// abandonedCAS picks one of a pile for a chain, and if it can leaves those that a hidden chain could use.
func abandonedCAS(p *pile, c *chain) *operation {
	oldest := p.oldestLeft(&c.order)
	if oldest == nil || !c.admits(oldest) {
		return nil
	}
	if c.stage != hidden && oldest.called <= c.lastPut {
		for _, op := range slices.Backward(p.ops) {
			if op.called <= c.lastPut {
				break
			}
			if !c.has(op) {
				return op
			}
		}
	}
	return oldest
}

// tryPuts extends a chain by each put that could lead to the answer.
func (s *search) tryPuts(c chain) {
	x, abandoned := s.answered, &s.orders.abandoned
	if x.kind == put {
		if x.Result == engine.None {
			s.pushPut(c, x)
		}
		return
	}
	if x.kind == cas && x.Result == engine.False {
		for _, op := range s.orders.pending {
			if op.kind == put {
				s.tryPutOf(c, op.value)
			}
		}
		for _, p := range abandoned.puts {
			s.tryPutOf(c, p.ops[0].value)
		}
		return
	}
	if x.kind == get {
		s.tryPutOf(c, string(x.Result))
	}
	for _, op := range s.orders.pending {
		if op.kind == cas && op.Result == engine.True && !c.has(op) {
			s.tryPutOf(c, op.old)
		}
	}
	for _, p := range abandoned.cases {
		s.tryPutOf(c, p.ops[0].old)
	}
}

// tryPutOf extends a chain by a put of a value. Of several it takes the one that is answered
// first, since the others can do later whatever that one could have.
func (s *search) tryPutOf(c chain, value string) {
	var first *operation
	for _, op := range s.orders.pending {
		usable := op.kind == put && op.value == value && op.Result == engine.None && !c.has(op) && c.admits(op)
		if usable && (first == nil || op.ended < first.ended) {
			first = op
		}
	}
	if first == nil {
		first = s.orders.abandoned.putOf[value].oldestLeft(&c.order)
	}
	if first != nil && c.admits(first) {
		s.pushPut(c, first)
	}
}

func (s *search) pushPut(c chain, op *operation) {
	if c.stage != hidden {
		c.lastPut = s.orders.lastCall
		for _, other := range s.orders.pending {
			if other.kind == put && other.Result == engine.None {
				c.settled |= other.slot
			}
		}
	}
	s.queue = append(s.queue, s.then(c, op, op.value))
}
