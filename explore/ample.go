package explore

import (
	"math/bits"

	"dq/invariants"
	"dq/model"
)

// Partial-order reduction lets only some hosts move in a state, and leaves the
// others' steps for later. The set of movers is
//
//   - closed: with each host, it has the sender of every empty channel into that
//     host. Nothing that the others do can then enable or change a mover's steps,
//     so any run can be reordered to begin with one of them.
//   - invisible: no step of it leaves the critical section or changes what a
//     property reads, so taking it first hides no violation.
//   - busy, if deadlock is checked: it has a step that a deadlock cannot skip.
//
// A loop could put the others off for ever, so a reduced graph with a cycle is
// thrown away.

// maxAmpleHosts is the size of a hostSet.
const maxAmpleHosts = 64

// commutes reports whether steps of different hosts are independent in this space.
// Timers and budgets tie all hosts together, and on an unordered network any send
// gives its receiver a new step.
func (sp *space) commutes() bool {
	if sp.scope.Faulty() || sp.scope.Unordered || len(sp.checks.Constraints) > 0 || len(sp.hosts) > maxAmpleHosts {
		return false
	}
	for _, h := range sp.hosts {
		if h.timed || h.polls {
			return false
		}
	}
	return true
}

// links says which hosts can send to which.
type links struct {
	senders []hostSet // by receiver
	ports   []uint16  // how many channels, by receiver and sender
}

func newLinks(m *model.Model) *links {
	l := &links{make([]hostSet, m.Hosts), make([]uint16, m.Hosts*m.Hosts)}
	for port := range 1 + len(m.Queues) {
		for pair := range l.ports {
			if to, from := pair/m.Hosts, pair%m.Hosts; to != from && m.Linked(model.Channel{From: from, To: to, Port: port}) {
				l.senders[to] |= 1 << from
				l.ports[pair]++
			}
		}
	}
	return l
}

// ample returns the movers with the fewest steps, for the open state.
func (x *expander) ample(l *links) hostSet {
	var needs [maxAmpleHosts]hostSet
	var steps [maxAmpleHosts]uint16
	var visible, busy hostSet
	n := copy(needs[:], l.senders)
	note := func(h *hostTable, o outcome, consumes bool) {
		x.eachOutcome(o, func(o outcome) {
			steps[h.id]++
			switch {
			case o.effect() == faultEffect || x.visible(h, o.next()):
				visible |= 1 << h.id
			case consumes || o.next() != x.ids[h.id] && (!x.checks.Deadlock ||
				invariants.ActivityOfMove(x.effects.at(o.effect()).kind, false) == invariants.Busy):
				busy |= 1 << h.id
			}
		})
	}
	for i, h := range x.hosts {
		note(h, x.own(h, x.ids[i]), false)
	}
	filled := uint16(0)
	for i, c := range x.channels {
		in, _ := x.pop(c.channelTable, c.id)
		note(x.hosts[c.To], x.receipt(x.hosts[c.To], x.ids[c.To], in), c.From != c.To)
		if i == 0 || x.channels[i-1].From != c.From || x.channels[i-1].To != c.To {
			filled = 0
		}
		if filled++; filled == l.ports[c.To*n+c.From] {
			needs[c.To] &^= 1 << c.From
		}
	}
	best, fewest := everyHost, 1<<30
	for seeds := busy &^ visible; seeds != 0 && fewest > 1; seeds &= seeds - 1 {
		closed, count := hostSet(0), 0
		for open := seeds & -seeds; open != 0 && count < fewest; open &^= closed {
			host := bits.TrailingZeros64(uint64(open))
			closed |= 1 << host
			open |= needs[host]
			count += int(steps[host])
		}
		if count < fewest && closed&visible == 0 {
			best, fewest = closed, count
		}
	}
	return best
}

// visible reports whether a host's step to next could hide a violation by coming first.
// Entering cannot: it only adds a transmitter.
func (x *expander) visible(h *hostTable, next uint32) bool {
	if x.checks.MutualExclusion && x.phases[h.id] == model.Transmitting && h.states.at(next).phase != model.Transmitting {
		return true
	}
	for p, property := range x.checks.Own {
		if property.Kind != model.Finally && x.view(h, p, next) != x.view(h, p, x.ids[h.id]) {
			return true
		}
	}
	return false
}
