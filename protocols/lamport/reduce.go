package lamport

import "dq/model"

// Canonical keeps two facts of each entry: whether it is a request, and whether
// it blocks the request now waiting. Every entry blocks any later request, as the
// entry (0, 0) does. The exception, a request with ticket 0, is made only while
// all entries are still (0, 0).
func (h *Host) Canonical(s model.Status) {
	if s.Phase != model.Waiting && s.Left == 0 {
		clear(h.msgq) // it will never wait again
		return
	}
	own := h.msgq[h.id]
	for j, m := range h.msgq {
		var entry Msg
		if s.Phase == model.Waiting && !m.less(own) {
			entry.Ticket, entry.Sender = own.Ticket, own.Sender
		}
		if m.Kind == Request && j != int(h.id) {
			entry.Kind = Request
		}
		h.msgq[j] = entry
	}
}

// rank counts, negated, the steps still to come.
func rank(n int) *model.Rank[Msg] {
	release := 1 + (n - 1)     // and its receipts
	request := 1 + 2*(n-1) + 1 // and its receipts, those of their acks, and the entry
	return &model.Rank[Msg]{
		Host: func(node *model.Node) int {
			steps := node.Left * (request + release)
			switch node.Phase {
			case model.Waiting:
				steps += 1 + release
			case model.Transmitting:
				steps += release
			}
			return -steps
		},
		Message: func(m Msg) int {
			if m.Kind == Request {
				return -2
			}
			return -1
		},
	}
}
