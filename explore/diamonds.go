package explore

import "dq/internal/engine"

// Most transitions close a diamond. Say a state s was first reached from p by step
// a, and that step m of another host comes before a among p's steps. Then p·m was
// found before s, and its step a leads to s·m. So m need only be counted at s:
// its state is already stored, and leaving it out changes no number.

// An arrival describes the step by which a state was first reached: its host in
// the high bits, and in the low two bits one of these.
type arrival uint8

const (
	byOwnStep arrival = iota + 1
	bySilentReceipt
	bySendingReceipt

	unknownArrival arrival = 0
	arrivalKinds   arrival = 3 // the mask of those bits
)

// arrivalBy needs at most 64 hosts.
func arrivalBy(e *edge, effect *effect) arrival {
	how := byOwnStep
	if e.kind == engine.ReceiveMove {
		how = bySilentReceipt + arrival(min(len(effect.sends), 1))
	}
	return arrival(e.host)<<2 | how
}

// settles returns the hosts whose own steps, and those whose receipts, lead to
// states already found. A receipt from the last host is no such step if that may just have sent it.
func (a arrival) settles() (own, receipts hostSet, sender int) {
	host := hostSet(1) << (a >> 2)
	switch a & arrivalKinds {
	case byOwnStep:
		return host - 1, 0, -1
	case bySilentReceipt:
		return ^host, host - 1, -1
	case bySendingReceipt:
		return ^host, host - 1, int(a >> 2)
	}
	return 0, 0, -1
}

// expandNew is expand for every host, where their steps commute. The steps that close a diamond are idle.
func (x *expander) expandNew(a arrival) {
	own, receipts, sender := a.settles()
	if x.space.branching.Load() {
		receipts = 0 // they would have to be looked up to be counted
	}
	x.edges, x.keys, x.idle = x.edges[:0], x.keys[:0], 0
	for i, h := range x.space.hosts {
		switch o := x.runner.own(h, x.ids[i]); {
		case o.effect() == noOutcome:
		case !own.has(i):
			x.follow(h, o, occupied{}, take{})
		case o.effect() == branchEffect:
			x.idle += len(*x.space.branches.at(o.next()))
		default:
			x.idle++
		}
	}
	for _, c := range x.channels {
		switch {
		case !receipts.has(c.To) || c.From == sender:
			x.receive(c)
		case x.space.scope.Any:
			x.idle += int(c.contents.at(c.id).length)
		default:
			x.idle++
		}
	}
}
