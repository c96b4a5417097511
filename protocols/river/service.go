package river

// This file has the steps of the tasks that work on one service. Each returns its
// label, and the task's next stage.

func (h *cache) stepNewOld(t task) (label string, next stage) {
	e := &h.entries[t.service]
	switch {
	case t.next == lookUp && e.mapped:
		return labelKnown, addLookup
	case t.next == lookUp:
		return labelNew, put
	case !h.subscribed.has(t.lookup) && (t.next == put && h.recheck || t.next == addLookup && h.recheckKnown):
		return "give up: no longer subscribed", finished
	case t.next == addLookup && !e.mapped:
		return "add to an entry since deleted", finished
	}
	h.histories[t.service].listedAt(t.lookup)
	if t.next == addLookup {
		return "add the lookup service", h.update(e, t)
	}
	*e = entry{mapped: true, revision: t.revision}
	e.lookups.add(t.lookup)
	return "put it in the map", h.ifFiltering(filterNew, tellAdded)
}

// update notes what a lookup service says of a known service.
func (h *cache) update(e *entry, t task) (next stage) {
	old := e.revision
	e.lookups.add(t.lookup)
	e.revision = t.revision
	switch {
	case e.discarded:
		e.doubtful = e.doubtful || old != t.revision
		return finished
	case old.Version != t.revision.Version:
		return tellOldVersionRemoved
	case old != t.revision:
		return tellChanged
	}
	return h.ifFiltering(filterKnown, finished)
}

// ifFiltering skips the filter once it can only pass.
func (h *cache) ifFiltering(filter, passed stage) stage {
	if h.left.filterFailures+h.left.filterRetries > 0 {
		return filter
	}
	return passed
}

// An answer is what the client's filter says of a service.
type answer uint8

const (
	passes answer = iota
	fails
	indefinite // it could not tell, as when the service does not answer
)

func (h *cache) askFilter(c *ctx) answer {
	possible := []answer{passes}
	if h.left.filterFailures > 0 {
		possible = append(possible, fails)
	}
	if h.left.filterRetries > 0 {
		possible = append(possible, indefinite)
	}
	return possible[c.Choose(len(possible))]
}

func (h *cache) stepFilter(c *ctx, t task) (label string, next stage) {
	e, said := &h.entries[t.service], h.askFilter(c)
	if said == passes {
		return "the filter passes it", map[stage]stage{filterNew: tellAdded, filterKnown: finished, filterAgain: bringBack}[t.next]
	}
	// The listener has heard of neither a new service nor one that is discarded.
	next = finished
	if t.next == filterKnown && e.mapped && !e.discarded {
		next = tellFilteredOut
	}
	if said == fails {
		h.left.filterFailures--
		h.histories[t.service].rejectedAt(e.lookups)
		h.forget(c, t.service)
		return "the filter fails it: delete it", next
	}
	h.left.filterRetries--
	if e.mapped {
		e.discarded, e.doubtful = true, true
		c.SetTimer(int(t.service), discardWait)
	}
	return "the filter cannot tell: discard it until later", next
}

func (h *cache) stepTell(t task) (label string, next stage) {
	n := &h.listener[t.service]
	switch t.next {
	case tellAdded:
		n.tellAdded(t.revision)
		return labelAdded, finished
	case tellNewVersionAdded:
		n.tellAdded(t.revision)
		return labelAdded, h.ifFiltering(filterKnown, finished)
	case tellChanged:
		n.tellChanged(t.revision)
		return labelChanged, h.ifFiltering(filterKnown, finished)
	case tellOldVersionRemoved:
		n.tellRemoved()
		return labelRemoved, tellNewVersionAdded
	case tellRemoved:
		past := &h.histories[t.service]
		past.removedDespite = past.everListed
	}
	n.tellRemoved()
	return labelRemoved, finished
}

func (h *cache) stepUnmap(c *ctx, t task) (label string, next stage) {
	e := &h.entries[t.service]
	if t.next == deleteService {
		next = tellRemoved
		if e.discarded {
			next = finished // whoever discarded it tells the listener
		}
		h.forget(c, t.service)
		return "delete it from the map", next
	}
	if !e.mapped {
		return "find the service not mapped", finished
	}
	e.lookups.remove(t.lookup)
	if e.lookups != 0 {
		return "remove the lookup service", finished
	}
	return "remove its last lookup service", deleteService
}

func (h *cache) stepDiscard(c *ctx, t task) (label string, next stage) {
	if e := h.entries[t.service]; !e.mapped || e.discarded {
		return "find the service gone", finished
	}
	h.markDiscarded(c, t.service)
	return "mark it discarded", tellDiscarded
}

func (h *cache) stepTimer(t *task) (label string) {
	switch e := &h.entries[t.service]; {
	case !e.discarded:
		label, t.next = "find the service gone, or back", finished
	case t.next == bringBack:
		e.discarded, e.doubtful = false, false
		label, t.next, t.revision = labelBack, tellAdded, e.revision
	case e.doubtful:
		label, t.next = "find it discarded", h.ifFiltering(filterAgain, bringBack)
	default:
		label, t.next = "find it discarded", bringBack
	}
	return label
}
