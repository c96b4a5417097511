package river

import (
	"slices"

	"dq/model"
)

// A cache is the host that runs the tasks.
type cache struct {
	fixes    `dq:"-"`
	scenario *scenario `dq:"-"`

	subscribed lookupSet
	discarded  lookupSet
	lastSeq    []uint16 // of each lookup service's events
	entries    []entry  // the map, by service
	tasks      []task   // those queued or running, in order
	listener   []notice // what it was last told of each service
	left       cacheEvents

	// Only the properties read these.
	histories []history // by service
	newestSeq []uint16  // as lastSeq, but ignored events count too
}

type entry struct {
	mapped    bool
	discarded bool // by the client or the filter, so the listener is to hear no more of it for now
	doubtful  bool // it is discarded, and must pass the filter before it comes back
	lookups   lookupSet
	revision  revision
}

func newCache(sc scenario, fx fixes) *cache {
	h := &cache{
		fixes: fx, scenario: &sc, left: sc.cacheEvents,
		lastSeq: make([]uint16, sc.lookups), entries: make([]entry, sc.services), listener: make([]notice, sc.services),
		histories: make([]history, sc.services), newestSeq: make([]uint16, sc.lookups),
	}
	for l := range lookup(sc.lookups) {
		if sc.subscribed {
			h.subscribed.add(l)
		} else {
			h.queue(task{kind: registerListener, lookup: l})
		}
	}
	return h
}

func (h *cache) Receive(c *ctx, from int, m msg) {
	l := lookupAt(from)
	if m.Kind == subscribeReply || m.Kind == snapshotReply {
		h.resume(c, l, m)
		return
	}
	h.newestSeq[l] = max(h.newestSeq[l], m.Seq)
	switch last := h.lastSeq[l]; {
	case !h.subscribed.has(l):
		c.Label("ignore it: not subscribed")
		return
	case m.Seq <= last:
		c.Label("ignore it: out of date")
		return
	case m.Seq == last+1:
		h.queue(task{kind: notifyEvent, lookup: l, service: m.Item.Service, revision: m.Item.Revision, removal: m.Kind == removedEvent})
	default:
		c.Label(labelGap)
		h.queue(task{kind: lookupTask, lookup: l})
	}
	h.lastSeq[l] = m.Seq
}

func (h *cache) Steps(steps *model.Steps[msg]) {
	for i := range h.runnable {
		steps.Add(h.tasks[i].String(), func(c *ctx) { h.step(c, i) })
	}
	for l := range lookup(len(h.lastSeq)) {
		if h.left.lookupDiscards > 0 && !h.discarded.has(l) && (h.scenario.discardsEarly || h.subscribed.has(l)) {
			steps.AddEvent("discard "+l.String(), func(*ctx) { h.discardLookup(l) })
		}
	}
	for s := range service(len(h.entries)) {
		// A client can discard only a service that it has heard of.
		e := h.entries[s]
		if h.left.serviceDiscards > 0 && e.mapped && !e.discarded && h.listener[s].present() {
			steps.AddEvent("discard "+s.String(), func(c *ctx) { h.discardService(c, s) })
		}
	}
}

func (h *cache) discardLookup(l lookup) {
	h.left.lookupDiscards--
	h.discarded.add(l)
	h.tasks = slices.DeleteFunc(h.tasks, func(t task) bool { return t.onLookup(l) && t.next == start })
	h.queue(task{kind: proxyRegDrop, lookup: l})
}

func (h *cache) discardService(c *ctx, s service) {
	h.left.serviceDiscards--
	if !h.discardOrder {
		h.markDiscarded(c, s)
	}
	h.queue(task{kind: discardService, service: s})
}

// discardWait is the ticks for which a discarded service stays away.
const discardWait = 100

// markDiscarded carries out a client's discard. Each service has a timer with its own number.
func (h *cache) markDiscarded(c *ctx, s service) {
	h.entries[s].discarded = true
	if h.scenario.returns {
		c.SetTimer(int(s), discardWait)
	}
}

func (h *cache) Timeout(_ *ctx, timer int) {
	h.queue(task{kind: discardTimer, service: service(timer)})
}

// Abilities leaves out timers where none is ever set, which lets the checker skip more orders of steps.
func (h *cache) Abilities() model.Ability {
	if h.scenario.hasTimers() {
		return model.TakesSteps | model.SetsTimers
	}
	return model.TakesSteps
}

// forget deletes a service from the map.
func (h *cache) forget(c *ctx, s service) {
	if h.entries[s].discarded && h.scenario.hasTimers() {
		c.StopTimer(int(s))
	}
	h.entries[s] = entry{}
}

func (h *cache) Variables() []model.Variable {
	var entries, listener model.Record
	for i, e := range h.entries {
		name := service(i).String()
		entries = append(entries, model.Variable{Name: name, Value: model.Plain(e)})
		listener = append(listener, model.Variable{Name: name, Value: model.Plain(h.listener[i])})
	}
	return []model.Variable{
		{Name: "subscribed", Value: model.Plain(h.subscribed)},
		{Name: "discarded", Value: model.Plain(h.discarded)},
		{Name: "map", Value: entries},
		{Name: "listener", Value: listener},
		{Name: "tasks", Value: model.Symbol(model.Format(model.Plain(h.tasks)))},
	}
}

func (e entry) String() string {
	switch {
	case !e.mapped:
		return "none"
	case e.discarded:
		return e.lookups.String() + e.revision.String() + " discarded"
	}
	return e.lookups.String() + e.revision.String()
}
