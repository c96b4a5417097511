package linear

import "dq/internal/engine"

// Nothing is known of a user's own specification, so every chain is tried.

type application struct {
	state string
	op    engine.Operation
}

type outcome struct {
	state  string
	result engine.Value
}

// apply remembers recent outcomes, since a user's code may be slow and many chains repeat them.
func (s *search) apply(state string, op *operation) outcome {
	const mostRemembered = 1 << 12
	out, known := s.applied[application{state, op.op}]
	if !known {
		if s.applied == nil || len(s.applied) == mostRemembered {
			s.applied = map[application]outcome{}
		}
		out.state, out.result = s.spec.apply(state, &op.action)
		s.applied[application{state, op.op}] = out
	}
	return out
}

func (s *search) beginCustom(o order) {
	if o.settled&s.answered.slot != 0 {
		s.keep(o)
	}
	if !o.has(s.answered) {
		s.pushNew(chain{o, chainEnd{value: o.state}})
	}
}

func (s *search) extendCustom(c chain) {
	for _, op := range s.orders.pending {
		if !c.has(op) {
			s.tryCustom(c, op)
		}
	}
	for _, p := range s.orders.abandoned.customs {
		if op := p.oldestLeft(&c.order); op != nil {
			s.tryCustom(c, op)
		}
	}
}

func (s *search) tryCustom(c chain, op *operation) {
	out := s.apply(c.value, op)
	if out.state == c.value || op.slot != 0 && out.result != op.Result {
		return
	}
	longer := s.then(c, op, out.state)
	if op == s.answered || (longer.settled&^c.settled)&s.answered.slot != 0 {
		s.keep(longer.order)
	}
	if op != s.answered {
		s.pushNew(longer)
	}
}
