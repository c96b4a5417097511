package ricart

import (
	"slices"

	"dq/model"
	"dq/protocols/stamp"
)

// Canonical keeps only how many replies each host owes, and forgets what just a
// waiting host or a later request would read.
func (h *host) Canonical(s model.Status) {
	slices.Sort(h.deferred) // the replies enter different channels, or are equal
	for j := range h.answered {
		h.answered[j] -= h.asked
	}
	h.asked, h.answered[h.id] = 0, 0
	if s.Left == 0 {
		h.highest = 0
	}
	if s.Phase != model.Waiting {
		h.mine, h.settled = stamp.Stamp{}, 0
		if s.Left == 0 {
			clear(h.answered)
		}
	}
}

// rank counts, negated, the steps still to come.
func rank(n int) *model.Rank[Msg] {
	entry := 1 + 2*(n-1) + 1 // the request, its receipts, those of the replies, and the release
	return &model.Rank[Msg]{
		Host: func(node *model.Node) int {
			steps := node.Left*entry + len(node.Host().(*host).deferred)
			if node.Phase != model.Idle {
				steps++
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
