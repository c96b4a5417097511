package hunt

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
	"dq/invariants"
)

// An audit is the extra work of a few walks. They take each step again, to catch a model
// that is not deterministic, and watch for states that come again.
type audit struct {
	repeats  func(nth int64) int // how often to take the nth step again
	steps    int64
	repeater engine.Repeater
	spares   map[int]*engine.Node // by host
	state    []byte

	// hash sums those of the state's parts. Equal sums only suggest a loop, which the
	// plain model must then confirm.
	hash         uint64
	parts        map[thread]uint64 // each node's under its first thread, and each channel's
	environments map[engine.Environment]uint64
	hashes       []uint64 // of each state so far

	// These have the state from which a host has waited, and from which a property has been owed.
	waitingSince map[int]int
	owedSince    map[string]int
	stretches    []stretch // in which one did, and that have ended
}

func newAudit(repeats func(nth int64) int) *audit {
	return &audit{
		repeats: repeats, spares: map[int]*engine.Node{}, parts: map[thread]uint64{}, environments: map[engine.Environment]uint64{},
		waitingSince: map[int]int{}, owedSince: map[string]int{},
	}
}

// A stretch is the states from first to last.
type stretch struct{ first, last int }

func longestFirst(a, b stretch) int {
	return cmp.Or(cmp.Compare(b.last-b.first, a.last-a.first), cmp.Compare(a.first, b.first))
}

// apply takes a move in the world, and again on a spare copy of its host.
func (a *audit) apply(w *walker, move *engine.Move) (err error) {
	n := w.world.Nodes[move.Host]
	before := string(n.AppendState(a.state[:0]))
	if err := w.world.Apply(*move); err != nil {
		return err
	}
	spare, err := a.spare(n)
	if err != nil {
		return err
	}
	a.steps++
	times := a.repeats(a.steps)
	w.work += times
	a.state = n.AppendState(a.state[:0])
	taken := engine.Step{Move: *move, Message: w.world.Taken, Before: before, After: a.state, Effects: &w.world.Effects}
	if err := a.repeater.Check(spare, &w.Scope, taken, times); err != nil {
		return err
	}
	a.hashNode(n, spare)
	if move.Kind.TakesMessage() {
		a.hashChannel(w.world, move.Channel())
	}
	for c := range w.world.Effects.Deliveries() {
		a.hashChannel(w.world, c)
	}
	for _, monitor := range w.world.Monitors {
		a.state = monitor.AppendState(a.state[:0])
		a.setPart(hostThread(monitor.ID, 0), xxhash.Sum64(a.state))
	}
	return nil
}

func (a *audit) spare(n *engine.Node) (_ *engine.Node, err error) {
	if a.spares[n.ID] == nil {
		a.spares[n.ID], err = n.Clone()
	}
	return a.spares[n.ID], err
}

func (a *audit) setPart(part thread, hash uint64) {
	if hash != 0 {
		hash = mix(hash + uint64(part))
	}
	a.hash += hash - a.parts[part]
	a.parts[part] = hash
}

// hashNode expects the node's state in a.state.
func (a *audit) hashNode(n, spare *engine.Node) {
	if n.HasCanonicalForm() {
		spare.LoadState(string(a.state), false)
		spare.Canonical()
		a.state = spare.AppendState(a.state[:0])
	}
	a.setPart(hostThread(n.ID, 0), xxhash.Sum64(a.state))
}

// hashedMessages is how many of a channel's messages count, besides their number.
const hashedMessages = 8

func (a *audit) hashChannel(w *engine.World, c engine.Channel) {
	contents := w.Contents(c)
	hash := uint64(len(contents))
	for _, msg := range contents[:min(len(contents), hashedMessages)] {
		a.state = msg.Append(a.state[:0])
		hash += xxhash.Sum64(a.state)
	}
	a.setPart(channelThread(c), hash)
}

