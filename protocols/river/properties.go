package river

import (
	"fmt"

	"dq/model"
)

var properties = []model.Property{
	property("added-and-removed-alternate", model.Always, outOfTurn),
	property("no-false-removed", model.Always, falseRemoved),
	property("cache-agrees-at-rest", model.Finally, disagreement),
	// A run is at rest only when every event has happened, and a late discard can
	// sweep a stale entry away. This looks at the pauses on the way.
	property("cache-agrees-when-idle", model.Always, func(nodes []*model.Node) string {
		if !idle(nodes) {
			return ""
		}
		return disagreement(nodes)
	}),
}

// property holds where fault finds nothing to say.
func property(name string, kind model.PropertyKind, fault func([]*model.Node) string) model.Property {
	return model.Property{Name: name, Kind: kind, Explain: fault, Holds: func(nodes []*model.Node) bool { return fault(nodes) == "" }}
}

// A notice is what the listener was last told of a service.
type notice uint8

const (
	nothing notice = iota
	removed
	added
	addedTwice
	removedUnadded
)

func (n notice) String() string {
	return [...]string{"nothing", "removed", "added", "added twice", "removed with no added"}[n]
}

func (n notice) present() bool { return n == added || n == addedTwice }

func (n *notice) tellAdded() {
	if n.present() {
		*n = addedTwice
	} else {
		*n = added
	}
}

func (n *notice) tellRemoved() {
	if n.present() {
		*n = removed
	} else {
		*n = removedUnadded
	}
}

func cacheOf(nodes []*model.Node) *cache { return nodes[cacheHost].Host().(*cache) }

func registrarOf(nodes []*model.Node, l lookup) *registrar {
	return nodes[l.host()].Host().(*registrar)
}

func outOfTurn(nodes []*model.Node) string {
	for s, n := range cacheOf(nodes).listener {
		switch n {
		case addedTwice:
			return fmt.Sprintf(`the listener is told "added" twice in a row for %s`, service(s))
		case removedUnadded:
			return fmt.Sprintf(`the listener is told "removed" for %s with no "added" before it`, service(s))
		}
	}
	return ""
}

// falseRemoved counts only the lookup services through which the cache had heard
// of the service. No cache could allow for a registration still on its way.
func falseRemoved(nodes []*model.Node) string {
	h := cacheOf(nodes)
	for s, despite := range h.removedDespite {
		for l := range (despite &^ h.discarded).all() {
			if !registrarOf(nodes, l).everLeft.has(service(s)) {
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
	h := cacheOf(nodes)
	for i, e := range h.entries {
		s := service(i)
		var listing set[lookup]
		for l := range (firstOf[lookup](len(nodes)-1) &^ h.discarded).all() {
			if registrarOf(nodes, l).registered.has(s) {
				listing.add(l)
			}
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
		case h.listener[s].present() != (e.mapped && !e.discarded):
			return fmt.Sprintf("the map's entry for %s is %s, but the listener was last told: %s", s, e, h.listener[s])
		}
	}
	return ""
}
