package simulate

// countedBacklog is how many of a host's queued events are counted one by one.
// Drawing more could take far longer than the run itself.
const countedBacklog = 100_000

// unserved is the number of events before a tick that have had no transmission.
func (e *player) unserved(tick int64) int64 {
	total := -e.entries
	for i := range e.hosts {
		if h := &e.hosts[i]; h.locks {
			total += h.eventsBefore(tick)
		}
	}
	return max(total, 0)
}

// eventsBefore counts a host's events with a second source, which runs ahead of
// the one that serves them so that the queue need not be stored.
func (h *host) eventsBefore(tick int64) int64 {
	if h.events.taken > 0 && h.event >= tick {
		return h.events.taken - 1 // the host has run ahead
	}
	s := &h.counter
	if s.taken <= h.events.taken {
		*s = h.events
	}
	if s.gap == 0 {
		for s.next < tick {
			s.take()
		}
		return s.taken
	}
	next, taken, gap, dice := s.next, s.taken, s.gap, s.dice
	for most := h.events.taken + countedBacklog; next < tick && taken < most; taken++ {
		next += scale(dice.Uint64(), gap)
	}
	if s.next, s.taken, s.dice = next, taken, dice; next < tick {
		return taken + 1 + 2*(tick-1-next)/gap
	}
	return taken
}
