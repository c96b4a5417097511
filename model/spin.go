package model

// This file runs the wait loop by arithmetic. A place in the loop is the number of
// statements since its pass began. The two statements that end a blocked pass are
// the places -2 and -1, before the next one.

// Forever is how long a loop takes that cannot fall through.
const Forever = -1

// Spin runs so many statements of the wait loop of a polling host, as that many
// PollMoves would, in a time that grows only with the number of hosts. If the loop
// falls through, the host enters, and Spin returns how many statements that took.
// Otherwise it returns 0.
func (n *Node) Spin(statements int64) (enteredAfter int64) {
	place, from := n.place()
	end := place + statements
	// Entries from reach on are not compared before the end.
	reach := int(min(int64(n.model.Hosts), end/3+1))
	blocker := n.blockerIn(from, reach)
	if blocker < reach && from > 0 {
		// The passes after this one may be blocked sooner.
		if length := n.blockedPass(blocker); end+2 >= length {
			if earlier := n.blockerIn(0, from); earlier < from {
				blocker, end = earlier, end-length
			}
		}
	}
	if blocker < reach {
		end = int64(uint64(end+2)%uint64(n.blockedPass(blocker))) - 2
	} else if end >= n.clearPass() {
		n.FallThrough()
		return n.clearPass() - place
	}
	n.moveTo(end)
	return 0
}

// UntilEntry is how many statements of its wait loop a polling host has left
// to run if no other step changes it, or Forever.
func (n *Node) UntilEntry() int64 {
	place, from := n.place()
	// Any blocker ahead will do, and the last one found is the likeliest.
	likely := max(from, n.lastBlocker)
	blocker := n.blockerIn(likely, n.model.Hosts)
	if blocker == n.model.Hosts {
		if blocker = n.blockerIn(from, likely); blocker == likely {
			return n.clearPass() - place
		}
	}
	n.lastBlocker = blocker
	return Forever
}

// FallThrough runs the statements that UntilEntry counted, so that the host enters.
func (n *Node) FallThrough() { n.Phase, n.Loop = Transmitting, Loop{} }

// blockerIn returns the first host in [from, to) that blocks this one, or to.
func (n *Node) blockerIn(from, to int) int {
	for j := from; j < to; j++ {
		if j != n.ID && n.poller.Blocks(j) {
			return j
		}
	}
	return to
}

// clearPass is the length of a pass that nothing blocks.
func (n *Node) clearPass() int64 { return 3*int64(n.model.Hosts) + 2 }

// blockedPass is the length of a pass that is blocked at an entry.
func (n *Node) blockedPass(blocker int) int64 { return 3*int64(blocker) + 6 - n.skipped(blocker) }

// skipped is 1 if the host's own entry, which takes a statement less, comes before j.
func (n *Node) skipped(j int) int64 { return int64(uint64(n.ID-j) >> 63) }

// place returns the host's place in the loop, and the first entry that its pass has yet to compare.
func (n *Node) place() (place int64, from int) {
	switch l := n.Loop; {
	case l.Waiting && l.At == LoopFor:
		return -2, 0
	case l.Waiting:
		return -1, 0
	case l.At == LoopWhile:
		return n.clearPass() - 1, n.model.Hosts
	default:
		return int64(l.At-LoopReset) + 3*int64(l.J) - n.skipped(int(l.J)), int(l.J)
	}
}

func (n *Node) moveTo(place int64) {
	switch {
	case place <= 0:
		n.Loop = [...]Loop{{At: LoopFor, Waiting: true}, {At: LoopWhile, Waiting: true}, {At: LoopReset}}[place+2]
	case place == n.clearPass()-1:
		n.Loop = Loop{At: LoopWhile}
	default:
		if place > 3*int64(n.ID)+2 {
			place++
		}
		n.Loop = Loop{At: LoopFor + LoopStatement(uint32(place-1)%3), J: int32(uint32(place-1) / 3)}
	}
}
