package simulate

import (
	"cmp"
	"slices"

	"dq/internal/engine"
)

type alarm struct {
	due   int64
	timer int
}

// timers are a host's set timers, by when they are due and then by number.
type timers []alarm

func (t timers) due() int64 {
	if len(t) == 0 {
		return never
	}
	return t[0].due
}

// change applies a change made by a step that began in some tick.
func (t *timers) change(c engine.TimerChange, began int64) {
	if i := slices.IndexFunc(*t, func(a alarm) bool { return a.timer == c.Timer }); i >= 0 {
		*t = slices.Delete(*t, i, i+1)
	}
	if c.Due < 0 {
		return
	}
	set := alarm{began + min(c.Due, lastTick), c.Timer}
	i, _ := slices.BinarySearchFunc(*t, set, func(a, b alarm) int {
		return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.timer, b.timer))
	})
	*t = slices.Insert(*t, i, set)
}

func (t *timers) pop() (timer int) {
	timer = (*t)[0].timer
	*t = slices.Delete(*t, 0, 1)
	return timer
}
