package hunt

import (
	"cmp"
	"errors"
	"slices"

	"dq/explore"
	"dq/internal/engine"
)

// shrinkWork bounds the shortening of a walk. It is in steps, not time, so that the result is the same everywhere.
const shrinkWork = 4_000_000

// A step is a move and the message that it took.
type step struct {
	engine.Move
	message engine.Message
}

// A recording is a walk that can be taken again.
type recording struct {
	start [][]int
	steps []step
	ending
}

// copy returns the run so far with some ending, or nil if there is no recording.
func (r *recording) copy(end ending) *recording {
	if r == nil {
		return nil
	}
	return &recording{slices.Clone(r.start), slices.Clone(r.steps), end}
}

func (r *recording) run() *engine.Run {
	run := &engine.Run{Loop: r.loop, Trapped: r.trapped, Moves: make([]engine.Move, len(r.steps))}
	if slices.ContainsFunc(r.start, func(choices []int) bool { return choices != nil }) {
		run.Start = r.start
	}
	for i, s := range r.steps {
		run.Moves[i] = s.Move
	}
	return run
}

// shrink leaves steps out of a walk for as long as it still ends in the same way.
// It tries ever smaller pieces: first of the requests and faults, each of which
// takes with it all that followed from it, and then of all steps.
func (w *walker) shrink(best *recording, sought *drop, work int) *recording {
	w.work, w.sought = 0, sought
	spent := func() bool { return w.work > work || w.ctx.Err() != nil }
	// thin tries pieces of the steps that are eligible, and keeps the others.
	thin := func(eligible func(s step) bool) {
		count := func() (n int) {
			for _, s := range best.steps {
				if eligible(s) {
					n++
				}
			}
			return n
		}
		for size := count(); size > 0; size /= 2 {
			for end := count(); end > 0 && !spent(); end = min(end-size, count()) {
				place := 0
				rest := slices.DeleteFunc(slices.Clone(best.steps), func(s step) bool {
					if !eligible(s) {
						return false
					}
					place++
					return place > end-size && place <= end
				})
				if shorter := w.follow(best, rest, len(best.steps)-1); shorter != nil {
					best = shorter
					w.report(explore.Progress{Stage: "shortening", Walks: 1, States: int64(len(best.steps))})
				}
			}
		}
	}
	for before := len(best.steps) + 1; len(best.steps) < before && !spent(); {
		before = len(best.steps)
		best = cmp.Or(w.follow(best, w.tidied(best.steps), len(best.steps)), best)
		thin(func(s step) bool {
			return s.Kind.Class() != engine.ProtocolClass && (best.violation == nil || !slices.Contains(best.violation.Hosts, s.Host))
		})
		thin(func(s step) bool { return s.Kind.Class() != engine.ProtocolClass })
		thin(func(step) bool { return true })
	}
	return best
}

// tidied puts each stretch of receipts in the order that reads best: by kind of message, then by host.
func (w *walker) tidied(steps []step) []step {
	steps = slices.Clone(steps)
	for rest := steps; len(rest) > 0; {
		n := 0
		for n < len(rest) && rest[n].Kind == engine.ReceiveMove {
			n++
		}
		rank := map[string]int{}
		for _, s := range rest[:n] {
			if kind := w.model.MessageKind(s.message); rank[kind] == 0 {
				rank[kind] = len(rank) + 1
			}
		}
		slices.SortStableFunc(rest[:n], func(a, b step) int {
			return cmp.Or(rank[w.model.MessageKind(a.message)]-rank[w.model.MessageKind(b.message)], a.Host-b.Host)
		})
		rest = rest[max(n, 1):]
	}
	return steps
}

// follow takes those of some steps that are still enabled, and then lets the protocol
// finish. It returns the walk if that ends like best, within so many steps.
func (w *walker) follow(best *recording, steps []step, most int) *recording {
	w.attention = attention{recording: new(recording), sought: w.sought}
	if errors.Is(best.bug, engine.ErrTwoAnswers) {
		w.audit = newAudit(w.model.Repeats)
	} else if best.loop > 0 || best.trapped {
		w.audit = newAudit(func(int64) int { return 0 })
	}
	w.source.Seed(0, 0)
	going := w.start(best.start, calm)
	for i := 0; going && i < len(steps); i++ {
		if move, ok := w.fit(steps[i]); ok {
			going = w.take(&move)
		}
	}
	// A trap shows only when a state comes again, which the steps that lead into it do not include.
	depth := len(best.steps)
	if best.trapped {
		depth += trapStates
	}
	for going && best.loop == 0 {
		going = w.advance(depth)
	}
	w.endAudit()
	w.work += len(steps) + 8*w.model.Hosts
	w.recording.ending = w.end
	if len(w.recording.steps) > most || !w.end.like(best.ending) || errors.Is(w.end.bug, engine.ErrNotEnabled) {
		return nil
	}
	return w.recording
}

// fit finds the enabled move that is nearest to a step of another walk. A message
// may have other contents now, but must be of the same kind.
func (w *walker) fit(s step) (engine.Move, bool) {
	move, rule := s.Move, s.Kind.Rule()
	offered := func(m engine.Move) bool {
		return m.Kind == move.Kind && m.Name == move.Name && m.Index == move.Index && m.Timer == move.Timer
	}
	if rule.Needs == engine.NeedsOffer && !slices.ContainsFunc(w.hosts[move.Host].moves, offered) {
		return move, false
	}
	if !move.Kind.TakesMessage() {
		return move, w.allows(&move)
	}
	contents := w.world.Contents(move.Channel())
	if w.Scope.Ordered() && rule.Needs != engine.NeedsMessage {
		contents = contents[:min(len(contents), 1)]
	}
	move.Index = slices.Index(contents, s.message)
	if move.Index < 0 {
		move.Index = slices.IndexFunc(contents, func(m engine.Message) bool { return w.model.MessageKind(m) == w.model.MessageKind(s.message) })
	}
	return move, w.allows(&move)
}
