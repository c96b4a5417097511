package hunt

import (
	"slices"

	"dq/internal/engine"
)

// next picks an enabled move, if there is one that the walk's style would take.
func (w *walker) next() (engine.Move, bool) {
	s, left := &w.scheduler, &w.world.Left
	if left.Crash != 0 && s.happens(s.crash) {
		if move, ok := w.crash(); ok {
			return move, true
		}
	}
	if len(s.sleepers) > 0 {
		if !w.world.InFlight() {
			for _, host := range s.sleepers {
				s.wake(hostThread(host, timerClass))
			}
			s.sleepers = s.sleepers[:0]
		} else if left.Early != 0 && s.happens(s.early) {
			if move, ok := w.ownMove(hostThread(s.sleepers[w.random.IntN(len(s.sleepers))], timerClass)); ok {
				return move, true
			}
		}
	}
	for {
		t, ok := s.pick()
		var move engine.Move
		switch c := t.class(); {
		case !ok && left.Crash != 0 && s.crash > 0 && s.happens(2):
			return w.crash()
		case !ok:
			return move, false
		case c == channelClass:
			move, ok = w.messageMove(t)
		case c == timerClass && w.world.InFlight():
			if ok = false; !slices.Contains(s.sleepers, t.host()) {
				s.sleepers = append(s.sleepers, t.host())
			}
		default:
			move, ok = w.ownMove(t)
		}
		if ok {
			return move, true
		}
	}
}

func (w *walker) crash() (engine.Move, bool) {
	host := w.random.IntN(w.model.Hosts)
	return engine.Move{Kind: engine.CrashMove, Host: host}, w.world.Nodes[host].Phase != engine.Crashed
}

// ownMove draws one of the moves of a host's thread.
func (w *walker) ownMove(t thread) (move engine.Move, ok bool) {
	host, seen := t.host(), 0
	for i := range w.own[host] {
		if w.scheduler.threadOf(&w.own[host][i]) == t {
			if seen++; seen == 1 || w.random.IntN(seen) == 0 {
				move = w.own[host][i]
			}
		}
	}
	return move, seen > 0
}

func (w *walker) messageMove(t thread) (engine.Move, bool) {
	s, c := &w.scheduler, t.channel()
	move, waiting := engine.Move{Kind: engine.ReceiveMove, Host: c.To, From: c.From, Port: c.Port}, len(w.world.Contents(c))
	switch {
	case waiting == 0:
		return move, false
	case w.world.Left.Lose != 0 && s.happens(s.lose):
		move.Kind = engine.LoseMove
	case w.world.Left.Duplicate != 0 && s.happens(s.duplicate):
		move.Kind = engine.DuplicateMove
		s.add(t)
	}
	if waiting > 1 && (move.Kind == engine.LoseMove || w.Scope.Unordered && s.happens(s.overtake)) {
		move.Index = w.random.IntN(waiting)
	}
	return move, true
}
