package river

import "slices"

// A stage is a task's next step. Each holds the cache's lock, or makes one call.
type stage uint8

const (
	start stage = iota

	// RegisterListener, which goes on as Lookup
	subscribe
	awaitSubscription
	markSubscribed
	// Lookup
	takeSnapshot
	awaitSnapshot
	compareSnapshot
	// NewOldService, for a new service
	lookUp
	put
	filterNew
	tellAdded
	// NewOldService, for a known one
	addLookup
	tellChanged
	tellOldVersionRemoved
	tellNewVersionAdded
	filterKnown
	tellFilteredOut
	// UnmapProxy
	removeLookup
	deleteService
	tellRemoved
	// ProxyRegDrop
	unmark
	unmapAll
	// DiscardService
	markDiscarded
	tellDiscarded
	// DiscardTimer, which ends as tellAdded
	findDiscarded
	filterAgain
	bringBack

	finished
)

// The steps whose absence from a search shows what a scenario leaves untried.
const (
	labelCompare = "compare the map with the snapshot"
	labelGap     = "see a gap in the events"
	labelNew     = "find the service new"
	labelKnown   = "find the service known"
	labelUnmark  = "mark it unsubscribed"
	labelAdded   = `tell the listener "added"`
	labelChanged = `tell the listener "changed"`
	labelBack    = "bring it back"
	labelRemoved = `tell the listener "removed"`
)

// step takes the next step of task i.
func (h *cache) step(c *ctx, i int) {
	t := h.tasks[i]
	c.Lane(t.String())
	var label string
	var spawned []task
	switch t.next {
	case start:
		label, t.next, t.removal = "start", h.firstStage(t), false
	case subscribe, markSubscribed, takeSnapshot:
		label = h.stepRemote(c, &t)
	case compareSnapshot:
		label = labelCompare
		spawned = h.unmapAllBut(t.snapshot, t.lookup)
		for _, it := range t.snapshot {
			spawned = append(spawned, task{kind: newOldService, lookup: t.lookup, service: it.Service, revision: it.Revision})
		}
		t.next = finished
	case lookUp, put, addLookup:
		label, t.next = h.stepNewOld(t)
	case filterNew, filterKnown, filterAgain:
		label, t.next = h.stepFilter(c, t)
	case tellAdded, tellChanged, tellOldVersionRemoved, tellNewVersionAdded, tellFilteredOut, tellRemoved, tellDiscarded:
		label, t.next = h.stepTell(t)
	case findDiscarded, bringBack:
		label = h.stepTimer(&t)
	case removeLookup, deleteService:
		label, t.next = h.stepUnmap(c, t)
	case unmark:
		label, t.next = labelUnmark, unmapAll
		h.subscribed.remove(t.lookup)
	case unmapAll:
		label, t.next = "queue UnmapProxy for each service", finished
		spawned = h.unmapAllBut(nil, t.lookup)
	case markDiscarded:
		label, t.next = h.stepDiscard(c, t)
	}
	c.Label(label)
	h.tasks[i] = t
	if t.next == finished {
		h.tasks = slices.Delete(h.tasks, i, i+1)
	}
	for j, child := range spawned {
		if h.snapshotOrder && t.takesSnapshot() {
			h.queueAt(i+j, child)
		} else {
			h.queue(child)
		}
	}
}

// unmapAllBut returns an UnmapProxy for each mapped service that a snapshot lacks.
func (h *cache) unmapAllBut(snapshot []item, l lookup) (tasks []task) {
	for s := range service(len(h.entries)) {
		if h.entries[s].mapped && !slices.ContainsFunc(snapshot, func(it item) bool { return it.Service == s }) {
			tasks = append(tasks, task{kind: unmapProxy, lookup: l, service: s})
		}
	}
	return tasks
}

func (f fixes) firstStage(t task) stage {
	switch {
	case t.kind == registerListener:
		return subscribe
	case t.kind == lookupTask:
		return takeSnapshot
	case t.kind == unmapProxy || t.removal:
		return removeLookup
	case t.kind == newOldService || t.kind == notifyEvent:
		return lookUp
	case t.kind == proxyRegDrop:
		return unmark
	case t.kind == discardTimer:
		return findDiscarded
	case f.discardOrder:
		return markDiscarded
	}
	return tellDiscarded
}

func (h *cache) stepRemote(c *ctx, t *task) (label string) {
	switch {
	case t.next == subscribe:
		c.Send(t.lookup.host(), msg{Kind: subscribeCall, Caller: t.id()})
		t.next = awaitSubscription
		return "subscribe"
	case t.next == takeSnapshot:
		c.Send(t.lookup.host(), msg{Kind: snapshotCall, Caller: t.id()})
		t.next = awaitSnapshot
		return "ask for a snapshot"
	case h.recheckSubscribe && h.discarded.has(t.lookup):
		t.next = finished
		return "give up: it was discarded"
	}
	h.subscribed.add(t.lookup)
	h.lastSeq[t.lookup], t.seq, t.next = t.seq, 0, takeSnapshot
	return "mark it subscribed"
}

// resume hands a reply to the task that waits for it.
func (h *cache) resume(c *ctx, l lookup, m msg) {
	awaited, then := awaitSnapshot, compareSnapshot
	if m.Kind == subscribeReply {
		awaited, then = awaitSubscription, markSubscribed
	}
	i := slices.IndexFunc(h.tasks, func(t task) bool { return t.next == awaited && t.lookup == l && t.id() == m.Caller })
	if i < 0 {
		c.Label("ignore it: no call is waiting") // the network repeated it
		return
	}
	t := &h.tasks[i]
	c.Lane(t.String())
	t.next, t.seq, t.snapshot = then, m.Seq, m.Items
}
