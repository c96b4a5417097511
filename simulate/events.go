package simulate

import "dq/internal/engine"

// A source yields one host's events in order. A copy goes on by itself.
type source struct {
	next  int64 // the tick of the next event, or never
	taken int64 // how many came before it
	// uniform is the gap, if the next is simply drawn from 0 to that, and otherwise 0.
	uniform int64
	dice    dice

	gap      int64 // 0 if the events are scripted
	arrivals Arrivals
	fraction float64 // of a tick, left over from the gaps so far
	later    []int64 // the events after next that are known already
}

func newSource(c *Config, host int) source {
	s := source{taken: -1}
	if c.Script != nil {
		s.later = c.Script.ticks[host]
	} else {
		s.gap, s.arrivals, s.dice = c.Gap, c.Arrivals, newDice(c, host, forEvents)
		if s.arrivals == Periodic { // the hosts are out of phase
			s.later = []int64{s.dice.upTo((c.Gap - 1) / 2)}
		}
	}
	s.take()
	return s
}

func (s *source) take() (tick int64) {
	tick = s.next
	s.taken++
	if s.uniform > 0 {
		s.next += scale(s.dice.Uint64(), s.uniform)
	} else {
		s.findNext()
	}
	return tick
}

func (s *source) findNext() {
	switch {
	case len(s.later) > 0:
		s.next, s.later = s.later[0], s.later[1:]
	case s.gap == 0:
		s.next = never
	case s.arrivals == Uniform:
		s.uniform = s.gap
		s.next += s.dice.upTo(s.gap)
	default:
		s.fraction += s.arrivals.draw(&s.dice, s.gap)
		whole := int64(s.fraction)
		s.next += whole
		s.fraction -= float64(whole)
	}
}

// draw returns one gap between events, which may have a fraction of a tick.
func (a Arrivals) draw(d *dice, gap int64) float64 {
	switch a {
	case Periodic:
		return float64(gap) / 2
	case Poisson:
		return d.exponential(float64(gap) / 2)
	}
	return float64(d.upTo(gap))
}

// putBack undoes the last take, which gave some tick.
func (s *source) putBack(tick int64) {
	s.later = append([]int64{s.next}, s.later...)
	s.next, s.uniform = tick, 0
	s.taken--
}

// events are a host's queue of events. The queue is not stored: the source draws an event
// only when it is served, and a copy of it runs ahead to count those that have come.
type events struct {
	source
	serving int64 // the tick of the latest event taken
	counter source
}

func (e *events) serve() { e.serving = e.take() }

// countedBacklog is how many of a host's queued events are counted one by one.
// Drawing more could take far longer than the run itself.
const countedBacklog = 100_000

// queued is how many events came before a tick, less those taken.
func (e *events) queued(tick int64) int64 {
	if e.next >= tick {
		return 0
	}
	s := &e.counter
	if s.taken <= e.taken {
		*s = e.source
	}
	most := e.taken + countedBacklog
	if s.uniform > 0 { // the usual case, with all in registers
		next, taken, gap, dice := s.next, s.taken, s.uniform, s.dice
		for ; next < tick && taken < most; taken++ {
			next += scale(dice.Uint64(), gap)
		}
		s.next, s.taken, s.dice = next, taken, dice
	}
	for s.next < tick && (s.taken < most || s.gap == 0) {
		s.take()
	}
	if s.next < tick {
		return s.taken - e.taken + 1 + 2*(tick-1-s.next)/s.gap
	}
	return s.taken - e.taken
}

// unserved is the number of events before a tick whose transmission or answer has not come.
func (p *player) unserved(tick int64) (total int64) {
	for i := range p.hosts {
		h := &p.hosts[i]
		open := h.claim.waiting
		if h.isClient() {
			open = h.node.Open != ""
		}
		if open && h.events.serving < tick { // a host that runs ahead may have taken a later one
			total++
		}
		if h.node != nil && h.servesEvents() {
			total += h.events.queued(tick)
		}
	}
	return total
}

func (h *host) isClient() bool { return h.stepper != nil && h.stepper.client }

// servesEvents reports whether a host's events queue. A client that has nothing open, on offer
// or timed has made all its calls, and what comes after those is no backlog.
func (h *host) servesEvents() bool {
	if h.node.Phase == engine.Crashed {
		return false
	}
	return h.claim.locks || h.isClient() && (h.node.Open != "" || len(h.stepper.events) > 0 || h.timers.any() || !h.runs())
}
