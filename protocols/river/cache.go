package river

import (
	"slices"

	"dq/model"
)

// A cache is the host that runs the tasks.
type cache struct {
	fixes         `dq:"-"`
	discardsEarly bool `dq:"-"`

	subscribed set[lookup]
	discarded  set[lookup]
	lastSeq    []uint16 // of each lookup service's events
	entries    []entry  // the map, by service
	tasks      []task   // those queued or running, in order
	listener   []notice // what it was last told of each service

	lookupDiscards, serviceDiscards int // still to come, at most

	// Only the properties read these: for each service, the lookup services that the map
	// has ever listed, and those that it had when the listener was told "removed".
	everListed, removedDespite []set[lookup]
	newestSeq                  []uint16 // as lastSeq, but ignored events count too
}

type entry struct {
	mapped    bool
	discarded bool // by the client, so the listener is to hear no more of this entry
	lookups   set[lookup]
}

func newCache(sc scenario, fx fixes) *cache {
	h := &cache{
		fixes: fx, discardsEarly: sc.discardsEarly,
		lookupDiscards: sc.lookupDiscards, serviceDiscards: sc.serviceDiscards,
		lastSeq: make([]uint16, sc.lookups), entries: make([]entry, sc.services), listener: make([]notice, sc.services),
		everListed: make([]set[lookup], sc.services), removedDespite: make([]set[lookup], sc.services),
		newestSeq: make([]uint16, sc.lookups),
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
		h.queue(task{kind: notifyEvent, lookup: l, service: m.Service, removal: m.Kind == removedEvent})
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
		if h.lookupDiscards > 0 && !h.discarded.has(l) && (h.discardsEarly || h.subscribed.has(l)) {
			steps.AddEvent("discard "+l.String(), func(*ctx) { h.discardLookup(l) })
		}
	}
	for s := range service(len(h.entries)) {
		// A client can discard only a service that it has heard of.
		if e := h.entries[s]; h.serviceDiscards > 0 && e.mapped && !e.discarded && h.listener[s].present() {
			steps.AddEvent("discard "+s.String(), func(*ctx) { h.discardService(s) })
		}
	}
}

func (h *cache) discardLookup(l lookup) {
	h.lookupDiscards--
	h.discarded.add(l)
	h.tasks = slices.DeleteFunc(h.tasks, func(t task) bool { return t.onLookup(l) && t.next == start })
	h.queue(task{kind: proxyRegDrop, lookup: l})
}

func (h *cache) discardService(s service) {
	h.serviceDiscards--
	if !h.discardOrder {
		h.entries[s].discarded = true
	}
	h.queue(task{kind: discardService, service: s})
}

func (h *cache) mapped() (services set[service]) {
	for s, e := range h.entries {
		if e.mapped {
			services.add(service(s))
		}
	}
	return services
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
		return e.lookups.String() + " discarded"
	}
	return e.lookups.String()
}
