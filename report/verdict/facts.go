package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// checked lists the properties. A capacity above 1 weakens mutual exclusion, so it is named.
func (r *Report) checked() string {
	names := slices.Clone(r.Properties)
	if i := slices.Index(names, engine.MutualExclusion); i >= 0 && r.Model.Capacity > 1 {
		names[i] += fmt.Sprintf(" (capacity %d)", r.Model.Capacity)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// notChecked are the properties asked for that the scope cannot decide.
func (r *Report) notChecked() []string {
	_, others := split(r.Model, r.Options)
	return others
}

func (r *Report) findings() []Fact {
	facts := []Fact{{"properties", r.checked()}}
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, Fact{label, text})
		}
	}
	if skipped := r.notChecked(); skipped != nil {
		add("not checked", words.And(skipped)+", since on any network no message need ever arrive")
	}
	add("searched", r.searched())
	add("reductions", words.And(r.Reductions))
	for _, u := range r.Unused {
		add("not used", u.Name+": "+u.Why)
	}
	add("beyond", r.lookedBeyond())
	add("decided", r.settled())
	add("starvation", r.starvation())
	add("loose ends", looseEnds(r.Model))
	for _, note := range r.Model.Notes {
		add("note", note)
	}
	if r.Verdict == explore.Violated && r.Run != nil {
		return facts // the search ended there, so what it had not seen means nothing
	}
	add("undecided", words.And(r.Undecided))
	add("growing", strings.Join(r.Growing, "; "))
	return append(facts, r.coverage()...)
}

// looseEnds names the queues that lack a reader or a writer, as one with a mistyped name does.
func looseEnds(m *model.Model) string {
	var ends []string
	for _, q := range m.Queues {
		if len(q.Readers) == 0 {
			ends = append(ends, "no host reads the queue "+q.Name)
		} else if len(q.Writers) == 0 {
			ends = append(ends, "no host writes to the queue "+q.Name)
		}
	}
	return strings.Join(ends, "; ")
}

func (r *Report) searched() string {
	if r.Hunt != nil {
		return r.walked()
	}
	counts := words.Count(r.States, "state") + " and " + words.Count(r.Transitions, "transition")
	if r.Verdict == explore.Holds {
		return fmt.Sprintf("the whole graph: %s, to depth %d", counts, r.Depth)
	}
	return fmt.Sprintf("%s, to depth %d", counts, max(r.Depth, 0))
}

func (r *Report) coverage() []Fact {
	if r.Transitions == 0 && r.Verdict == explore.Incomplete {
		return []Fact{{"coverage", "no step was taken"}}
	}
	var facts []Fact
	if len(r.NeverRan) > 0 {
		facts = append(facts, Fact{"never ran", strings.Join(r.NeverRan, ", ")})
	}
	if len(r.NeverTransmitted) > 0 {
		facts = append(facts, Fact{"never transmitted", hostList(r.Model, r.NeverTransmitted)})
	}
	switch {
	case facts != nil:
		return facts
	case r.Model.Lock && len(r.Model.Labels) == 0:
		return []Fact{{"coverage", "every host transmitted"}}
	case r.Model.Lock:
		return []Fact{{"coverage", "every kind of step ran, and every host transmitted"}}
	case len(r.Model.Labels) > 0:
		return []Fact{{"coverage", "every kind of step ran"}}
	}
	return nil // the model does not say which steps it has
}

// hostList names some hosts, which are in order, and shortens a stretch to "host 1 to host 49".
func hostList(m *model.Model, hosts []int) string {
	var parts []string
	for len(hosts) > 0 {
		n := 1
		for n < len(hosts) && hosts[n] == hosts[0]+n && m.HostName(hosts[n]) == fmt.Sprint("host ", hosts[n]) {
			n++
		}
		if n > 3 {
			parts = append(parts, m.HostName(hosts[0])+" to "+m.HostName(hosts[n-1]))
		} else {
			parts, n = append(parts, m.HostName(hosts[0])), 1
		}
		hosts = hosts[n:]
	}
	return words.And(parts)
}
