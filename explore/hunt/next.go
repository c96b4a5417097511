package hunt

import (
	"slices"

	"dq/internal/engine"
)

// This file proposes moves, by what the engine's table says that each kind needs. The
// world alone says whether a move is enabled.

// A repertoire sorts the kinds of step that a scope allows and that no host offers.
type repertoire struct {
	arrivals      []engine.MoveKind // take a message, and spend no budget
	messageFaults []engine.MoveKind
	otherFaults   []engine.MoveKind // strike a host or the network
	recoveries    []engine.MoveKind // end a fault of the network
}

func newRepertoire(scope *engine.Scope) (r repertoire) {
	for _, kind := range engine.KindsThat(func(r *engine.Rule) bool { return r.Needs != engine.NeedsOffer }) {
		switch budgeted := kind.Rule().Budget != nil; {
		case !scope.Allows(kind):
		case kind.TakesMessage() && budgeted:
			r.messageFaults = append(r.messageFaults, kind)
		case kind.TakesMessage():
			r.arrivals = append(r.arrivals, kind)
		case budgeted:
			r.otherFaults = append(r.otherFaults, kind)
		default:
			r.recoveries = append(r.recoveries, kind)
		}
	}
	return r
}

func (w *walker) allows(move *engine.Move) bool { return w.world.Refusal(*move) == nil }

// schedule gives a turn to each thread that the last move may have enabled.
func (w *walker) schedule(move *engine.Move) {
	s := &w.scheduler
	for c, msg := range w.world.Effects.Deliveries() {
		if !w.Scope.Any {
			s.add(channelThread(c), 0)
			s.sent++
			continue
		}
		contents := w.world.Contents(c)
		p := post{channelThread(c), slices.Index(contents, msg)}
		if p.index == len(contents)-1 && !slices.Contains(s.posts, p) {
			s.posts = append(s.posts, p)
			s.sent++
		}
		s.add(p.thread, p.index)
	}
	if move.Kind.Rule().Needs == engine.NeedsNetwork && move.Kind.Class() == engine.FaultClass {
		s.add(networkThread, 0)
	}
	w.wake(move.Host)
}

func (w *walker) wake(host int) {
	moves := w.hosts[host].moves
	for i := range moves {
		w.scheduler.wake(w.scheduler.threadOf(&moves[i]))
	}
}

// next picks an enabled move, if there is one that the run's style would take.
func (w *walker) next(move *engine.Move) bool {
	s := &w.scheduler
	if w.strike(move, 0) || w.repeatOldMessage(move) {
		return true
	}
	s.age++
	if s.audience > 0 && s.age > longestBurst && w.beginBurst(move) {
		return true
	}
	if len(s.held) > 0 && s.happens(s.rates[engine.TimerMove]) && w.ownMove(move, s.held[w.random.IntN(len(s.held))], true) {
		return true
	}
	if !w.world.InFlight() {
		s.release()
	}
	if w.nextInTurn(move) {
		return true
	}
	if s.audience > 0 && w.beginBurst(move) {
		return true
	}
	s.release()
	if len(s.parked) > 0 { // no burst is left to wait for
		s.audience = everyone
		s.unpark()
	}
	// With nothing else left to do, a fault is likelier.
	return w.nextInTurn(move) || w.strike(move, 2)
}

func (w *walker) nextInTurn(move *engine.Move) bool {
	s := &w.scheduler
	for t, ok := s.pick(); ok; t, ok = s.pick() {
		switch t.thread.class() {
		case channelClass:
			if !s.hears(t.thread.host()) {
				s.parked = append(s.parked, t.post)
				continue
			}
			ok = w.messageMove(move, t)
		case networkClass:
			*move = engine.Move{}
			ok = w.firstAllowed(move, w.kinds.recoveries)
		default:
			ok = w.ownMove(move, t.thread, false)
		}
		if ok {
			return true
		}
	}
	return false
}

func (w *walker) firstAllowed(move *engine.Move, kinds []engine.MoveKind) bool {
	for _, move.Kind = range kinds {
		if w.allows(move) {
			return true
		}
	}
	return false
}

// strike may draw a fault of a host or of the network: at the style's rate, or once in so many chances.
func (w *walker) strike(move *engine.Move, oneIn int) bool {
	s := &w.scheduler
	for _, kind := range w.kinds.otherFaults {
		rate := s.rates[kind]
		if oneIn > 0 {
			rate = min(rate, oneIn)
		}
		if !s.happens(rate) {
			continue
		}
		*move = engine.Move{Kind: kind}
		if kind.Rule().Needs == engine.NeedsHost {
			move.Host = w.random.IntN(w.model.Hosts)
		} else {
			move.Side = w.random.Perm(w.model.Hosts)[:1+w.random.IntN(max(w.model.Hosts/2, 1))]
			slices.Sort(move.Side)
		}
		if w.allows(move) {
			return true
		}
	}
	return false
}

// ownMove draws one of the moves of a host's thread. A timer that may not fire now, or
// that would be early when that is not asked for, is held for later.
func (w *walker) ownMove(move *engine.Move, t thread, early bool) bool {
	moves, seen := w.hosts[t.host()].moves, 0
	for i := range moves {
		m := &moves[i]
		if w.scheduler.threadOf(m) != t {
			continue
		}
		if m.Kind == engine.TimerMove && (!early && w.world.Early(*m) || !w.allows(m)) {
			w.scheduler.hold(t)
			continue
		}
		seen++
		if seen == 1 || w.random.IntN(seen) == 0 {
			*move = *m
		}
	}
	return seen > 0
}

func receipt(t thread, index int) engine.Move {
	c := t.channel()
	return engine.Move{Kind: engine.ReceiveMove, Host: c.To, From: c.From, Port: c.Port, Index: index}
}

// messageMove decides what becomes of the message whose turn it is.
func (w *walker) messageMove(move *engine.Move, t token) bool {
	s := &w.scheduler
	*move = receipt(t.thread, 0)
	if w.Scope.Any { // where a loss takes no step
		move.Index = t.index
		return !s.happens(s.rates[engine.LoseMove]) && w.allows(move)
	}
	waiting := len(w.world.Contents(move.Channel()))
	if waiting == 0 {
		return false
	}
	if waiting > 1 && !w.Scope.Ordered() && s.happens(s.overtake) {
		move.Index = w.random.IntN(waiting)
	}
	for _, kind := range w.kinds.messageFaults {
		if !s.happens(s.rates[kind]) {
			continue
		}
		fault := *move
		fault.Kind = kind
		if kind.Rule().Needs == engine.NeedsMessage {
			fault.Index = w.random.IntN(waiting)
		}
		if !w.allows(&fault) {
			continue
		}
		if !w.Scope.Consumes(kind) {
			s.add(t.thread, 0)
		}
		*move = fault
		return true
	}
	return len(w.kinds.arrivals) == 1 || w.firstAllowed(move, w.kinds.arrivals)
}

// repeatOldMessage may draw any message that was ever sent, on a network that keeps them all.
func (w *walker) repeatOldMessage(move *engine.Move) bool {
	s := &w.scheduler
	if len(s.posts) == 0 || !s.happens(s.rates[engine.DuplicateMove]) {
		return false
	}
	old := s.posts[w.random.IntN(len(s.posts))]
	*move = receipt(old.thread, old.index)
	return w.allows(move)
}
