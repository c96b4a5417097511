package explore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/model"
)

// findings are what a worker, or a whole search, has noticed. Where there is a
// choice of witness it is the first state by number, so merging them in any order gives the same.
type findings struct {
	violation *violation
	// beyond is the violation of a state that a constraint cuts off, which lies a step deeper.
	beyond      *violation
	heldTimer   bool // as in expander
	bug         *bug
	drops       map[dropKind]*sighting
	ran         []bool // by label
	took        [engine.Kinds]bool
	talks       []bool      // by sender and receiver, if the space rations timers
	triggered   bool        // the whenever being searched for has held
	transmitted []bool      // by host
	cut         []bool      // by condition: this constraint cut something off
	reached     []*sighting // by condition: where this sometimes first held
}

// A witness is a state with its number.
type witness struct {
	state  state
	number int
}

func (w *worker) witness() witness { return witness{w.state(), w.number} }

type violation struct {
	witness
	order int // of the property among those chosen
}

type bug struct {
	witness
	err error
	// inState says that a property failed to evaluate, which is a step sooner than a step that fails.
	inState bool
}

type dropKind struct {
	host int
	kind string
}

// A sighting is a witness of something that is no violation.
type sighting struct {
	witness
	depth int
	input uint32 // of a drop
}

// maxDrops bounds the dropped messages that a result lists, since each needs a run.
const maxDrops = 8

func (sp *space) newFindings() findings {
	flags := store.Apart[bool]
	return findings{
		drops: map[dropKind]*sighting{}, ran: flags(len(sp.labels)), transmitted: flags(len(sp.hosts)),
		talks:   flags(bit(sp.rationsTimers) * len(sp.hosts) * len(sp.hosts)),
		reached: make([]*sighting, len(sp.conditions)), cut: flags(len(sp.conditions)),
	}
}

func (f *findings) ends() bool { return f.violation != nil || f.bug != nil }

// earlier returns the violation to report, of two in one layer. Either may be nil.
func earlier(old, v *violation) *violation {
	if v != nil && (old == nil || cmp.Or(v.order-old.order, v.number-old.number) < 0) {
		return v
	}
	return old
}

func (f *findings) noteBug(w *worker, err error, inState bool) {
	f.keepBug(&bug{w.witness(), err, inState})
}

func (f *findings) keepBug(next *bug) {
	old := f.bug
	if next != nil && (old == nil || next.inState && !old.inState || next.inState == old.inState && next.number < old.number) {
		f.bug = next
	}
}

func (f *findings) noteDrop(w *worker, e *edge, depth int) {
	kind, ok := w.dropKinds[e.input]
	if !ok {
		kind = dropKind{int(e.host), w.space.messageKind(e.input)}
		w.dropKinds[e.input] = kind
	}
	if f.isFirstDrop(kind, w.number) {
		f.drops[kind] = &sighting{w.witness(), depth, e.input}
	}
}

func (f *findings) isFirstDrop(kind dropKind, number int) bool {
	return f.drops[kind] == nil || number < f.drops[kind].number
}

func (sp *space) messageKind(in uint32) (kind string) {
	defer func() {
		if recover() != nil {
			kind = "message"
		}
	}()
	return sp.model.MessageKind(sp.inputs.at(in).message)
}

func (f *findings) merge(other *findings) {
	f.violation, f.beyond, f.heldTimer = earlier(f.violation, other.violation), earlier(f.beyond, other.beyond), f.heldTimer || other.heldTimer
	f.triggered = f.triggered || other.triggered
	for c, seen := range other.reached {
		if seen != nil && (f.reached[c] == nil || seen.number < f.reached[c].number) {
			f.reached[c] = seen
		}
	}
	f.keepBug(other.bug)
	for kind, d := range other.drops {
		if f.isFirstDrop(kind, d.number) {
			f.drops[kind] = d
		}
	}
	for _, pair := range [...][2][]bool{
		{f.ran, other.ran}, {f.took[:], other.took[:]}, {f.transmitted, other.transmitted}, {f.cut, other.cut}, {f.talks, other.talks},
	} {
		for i, flag := range pair[1] {
			pair[0][i] = pair[0][i] || flag
		}
	}
}

// forgetDrops forgets those of a layer that was not expanded in full, since which
// of them were seen is a matter of timing.
func (f *findings) forgetDrops(depth int) {
	maps.DeleteFunc(f.drops, func(_ dropKind, d *sighting) bool { return d.depth == depth })
}

// firstDrops returns the shallowest drops.
func (f *findings) firstDrops() []dropKind {
	var kinds []dropKind
	for kind := range f.drops {
		kinds = append(kinds, kind)
	}
	slices.SortFunc(kinds, func(a, b dropKind) int {
		return cmp.Or(f.drops[a].number-f.drops[b].number, a.host-b.host, strings.Compare(a.kind, b.kind))
	})
	return kinds[:min(len(kinds), maxDrops)]
}

// expectedLabels lists, after "", the kinds of step that a thorough search sees.
func expectedLabels(m *model.Model) []string {
	labels := []string{""}
	for _, label := range m.Labels {
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// neverRan lists the expected kinds of step that were not seen.
func (f *findings) neverRan(sp *space) []string {
	var names []string
	for _, kind := range sp.scope.ExpectedKinds(sp.model) {
		if name := kind.String(); !f.took[kind] && !slices.Contains(sp.labels, name) {
			names = append(names, name)
		}
	}
	for label := 1; label < len(sp.labels); label++ {
		if !f.ran[label] {
			names = append(names, sp.labels[label])
		}
	}
	return names
}
