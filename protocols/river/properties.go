package river

import (
	"cmp"
	"fmt"

	"dq/model"
)

var properties = []model.Property{
	property("added-and-removed-alternate", model.Always, outOfTurn),
	property("no-false-removed", model.Always, falseRemoved),
	property("cache-agrees-at-rest", model.Finally, func(nodes []*model.Node) string {
		return cmp.Or(disagreement(nodes), neverBack(nodes))
	}),
	// A run is at rest only when every event has happened, and a late discard can
	// sweep a stale entry away. This looks at the pauses on the way.
	property("cache-agrees-when-idle", model.Always, func(nodes []*model.Node) string {
		if !idle(nodes) {
			return ""
		}
		return disagreement(nodes)
	}),
}

// property holds where complaint finds nothing to say.
func property(name string, kind model.PropertyKind, complaint func([]*model.Node) string) model.Property {
	return model.Property{Name: name, Kind: kind, Explain: complaint, Holds: func(nodes []*model.Node) bool { return complaint(nodes) == "" }}
}

// A history is what the properties remember of one service.
type history struct {
	everListed     lookupSet // by the map
	removedDespite lookupSet // everListed, when the listener was told that no lookup service lists it
	rejected       lookupSet // the filter threw away what these said, and they have said nothing since
}

func (h *history) listedAt(l lookup) {
	h.everListed.add(l)
	h.rejected.remove(l)
}

func (h *history) rejectedAt(lookups lookupSet) {
	h.everListed &^= lookups
	h.rejected |= lookups
}

func cacheOf(nodes []*model.Node) *cache { return nodes[cacheHost].Host().(*cache) }

func registrarOf(nodes []*model.Node, l lookup) *registrar {
	return nodes[l.host()].Host().(*registrar)
}

func outOfTurn(nodes []*model.Node) string {
	for s, n := range cacheOf(nodes).listener {
		switch n.news {
		case addedTwice:
			return fmt.Sprintf(`the listener is told "added" twice in a row for %s`, service(s))
		case removedUnadded:
			return fmt.Sprintf(`the listener is told "removed" for %s with no "added" before it`, service(s))
		case changedUnadded:
			return fmt.Sprintf(`the listener is told "changed" for %s, which it does not have`, service(s))
		}
	}
	return ""
}

// falseRemoved counts only the lookup services through which the cache had heard
// of the service. No cache could allow for a registration still on its way.
func falseRemoved(nodes []*model.Node) string {
	h := cacheOf(nodes)
	for s, past := range h.histories {
		for l := range (past.removedDespite &^ h.discarded).all() {
			if !registrarOf(nodes, l).records[s].everLeft {
				return fmt.Sprintf(`the listener is told "removed" for %s, which never left %s`, service(s), l)
			}
		}
	}
	return ""
}

// idle reports that no task is left, and so no call is under way, and that the latest events have arrived.
func idle(nodes []*model.Node) bool {
	h := cacheOf(nodes)
	for l, seq := range h.newestSeq {
		if seq != registrarOf(nodes, lookup(l)).seq {
			return false
		}
	}
	return len(h.tasks) == 0
}

func disagreement(nodes []*model.Node) string {
	for s := range service(len(cacheOf(nodes).entries)) {
		if text := disagreementOn(s, nodes); text != "" {
			return text
		}
	}
	return ""
}

func disagreementOn(s service, nodes []*model.Node) string {
	h := cacheOf(nodes)
	e, told := h.entries[s], h.listener[s]
	var listing lookupSet
	// Lookup services may disagree, and the cache keeps the revision that it heard last.
	current := h.discarded != 0
	for l := range lookup(len(nodes) - 1) {
		rec := registrarOf(nodes, l).records[s]
		if rec.listed && !h.discarded.has(l) && !h.histories[s].rejected.has(l) {
			listing.add(l)
		}
		current = current || rec.revision == e.revision
	}
	for l := range (e.lookups ^ listing).all() {
		switch {
		case listing.has(l):
			return fmt.Sprintf("the map lacks %s at %s, which lists it", s, l)
		case h.discarded.has(l):
			return fmt.Sprintf("the map has %s at %s, which was discarded", s, l)
		default:
			return fmt.Sprintf("the map has %s at %s, which it has left", s, l)
		}
	}
	switch {
	case e.mapped && listing == 0:
		return fmt.Sprintf("the map has %s, which no live lookup service lists", s)
	case e.mapped && !current:
		return fmt.Sprintf("the map has %s, which has changed since", item{s, e.revision})
	case told.present() != (e.mapped && !e.discarded), told.present() && told.revision != e.revision:
		return fmt.Sprintf("the map's entry for %s is %s, but the listener was last told: %s", s, e, told)
	}
	return ""
}

// neverBack looks, at rest, for a discarded service that a timer should have brought back.
func neverBack(nodes []*model.Node) string {
	h := cacheOf(nodes)
	for s, e := range h.entries {
		if e.discarded && (h.scenario.returns || h.scenario.serviceDiscards == 0) {
			return fmt.Sprintf("%s stays discarded, and no timer will bring it back", service(s))
		}
	}
	return ""
}
