package viewer

import (
	"fmt"
	"slices"
	"strconv"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/model"
)

// A gauge shows what a property looks at in one state. It does not judge: only a
// trace says what is violated.
type gauge struct {
	name, kind string
	read       func(w *engine.World) string
}

func gaugesOf(m *model.Model, set invariants.Set) (gauges []gauge) {
	count := func(name, kind string, phase engine.Phase) {
		gauges = append(gauges, gauge{name, kind, func(w *engine.World) string {
			return fmt.Sprint(len(invariants.InPhase(w.Nodes, phase)), " ", phase)
		}})
	}
	if set.MutualExclusion {
		count(engine.MutualExclusion, fmt.Sprint("capacity ", m.Capacity), engine.Transmitting)
	}
	if set.Deadlock {
		count(engine.Deadlock, "", engine.Waiting)
	}
	if set.Starvation {
		count(engine.Starvation, "", engine.Waiting)
	}
	for _, p := range slices.Concat(set.Own, set.Constraints) {
		if p.HistoryMonitor != 0 {
			gauges = append(gauges, gauge{p.Name, "linearizable", openOperations})
		} else {
			gauges = append(gauges, gauge{p.Name, p.Kind.String(), func(w *engine.World) string { return valueOf(p, w) }})
		}
	}
	return gauges
}

func openOperations(w *engine.World) string {
	open := 0
	for _, n := range w.Nodes {
		if n.Open != "" {
			open++
		}
	}
	return words.Count(open, "open operation")
}

func valueOf(p *engine.Property, w *engine.World) string {
	if p.Whenever != nil {
		return fmt.Sprintf("%s (whenever: %s)", truthOf(p.Condition, w), truthOf(p.Whenever, w))
	}
	return truthOf(p.Condition, w)
}

// truthOf allows for a condition that fails in a state in which the judge would not ask it.
func truthOf(c *engine.Condition, w *engine.World) string {
	holds, err := (&engine.Property{Condition: c}).Eval(w.Watched())
	if err != nil {
		return "cannot be evaluated"
	}
	return strconv.FormatBool(holds)
}
