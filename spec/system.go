package spec

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"dq/model"
	"dq/spec/internal/script"
)

// maxDeclaredLinks is the most nodes whose links the model is told. Only the
// checker gains from them, and a list for every node can take quadratic memory.
const maxDeclaredLinks = 256

// maxFirstValues is the most bytes in the first values of all nodes' variables.
const maxFirstValues = 256 << 20

// A system is the nodes of a file, for one N and one setting of its parameters. It is immutable.
type system struct {
	*file
	n          script.Value
	parameters []script.Value
	groups     []group // for each entry
	nodes      []*node // counted ones first, so that their NODE_ID is their number
	queues     []model.Queue
	allReceive bool // no node is one_shot
}

// A group is the nodes of one entry.
type group struct {
	first, count, fanout int
	address              script.Value // its node's number, or a tuple of those of the counted ones
}

// A node is what never changes of one host.
type node struct {
	*entry
	group      *group
	name       string
	number, id int
	linked     []int // in order; unused if its shape is all
	queues     []int // for each pipe
	state      string
}

func (f *file) build(n int, settings model.Settings) (*model.Model, error) {
	s := &system{file: f, n: starlark.MakeInt(n), groups: make([]group, len(f.entries)), allReceive: true}
	for _, p := range f.parameters {
		s.parameters = append(s.parameters, p.value(settings[p.Name]))
	}
	h := s.newHost(nil) // on which formulas run
	s.place(h)
	if !f.sized {
		n = len(s.nodes)
		s.n = starlark.MakeInt(n)
	}
	s.connect(h)
	def := model.Def[message]{
		Name: filepath.Base(f.name), Hosts: len(s.nodes), Queues: s.queues, TimerNames: f.timers, KindOf: message.kind,
		Host: func(id int) model.Host[message] { return s.newHost(s.nodes[id]) },
	}
	for _, node := range s.nodes {
		def.HostNames = append(def.HostNames, node.name)
	}
	for _, t := range f.templates {
		if slices.ContainsFunc(s.nodes, func(n *node) bool { return n.template == t }) {
			for _, r := range t.rules {
				def.Labels = append(def.Labels, r.label)
			}
		}
	}
	if f.capacity != nil {
		def.Capacity = f.capacity.number(h, 1, model.MaxHosts)
	}
	for _, p := range f.properties {
		def.Properties = append(def.Properties, s.bind(p))
	}
	if len(s.nodes) <= maxDeclaredLinks {
		peers, complete := make([][]int, len(s.nodes)), true
		for i, node := range s.nodes {
			peers[i] = s.receivers(node)
			complete = complete && len(peers[i]) == len(s.nodes)-1
		}
		if !complete {
			def.Peers = func(id int) []int { return peers[id] }
		}
	}
	m, err := model.New(def)
	if err == nil {
		m.Origin.Hosts, m.Origin.Spec, m.Hermetic = n, f.content, true
	}
	return m, err
}

// place makes the nodes, and gives them their numbers, names and ids.
func (s *system) place(h *host) {
	names := map[string]bool{}
	add := func(e *entry, g *group, name string, id int) script.Value {
		if names[name] {
			s.failf(e.key, "two nodes would be named %s; rename this one", name)
		}
		if len(s.nodes) == model.MaxHosts {
			s.failf(e.key, "this makes more than %d nodes", model.MaxHosts)
		}
		names[name], s.allReceive = true, s.allReceive && !e.template.oneShot
		s.nodes = append(s.nodes, &node{entry: e, group: g, name: name, number: len(s.nodes), id: id})
		return starlark.MakeInt(len(s.nodes) - 1)
	}
	for i, e := range s.entries {
		if e.count == nil {
			continue
		}
		g := &s.groups[i]
		*g = group{first: len(s.nodes), count: e.count.number(h, 0, model.MaxHosts), fanout: 2}
		if e.fanout != nil {
			g.fanout = e.fanout.number(h, 1, model.MaxHosts)
		}
		var numbers starlark.Tuple
		for range g.count {
			numbers = append(numbers, add(e, g, e.name+strconv.Itoa(len(s.nodes)), len(s.nodes)))
		}
		g.address = numbers
	}
	id := 0
	for i, e := range s.entries {
		if s.channels {
			id = i + 1
		} else if e.takesID && e.count == nil {
			id++
		}
		if g := &s.groups[i]; e.count == nil {
			g.first, g.count = len(s.nodes), 1
			g.address = add(e, g, e.name, id)
		}
	}
	if len(s.nodes) == 0 {
		s.failf(s.entries[0].key, "the matrix makes no node")
	}
}

// connect works out each node's links, queues and first state.
func (s *system) connect(h *host) {
	queues, size := map[string]int{}, 0
	for _, n := range s.nodes {
		h.node = n
		s.link(h, n)
		for pipe, name := range n.template.pipes {
			queue := n.queueName(h, pipe)
			i, known := queues[queue]
			if !known {
				i, s.queues = len(s.queues), append(s.queues, model.Queue{Name: queue})
				queues[queue] = i
			}
			n.queues = append(n.queues, i)
			if q := &s.queues[i]; slices.Contains(n.template.out, name) {
				q.Writers = appendOnce(q.Writers, n.number)
			}
			if q := &s.queues[i]; slices.Contains(n.template.in, name) && !n.template.oneShot {
				q.Readers = appendOnce(q.Readers, n.number)
			}
		}
		state := []byte{byte(model.Idle)}
		for _, first := range n.initial {
			state = h.frame.Encode(first.at, state, first.value(h))
		}
		if n.state, size = string(state), size+len(state); size > maxFirstValues {
			s.failf(n.key, "the variables of all nodes take more than %d MiB", maxFirstValues>>20)
		}
	}
	// A queue that no node writes is fed from outside, with fields that the file cannot know.
	fed := map[*template]bool{}
	for _, q := range s.queues {
		for _, reader := range q.Readers {
			fed[s.nodes[reader].template] = fed[s.nodes[reader].template] || q.Writers == nil
		}
	}
	for _, t := range s.templates {
		if !fed[t] {
			s.checkFields(t)
		}
	}
}

func appendOnce(rising []int, n int) []int {
	if len(rising) > 0 && rising[len(rising)-1] == n {
		return rising
	}
	return append(rising, n)
}

func (s *system) link(h *host, n *node) {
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
