package model

// This file runs the wait loop by arithmetic. A place in the loop is the number of
// statements since its pass began. The two statements that end a blocked pass are
// the places -2 and -1, before the next one.

// Forever is how long a loop takes that cannot fall through.
const Forever = -1

// A Spinner runs one node's wait loop for a driver that keeps time, as PollMoves
// would. Between two steps of the host the loop reads nothing new, so the Spinner
// looks at the entries once after a step, and from then on only counts. It brings
// the node's Loop up to date only when what blocks the host changes.
type Spinner struct {
	owed int64 // statements that have run since the place in the node's Loop
	// heeds is the last sender whose message could change first or ahead.
	heeds int
	// first is the first host that blocks this one, and ahead the first that the pass
	// under way has yet to compare. Either is the number of hosts if there is none.
	first, ahead int
	node         *Node
}

// NewSpinner returns the spinner of a node, at whatever place its loop is.
func NewSpinner(n *Node) Spinner {
	s := Spinner{node: n}
	s.restart()
	return s
}

// Pass runs so many statements, fewer than UntilEntry, if the host is polling.
func (s *Spinner) Pass(statements int64) { s.owed += statements }

// UntilEntry is how many statements are left to run if no step changes the host, or Forever.
func (s *Spinner) UntilEntry() int64 {
	if n := s.node; s.ahead == n.hosts && n.Polling() {
		place, _ := n.place()
		return n.clearPass() - place - s.owed
	}
	return Forever
}

// FallThrough runs the statements that UntilEntry counts, so that the host enters.
func (s *Spinner) FallThrough() { s.node.Phase, s.node.Loop, s.heeds = Transmitting, Loop{}, -1 }

// Heeds reports whether Follow is needed after a receipt that [Effects.OnlySent].
func (s *Spinner) Heeds(from int) bool { return from <= s.heeds }

// Follow takes in a step of the host: the receipt of a message from some host, or
// with -1 any other. It reports whether UntilEntry may be other than Forever, or was.
func (s *Spinner) Follow(e *Effects, from int) bool {
	n := s.node
	if e.awaited || !n.Polling() {
		s.restart()
		return true
	}
	first := s.first
	switch {
	case from < 0 || !n.model.entryPerSender:
		first = n.blockerIn(0, n.hosts)
	case from == first:
		first = n.blockerIn(from, n.hosts)
	case from < first && from != n.ID && n.poller.Blocks(from):
		first = from
	}
	if first == s.first && first == s.ahead {
		return first == n.hosts
	}
	wasClear := s.ahead == n.hosts
	s.settle()
	s.look(first)
	return wasClear || s.ahead == n.hosts
}

func (s *Spinner) restart() {
	if n := s.node; n.Polling() {
		s.owed = 0
		s.look(n.blockerIn(0, n.hosts))
	} else {
		s.heeds = -1
	}
}

// look finds what lies ahead, given the first blocker.
func (s *Spinner) look(first int) {
	n := s.node
	s.first, s.ahead, s.heeds = first, first, n.hosts
	if _, from := n.place(); first < from {
		s.ahead = n.blockerIn(from, n.hosts)
	} else if n.model.entryPerSender {
		s.heeds = first
	}
}

// settle brings the node's Loop up to date.
func (s *Spinner) settle() {
	if s.owed == 0 {
		return
	}
	n := s.node
	place, _ := n.place()
	place, s.owed = place+s.owed, 0
	if beyond := place + 2 - n.blockedPass(s.ahead); beyond >= 0 {
		place = beyond%n.blockedPass(s.first) - 2
	}
	n.moveTo(place)
}

// Spin runs so many statements of a polling host's loop, in a time that grows only
// with the number of hosts. If the loop falls through, the host enters, and Spin
// returns how many statements that took. Otherwise it returns 0.
func (n *Node) Spin(statements int64) (enteredAfter int64) {
	s := NewSpinner(n)
	if left := s.UntilEntry(); left != Forever && left <= statements {
		s.FallThrough()
		return left
	}
	s.Pass(statements)
	s.settle()
	return 0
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

// place returns the host's place in the loop, and the first entry that its pass has yet to compare.
func (n *Node) place() (place int64, from int) {
	switch l := &n.Loop; {
	case l.Waiting && l.At == LoopFor:
		return -2, 0
	case l.Waiting:
		return -1, 0
	case l.At == LoopWhile:
		return n.clearPass() - 1, n.hosts
	default:
		return int64(l.At-LoopReset) + 3*int64(l.J) - n.skipped(int(l.J)), int(l.J)
	}
}

// statementAt has the statements at the places -2 to 3, after which the last three repeat.
var statementAt = [...]LoopStatement{LoopFor, LoopWhile, LoopReset, LoopFor, LoopIfOther, LoopCompare}

func (n *Node) moveTo(place int64) {
	if place == n.clearPass()-1 {
		n.Loop = Loop{At: LoopWhile}
		return
	}
	if place > 3*int64(n.ID)+2 {
		place++ // as if its own entry took three statements too
	}
	j := max(place-1, 0) / 3
	n.Loop.At, n.Loop.Waiting, n.Loop.J = statementAt[place-3*j+2], place < 0, int32(j)
}
