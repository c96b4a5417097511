package beyond

import (
	"slices"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
)

// openBounds says which bounds the user left open, and may hide something.
type openBounds struct{ requests, timers bool }

// endless reports whether every host may request without end.
func endless(s model.Scope) bool {
	return len(s.Requests) > 0 && !slices.ContainsFunc(s.Requests, func(n int) bool { return n != engine.Unlimited })
}

// widen sets each open bound to a number.
func (open openBounds) widen(s model.Scope, bound int) model.Scope {
	if open.requests {
		s.Requests = []int{bound}
	}
	if open.timers {
		s.Early = bound
	}
	return s
}

// narrower lists scopes between the one asked for and the widest, in which the same work goes deeper.
func (open openBounds) narrower(asked model.Scope, hosts int) []model.Scope {
	scopes := []model.Scope{open.widen(asked, 2)}
	if open.timers {
		scopes = append(scopes, openBounds{timers: true}.widen(asked, 3))
	}
	if open.timers && open.requests {
		scopes = append(scopes, openBounds{requests: true}.widen(asked, engine.Unlimited))
	}
	if !open.requests || hosts < 3 {
		return scopes
	}
	// Most bugs of a lock need two busy hosts, and starvation a third. Ties are often
	// broken by number, so they are tried at both ends.
	busy := [][]int{{2, 2}}
	if hosts > 3 {
		busy = append(busy, []int{engine.Unlimited, engine.Unlimited, 1})
	}
	for _, few := range busy {
		first, last := asked, asked
		first.Requests = append(slices.Clone(few), make([]int, hosts-len(few))...)
		last.Requests = slices.Clone(first.Requests)
		slices.Reverse(last.Requests)
		scopes = append(scopes, first, last)
	}
	return scopes
}

// tightBounds are tried in place of no bound.
var tightBounds = []int{1, 2, 3, 4, 5}

// tightened lowers each bound that a look has lifted, as far as a test allows.
func tightened(s model.Scope, asked explore.Options, allows func(model.Scope) bool) model.Scope {
	for _, lifted := range []openBounds{
		{requests: endless(s) && !endless(asked.Scope)},
		{timers: s.Early == engine.Unlimited && asked.Scope.Early != engine.Unlimited},
	} {
		if i := slices.IndexFunc(tightBounds, func(bound int) bool { return allows(lifted.widen(s, bound)) }); i >= 0 {
			s = lifted.widen(s, tightBounds[i])
		}
	}
	return s
}
