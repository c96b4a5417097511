package engine

// Spin runs so many statements of a polling host's loop, in a time that grows only
// with the number of hosts. If the loop falls through, the host enters, and Spin
// returns how many statements that took. Otherwise it returns 0.
func (n *Node) Spin(statements int64) (enteredAfter int64) {
	s := Spinner{place: n.place(), node: n}
	s.look(n.blockerIn(0, n.hosts))
	if left := s.UntilEntry(); left != Forever && left <= statements {
		s.FallThrough()
		return left
	}
	s.Pass(statements)
	s.settle()
	n.moveTo(s.place)
	return 0
}

func (n *Node) moveTo(place int64) {
	if place == n.clearPass()-1 {
		n.Loop = Loop{At: LoopWhile}
		return
	}
	// The statements at the places -2 to 3. The last three then repeat.
	statements := [...]LoopStatement{LoopFor, LoopWhile, LoopReset, LoopFor, LoopIfOther, LoopCompare}
	j := n.entryAt(place)
	n.Loop = Loop{At: statements[n.evened(place)-3*int64(j)+2], Waiting: place < 0, J: int32(j)}
}
