package explore

import (
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"dq/model"
)

// Renaming hosts that are alike turns a state into one that behaves in the same way, so
// the search stores only the renaming in which those hosts are sorted by their signatures.
// A host's signature hashes all that the state says of it, but not its number: it sums the
// mark that each host state and each channel's contents puts on it.
//
// Hosts with equal signatures stay in order. They are nearly always interchangeable, and if
// they are not, two forms of one state are stored, which costs time and changes no verdict.
// A signature hashes contents and never ids, so it does not depend on the timing of threads.

// A symmetry is the groups of hosts that are alike, and the renamings among them seen so far.
type symmetry struct {
	groups  [][]int
	groupOf []int // by node, or -1
	next    []int // by host: the next in its group, or -1
	same    []int // the renaming that changes nothing
	// anonymous renames every such host to a number for its group. The three numbers from
	// unused on stand for a value's first and second owner, and for the host being marked.
	anonymous []int
	unused    int

	mu        sync.Mutex
	renamings map[string]*renaming
	marks     vector[mark]
	families  interner[string]
}

// A renaming gives each host i the number to[i].
type renaming struct {
	id     uint32 // from 1
	to     []int
	inputs memo // needs symmetry.mu to be written
}

// A mark is what one value adds to the signature of one host.
type mark struct {
	host int
	hash uint64
}

// A sorter is one worker's working memory for sortHosts.
type sorter struct {
	// base has the signatures of the open state, and marking the slots that mark each host there.
	base, signatures []uint64
	marking          [][]int
	firstTwin        []int       // by host: the first of its row of twins
	swaps            []*renaming // by host
	order, to        []int
	key              []byte
	renamings        map[string]*renaming
	renamed          state
}

func newSymmetry(m *model.Model) *symmetry {
	y := &symmetry{groupOf: slices.Repeat([]int{-1}, m.Nodes()), anonymous: identity(m.Hosts), renamings: map[string]*renaming{}}
	y.next, y.same = slices.Repeat([]int{-1}, m.Hosts), identity(m.Hosts)
	for g, group := range m.Alike {
		y.groups = append(y.groups, slices.Sorted(slices.Values(group)))
		for i, id := range y.groups[g] {
			y.groupOf[id], y.anonymous[id] = g, m.Nodes()+g
			if i > 0 {
				y.next[y.groups[g][i-1]] = id
			}
		}
	}
	y.marks.append(mark{}) // so that an empty list of marks can be cut from it
	y.unused = m.Nodes() + len(m.Alike)
	return y
}

// alike lists the hosts that symmetry may have renamed to a host, which is one of them.
func (sp *space) alike(host int) []int {
	if y := sp.symmetry; y != nil && y.groupOf[host] >= 0 {
		return y.groups[y.groupOf[host]]
	}
	return []int{host}
}

func identity(n int) []int {
	to := make([]int, n)
	for i := range to {
		to[i] = i
	}
	return to
}

// sign works out the signatures of a state, for sortHosts to start from.
func (x *expander) sign(values state) {
	s := &x.runner.sorter
	s.base = append(s.base[:0], make([]uint64, len(x.space.hosts))...)
	for len(s.marking) < len(x.space.hosts) {
		s.marking = append(s.marking, nil)
	}
	for host := range s.marking {
		s.marking[host] = s.marking[host][:0]
	}
	for index, id := range values {
		for _, m := range x.runner.marksOf(index, id) {
			s.base[m.host], s.marking[m.host] = s.base[m.host]+m.hash, append(s.marking[m.host], index)
		}
	}
}

// skipTwins drops the edges that are renamings of others. Twins are neighbours in a group whose
// swap leaves the open state as it is, so only the first in a row of twins need act, or be heard.
func (x *expander) skipTwins() {
	s, found := &x.runner.sorter, false
	s.firstTwin = append(s.firstTwin[:0], x.space.symmetry.same...)
	for _, group := range x.space.symmetry.groups {
		for i := 1; i < len(group); i++ {
			if a, b := group[i-1], group[i]; s.base[a] == s.base[b] && x.twins(a, b) {
				s.firstTwin[b], found = s.firstTwin[a], true
			}
		}
	}
	if !found {
		return
	}
	kept := 0
	for i, e := range x.edges {
		host, from := int(e.host), int(e.host)
		if e.input != noInput {
			from = x.space.inputs.at(e.input).channel.From
		}
		// A message from a twin of the receiver stands for those of all its twins.
		if s.firstTwin[host] == host && (s.firstTwin[from] == from || s.firstTwin[from] == host && x.space.symmetry.next[host] == from) {
			copy(x.keyOf(kept), x.keyOf(i))
			x.edges[kept] = e
			kept++
		}
	}
	x.idle += len(x.edges) - kept
	x.edges, x.keys = x.edges[:kept], x.keys[:kept*len(x.key)]
}

// twins reports whether swapping a host and the next in its group leaves the open state as it is.
func (x *expander) twins(a, b int) bool {
	parent, swap := x.rewriter.parent, x.runner.swap(a)
	moves := func(index int) bool {
		to, id := x.runner.renameValue(index, parent[index], swap)
		return parent.at(to) != id
	}
	return !slices.ContainsFunc(x.runner.sorter.marking[a], moves) && !slices.ContainsFunc(x.runner.sorter.marking[b], moves) && !moves(x.space.environment.index)
}

