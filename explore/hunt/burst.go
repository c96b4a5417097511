package hunt

import (
	"slices"

	"dq/internal/engine"
)

// A burst is one request, event or timer, and all that follows from it among some of the
// hosts. The messages to the others wait. Many bugs of consensus protocols take a few such
// bursts, each among another majority, and hardly ever come of choosing step by step.

// bursts is the state of a run that goes in bursts.
type bursts struct {
	begun  int
	draw   uint64 // decides who hears this one
	origin int    // the host that began it
	parked []post // messages to hosts that did not hear
	sparks []*engine.Move
}

// spontaneous reports whether a thread's steps begin bursts.
func (t thread) spontaneous() bool { return t.class() == environmentClass || t.class() == timerClass }

func (s *scheduler) hears(host int) bool {
	return s.audience == 0 || host == s.origin || mix(s.draw+uint64(host))%8 < s.audience
}

// unpark gives another turn to the parked messages of the hosts that pass a test.
func (s *scheduler) unpark(test func(host int) bool) {
	s.parked = slices.DeleteFunc(s.parked, func(p post) bool {
		if !test(p.thread.host()) {
			return false
		}
		s.add(p.thread, p.index)
		return true
	})
}

// beginBurst draws the first step of a burst, if there is one.
func (w *walker) beginBurst(move *engine.Move) bool {
	s := &w.scheduler
	s.begun++
	s.sparks = s.sparks[:0]
	for id := range w.hosts {
		for i := range w.hosts[id].moves {
			m := &w.hosts[id].moves[i]
			if hostThread(id, classOf(m.Kind)).spontaneous() && (m.Kind != engine.TimerMove || w.allows(m)) {
				s.sparks = append(s.sparks, m)
			}
		}
	}
	if len(s.sparks) == 0 {
		return false
	}
	// Each name has the same chance, however many hosts offer it.
	s.draw = w.random.Uint64()
	var best uint64
	for _, m := range s.sparks {
		luck := mix(s.draw+nameHash(m))>>32<<32 | w.random.Uint64()>>32
		if luck >= best {
			best, *move = luck, *m
		}
	}
	s.origin = move.Host
	if !w.Scope.Any || s.happens(8) {
		s.unpark(s.hears)
	}
	return true
}
