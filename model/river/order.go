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
)

var taskNames = [...]string{"RegisterListener", "Lookup", "NotifyEvent", "NewOldService", "UnmapProxy", "ProxyRegDrop", "DiscardService"}

// A task keeps its kind, and so its place in the order, when it goes on as another.
type task struct {
	kind    taskKind
	lookup  lookup
	service service
	twin    uint16 // sets it apart from the other tasks of its name
	next    stage

	// Each of these is zero but from when it is learned until it is used.
	removal  bool         // NotifyEvent's event is one
	seq      uint16       // from the subscription
	snapshot set[service] // from the lookup service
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
	case discardService:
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

func (t task) onLookup(l lookup) bool { return t.kind != discardService && t.lookup == l }
func (t task) takesSnapshot() bool    { return t.kind == registerListener || t.kind == lookupTask }

func (h *cache) queue(t task) { h.queueAt(len(h.tasks), t) }

func (h *cache) queueAt(i int, t task) {
	for slices.ContainsFunc(h.tasks, func(u task) bool { return u.id() == t.id() && u.lookup == t.lookup && u.service == t.service }) {
		t.twin++
	}
	h.tasks = slices.Insert(h.tasks, i, t)
}

// runnable reports whether task i can take a step. The pool has a thread for every task.
func (h *cache) runnable(i int) bool {
	t := h.tasks[i]
	if t.next != start {
		return t.next != awaitSubscription && t.next != awaitSnapshot
	}
	for j, other := range h.tasks {
		// With snapshotOrder, a task may be put ahead of one that is running.
		if (j < i || other.next != start) && h.runsAfter(t, other) {
			return false
		}
	}
	return true
}

// runsAfter reports whether t must wait for an earlier task to end.
func (f fixes) runsAfter(t, earlier task) bool {
	if f.serviceOrder && f.onService(t) && f.onService(earlier) && t.service == earlier.service {
		return true
	}
	if !f.lookupOrder || !earlier.onLookup(t.lookup) {
		return false
	}
	switch t.kind {
	case notifyEvent:
		return earlier.takesSnapshot()
	case lookupTask:
		return earlier.takesSnapshot() || earlier.kind == notifyEvent || f.snapshotOrder && f.onService(earlier)
	}
	return false
}

func (f fixes) onService(t task) bool {
	return t.kind == notifyEvent || t.kind == newOldService || t.kind == unmapProxy || t.kind == discardService && f.discardOrder
}
