package hunt

import (
	"slices"

	"dq/internal/engine"
)

// A burst is one request, event, timer or late message, and all that follows from it among
// some of the hosts. The messages to the others are parked. Many bugs take a few such bursts,
// each among another majority, and hardly ever come of choosing step by step.

// bursts is the state of a run that goes in bursts.
type bursts struct {
	begun  int
	age    int    // of the present one, in steps
	draw   uint64 // decides who hears the present one
	origin int    // the host that began it
	parked []post
}

// spontaneous reports whether a class's steps begin bursts.
func (c class) spontaneous() bool { return c == environmentClass || c == timerClass }

// longestBurst lets a run go on although messages circle for ever.
const longestBurst = 64

// everyone is the style.audience of all hosts.
const everyone = 8

func (s *scheduler) hears(host int) bool {
	return s.audience == 0 || host == s.origin || mix(s.draw+uint64(host))%everyone < s.audience
}

// unpark gives another turn to the parked messages of the hosts that hear the present burst.
func (s *scheduler) unpark() {
	s.parked = slices.DeleteFunc(s.parked, func(p post) bool {
		if !s.hears(p.thread.host()) {
			return false
		}
		s.add(p.thread, p.index)
		return true
	})
}

func (s *scheduler) starts(host int) bool {
	return !s.hasStarters || host == s.starters[0] || host == s.starters[1]
}

// beginBurst draws the first step of a burst, if there is one.
func (w *walker) beginBurst(move *engine.Move) bool {
	s := &w.scheduler
	s.begun++
	s.age = 0
	s.draw = w.random.Uint64()
	late := w.Scope.Any && s.happens(4) && w.lateMessage(move)
	if !late && !w.spontaneousMove(move) {
		return false
	}
	s.origin = move.Host
	// Only on any network can a message stay away for ever.
	if !w.Scope.Any || s.happens(8) {
		s.unpark()
	}
	return true
}

// lateMessage draws one of the last few parked messages, if it is to a starter.
func (w *walker) lateMessage(move *engine.Move) bool {
	s := &w.scheduler
	for range min(len(s.parked), 16) {
		i := len(s.parked) - 1 - w.random.IntN(min(len(s.parked), 256))
		if p := s.parked[i]; s.starts(p.thread.host()) {
			*move, s.parked = receipt(p.thread, p.index), slices.Delete(s.parked, i, i+1)
			return w.allows(move)
		}
	}
	return false
}

// spontaneousMove draws a request, event or timer. Each name has the same chance, however many hosts offer it.
func (w *walker) spontaneousMove(move *engine.Move) (found bool) {
	s := &w.scheduler
	var best uint64
	for id := range w.hosts {
		for i := range w.hosts[id].moves {
			m := &w.hosts[id].moves[i]
			if !classOf(m.Kind).spontaneous() || m.Kind == engine.TimerMove && !w.allows(m) {
				continue
			}
			luck := mix(s.draw+nameHash(m))>>32<<32 | w.random.Uint64()>>32
			if !s.starts(id) {
				luck /= 16
			}
			if luck >= best {
				best, *move, found = luck, *m, true
			}
		}
	}
	return found
}