// swap returns the renaming that swaps a host and the next in its group.
func (r *runner) swap(host int) *renaming {
	s := &r.sorter
	if s.swaps == nil {
		s.swaps = make([]*renaming, len(r.space.hosts))
	}
	if s.swaps[host] == nil {
		to, next := identity(len(r.space.hosts)), r.space.symmetry.next[host]
		to[host], to[next] = next, host
		s.swaps[host] = r.renaming(to)
	}
	return s.swaps[host]
}

// sortHosts renames the hosts of rewriter.state, and returns how, or nil if they were in order.
// Signed is the state that sign was last given.
func (x *expander) sortHosts(signed state) *renaming {
	s, values := &x.runner.sorter, x.rewriter.state
	s.signatures = append(s.signatures[:0], s.base...)
	for index, id := range values {
		if old := signed.at(index); id != old {
			for _, m := range x.runner.marksOf(index, old) {
				s.signatures[m.host] -= m.hash
			}
			for _, m := range x.runner.marksOf(index, id) {
				s.signatures[m.host] += m.hash
			}
		}
	}
	s.to = s.to[:0]
	for _, group := range x.space.symmetry.groups {
		s.order = s.sorted(group)
		if slices.Equal(s.order, group) {
			continue
		}
		for id := len(s.to); id < len(x.space.hosts); id++ {
			s.to = append(s.to, id)
		}
		for i, id := range s.order {
			s.to[id] = group[i]
		}
	}
	if len(s.to) == 0 {
		return nil
	}
	applied := x.runner.renaming(s.to)
	x.rewriter.state, s.renamed = x.runner.rename(s.renamed, values, applied), values
	return applied
}

// sorted sorts by insertion, as a step moves few hosts.
func (s *sorter) sorted(group []int) []int {
	order := append(s.order[:0], group...)
	for i, id := range group {
		for ; i > 0 && s.signatures[order[i-1]] > s.signatures[id]; i-- {
			order[i] = order[i-1]
		}
		order[i] = id
	}
	return order
}

// marksOf returns what a value adds to the signatures. The environment and an empty channel add nothing.
func (r *runner) marksOf(index int, id uint32) []mark {
	if id == 0 && index >= len(r.space.nodes) {
		return nil
	}
	span, ok := r.space.slotAt(index).marks.get(memoKey(id, 1))
	if !ok {
		span = r.listMarks(index, id)
	}
	return r.space.symmetry.marks.slice(uint32(span>>32), uint32(span))
}

func (r *runner) listMarks(index int, id uint32) (span uint64) {
	s, y := r.space.slotAt(index), r.space.symmetry
	var marks []mark
	if index < len(r.space.nodes) {
		n := r.space.load(r.scratchNodes, r.space.nodes[index], r.space.nodes[index].bytes(id), false)
		marks = y.findMarks([]int{index}, 0, func(to []int) []byte { return n.AppendRenamed(nil, to) })
	} else if c := s.channel; c != nil {
		marks = y.findMarks([]int{c.From, c.To}, c.Port, func(to []int) (bytes []byte) {
			messages := r.space.messages(c, id)
			for i, m := range messages {
				messages[i] = r.space.model.RenameMessage(m, to)
			}
			r.space.scope.Normalize(messages)
			for _, m := range messages {
				bytes = m.Append(bytes)
			}
			return bytes
		})
	}
	// skipTwins swaps hosts that this state does not name, though messages that it has dropped may.
	for a := 0; r.space.guesses != nil && index < len(r.space.hosts) && a < len(r.space.hosts); a++ {
		if b := y.next[a]; b >= 0 && !slices.ContainsFunc(marks, func(m mark) bool { return m.host == a || m.host == b }) {
			r.space.guesses.noteLink(link{place{index, id}, place{index, id}, r.swap(a)})
		}
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	first := y.marks.count
	for _, m := range marks {
		y.marks.append(m)
	}
	s.marks.put(memoKey(id, 1), memoKey(first, y.marks.count))
	return memoKey(first, y.marks.count)
}

// findMarks marks a value's owners, and each other host that it names. Encode renames the value.
func (y *symmetry) findMarks(owners []int, port int, encode func(to []int) []byte) (marks []mark) {
	to, role := slices.Clone(y.anonymous), appendNumbers(nil, port, len(owners))
	for i, id := range owners {
		if y.groupOf[id] >= 0 {
			role, to[id] = appendNumbers(role, y.anonymous[id]), y.unused+i
		} else {
			role = appendNumbers(role, id)
		}
	}
	hash := func(part int, bytes []byte) uint64 {
		return xxhash.Sum64(append(appendNumbers(slices.Clip(role), part), bytes...))
	}
	plain := encode(to)
	for i, id := range owners {
		if y.groupOf[id] >= 0 {
			marks = append(marks, mark{id, hash(i, plain)})
		}
	}
	others := slices.Clone(to)
	for id := range others {
		if y.groupOf[id] >= 0 && !slices.Contains(owners, id) {
			others[id] = y.unused + len(owners)
		}
	}
	if slices.Equal(encode(others), plain) {
		return marks // it names no other
	}
	for id := range to {
		if others[id] == to[id] {
			continue
		}
		to[id] = others[id]
		if bytes := encode(to); !slices.Equal(bytes, plain) {
			marks = append(marks, mark{id, hash(len(owners), bytes)})
		}
		to[id] = y.anonymous[id]
	}
	return marks
}
