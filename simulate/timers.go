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

// timers are those that a host has set.
type timers struct {
	alarms []alarm // by when they are due, and then by number
	// tried says that since the host's last step they have been fired on a copy of it,
	// and act that one of them then changed something.
	tried, act bool
}

func (t *timers) any() bool { return len(t.alarms) > 0 }

// next is the alarm that fires next, or one that is never due. A timer is held back
// behind another that the checker would fire first, or the run would be none of its paths.
func (t *timers) next(n *engine.Node) alarm {
	for _, a := range t.alarms {
		if n.MayFire(a.timer) {
			return a
		}
	}
	return alarm{due: never}
}

// change applies a change made by a step that began in some tick.
func (t *timers) change(c engine.TimerChange, began int64) {
	t.remove(c.Timer)
	if c.Due < 0 {
		return
	}
	set := alarm{began + min(c.Due, lastTick), c.Timer}
	i, _ := slices.BinarySearchFunc(t.alarms, set, func(a, b alarm) int {
		return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.timer, b.timer))
	})
	t.alarms = slices.Insert(t.alarms, i, set)
}

func (t *timers) remove(timer int) {
	if i := slices.IndexFunc(t.alarms, func(a alarm) bool { return a.timer == timer }); i >= 0 {
		t.alarms = slices.Delete(t.alarms, i, i+1)
	}
}
