package hunt

import (
	"slices"

	"dq/internal/engine"
	"dq/invariants"
)

// recall is a walker's memo, and whether to use it. That changes the speed of its runs alone.
type recall struct {
	memo *engine.Memo // nil if there is no room for one
	set  invariants.Set
	// missesIn100 is the most misses, per 100 steps, with which the memo still saves time.
	missesIn100 int64

	steps int64 // taken with or without the memo
	// The memo rests until so many steps have been taken. Each rest is twice as long as the last.
	restUntil, rest int64
}

// trialSteps is how many steps the memo gets to show its worth.
const trialSteps = 50_000

func newRecall(s *search, bytes int) recall {
	if bytes == 0 {
		return recall{}
	}
	r := recall{memo: engine.NewMemo(bytes), set: s.properties, missesIn100: 10, rest: 8 * trialSteps}
	if s.model.Hermetic { // it is interpreted, and so slow to run
		r.missesIn100 = 60
	}
	for _, list := range []*[]*engine.Property{&r.set.Own, &r.set.Constraints} {
		*list = slices.Clone(*list)
		for i, p := range *list {
			remembering := *p
			remembering.Condition, remembering.Whenever = r.memo.Remembering(p.Condition), r.memo.Remembering(p.Whenever)
			(*list)[i] = &remembering
		}
	}
	return r
}

// pays reports whether the next run should use the memo. It does not where hosts seldom come back to a state.
func (r *recall) pays() bool {
	if r.memo == nil {
		return false
	}
	tried := r.memo.Hits + r.memo.Misses
	hopeless := tried >= trialSteps/10 && 4*r.memo.Misses > 3*tried
	if hopeless || tried >= trialSteps {
		if hopeless || 100*r.memo.Misses > r.missesIn100*tried {
			r.restUntil, r.rest = r.steps+r.rest, 2*r.rest
		}
		r.memo.Hits, r.memo.Misses = 0, 0
	}
	return r.steps >= r.restUntil
}
