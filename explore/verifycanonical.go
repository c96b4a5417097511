package explore

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
)

// furtherFolds is how many steps go to host states that only the plain graph has, and
// stoppedFolds how many in all are spent after a search that was stopped.
const furtherFolds, stoppedFolds = 2_000, 1 << 18

// Every fold is tried with the host's own moves. It is also tried with every message that its form
// received, if that takes at most leastFoldSteps, or one step per foldShare transitions of the search.
// Otherwise each fold gets a share of those messages, and different folds get different ones.
const leastFoldSteps, foldShare = 20_000, 50

// maxDetours is for how many steps a folded state and its form may lead to different forms.
const maxDetours = 64

// A fold is a state of a host, and the form that stands for it in the search.
type fold struct {
	host  int
	state string
	form  uint32
}

// A foldCheck verifies that each state that Canonical has changed behaves like its form: properties
// see the same of both, and each input that the form was given has the same effects.
type foldCheck struct {
	checker *checker
	space   *space
	known   [][][]uint32 // as from knownInputs
	listed  []uint32     // how many of each host's unfolded states newFolds has seen
	done    map[fold]bool
	stride  uint64   // one message in so many is tried
	hashes  []uint64 // of the inputs
}

// verifyCanonical checks every fold, and then for a while the folds of the states that
// those lead to, since what was forgotten may matter only later.
func (c *checker) verifyCanonical(stopped bool) error {
	v := foldCheck{c, c.space, c.space.knownInputs(), make([]uint32, len(c.space.hosts)), map[fold]bool{}, 1, c.space.hashInputs()}
	steps := math.MaxInt
	if stopped {
		steps = stoppedFolds
	}
	for {
		wave := v.newFolds()
		if steps == math.MaxInt {
			v.stride = v.strideFor(wave)
		} else {
			v.stride = 1
			// No more are sorted than there are steps for.
			share := uint64(1 + len(wave)/max(steps/4, 1))
			wave = slices.DeleteFunc(wave, func(f fold) bool { return xxhash.Sum64String(f.state)%share != 0 })
			// In order, so that the same states are checked in every run.
			slices.SortFunc(wave, func(a, b fold) int { return cmp.Or(strings.Compare(a.state, b.state), a.host-b.host) })
		}
		size := 0
		for ; size < len(wave) && steps > 0; size++ {
			steps -= 1 + len(v.inputsOf(wave[size]))
		}
		if size == 0 {
			return nil
		}
		if complaint := v.verifyAll(wave[:size]); complaint != "" {
			return &setback{canonicalForm, complaint}
		}
		steps = min(steps, furtherFolds)
	}
}

// newFolds returns those that steps have made since the last call.
func (v *foldCheck) newFolds() (folds []fold) {
	for _, h := range v.space.hosts {
		for i := v.listed[h.id]; i < h.forms.count; i++ {
			if state, form := h.unfolded.At(i), *h.forms.at(i); state != h.bytes(form) {
				folds = append(folds, fold{h.id, state, form})
			}
		}
		v.listed[h.id] = h.forms.count
	}
	return folds
}

func (v *foldCheck) strideFor(folds []fold) uint64 {
	steps := int64(0)
	for _, f := range folds {
		steps += int64(len(v.inputsOf(f)))
	}
	return uint64(1 + steps/max(leastFoldSteps, v.checker.work/foldShare))
}

// share returns the inputs that a fold is tried with. It goes by contents, as ids depend on the timing of threads.
func (v *foldCheck) share(dst []uint32, f fold) []uint32 {
	hash := xxhash.Sum64String(f.state)
	for _, in := range v.inputsOf(f) {
		if in < firstMessage || (hash+v.hashes[in])%v.stride == 0 {
			dst = append(dst, in)
		}
	}
	return dst
}

func (sp *space) hashInputs() []uint64 {
	hashes := make([]uint64, sp.inputs.count)
	for id := firstMessage; id < sp.inputs.count; id++ {
		in := sp.inputs.at(id)
		hashes[id] = xxhash.Sum64(in.message.Append(appendNumbers(nil, in.channel.From)))
	}
	return hashes
}

func (v *foldCheck) inputsOf(f fold) []uint32 {
	if int(f.form) >= len(v.known[f.host]) {
		return nil // the search never came to it
	}
	return v.known[f.host][f.form]
}

// verifyAll returns what is wrong with some folds, or nothing. An input may take a state and its form
// to different forms, as when Canonical does nothing for a few steps. Those must then behave alike too.
func (v *foldCheck) verifyAll(folds []fold) string {
	for detours := 0; len(folds) > 0; detours++ {
		complaints, owed := make([]string, len(folds)), make([][]fold, len(folds))
		v.checker.inParallel(len(folds), func(r *runner, i int) {
			var room [32]uint32
			owed[i], complaints[i] = r.verifyFold(folds[i], v.share(room[:0], folds[i]))
		})
		complaints = slices.DeleteFunc(complaints, func(complaint string) bool { return complaint == "" })
		if len(complaints) > 0 {
			return slices.Min(complaints)
		}
		if detours == maxDetours || v.checker.arena.Check() != nil {
			return "what Canonical forgets could not be shown to make no difference"
		}
		folds = slices.DeleteFunc(slices.Concat(owed...), func(f fold) bool {
			done := v.done[f]
			v.done[f] = true
			return done
		})
	}
	return ""
}

func (r *runner) verifyFold(f fold, inputs []uint32) (owed []fold, complaint string) {
	h := r.space.hosts[f.host]
	defer func() {
		if p := recover(); p != nil {
			complaint = engine.NewBug("a state of "+r.space.model.HostName(h.id)+" before Canonical", p).Error()
		}
	}()
	forgets := func(what string) string {
		return "the Canonical of " + r.space.model.HostName(h.id) + " forgets " + what
	}
	const needed = "something that a later step depends on"
	n := r.space.load(r.scratchNodes, h, f.state, false)
	if n.Phase != h.states.at(f.form).phase {
		return nil, forgets(needed)
	}
	for c, view := range r.viewsOf(n) {
		if string(view) != *h.views[c].texts.at(r.space.view(h, c, f.form)) {
			return nil, forgets("what property " + r.space.conditions[c].property.Name + " reads")
		}
	}
	for _, in := range inputs {
		r.wanted = r.answer(r.wanted[:0], localInput{h.id, f.form, in})
		outcomes := r.runUnfolded(h, f.form, f.state, in)
		if !slices.EqualFunc(outcomes, r.wanted, func(a, b outcome) bool { return a.effect() == b.effect() }) {
			return nil, forgets(needed)
		}
		for i, o := range outcomes {
			if want := r.wanted[i]; o != want && o.effect() != bugEffect {
				owed = append(owed, fold{h.id, h.bytes(o.next()), want.next()})
			}
		}
	}
	return owed, ""
}
