package hunt

import (
	"cmp"
	"maps"
	"slices"

	"dq/explore"
	"dq/internal/engine"
)

// A drop is a kind of message that a host had no use for.
type drop struct {
	host int
	kind string
}

// coverage is what one walker's walks have seen.
type coverage struct {
	walk        int64 // the one under way
	neverRan    map[string]bool
	transmitted []bool
	unreached   map[string]bool // the sometimes properties
	cutBy       map[string]bool
	drops       map[drop]sighting // the first of each
}

// A sighting is a walk that showed something, with the run unless repeating the walk gives that.
type sighting struct {
	walk int64
	run  *recording
}

func (h *search) labels() []string {
	var kinds []string
	for _, kind := range h.expected {
		kinds = append(kinds, kind.String())
	}
	return append(kinds, h.model.Labels...)
}

func newCoverage(h *search) coverage {
	c := coverage{
		neverRan: map[string]bool{}, cutBy: map[string]bool{}, drops: map[drop]sighting{},
		transmitted: make([]bool, h.model.Hosts), unreached: map[string]bool{},
	}
	for _, label := range h.labels() {
		c.neverRan[label] = true
	}
	for _, p := range h.properties.Own {
		if p.Kind == engine.Sometimes {
			c.unreached[p.Name] = true
		}
	}
	return c
}

// observe notes the state after a move, or with nil after start-up.
func (w *walker) observe(move *engine.Move) {
	c, e := &w.coverage, &w.world.Effects
	if len(c.unreached) > 0 {
		owed := w.judge.Owed()
		maps.DeleteFunc(c.unreached, func(name string, _ bool) bool {
			return !slices.ContainsFunc(owed, func(p *engine.Property) bool { return p.Name == name })
		})
	}
	if move == nil {
		return
	}
	if len(c.neverRan) > 0 {
		delete(c.neverRan, w.model.Label(*move, w.world.Taken, e))
		if slices.Contains(w.expected, move.Kind) {
			delete(c.neverRan, move.Kind.String())
		}
	}
	if e.Entered {
		c.transmitted[move.Host] = true
	}
	if !e.Dropped {
		return
	}
	d := drop{move.Host, w.model.MessageKind(w.world.Taken)}
	if w.sought != nil {
		w.end.dropped = d == *w.sought
	} else if _, seen := c.drops[d]; !seen {
		c.drops[d] = sighting{c.walk, w.recording.copy(ending{dropped: true})}
	}
}

// cover reports what no walk saw, and a run for each drop.
func (h *search) cover(walkers []*walker, r *explore.Result) error {
	none := func(saw func(c *coverage) bool) bool {
		return !slices.ContainsFunc(walkers, func(w *walker) bool { return saw(&w.coverage) })
	}
	for _, label := range h.labels() {
		if none(func(c *coverage) bool { return !c.neverRan[label] }) && !slices.Contains(r.NeverRan, label) {
			r.NeverRan = append(r.NeverRan, label)
		}
	}
	for id := range h.model.Hosts {
		if n, err := h.model.NewNode(id, 0); err == nil && n.Can(engine.Locks) && none(func(c *coverage) bool { return c.transmitted[id] }) {
			r.NeverTransmitted = append(r.NeverTransmitted, id)
		}
	}
	for _, p := range h.properties.Constraints {
		if !none(func(c *coverage) bool { return c.cutBy[p.Name] }) {
			r.CutBy = append(r.CutBy, p.Name)
		}
	}
	r.Undecided = slices.DeleteFunc(h.properties.Names(), func(name string) bool {
		sometimes := slices.ContainsFunc(h.properties.Own, func(p *engine.Property) bool { return p.Name == name && p.Kind == engine.Sometimes })
		return sometimes && !none(func(c *coverage) bool { return !c.unreached[name] })
	})
	return h.showDrops(walkers, r)
}

func (h *search) showDrops(walkers []*walker, r *explore.Result) error {
	lowest := map[drop]sighting{}
	for _, w := range walkers {
		for d, first := range w.coverage.drops {
			if other, seen := lowest[d]; !seen || first.walk < other.walk {
				lowest[d] = first
			}
		}
	}
	byHost := func(a, b drop) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.kind, b.kind)) }
	for _, d := range slices.SortedFunc(maps.Keys(lowest), byHost) {
		found := walkers[0].runOf(lowest[d], &d)
		if !found.dropped {
			return &explore.BugError{Cause: engine.ErrTwoAnswers}
		}
		best := walkers[0].shrink(found, &d, shrinkWork/len(lowest))
		message := h.model.MessageText(best.steps[len(best.steps)-1].message)
		r.Dropped = append(r.Dropped, explore.Drop{Host: d.host, Message: message, Run: *best.run()})
	}
	return nil
}