// visit notes the state after a move, and which stretches of waiting or owing it begins or ends.
func (a *audit) visit(w *walker, move *engine.Move) {
	state := len(a.hashes)
	if a.environments[w.world.Environment] == 0 {
		a.environments[w.world.Environment] = mix(uint64(state))
	}
	a.hashes = append(a.hashes, a.hash+a.environments[w.world.Environment])
	if move != nil && w.set.Starvation {
		mark(a, a.waitingSince, move.Host, w.world.Nodes[move.Host].Phase == engine.Waiting)
	}
	owed := w.judge.Owed()
	for _, p := range w.set.Own {
		mark(a, a.owedSince, p.Name, p.Kind == engine.Eventually && slices.Contains(owed, p))
	}
}

// mark begins or ends a stretch at the latest state.
func mark[K comparable](a *audit, since map[K]int, key K, lasts bool) {
	state := len(a.hashes) - 1
	switch first, begun := since[key]; {
	case lasts && !begun:
		since[key] = state
	case begun && !lasts:
		a.stretches = append(a.stretches, stretch{first, state - 1})
		delete(since, key)
	}
}

// loops returns the longest loop within each stretch, longest first.
func (a *audit) loops() (loops []stretch) {
	for _, first := range slices.AppendSeq(slices.Collect(maps.Values(a.waitingSince)), maps.Values(a.owedSince)) {
		a.stretches = append(a.stretches, stretch{first, len(a.hashes) - 1})
	}
	firstVisit := map[uint64]int{}
	for _, s := range a.stretches {
		var longest stretch
		clear(firstVisit)
		for state := s.first; state <= s.last; state++ {
			if earlier, again := firstVisit[a.hashes[state]]; !again {
				firstVisit[a.hashes[state]] = state
			} else if state-earlier > longest.last-longest.first {
				longest = stretch{earlier, state}
			}
		}
		if longest.last > 0 {
			loops = append(loops, longest)
		}
	}
	slices.SortFunc(loops, longestFirst)
	return slices.Compact(loops)
}

// loopsTried is how many of a walk's loops are put to the plain model. A longer one is likelier to be fair.
const loopsTried = 3

// endAudit looks for a violation that only an endless run shows.
func (w *walker) endAudit() {
	a := w.audit
	w.audit = nil
	if a == nil || w.end.failed() || w.sought != nil || len(a.hashes) == 0 {
		return
	}
	loops := a.loops()
	for _, loop := range loops[:min(len(loops), loopsTried)] {
		if w.endsIn(loop.last, ending{loop: loop.last - loop.first}) {
			return
		}
	}
	// Only a state that has come before is likely to be one that the system keeps coming back to.
	last := len(a.hashes) - 1
	if last == w.end.length && slices.Contains(a.hashes[:last], a.hashes[last]) && w.seemsTrapped() {
		w.endsIn(slices.Index(a.hashes, a.hashes[last]), ending{trapped: true})
	}
}

// trapStates is the size of the largest trap that the hunt can recognize.
const trapStates = 200

// seemsTrapped reports whether a finally property is false here, where the system cannot leave.
func (w *walker) seemsTrapped() bool {
	broken := slices.ContainsFunc(w.set.Own, func(p *engine.Property) bool {
		if p.Kind != engine.Finally {
			return false
		}
		holds, err := p.Eval(w.world.Watched())
		return !holds && err == nil
	})
	if !broken {
		return false
	}
	w.work += 10 * trapStates
	trapped, _, err := invariants.Trapped(w.world, trapStates)
	return trapped && err == nil
}

// endsIn cuts the run short and gives it some ending, if the plain model finds a violation in that.
func (w *walker) endsIn(length int, end ending) bool {
	cut := recording{start: w.recording.start, steps: w.recording.steps[:length], ending: end}
	w.work += length * w.model.Hosts
	v, _, err := w.properties.Run(w.model, w.Scope, *cut.run())
	if v == nil || err != nil {
		return false
	}
	w.end.violation, w.end.loop, w.end.trapped, w.recording.steps = v, end.loop, end.trapped, cut.steps
	return true
}
