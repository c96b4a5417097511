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

func (r *recording) run() *engine.Run {
	run := &engine.Run{Loop: r.loop, Moves: make([]engine.Move, len(r.steps))}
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
func (w *walker) shrink(best *recording, work int) *recording {
	w.work = 0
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
		thin(func(s step) bool {
			return s.Kind.Class() != engine.ProtocolClass && (best.violation == nil || !slices.Contains(best.violation.Hosts, s.Host))
		})
		thin(func(s step) bool { return s.Kind.Class() != engine.ProtocolClass })
		thin(func(step) bool { return true })
	}
	return cmp.Or(w.follow(best, w.tidied(best.steps), len(best.steps)), best)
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
	w.recording, w.audit = new(recording), nil
	if best.loop > 0 || errors.Is(best.fault, errUnrepeatable) {
		w.audit = new(audit)
	}
	w.source.Seed(0, 0)
	w.scheduler.reset(w.random, w.model.Hosts, calm)
	going := w.start(best.start)
	for i := 0; going && i < len(steps); i++ {
		if move, ok := w.fit(steps[i]); ok {
			going = w.take(move)
		}
	}
	for going && best.loop == 0 {
		going = w.advance(len(best.steps))
	}
	w.finish()
	w.work += len(steps) + w.end.length + 8*w.model.Hosts
	w.recording.ending = w.end
	if len(w.recording.steps) > most || !w.end.like(best.ending) || errors.Is(w.end.fault, engine.ErrNotEnabled) {
		return nil
	}
	return w.recording
}

// fit finds the enabled move that is nearest to a step of another walk. A message
// may have other contents now, but must be of the same kind.
func (w *walker) fit(s step) (engine.Move, bool) {
	move := s.Move
	if _, affordable := w.world.Left.Spend(move.Kind, w.world.InFlight()); !affordable {
		return move, false
	}
	if move.Kind == engine.CrashMove {
		return move, w.world.Nodes[move.Host].Phase != engine.Crashed
	}
	if !move.Kind.TakesMessage() {
		return move, slices.ContainsFunc(w.own[move.Host], func(m engine.Move) bool {
			return m.Kind == move.Kind && m.Name == move.Name && m.Index == move.Index && m.Timer == move.Timer
		})
	}
	contents := w.world.Contents(move.Channel())
	if !w.Scope.Unordered && move.Kind != engine.LoseMove {
		contents = contents[:min(len(contents), 1)]
	}
	if move.Index = slices.Index(contents, s.message); move.Index < 0 {
		move.Index = slices.IndexFunc(contents, func(m engine.Message) bool { return w.model.MessageKind(m) == w.model.MessageKind(s.message) })
	}
	return move, move.Index >= 0
}
