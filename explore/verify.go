package explore

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"dq/internal/engine"
)

// This file verifies what a model claims of its hosts: a canonical form, and that some
// are alike. Both are checked on the steps of single hosts, which are few, once a search
// has found no violation. A violation needs no such check, as it is replayed on the plain model.

// A localInput is something that a host or a monitor was given in one of its states.
type localInput struct {
	host      int
	id, input uint32 // noInput stands for its own moves
}

// knownInputs lists all that has been run, by host and state. No worker may be running.
func (sp *space) knownInputs() [][][]uint32 {
	known := make([][][]uint32, len(sp.nodes))
	for i, h := range sp.nodes {
		known[i] = make([][]uint32, h.states.count)
		for id := range h.states.count {
			if h.states.at(id).own != 0 {
				known[i][id] = append(known[i][id], noInput)
			}
		}
		h.receipts.each(func(key, _ uint64) { known[i][key>>32] = append(known[i][key>>32], uint32(key)) })
	}
	return known
}

// answer returns the plain outcomes of an input.
func (r *runner) answer(in localInput) (outcomes []outcome) {
	h := r.nodes[in.host]
	var o outcome
	switch {
	case in.host >= len(r.hosts):
		return []outcome{r.observe(h, in.id, in.input)}
	case in.input == noInput:
		o = r.own(h, in.id)
	default:
		o = r.receipt(h, in.id, in.input)
	}
	r.eachOutcome(o, func(o outcome) { outcomes = append(outcomes, o) })
	return outcomes
}

// furtherFolds is how many steps go to host states that only the plain graph has, and
// stoppedFolds how many in all are spent after a search that was stopped.
const furtherFolds, stoppedFolds = 2_000, 1 << 18

// verifyCanonical checks that each state that was folded behaves like its canonical form: properties
// see the same of both, and each input that the form was given has the same outcomes. It goes on
// to the states that the folded ones lead to, since what was forgotten may matter only later.
func (c *checker) verifyCanonical(stopped bool) error {
	known := c.knownInputs()
	complaints := make([]string, len(c.hosts))
	var claimed atomic.Int64
	c.team.Do(true, func(worker int) {
		r := &c.workers[worker].runner
		for i := int(claimed.Add(1)) - 1; i < len(c.hosts); i = int(claimed.Add(1)) - 1 {
			most := math.MaxInt
			if stopped {
				most = stoppedFolds / len(c.hosts)
			}
			complaints[i] = r.verifyFolds(c.hosts[i], known[i], most)
		}
	})
	if complaint := cmp.Or(complaints...); complaint != "" {
		return &setback{canonicalForm, complaint}
	}
	return nil
}

// verifyFolds returns what is wrong with a host's canonical form, or nothing. Most is a limit on its steps.
func (r *runner) verifyFolds(h *hostTable, known [][]uint32, most int) (complaint string) {
	name := r.model.HostName(h.id)
	defer func() {
		if p := recover(); p != nil {
			complaint = engine.NewBug("a state of "+name+" before Canonical", p).Error()
		}
	}()
	// Each wave is in order, so that the same states are checked in every run.
	done := map[string]bool{}
	for wave, first := slices.Sorted(maps.Keys(h.folded)), true; len(wave) > 0; first = false {
		for _, raw := range wave {
			id := h.folded[raw]
			done[raw] = true
			if most < 0 {
				return ""
			} else if int(id) >= len(known) {
				continue
			}
			for c, view := range r.viewsOf(r.load(r.scratchNodes, h, raw, false)) {
				if string(view) != *h.views[c].texts.at(r.view(h, c, id)) {
					return fmt.Sprintf("the Canonical of %s forgets what property %s reads", name, r.conditions[c].property.Name)
				}
			}
			for _, in := range known[id] {
				if want := r.answer(localInput{h.id, id, in}); !sameOutcomes(r.runUnfolded(h, id, raw, in), want) {
					return fmt.Sprintf("the Canonical of %s forgets something that a later step depends on", name)
				}
			}
			most -= len(known[id])
		}
		if first {
			most = min(most, furtherFolds)
		}
		wave = slices.DeleteFunc(slices.Sorted(maps.Keys(h.folded)), func(raw string) bool { return done[raw] })
	}
	return ""
}

// sameOutcomes takes any two bugs for the same.
func sameOutcomes(a, b []outcome) bool {
	return slices.EqualFunc(a, b, func(a, b outcome) bool { return a == b || a.effect() == bugEffect && b.effect() == bugEffect })
}

// maxVerifiedRenamings bounds a symmetry that has to be verified, as each step is tried under them all.
const maxVerifiedRenamings = 720

