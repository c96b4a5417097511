package live

// remembered is how many of a sender's last messages are known again where gaps are normal.
const remembered = 1 << 13

// A link is what has come from one sender through one queue. Only the queue's consumer uses it.
type link struct {
	linkID
	// ordered says that this process gets every message of the link, and so can tell that one is missing.
	ordered bool
	// sentBeforeRestart is the number of the last message that this process sent here in an earlier life.
	sentBeforeRestart int64

	// If it is ordered:
	admitted int64 // every message up to this number
	early    map[int64]earlyMessage
	// Otherwise, each number seen plus 1, at that number modulo the length:
	seen []int64
}

// An earlyMessage came before one that was sent ahead of it, and waits for that.
// The zero value stands for one that was handled before a restart.
type earlyMessage struct {
	body    []byte
	receipt *receipt
}

func (q *queue) linkOf(id linkID) *link {
	l := q.links[id]
	if l == nil {
		l = &link{linkID: id, ordered: id.Ours && q.sole, early: map[int64]earlyMessage{}}
		q.links[id] = l
	}
	return l
}

// notice reports whether a number is new, on a link that is not ordered.
func (l *link) notice(sequence int64) bool {
	if l.seen == nil {
		l.seen = make([]int64, remembered)
	}
	slot := &l.seen[sequence%remembered]
	isNew := *slot != sequence+1
	*slot = sequence + 1
	return isNew
}

func (l *link) restore(h *handledRecord) {
	l.admitted = h.Through
	for _, sequence := range h.Others {
		if l.ordered {
			l.early[sequence] = earlyMessage{}
		} else {
			l.notice(sequence)
		}
	}
}
