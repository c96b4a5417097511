package engine

// LoopStatement is the next statement of the wait loop, each of which costs a tick:
//
//	do
//	  waiting = false                          LoopReset
//	  for j = 0; j < N and not waiting; j++    LoopFor
//	    if j != id                             LoopIfOther
//	      waiting = Blocks(j)                  LoopCompare
//	while waiting                              LoopWhile
type LoopStatement uint8

// The statements of the wait loop.
const (
	NotPolling LoopStatement = iota
	LoopReset
	LoopFor
	LoopIfOther
	LoopCompare
	LoopWhile
)

func (s LoopStatement) String() string {
	return [...]string{"", "waiting = false", "for j", "if j != id", "waiting = blocks(j)", "while waiting"}[s]
}

// A Loop is a host's place in the wait loop. J and Waiting are zero wherever the
// loop will not read them again, so that equal places compare equal.
type Loop struct {
	At      LoopStatement
	Waiting bool
	J       int32
}

// step runs one statement, and reports whether the loop fell through.
func (l *Loop) step(n *Node) bool {
	switch l.At {
	case LoopReset:
		l.At = LoopFor
	case LoopFor:
		if int(l.J) < n.model.Hosts && !l.Waiting {
			l.At = LoopIfOther
		} else {
			l.At, l.J = LoopWhile, 0
		}
	case LoopIfOther:
		if int(l.J) != n.ID {
			l.At = LoopCompare
		} else {
			l.At, l.J = LoopFor, l.J+1
		}
	case LoopCompare:
		if n.poller.Blocks(int(l.J)) {
			*l = Loop{At: LoopFor, Waiting: true}
		} else {
			l.At, l.J = LoopFor, l.J+1
		}
	case LoopWhile:
		if !l.Waiting {
			return true
		}
		*l = Loop{At: LoopReset}
	}
	return false
}

// Polling reports whether the host is in the wait loop.
func (n *Node) Polling() bool { return n.Loop.At != NotPolling }

// Clear reports whether no other host blocks this Poller.
func (n *Node) Clear() bool { return n.blockerIn(0, n.model.Hosts) == n.model.Hosts }

// Spinning reports whether the host is in a wait loop that will not fall through
// until some other step changes the host.
func (n *Node) Spinning() bool {
	if !n.Polling() {
		return false
	}
	// The pass under way may already be beyond every blocker.
	return n.blockerIn(n.entryAt(n.place()), n.hosts) < n.hosts
}