// generators returns renamings that give all the others: for each group, a swap and a rotation.
func (r *runner) generators() (generators []*renaming) {
	for _, group := range r.symmetry.groups {
		swap, rotation := identity(len(r.hosts)), identity(len(r.hosts))
		for i, id := range group {
			rotation[id] = group[(i+1)%len(group)]
		}
		if len(group) > 1 {
			swap[group[0]], swap[group[1]] = group[1], group[0]
			generators = append(generators, r.renaming(swap), r.renaming(rotation))
		}
	}
	return generators
}

// allRenamings returns every renaming of the symmetry.
func (r *runner) allRenamings() []*renaming {
	all, generators := []*renaming{r.renaming(identity(len(r.hosts)))}, r.generators()
	for i := 0; i < len(all); i++ {
		for _, g := range generators {
			if next := r.compose(all[i], g); !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}

// compose returns the renaming by first and then by second. Either may be nil, for none.
func (r *runner) compose(first, second *renaming) *renaming {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	to := slices.Clone(first.to)
	for id := range to {
		to[id] = second.to[to[id]]
	}
	return r.renaming(to)
}

// verifySymmetry checks that each step that was run, under every renaming, has the renamed outcomes.
func (c *checker) verifySymmetry() (err error) {
	r := &c.workers[0].runner
	defer func() {
		if p := recover(); p != nil {
			err = &setback{symmetric, engine.NewBug("the renaming of hosts", p).Error()}
		}
	}()
	var queue []localInput
	seen := map[localInput]bool{}
	for host, states := range c.knownInputs() {
		for id, inputs := range states {
			for _, input := range inputs {
				in := localInput{host, uint32(id), input}
				queue, seen[in] = append(queue, in), true
			}
		}
	}
	same, generators, unlike := r.renaming(identity(len(c.hosts))), r.generators(), len(c.nodes)
	for ; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		for _, g := range generators {
			renamed := r.renameLocal(in, g)
			if !slices.Equal(r.describe(in, g), r.describe(renamed, same)) {
				unlike = min(unlike, in.host) // the least, whatever the order of the ids
			} else if !seen[renamed] {
				queue, seen[renamed] = append(queue, renamed), true
			}
		}
		if len(queue)%4096 == 0 {
			if err := c.arena.Check(); err != nil {
				return &setback{symmetric, "verifying it takes more memory than there is"}
			}
		}
	}
	if unlike < len(c.nodes) {
		return &setback{symmetric, fmt.Sprintf("a step of %s depends on which of the like hosts has which number", c.model.HostName(unlike))}
	}
	return nil
}

func (r *runner) renameLocal(in localInput, by *renaming) (renamed localInput) {
	renamed.host, renamed.id = r.renameValue(in.host, in.id, by)
	if in.host < len(r.hosts) {
		renamed.input = r.renameInput(in.input, by)
	} else {
		renamed.input = r.renameReport(in.input, by)
	}
	return renamed
}

func (r *runner) renameReport(id uint32, by *renaming) uint32 {
	old := r.reports.at(id)
	notices := slices.Clone(old.notices)
	for i, n := range notices {
		if n.Kind == engine.Emitted {
			notices[i].Message = r.model.RenameMessage(n.Message, by.to)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reportOf(by.to[old.from], notices)
}

// describe returns the set of an input's outcomes after a renaming. It leaves out what may differ
// between like hosts: the names of steps, and the order of outcomes and of sends on different channels.
func (r *runner) describe(in localInput, by *renaming) (outcomes []string) {
	for _, o := range r.answer(in) {
		if o.effect() == bugEffect {
			outcomes = append(outcomes, "")
			continue
		}
		e := r.effects.at(o.effect())
		_, next := r.renameValue(in.host, o.next(), by)
		c := r.environment.changes.at(e.change)
		text := appendNumbers(nil, int(next), int(e.kind), int(r.renameReport(e.report, by)), c.move.Timer, len(c.timers))
		for _, t := range c.timers {
			text = appendNumbers(text, t.Timer, int(t.Due), int(t.Least), int(t.Most))
		}
		var sent []uint32
		for _, s := range e.sends {
			sent = append(sent, r.renameInput(s.input, by))
		}
		slices.SortStableFunc(sent, func(a, b uint32) int { return r.inputs.at(a).channel.index - r.inputs.at(b).channel.index })
		if !r.scope.Ordered() {
			slices.Sort(sent)
		}
		for _, input := range sent {
			text = appendNumbers(text, int(input))
		}
		outcomes = append(outcomes, string(text))
	}
	slices.Sort(outcomes)
	return slices.Compact(outcomes)
}
