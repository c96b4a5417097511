package spec

import (
	"slices"
	"strings"
)

// This file works out whom each node may send to directly.

func (s *system) link(h *host, n *node) {
	n.reachesAll = n.shape == "all" && s.allReceive
	switch n.shape {
	case "ring":
		n.linked = []int{n.along(1), n.along(-1)}
	case "tree":
		n.linked = append(n.children(), n.parent())
	}
	for _, link := range n.links {
		n.linked = h.numbers(link.at, link.value(h), n.linked)
	}
	slices.Sort(n.linked)
	n.linked = slices.DeleteFunc(slices.Compact(n.linked), func(to int) bool { return to == n.number || s.nodes[to].template.oneShot })
}

// along is the number of the node so many places on in a ring.
func (n *node) along(places int) int {
	g := n.group
	return g.first + (n.number-g.first+g.count+places)%g.count
}

// parent is the number of the node above in a tree. The root is its own.
func (n *node) parent() int {
	g := n.group
	return g.first + max(n.number-g.first-1, 0)/g.fanout
}

func (n *node) children() (numbers []int) {
	g := n.group
	first := (n.number-g.first)*g.fanout + 1
	for i := first; i < min(first+g.fanout, g.count); i++ {
		numbers = append(numbers, g.first+i)
	}
	return numbers
}

// peers are the nodes that a broadcast reaches.
func (s *system) peers(n *node) []int {
	if n.shape != "all" {
		return n.linked
	}
	return s.others(n, func(to *node) bool { return true })
}

func (s *system) others(n *node, wanted func(to *node) bool) (numbers []int) {
	for _, to := range s.nodes {
		if to != n && !to.template.oneShot && wanted(to) {
			numbers = append(numbers, to.number)
		}
	}
	return numbers
}

// reaches reports whether one node may send to another. The shape of a group limits only sends within it.
func (n *node) reaches(to *node) bool {
	if to.template.oneShot {
		return false
	}
	if n.shape == "all" || to == n || n.shape != "" && to.group != n.group {
		return true
	}
	_, linked := slices.BinarySearch(n.linked, to.number)
	return linked
}

// receivers are the nodes that a node's code could send to directly.
func (s *system) receivers(n *node) []int {
	return s.others(n, func(to *node) bool {
		return n.reaches(to) && slices.ContainsFunc(n.template.targets, func(target string) bool {
			switch target {
			case "self.next":
				return to.number == n.along(1)
			case "self.previous":
				return to.number == n.along(-1)
			case "self.parent":
				return to.number == n.parent()
			case "self.children":
				return to.group == n.group && to.parent() == n.number
			case "self.number":
				return false
			}
			isEntry := target != "NODE_ID" && !strings.Contains(target, ".") && s.addresses[target] != nil
			return !isEntry || to.entry.name == target
		})
	})
}
