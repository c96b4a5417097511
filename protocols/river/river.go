// Package river models the cache of Apache River's ServiceDiscoveryManager, whose
// tasks race on a pool of threads. It has no critical section. Host 0 is the
// cache, and the others are lookup services. See docs/river.md.
package river

import (
	"fmt"
	"slices"

	"dq/model"
)

// Protocol is the cache with River's three fixes on, and the four further ones off.
var Protocol = &model.Protocol{
	Name:       "river",
	About:      "Apache River's service cache, whose tasks race; no lock",
	FixedHosts: true,
	Params: slices.Concat([]model.Param{
		model.ChoiceParam("scenario", "what happens", "lookup-drop", "lookup-lookup", "orphan", "notify-drop", "free"),
		model.BoolParam("recheck", "fix: put a new service only if its lookup service is still subscribed", true),
		model.BoolParam("service-order", "fix: the tasks on one service run in order", true),
		model.BoolParam("lookup-order", "fix: the events and snapshots of one lookup service run in order", true),
		model.BoolParam("snapshot-order", "further fix: the tasks that a Lookup queues take its place in the order", false),
		model.BoolParam("recheck-known", "further fix: recheck for a known service too", false),
		model.BoolParam("recheck-subscribe", "further fix: never mark a discarded lookup service as subscribed", false),
		model.BoolParam("discard-order", "further fix: discarding a service is a task on that service", false),
	}, freeParams),
	Build: build,
}

const maxEvents = 1000

var freeParams = []model.Param{
	model.IntParam("lookups", "free: lookup services", 1, 1, setSize),
	model.IntParam("services", "free: services", 1, 1, setSize),
	model.IntParam("registered", "free: services at each lookup service to begin with", 0, 0, setSize),
	model.IntParam("registrations", "free: registrations at each lookup service", 1, 0, maxEvents),
	model.IntParam("removals", "free: removals at each lookup service", 1, 0, maxEvents),
	model.IntParam("lookup-discards", "free: discards of a lookup service", 1, 0, setSize),
	model.IntParam("service-discards", "free: discards of a service", 1, 0, maxEvents),
}

type fixes struct {
	recheck, serviceOrder, lookupOrder                          bool
	snapshotOrder, recheckKnown, recheckSubscribe, discardOrder bool
}

// A scenario is a first state, and how often each event may happen.
type scenario struct {
	lookups, services, registered   int
	registrations, removals         int // at each lookup service
	lookupDiscards, serviceDiscards int
	subscribed                      bool // the cache begins subscribed, with no task
	discardsEarly                   bool // a lookup service may be discarded before it is subscribed
}

var scenarios = map[string]scenario{
	"lookup-drop":   {lookups: 1, services: 1, registered: 1, lookupDiscards: 1},
	"lookup-lookup": {lookups: 2, services: 1, registered: 1},
	"orphan":        {lookups: 1, services: 1, registrations: 1},
	"notify-drop":   {lookups: 1, services: 1, registrations: 1, lookupDiscards: 1, subscribed: true},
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
		registrations: s.Int("registrations"), removals: s.Int("removals"),
		lookupDiscards: s.Int("lookup-discards"), serviceDiscards: s.Int("service-discards"),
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
		recheckSubscribe: s.Bool("recheck-subscribe"), discardOrder: s.Bool("discard-order"),
	}
	names, lookupHosts := []string{"cache"}, []int{}
	for l := range lookup(sc.lookups) {
		names, lookupHosts = append(names, l.String()), append(lookupHosts, l.host())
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
		Labels:     []string{labelCompare, labelGap, labelNew, labelKnown, labelUnmark, labelAdded, labelRemoved},
		Properties: properties,
	})
}
