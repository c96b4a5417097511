// Package river models the cache of Apache River's ServiceDiscoveryManager, whose
// tasks race on a pool of threads. It has no critical section. Host 0 is the
// cache, and the others are lookup services. See docs/river.md.
package river

import (
	"fmt"
	"slices"

	"dq/model"
)

// Protocol is the cache with River's three fixes on, and the further ones off.
var Protocol = &model.Protocol{
	Name:       "river",
	About:      "Apache River's service cache, whose tasks race; no lock",
	FixedHosts: true,
	Params: slices.Concat([]model.Param{
		model.ChoiceParam("scenario", "what happens", "lookup-drop", "lookup-lookup", "orphan", "notify-drop", "stress", "free"),
		model.BoolParam("recheck", "fix: put a new service only if its lookup service is still subscribed", true),
		model.BoolParam("service-order", "fix: the tasks on one service run in order", true),
		model.BoolParam("lookup-order", "fix: the events and snapshots of one lookup service run in order", true),
		model.BoolParam("snapshot-order", "further fix: the tasks that a Lookup queues take its place in the order", false),
		model.BoolParam("recheck-known", "further fix: recheck for a known service too", false),
		model.BoolParam("recheck-subscribe", "further fix: never mark a discarded lookup service as subscribed", false),
		model.BoolParam("discard-order", "further fix: discarding a service is a task on that service", false),
		model.BoolParam("timer-order", "further fix: bringing a service back is a task on that service", false),
	}, freeParams),
	Build: build,
}

const maxEvents = 1000

var freeParams = []model.Param{
	model.IntParam("lookups", "free: lookup services", 1, 1, maxLookups),
	model.IntParam("services", "free: services", 1, 1, maxServices),
	model.IntParam("registered", "free: services at each lookup service to begin with", 0, 0, maxServices),
	model.IntParam("registrations", "free: registrations at each lookup service", 1, 0, maxEvents),
	model.IntParam("removals", "free: removals at each lookup service", 1, 0, maxEvents),
	model.IntParam("changes", "free: changes of attributes at each lookup service", 0, 0, maxEvents),
	model.IntParam("upgrades", "free: new versions at each lookup service", 0, 0, maxEvents),
	model.IntParam("lookup-discards", "free: discards of a lookup service", 1, 0, maxLookups),
	model.IntParam("service-discards", "free: discards of a service", 1, 0, maxEvents),
	model.BoolParam("returns", "free: a timer brings a discarded service back", false),
	model.IntParam("filter-failures", "free: times that the filter fails a service", 0, 0, maxEvents),
	model.IntParam("filter-retries", "free: times that the filter cannot tell, and is tried later", 0, 0, maxEvents),
}

type fixes struct {
	recheck, serviceOrder, lookupOrder            bool
	snapshotOrder, recheckKnown, recheckSubscribe bool
	discardOrder, timerOrder                      bool
}

// A scenario is a first state, and how often each event may happen.
type scenario struct {
	lookups, services, registered int
	serviceEvents                 // at each lookup service
	cacheEvents
	subscribed    bool // the cache begins subscribed, with no task
	discardsEarly bool // a lookup service may be discarded before it is subscribed
	returns       bool // a timer brings back a service that the client discarded
}

// These say how many more times each event may happen.
type (
	serviceEvents struct{ registrations, removals, changes, upgrades int }
	cacheEvents   struct{ lookupDiscards, serviceDiscards, filterFailures, filterRetries int }
)

var scenarios = map[string]scenario{
	"lookup-drop":   {lookups: 1, services: 1, registered: 1, cacheEvents: cacheEvents{lookupDiscards: 1}},
	"lookup-lookup": {lookups: 2, services: 1, registered: 1},
	"orphan":        {lookups: 1, services: 1, serviceEvents: serviceEvents{registrations: 1}},
	"notify-drop": {
		lookups: 1, services: 1, subscribed: true,
		serviceEvents: serviceEvents{registrations: 1}, cacheEvents: cacheEvents{lookupDiscards: 1},
	},
	"stress": {lookups: 1, services: 250, registered: 125, serviceEvents: serviceEvents{registrations: 125}},
}

func (sc scenario) hasTimers() bool { return sc.returns || sc.filterRetries > 0 }

func (sc scenario) labels() []string {
	labels := []string{labelCompare, labelGap, labelNew, labelKnown, labelUnmark, labelAdded, labelRemoved}
	if sc.changes > 0 {
		labels = append(labels, labelChanged)
	}
	if sc.hasTimers() {
		labels = append(labels, labelBack)
	}
	return labels
}

func scenarioOf(s model.Settings) (scenario, error) {
	if fixed, ok := scenarios[s["scenario"]]; ok {
		for _, p := range freeParams {
			if s[p.Name] != p.Default {
				return fixed, fmt.Errorf("%s needs scenario=free; the scenario %s sets its own", p.Name, s["scenario"])
			}
			delete(s, p.Name)
		}
		return fixed, nil
	}
	free := scenario{
		lookups: s.Int("lookups"), services: s.Int("services"), registered: s.Int("registered"),
		serviceEvents: serviceEvents{s.Int("registrations"), s.Int("removals"), s.Int("changes"), s.Int("upgrades")},
		cacheEvents:   cacheEvents{s.Int("lookup-discards"), s.Int("service-discards"), s.Int("filter-failures"), s.Int("filter-retries")},
		returns:       s.Bool("returns"),
		discardsEarly: true,
	}
	switch {
	case free.registered > free.services:
		return free, fmt.Errorf("registered cannot be %d with services=%d; it takes 0 to %[2]d", free.registered, free.services)
	case free.lookupDiscards > free.lookups:
		return free, fmt.Errorf("lookup-discards cannot be %d with lookups=%d; it takes 0 to %[2]d", free.lookupDiscards, free.lookups)
	}
	return free, nil
}

func build(_ int, s model.Settings) (*model.Model, error) {
	sc, err := scenarioOf(s)
	if err != nil {
		return nil, err
	}
	fx := fixes{
		recheck: s.Bool("recheck"), serviceOrder: s.Bool("service-order"), lookupOrder: s.Bool("lookup-order"),
		snapshotOrder: s.Bool("snapshot-order"), recheckKnown: s.Bool("recheck-known"),
		recheckSubscribe: s.Bool("recheck-subscribe"), discardOrder: s.Bool("discard-order"), timerOrder: s.Bool("timer-order"),
	}
	names, lookupHosts := []string{"cache"}, []int{}
	for l := range lookup(sc.lookups) {
		names, lookupHosts = append(names, l.String()), append(lookupHosts, l.host())
	}
	var timerNames []string
	for s := range service(sc.services) {
		timerNames = append(timerNames, "discard wait of "+s.String())
	}
	return model.New(model.Def[msg]{
		Name: "river", Hosts: len(names), HostNames: names,
		Host: func(id int) model.Host[msg] {
			if id == cacheHost {
				return newCache(sc, fx)
			}
			return newRegistrar(sc)
		},
		Peers: func(id int) []int {
			if id == cacheHost {
				return lookupHosts
			}
			return []int{cacheHost}
		},
		Labels:     sc.labels(),
		TimerNames: timerNames,
		Properties: properties,
	})
}
