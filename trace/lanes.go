package trace

import (
	"slices"

	"dq/internal/engine"
	"dq/internal/words"
)

// A lane is a column of a diagram: a host, or one thread of it.
type lane struct {
	host int // or bystanders
	name string
}

// bystanders is the host of the lane that is shared by all who have none of their own.
const bystanders = -1

// longestName is the most characters over a lane.
const longestName = 32

// everyHostDrawn is the most hosts for which even those that take no step get a lane each.
const everyHostDrawn = 12

type lanes struct {
	list  []lane
	index map[lane]int
	first map[int]int // the index of each host's first lane
	// shared is how many hosts are bystanders.
	shared int
}

func (t *Trace) lanes() lanes {
	names := make([][]string, t.model.Hosts)
	for i := range t.Steps {
		if s := &t.Steps[i]; s.inLane() && !slices.Contains(names[s.Host], s.Lane) {
			names[s.Host] = append(names[s.Host], s.Lane)
		}
	}
	l := lanes{index: map[lane]int{}, first: map[int]int{}}
	for host, involved := range t.Involved() {
		if !involved && t.model.Hosts > everyHostDrawn {
			l.shared++
			continue
		}
		own := names[host]
		if own == nil {
			own = []string{""}
		} else if i := slices.Index(own, ""); i > 0 {
			own = slices.Insert(slices.Delete(own, i, i+1), 0, "") // the host's own lane comes first
		}
		l.add(host, own...)
	}
	if l.shared > 0 {
		l.add(bystanders, "")
	}
	return l
}

func (l *lanes) add(host int, names ...string) {
	l.first[host] = len(l.list)
	for _, name := range names {
		l.index[lane{host, name}] = len(l.list)
		l.list = append(l.list, lane{host, name})
	}
}

// Involved says of each host whether it takes a step, or has one of its messages taken.
func (t *Trace) Involved() []bool {
	involved := make([]bool, t.model.Hosts)
	for i := range t.Steps {
		s := &t.Steps[i]
		involved[s.Host] = true
		if s.Kind.TakesMessage() {
			involved[s.From] = true
		}
	}
	return involved
}

// inLane reports whether the host's code ran, and so could name a lane.
func (s *Step) inLane() bool { return !s.OfNetwork() && s.Kind.Rule().Needs != engine.NeedsHost }

// of is the index of a host's first lane, or of the one that it shares.
func (l lanes) of(host int) int {
	if i, own := l.first[host]; own {
		return i
	}
	return l.first[bystanders]
}

// at is the index of a host's lane in a step, or in step 0.
func (l lanes) at(t *Trace, step, host int) int {
	if step > 0 {
		if s := &t.Steps[step-1]; s.Host == host && s.inLane() {
			return l.index[lane{host, s.Lane}]
		}
	}
	return l.of(host)
}

// hostName is the name over a host's lanes. A long one keeps its end, which tells like hosts apart.
func (l lanes) hostName(t *Trace, host int) string {
	if host == bystanders {
		return words.Count(l.shared, "other host")
	}
	name := []rune(words.Printable(t.model.HostName(host)))
	if keep := longestName / 2; len(name) > longestName {
		name = slices.Concat(name[:keep], []rune("…"), name[len(name)-keep:])
	}
	return string(name)
}
