package river

import "dq/model"

// A registrar is the host of a lookup service.
type registrar struct {
	services   set[service] `dq:"-"` // all that exist
	registered set[service]
	subscribed bool   // it sends the cache an event for each change
	seq        uint16 // of its last event

	registrations, removals int          // still to come, at most
	everLeft                set[service] // only a property reads it
}

func newRegistrar(sc scenario) *registrar {
	return &registrar{
		services: firstOf[service](sc.services), registered: firstOf[service](sc.registered),
		subscribed: sc.subscribed, registrations: sc.registrations, removals: sc.removals,
	}
}

func (r *registrar) Receive(c *ctx, from int, m msg) {
	if m.Kind == subscribeCall {
		r.subscribed = true
		c.Send(from, msg{Kind: subscribeReply, Caller: m.Caller, Seq: r.seq})
	} else {
		c.Send(from, msg{Kind: snapshotReply, Caller: m.Caller, Services: r.registered})
	}
}

func (r *registrar) Steps(steps *model.Steps[msg]) {
	for s := range r.services.all() {
		switch listed := r.registered.has(s); {
		case !listed && r.registrations > 0:
			steps.AddEvent(s.String()+" registers", func(c *ctx) {
				r.registrations--
				r.registered.add(s)
				r.notify(c, registeredEvent, s)
			})
		case listed && r.removals > 0:
			steps.AddEvent(s.String()+" leaves", func(c *ctx) {
				r.removals--
				r.registered.remove(s)
				r.everLeft.add(s)
				r.notify(c, removedEvent, s)
			})
		}
	}
}

func (r *registrar) notify(c *ctx, kind msgKind, s service) {
	if r.subscribed {
		r.seq++
		c.Send(cacheHost, msg{Kind: kind, Service: s, Seq: r.seq})
	}
}

func (r *registrar) Variables() []model.Variable {
	return []model.Variable{{Name: "registered", Value: model.Plain(r.registered)}, {Name: "sends_events", Value: r.subscribed}}
}
