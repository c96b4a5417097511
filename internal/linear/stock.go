package linear

import "slices"

// A stock holds a key's abandoned operations, any of which may yet take effect.
type stock struct {
	puts      []*pile
	putOf     map[string]*pile   // by value
	casOn     map[string][]*pile // by old value
	cases     []*pile
	customs   []*pile
	pileOfAll map[action]*pile
}

// A pile holds equal operations, oldest first. It is never empty.
type pile struct{ ops []*operation }

func (s *stock) add(op *operation) {
	if p := s.pileOfAll[op.action]; p != nil {
		p.ops = append(p.ops, op)
		return
	}
	if s.pileOfAll == nil {
		s.pileOfAll, s.putOf, s.casOn = map[action]*pile{}, map[string]*pile{}, map[string][]*pile{}
	}
	p := &pile{[]*operation{op}}
	s.pileOfAll[op.action] = p
	list := s.listFor(op.kind)
	*list = append(*list, p)
	switch op.kind {
	case put:
		s.putOf[op.value] = p
	case cas:
		s.casOn[op.old] = append(s.casOn[op.old], p)
	}
}

// remove reports whether op was there.
func (s *stock) remove(op *operation) bool {
	p := s.pileOfAll[op.action]
	if p == nil || !slices.Contains(p.ops, op) {
		return false
	}
	p.ops = without(p.ops, op)
	if len(p.ops) > 0 {
		return true
	}
	delete(s.pileOfAll, op.action)
	list := s.listFor(op.kind)
	*list = without(*list, p)
	switch op.kind {
	case put:
		delete(s.putOf, op.value)
	case cas:
		s.casOn[op.old] = without(s.casOn[op.old], p)
		if len(s.casOn[op.old]) == 0 {
			delete(s.casOn, op.old)
		}
	}
	return true
}

func (s *stock) listFor(kind actionKind) *[]*pile {
	switch kind {
	case put:
		return &s.puts
	case cas:
		return &s.cases
	}
	return &s.customs
}

// without removes an item that is in the list, quickly if it is near either end.
func without[T comparable](list []T, item T) []T {
	if list[0] == item {
		clear(list[:1])
		return list[1:]
	}
	i := len(list) - 1
	for list[i] != item {
		i--
	}
	return slices.Delete(list, i, i+1)
}

// oldestLeft returns the first operation that has not taken effect in o, or nil. The pile may be nil.
func (p *pile) oldestLeft(o *order) *operation {
	if p != nil {
		for _, op := range p.ops {
			if !o.has(op) {
				return op
			}
		}
	}
	return nil
}
