package engine

// This file runs the wait loop by arithmetic. A place in the loop is the number of
// statements since its pass began. The two statements that end a blocked pass are
// the places -2 and -1, before the next one.

// Forever is how long a loop takes that cannot fall through.
const Forever = -1

// A Spinner runs one node's wait loop for a driver that keeps time, as PollMoves
// would. Between two steps of the host the loop reads nothing new, so the Spinner
// looks at the entries once after a step, and from then on only counts. It keeps the
// place in the loop itself: the node's Loop says only whether it polls.
type Spinner struct {
	// place counts on through blocked passes, until what blocks them changes.
	place int64
	// heeds is the last sender whose message could change first or ahead.
	heeds int
	// first is the first host that blocks this one, and ahead the first that the pass
	// under way has yet to compare. Either is the number of hosts if there is none.
	first, ahead int
	node         *Node
}

// NewSpinner returns the spinner of a node that is not polling.
func NewSpinner(n *Node) Spinner { return Spinner{heeds: -1, node: n} }

// Pass runs so many statements, fewer than UntilEntry, if the host is polling.
func (s *Spinner) Pass(statements int64) { s.place += statements }

// UntilEntry is how many statements are left to run if no step changes the host, or Forever.
func (s *Spinner) UntilEntry() int64 {
	if s.heeds >= 0 && s.ahead == s.node.hosts {
		return s.node.clearPass() - s.place
	}
	return Forever
}

// FallThrough runs the statements that UntilEntry counts, so that the host enters.
func (s *Spinner) FallThrough() { s.node.Phase, s.node.Loop, s.heeds = Transmitting, Loop{}, -1 }

// Heeds reports whether a receipt that [Effects.OnlySent] needs Follow.
func (s *Spinner) Heeds(from int) bool { return from <= s.heeds }

// Follow takes in a step of the host: the receipt of a message from some host, or
// with -1 any other. It returns false if UntilEntry was Forever and still is.
func (s *Spinner) Follow(e *Effects, from int) bool {
	n, first := s.node, s.first
	switch {
	case !n.Polling():
		s.heeds = -1
		return true
	case s.heeds < 0 || e.unusual&awaited != 0:
		s.place = 0
		s.look(n.blockerIn(0, n.hosts))
		return true
	case from < 0 || !n.model.EntryPerSender:
		first = n.blockerIn(0, n.hosts)
	case from == first:
		first = n.blockerIn(from, n.hosts)
	case from < first && from != n.ID && n.poller.Blocks(from):
		first = from
	}
	wasClear := s.ahead == n.hosts
	if first != s.first || first != s.ahead {
		s.settle()
		s.look(first)
	}
	return wasClear || s.ahead == n.hosts
}

// look finds what lies ahead, given the first blocker.
func (s *Spinner) look(first int) {
	n := s.node
	s.first, s.ahead, s.heeds = first, first, first
	if s.place+2 >= n.blockedPass(first) {
		s.ahead, s.heeds = n.blockerIn(n.entryAt(s.place), n.hosts), n.hosts
	} else if !n.model.EntryPerSender {
		s.heeds = n.hosts
	}
}

// settle takes the blocked passes out of the place.
func (s *Spinner) settle() {
	if beyond := s.place + 2 - s.node.blockedPass(s.ahead); beyond >= 0 {
		s.place = int64(uint64(beyond)%uint64(s.node.blockedPass(s.first))) - 2
	}
}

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
func (n *Node) clearPass() int64 { return 3*int64(n.hosts) + 2 }

// blockedPass is the length of a pass that is blocked at an entry.
func (n *Node) blockedPass(blocker int) int64 { return 3*int64(blocker) + 6 - n.skipped(blocker) }

// skipped is 1 if the host's own entry, which takes a statement less, comes before j.
func (n *Node) skipped(j int) int64 { return int64(uint64(n.ID-j) >> 63) }

// entryAt is the first entry that a pass has yet to compare, at some place.
func (n *Node) entryAt(place int64) int { return int(max(n.evened(place)-1, 0) / 3) }

// evened is a place as it would be if the host's own entry took three statements too.
func (n *Node) evened(place int64) int64 {
	if place > 3*int64(n.ID)+2 {
		return place + 1
	}
	return place
}

func (n *Node) place() int64 {
	switch l := &n.Loop; {
	case l.Waiting && l.At == LoopFor:
		return -2
	case l.Waiting:
		return -1
	case l.At == LoopWhile:
		return n.clearPass() - 1
	default:
		return int64(l.At-LoopReset) + 3*int64(l.J) - n.skipped(int(l.J))
	}
}

// blockersBut has a bit for each host but one that blocks this one, if the promise
// of Def.EntryPerSender applies and is cheap to verify.
func (n *Node) blockersBut(sender int) (blockers uint8, ok bool) {
	if !n.model.EntryPerSender || n.hosts > 8 || !n.Polling() {
		return 0, false
	}
	for j := range n.hosts {
		if j != sender && j != n.ID && n.poller.Blocks(j) {
			blockers |= 1 << j
		}
	}
	return blockers, true
}
