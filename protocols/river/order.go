package river

import (
	"slices"
	"strconv"
)

type taskKind uint8

const (
	registerListener taskKind = iota
	lookupTask
	notifyEvent
	newOldService
	unmapProxy
	proxyRegDrop
	discardService
	discardTimer
)

var taskNames = [...]string{"RegisterListener", "Lookup", "NotifyEvent", "NewOldService", "UnmapProxy", "ProxyRegDrop", "DiscardService", "DiscardTimer"}

// A task keeps its kind, and so its place in the order, when it goes on as another.
type task struct {
	kind    taskKind
	lookup  lookup
	service service
	twin    uint16 // sets it apart from the other tasks of its name
	next    stage

	// Each of these is zero but from when it is learned until it is used.
	removal  bool     // NotifyEvent's event is one
	seq      uint16   // from the subscription
	snapshot []item   // from the lookup service
	revision revision // from the event or the snapshot
}

// A taskID names a task among those on one lookup service that make remote calls.
type taskID struct {
	Kind taskKind
	Twin uint16
}

func (t task) id() taskID { return taskID{t.kind, t.twin} }

func (t task) String() string {
	var about string
	switch t.kind {
	case registerListener, lookupTask, proxyRegDrop:
		about = t.lookup.String()
	case discardService, discardTimer:
		about = t.service.String()
	default:
		about = t.service.String() + "," + t.lookup.String()
	}
	name := taskNames[t.kind] + "(" + about + ")"
	if t.twin > 0 {
		name += "#" + strconv.Itoa(int(t.twin)+1)
	}
	return name
}

func (t task) onLookup(l lookup) bool {
	return t.kind != discardService && t.kind != discardTimer && t.lookup == l
}
func (t task) takesSnapshot() bool { return t.kind == registerListener || t.kind == lookupTask }

func (h *cache) queue(t task) { h.queueAt(len(h.tasks), t) }

func (h *cache) queueAt(i int, t task) {
	for slices.ContainsFunc(h.tasks, func(u task) bool { return u.id() == t.id() && u.lookup == t.lookup && u.service == t.service }) {
		t.twin++
	}
	h.tasks = slices.Insert(h.tasks, i, t)
}

// runnable yields the places of the tasks that can take a step. The pool has a thread for every task.
func (h *cache) runnable(yield func(i int) bool) {
	var ahead claims
	for _, t := range h.tasks {
		if t.next != start { // with snapshotOrder, a task may be put ahead of one that is running
			ahead.add(t, h.fixes)
		}
	}
	for i, t := range h.tasks {
		waits := t.next == awaitSubscription || t.next == awaitSnapshot || t.next == start && ahead.delay(t, h.fixes)
		if !waits && !yield(i) {
			return
		}
		ahead.add(t, h.fixes)
	}
}

// claims say what some tasks work on.
type claims struct {
	services [maxServices]bool
	// The lookup services that have a task that takes a snapshot, handles an event, or works on a service.
	snapshots, events, serviceTasks lookupSet
}

func (c *claims) add(t task, f fixes) {
	if f.onService(t) {
		c.services[t.service] = true
	}
	switch t.kind {
	case registerListener, lookupTask:
		c.snapshots.add(t.lookup)
	case notifyEvent:
		c.events.add(t.lookup)
	case newOldService, unmapProxy:
		c.serviceTasks.add(t.lookup)
	}
}

// delay is the run-after rules: it reports whether t must wait for these tasks to end.
func (c *claims) delay(t task, f fixes) bool {
	switch {
	case f.serviceOrder && f.onService(t) && c.services[t.service]:
		return true
	case f.lookupOrder && t.kind == notifyEvent:
		return c.snapshots.has(t.lookup)
	case f.lookupOrder && t.kind == lookupTask:
		return c.snapshots.has(t.lookup) || c.events.has(t.lookup) || f.snapshotOrder && c.serviceTasks.has(t.lookup)
	}
	return false
}

// onService reports whether a task takes part in the order of the tasks on its service.
func (f fixes) onService(t task) bool {
	switch t.kind {
	case notifyEvent, newOldService, unmapProxy:
		return true
	case discardService:
		return f.discardOrder
	case discardTimer:
		return f.timerOrder
	}
	return false
}
