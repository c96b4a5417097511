package river

import "dq/model"

// A registrar is the host of a lookup service.
type registrar struct {
	records    []record // by service
	subscribed bool     // it sends the cache an event for each change
	seq        uint16   // of its last event
	left       serviceEvents
}

// A record is what a lookup service has on one service.
type record struct {
	listed   bool
	everLeft bool // only a property reads it
	revision revision
}

func newRegistrar(sc scenario) *registrar {
	r := &registrar{records: make([]record, sc.services), subscribed: sc.subscribed, left: sc.serviceEvents}
	for s := range sc.registered {
		r.records[s].listed = true
	}
	return r
}

func (r *registrar) Receive(c *ctx, from int, m msg) {
	if m.Kind == subscribeCall {
		r.subscribed = true
		c.Send(from, msg{Kind: subscribeReply, Caller: m.Caller, Seq: r.seq})
	} else {
		c.Send(from, msg{Kind: snapshotReply, Caller: m.Caller, Items: r.snapshot()})
	}
}

func (r *registrar) snapshot() (items []item) {
	for s, rec := range r.records {
		if rec.listed {
			items = append(items, item{service(s), rec.revision})
		}
	}
	return items
}

func (r *registrar) Steps(steps *model.Steps[msg]) {
	for s := range service(len(r.records)) {
		offer := func(verb string, left *int, event msgKind, change func(*record)) {
			if *left > 0 {
				steps.AddEvent(s.String()+" "+verb, func(c *ctx) {
					*left--
					change(&r.records[s])
					r.notify(c, event, s)
				})
			}
		}
		if !r.records[s].listed {
			offer("registers", &r.left.registrations, registeredEvent, func(rec *record) { rec.listed = true })
			continue
		}
		offer("leaves", &r.left.removals, removedEvent, func(rec *record) { rec.listed, rec.everLeft = false, true })
		offer("changes", &r.left.changes, changedEvent, func(rec *record) { rec.revision.Attributes++ })
		offer("upgrades", &r.left.upgrades, changedEvent, func(rec *record) { rec.revision.Version++ })
	}
}

func (r *registrar) notify(c *ctx, kind msgKind, s service) {
	if r.subscribed {
		r.seq++
		c.Send(cacheHost, msg{Kind: kind, Item: item{s, r.records[s].revision}, Seq: r.seq})
	}
}

func (r *registrar) Variables() []model.Variable {
	return []model.Variable{{Name: "registered", Value: model.Symbol(braced(r.snapshot()))}, {Name: "sends_events", Value: r.subscribed}}
}
