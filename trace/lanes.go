package trace

import (
	"slices"

	"dq/internal/engine"
)

// A lane is a column of a diagram: a host, or one thread of it.
type lane struct {
	host int
	name string
}

type lanes struct {
	list  []lane
	index map[lane]int
	first map[int]int // of each host that is drawn
}

// everyHostDrawn is the most hosts for which a diagram shows those that play no part.
const everyHostDrawn = 6

func (t *Trace) lanes() lanes {
	names := make([][]string, t.model.Hosts)
	for i := range t.Steps {
		if s := &t.Steps[i]; s.inLane() && !slices.Contains(names[s.Host], s.Lane) {
			names[s.Host] = append(names[s.Host], s.Lane)
		}
	}
	involved := make([]bool, t.model.Hosts)
	involved[0] = len(t.Steps) == 0
	for i := range t.Steps {
		s := &t.Steps[i]
		if involved[s.Host] = true; s.Kind.TakesMessage() {
			involved[s.From] = true
		}
	}
	l := lanes{index: map[lane]int{}, first: map[int]int{}}
	for host, own := range names {
		if !involved[host] && t.model.Hosts > everyHostDrawn {
			continue
		}
		if l.first[host] = len(l.list); own == nil {
			own = []string{""}
		} else if i := slices.Index(own, ""); i > 0 {
			own = slices.Insert(slices.Delete(own, i, i+1), 0, "") // the host's own lane comes first
		}
		for _, name := range own {
			l.index[lane{host, name}] = len(l.list)
			l.list = append(l.list, lane{host, name})
		}
	}
	return l
}

// inLane reports whether the host's code ran, and so could name a lane.
func (s *Step) inLane() bool { return s.Kind != engine.LoseMove && s.Kind != engine.CrashMove }

// at is the lane of a host that is drawn, in a step or in step 0.
func (l lanes) at(t *Trace, step, host int) int {
	if step > 0 {
		if s := &t.Steps[step-1]; s.Host == host && s.inLane() {
			return l.index[lane{host, s.Lane}]
		}
	}
	return l.first[host]
}

// DrawnHosts lists the hosts that diagrams show: all of a few, and otherwise those
// that take a step or whose message is taken.
func (t *Trace) DrawnHosts() []int {
	var hosts []int
	for _, l := range t.lanes().list {
		hosts = append(hosts, l.host)
	}
	return slices.Compact(hosts)
}
