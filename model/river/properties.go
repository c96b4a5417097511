package river

import (
	"slices"

	"dq/model"
)

var properties = []model.Property{
	{Name: "added-and-removed-alternate", Kind: model.Always, Holds: alternate},
	{Name: "no-false-removed", Kind: model.Always, Holds: noFalseRemoved},
	{Name: "cache-agrees-at-rest", Kind: model.Finally, Holds: agree},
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

func (n notice) present() bool   { return n == added || n == addedTwice }
func (n notice) outOfTurn() bool { return n == addedTwice || n == removedUnadded }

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

func alternate(nodes []*model.Node) bool {
	return !slices.ContainsFunc(cacheOf(nodes).listener, notice.outOfTurn)
}

// noFalseRemoved counts only the lookup services through which the cache had heard
// of the service. No cache could allow for a registration still on its way.
func noFalseRemoved(nodes []*model.Node) bool {
	h := cacheOf(nodes)
	for s, despite := range h.removedDespite {
		for l := range (despite &^ h.discarded).all() {
			if !registrarOf(nodes, l).everLeft.has(service(s)) {
				return false
			}
		}
	}
	return true
}

func agree(nodes []*model.Node) bool {
	h := cacheOf(nodes)
	for s, e := range h.entries {
		var live set[lookup] // those that list it
		for l := range (firstOf[lookup](len(nodes)-1) &^ h.discarded).all() {
			if registrarOf(nodes, l).registered.has(service(s)) {
				live.add(l)
			}
		}
		if e.lookups != live || e.mapped != (live != 0) || h.listener[s].present() != (e.mapped && !e.discarded) {
			return false
		}
	}
	return true
}
