package linear

import (
	"cmp"
	"slices"
)

// A slotSet is a set of pending operations, a bit each.
type slotSet uint64

// orders are the ways in which a key's history can have gone, up to the last event taken.
type orders struct {
	all       []order      // none covers another
	pending   []*operation // called, and known to be answered later
	slots     slotSet      // those of pending
	abandoned stock
	lastCall  int64
	answers   int
	// rough says that orders have been dropped that might have mattered. Those left are still
	// valid, so a history that they explain is linearizable.
	rough    bool
	overruns int // answers that took too much work
}

// An order stands for the sequences of the answered operations that end in one state. A pending
// operation takes effect in it only once some answer needs that.
type order struct {
	state string
	// settled operations need not take effect any more, and spent ones cannot. One that is settled
	// but not spent could have taken effect unseen, as a read does, and can also still do so.
	settled, spent slotSet
	// lastPut is the last call before the register's last put took effect. Operations up to that
	// one can still be fitted in just before the put, which hides whatever they write.
	lastPut int64
	used    []*operation // the abandoned operations that took effect, in order of call; never changed in place
}

// covers reports whether o can explain every future that p can. Roughly, it is enough
// that o used no more abandoned operations, whichever they were.
func (o *order) covers(p *order, roughly bool) bool {
	return p.settled&^o.settled == 0 && o.spent&^p.spent == 0 && o.lastPut >= p.lastPut &&
		o.state == p.state && len(o.used) <= len(p.used) && (roughly || includes(p.used, o.used))
}

func (o *order) has(op *operation) bool {
	return o.spent&op.slot != 0 || op.slot == 0 && slices.Contains(o.used, op)
}

// with returns the order in which op has also taken effect, leaving the state to the caller.
func (o order) with(op *operation) order {
	o.settled |= op.slot
	o.spent |= op.slot
	if op.slot == 0 {
		i, _ := slices.BinarySearchFunc(o.used, op, byCall)
		o.used = slices.Insert(slices.Clip(o.used), i, op)
	}
	return o
}

func byCall(a, b *operation) int { return cmp.Compare(a.called, b.called) }

// addOrder adds o unless it is covered, and drops what it covers.
func addOrder(all []order, o order, roughly bool) (_ []order, added bool) {
	for i := range all {
		if all[i].covers(&o, roughly) {
			return all, false
		}
	}
	kept := all[:0]
	for i := range all {
		if !o.covers(&all[i], roughly) {
			kept = append(kept, all[i])
		}
	}
	return append(kept, o), true
}

// forgetUsed takes out of the stock the abandoned operations that took effect in every order.
func (s *orders) forgetUsed() {
	for _, op := range s.all[0].used {
		if slices.ContainsFunc(s.all, func(o order) bool { return !o.has(op) }) {
			continue
		}
		s.abandoned.remove(op)
		for i := range s.all {
			s.all[i].used = slices.DeleteFunc(slices.Clone(s.all[i].used), func(used *operation) bool { return used == op })
		}
	}
}

// Orders that disagree on which abandoned operations took effect may never meet again, so in a
// long run they pile up. Every so many answers, thin looks whether there are more than a few.
const (
	fewOrders = 32
	thinEvery = 128
)

func (s *orders) thin() {
	s.answers++
	if s.rough || len(s.all) <= fewOrders || s.answers%thinEvery != 0 {
		return
	}
	var kept []order
	for _, o := range s.all {
		kept, _ = addOrder(kept, o, true)
	}
	if 2*len(kept) <= len(s.all) {
		s.all, s.rough = kept, true
	}
}
