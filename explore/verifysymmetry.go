package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dq/internal/engine"
)

// maxVerifiedRenamings bounds a symmetry that has to be verified, as each step is tried under them all.
const maxVerifiedRenamings = 720

// generators returns renamings that give all the others: for each group, a swap and a rotation.
func (r *runner) generators() (generators []*renaming) {
	for _, group := range r.space.symmetry.groups {
		swap, rotation := identity(len(r.space.hosts)), identity(len(r.space.hosts))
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
	all, generators := []*renaming{r.renaming(identity(len(r.space.hosts)))}, r.generators()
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
	for host, states := range c.space.knownInputs() {
		for id, inputs := range states {
			for _, input := range inputs {
				in := localInput{host, uint32(id), input}
				queue, seen[in] = append(queue, in), true
			}
		}
	}
	same, generators, unlike := r.renaming(identity(len(c.space.hosts))), r.generators(), len(c.space.nodes)
	for done := 0; len(queue) > 0; queue, done = queue[1:], done+1 {
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		in := queue[0]
		for _, g := range generators {
			renamed := r.renameLocal(in, g)
			if !slices.Equal(r.describe(in, g), r.describe(renamed, same)) {
				unlike = min(unlike, in.host) // the least, whatever the order of the ids
			} else if !seen[renamed] {
				queue, seen[renamed] = append(queue, renamed), true
			}
		}
		if done%4096 == 0 {
			if err := c.arena.Check(); err != nil {
				return &setback{symmetric, "verifying it takes more memory than there is"}
			}
		}
	}
	if unlike < len(c.space.nodes) {
		return &setback{symmetric, fmt.Sprintf("a step of %s depends on which of the like hosts has which number", c.space.model.HostName(unlike))}
	}
	return nil
}

func (r *runner) renameLocal(in localInput, by *renaming) (renamed localInput) {
	renamed.host, renamed.id = r.renameValue(in.host, in.id, by)
	if in.host < len(r.space.hosts) {
		renamed.input = r.renameInput(in.input, by)
	} else {
		renamed.input = r.renameReport(in.input, by)
	}
	return renamed
}

func (r *runner) renameReport(id uint32, by *renaming) uint32 {
	old := r.space.reports.at(id)
	notices := slices.Clone(old.notices)
	for i, n := range notices {
		if n.Kind == engine.Emitted {
			notices[i].Message = r.space.model.RenameMessage(n.Message, by.to)
		}
	}
	r.space.mu.Lock()
	defer r.space.mu.Unlock()
	return r.space.reportOf(by.to[old.from], notices)
}

// describe returns the set of an input's outcomes after a renaming. It leaves out what may differ
// between like hosts: the names of steps, and the order of outcomes and of sends on different channels.
func (r *runner) describe(in localInput, by *renaming) (outcomes []string) {
	for _, o := range r.answer(nil, in) {
		if o.effect() == bugEffect {
			outcomes = append(outcomes, "")
			continue
		}
		e := r.space.effects.at(o.effect())
		_, next := r.renameValue(in.host, o.next(), by)
		c := r.space.environment.changes.at(e.change)
		text := appendNumbers(nil, int(next), int(e.kind), int(r.renameReport(e.report, by)), c.move.Timer, len(c.timers))
		for _, t := range c.timers {
			text = appendNumbers(text, t.Timer, int(t.Due), int(t.Least), int(t.Most))
		}
		var sent []uint32
		for _, s := range e.sends {
			sent = append(sent, r.renameInput(s.input, by))
		}
		slices.SortStableFunc(sent, func(a, b uint32) int { return r.space.inputs.at(a).channel.index - r.space.inputs.at(b).channel.index })
		if !r.space.scope.Ordered() {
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
