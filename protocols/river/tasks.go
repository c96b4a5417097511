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
	// NewOldService
	lookUp
	addLookup
	put
	tellAdded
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
		spawned = slices.Concat(tasksFor(unmapProxy, h.mapped()&^t.snapshot, t.lookup), tasksFor(newOldService, t.snapshot, t.lookup))
		t.next = finished
	case lookUp, addLookup, put, tellAdded:
		label, t.next = h.stepNewOld(t)
	case removeLookup, deleteService, tellRemoved:
		label, t.next = h.stepUnmap(t)
	case unmark:
		label, t.next = labelUnmark, unmapAll
		h.subscribed.remove(t.lookup)
	case unmapAll:
		label, t.next = "queue UnmapProxy for each service", finished
		spawned = tasksFor(unmapProxy, h.mapped(), t.lookup)
	case markDiscarded, tellDiscarded:
		label, t.next = h.stepDiscard(t)
	}
	c.Label(label)
	if h.tasks[i] = t; t.next == finished {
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

func tasksFor(kind taskKind, services set[service], l lookup) (tasks []task) {
	for s := range services.all() {
		tasks = append(tasks, task{kind: kind, lookup: l, service: s})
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
	t.next, t.seq, t.snapshot = then, m.Seq, m.Services
}

func (h *cache) stepNewOld(t task) (label string, next stage) {
	e := &h.entries[t.service]
	switch {
	case t.next == lookUp && e.mapped:
		return labelKnown, addLookup
	case t.next == lookUp:
		return labelNew, put
	case t.next == tellAdded:
		h.listener[t.service].tellAdded()
		return labelAdded, finished
	case !h.subscribed.has(t.lookup) && (t.next == put && h.recheck || t.next == addLookup && h.recheckKnown):
		return "give up: no longer subscribed", finished
	case t.next == addLookup && !e.mapped:
		return "add to an entry since deleted", finished
	}
	h.everListed[t.service].add(t.lookup)
	if t.next == addLookup {
		e.lookups.add(t.lookup)
		return "add the lookup service", finished
	}
	*e = entry{mapped: true}
	e.lookups.add(t.lookup)
	return "put it in the map", tellAdded
}

func (h *cache) stepUnmap(t task) (label string, next stage) {
	e := &h.entries[t.service]
	switch t.next {
	case removeLookup:
		if !e.mapped {
			return "find the service not mapped", finished
		}
		if e.lookups.remove(t.lookup); e.lookups != 0 {
			return "remove the lookup service", finished
		}
		return "remove its last lookup service", deleteService
	case deleteService:
		next = tellRemoved
		if e.discarded {
			next = finished // that is DiscardService's to tell
		}
		*e = entry{}
		return "delete it from the map", next
	}
	h.listener[t.service].tellRemoved()
	h.removedDespite[t.service] = h.everListed[t.service]
	return labelRemoved, finished
}

func (h *cache) stepDiscard(t task) (label string, next stage) {
	e := &h.entries[t.service]
	switch {
	case t.next == tellDiscarded:
		h.listener[t.service].tellRemoved()
		return labelRemoved, finished
	case !e.mapped || e.discarded:
		return "find the service gone", finished
	}
	e.discarded = true
	return "mark it discarded", tellDiscarded
}
