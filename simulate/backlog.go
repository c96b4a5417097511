package simulate

// countedBacklog is how many of a host's queued events are counted one by one.
// Drawing more could take far longer than the run itself.
const countedBacklog = 100_000

// unserved is the number of events before a tick that have had no transmission.
func (e *engine) unserved(tick int64) int64 {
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
	for s.next < tick {
		if s.gap > 0 && s.taken-h.events.taken >= countedBacklog {
			return s.taken + 1 + 2*(tick-1-s.next)/s.gap
		}
		s.take()
	}
	return s.taken
}
