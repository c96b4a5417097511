package explore

import (
	"cmp"
	"slices"
	"strings"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/model"
)

// findings are what a worker, or a whole search, has noticed. Where there is a
// choice of witness it is the first state by number, so merging them in any order gives the same.
type findings struct {
	violation   *violation
	fault       *fault
	drops       map[dropKind]*drop
	ran         []bool // by label
	took        [engine.CrashMove + 1]bool
	transmitted []bool // by host
	reached     []bool // by watched property: it held somewhere
	cut         []bool // by watched property: this constraint cut something off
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

type fault struct {
	witness
	err error
	// inState says that a property failed to evaluate, which is a step sooner than a step that fails.
	inState bool
}

type dropKind struct {
	host int
	kind string
}

type drop struct {
	witness
	input uint32
	depth int // -1 until its layer is closed
}

// maxDrops bounds the dropped messages that a result lists, since each needs a run.
const maxDrops = 8

func (sp *space) newFindings() findings {
	flags := store.Apart[bool]
	return findings{
		drops: map[dropKind]*drop{}, ran: flags(len(sp.labels)), transmitted: flags(len(sp.hosts)),
		reached: flags(len(sp.watched)), cut: flags(len(sp.watched)),
	}
}

func (f *findings) ends() bool { return f.violation != nil || f.fault != nil }

func (f *findings) keepViolation(v *violation) {
	if old := f.violation; v != nil && (old == nil || cmp.Or(v.order-old.order, v.number-old.number) < 0) {
		f.violation = v
	}
}

func (f *findings) noteFault(w *worker, err error, inState bool) {
	f.keepFault(&fault{w.witness(), err, inState})
}

func (f *findings) keepFault(next *fault) {
	old := f.fault
	if next != nil && (old == nil || next.inState && !old.inState || next.inState == old.inState && next.number < old.number) {
		f.fault = next
	}
}

func (f *findings) noteDrop(w *worker, e *edge) {
	kind, ok := w.dropKinds[e.input]
	if !ok {
		kind = dropKind{int(e.host), w.messageKind(e.input)}
		w.dropKinds[e.input] = kind
	}
	if f.isFirstDrop(kind, w.number) {
		f.drops[kind] = &drop{w.witness(), e.input, -1}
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

// admit reports whether an edge's state keeps every constraint.
func (f *findings) admit(w *worker, e *edge) bool {
	constraint, err := w.cutBy(e)
	if err != nil {
		f.noteFault(w, err, false)
	} else if constraint >= 0 {
		f.cut[constraint] = true
	}
	return constraint < 0
}

func (f *findings) merge(other *findings) {
	f.keepViolation(other.violation)
	f.keepFault(other.fault)
	for kind, d := range other.drops {
		if f.isFirstDrop(kind, d.number) {
			f.drops[kind] = d
		}
	}
	for _, pair := range [...][2][]bool{
		{f.ran, other.ran}, {f.took[:], other.took[:]}, {f.transmitted, other.transmitted}, {f.reached, other.reached}, {f.cut, other.cut},
	} {
		for i, flag := range pair[1] {
			pair[0][i] = pair[0][i] || flag
		}
	}
}

// closeLayer dates the new drops. A layer with a violation is not expanded in
// full, so which of its drops were seen is a matter of timing.
func (f *findings) closeLayer(depth int) {
	for kind, d := range f.drops {
		if d.depth < 0 && f.violation != nil {
			delete(f.drops, kind)
		} else if d.depth < 0 {
			d.depth = depth
		}
	}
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
