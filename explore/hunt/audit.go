package hunt

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
)

// An audit is the extra work of a few walks. They take each step twice, to catch a
// model that is not deterministic, and watch for states that come again.
type audit struct {
	effects      engine.Effects
	bytes, other []byte
	// hash sums the hashes of the hosts and messages. Equal sums only suggest a loop,
	// which the plain model must then confirm.
	hash   uint64
	hosts  []uint64
	hashes []uint64 // of each state
	// since has the state from which each host has waited, or -1. Its last entry is 0
	// until every eventually property has held.
	since     []int
	stretches []stretch
}

// A stretch is the states from first to last.
type stretch struct{ first, last int }

func longestFirst(a, b stretch) int { return cmp.Compare(b.last-b.first, a.last-a.first) }

// applyTwice takes a move on a copy of the host as well.
func (w *walker) applyTwice(move engine.Move) error {
	a, n, left := w.audit, w.world.Nodes[move.Host], w.world.Left
	twin, err := n.Clone()
	if err == nil {
		err = w.applyPlainly(move)
	}
	if err != nil {
		return err
	}
	e := &w.world.Effects
	move.Choices = e.Outcomes()
	err = twin.Do(&a.effects, move, w.world.Taken, w.Scope.Grain)
	sameSend := func(a, b engine.Send) bool { return a.Message == b.Message && a.To == b.To && a.Port == b.Port }
	if err == nil {
		a.bytes, a.other = n.AppendState(a.bytes[:0]), twin.AppendState(a.other[:0])
	}
	if err != nil || !bytes.Equal(a.bytes, a.other) || !slices.EqualFunc(e.Sends, a.effects.Sends, sameSend) {
		return &engine.Bug{Where: w.model.StepName(move, w.world.Taken), Cause: errUnrepeatable}
	}
	if move.Kind == engine.StartMove {
		a.hosts = append(a.hosts, 0)
	}
	if twin.Canonical() {
		a.other = twin.AppendState(a.other[:0])
	}
	a.hash -= a.hosts[n.ID]
	a.hosts[n.ID] = mix(xxhash.Sum64(a.other) + uint64(n.ID))
	a.hash += a.hosts[n.ID]
	if move.Kind == engine.ReceiveMove || move.Kind == engine.LoseMove {
		a.hash -= a.messageHash(move.Channel(), w.world.Taken)
	}
	for c, msg := range e.Deliveries() {
		if w.world.Nodes[c.To].Phase != engine.Crashed {
			a.hash += a.messageHash(c, msg)
		}
	}
	if w.world.Left != left {
		a.hash++
	}
	return nil
}

func (a *audit) messageHash(c engine.Channel, msg engine.Message) uint64 {
	a.bytes = msg.Append(a.bytes[:0])
	return mix(xxhash.Sum64(a.bytes) + uint64(channelThread(c)))
}

// visit notes a state, and which stretches of waiting it begins or ends.
func (a *audit) visit(w *walker) {
	state := len(a.hashes)
	a.hashes = append(a.hashes, a.hash)
	if state == 0 {
		a.since = slices.Repeat([]int{-1}, w.model.Hosts+1)
	}
	mark := func(i int, waits bool) {
		if waits && a.since[i] < 0 {
			a.since[i] = state
		} else if !waits && a.since[i] >= 0 {
			a.stretches, a.since[i] = append(a.stretches, stretch{a.since[i], state - 1}), -1
		}
	}
	if state > 0 && w.set.Starvation {
		host := w.recording.steps[state-1].Host
		mark(host, w.world.Nodes[host].Phase == engine.Waiting)
	}
	unreached := false
	for i, p := range w.set.Own {
		unreached = unreached || p.Kind == engine.Eventually && !w.reached[i]
	}
	mark(w.model.Hosts, unreached)
}

// loopsTried is how many of a walk's loops are put to the plain model. A longer one is likelier to be fair.
const loopsTried = 3

// closeLoop ends the walk in a fair loop in which a host waits or a goal is never reached, if it finds one.
func (w *walker) closeLoop() {
	a := w.audit
	for _, since := range a.since {
		if since >= 0 {
			a.stretches = append(a.stretches, stretch{since, len(a.hashes) - 1})
		}
	}
	var loops []stretch
	first := map[uint64]int{}
	for _, s := range a.stretches {
		var longest stretch
		for state := s.first; state <= s.last; state++ {
			if earlier, again := first[a.hashes[state]]; !again || earlier < s.first || earlier > state {
				first[a.hashes[state]] = state
			} else if state-earlier > longest.last-longest.first {
				longest = stretch{earlier, state}
			}
		}
		if longest.last > 0 && !slices.Contains(loops, longest) {
			loops = append(loops, longest)
		}
	}
	slices.SortStableFunc(loops, longestFirst)
	for _, loop := range loops[:min(len(loops), loopsTried)] {
		lasso := recording{start: w.recording.start, steps: w.recording.steps[:loop.last], ending: ending{loop: loop.last - loop.first}}
		w.work += loop.last * w.model.Hosts
		if v, _, err := w.set.Run(w.model, w.Scope, *lasso.run()); err == nil && v != nil {
			w.end.violation, w.end.loop, w.recording.steps = v, lasso.loop, lasso.steps
			return
		}
	}
}
