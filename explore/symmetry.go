package explore

import (
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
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
	// anonymous renames every such host to a number for its group. The three numbers from
	// unused on stand for a value's first and second owner, and for the host being marked.
	anonymous []int
	unused    int

	mu        sync.Mutex
	renamings map[string]*renaming
	marks     vector[[]mark]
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
	signatures []uint64
	order, to  []int
	key        []byte
	renamings  map[string]*renaming
	renamed    state
}

func newSymmetry(m *model.Model) *symmetry {
	y := &symmetry{groupOf: slices.Repeat([]int{-1}, m.Nodes()), anonymous: identity(m.Hosts), renamings: map[string]*renaming{}}
	for g, group := range m.Alike {
		y.groups = append(y.groups, slices.Sorted(slices.Values(group)))
		for _, id := range group {
			y.groupOf[id], y.anonymous[id] = g, m.Nodes()+g
		}
	}
	y.unused = m.Nodes() + len(m.Alike)
	return y
}

func identity(n int) []int {
	to := make([]int, n)
	for i := range to {
		to[i] = i
	}
	return to
}

// of returns a node's new number. A monitor keeps its own.
func (r *renaming) of(id int) int {
	if id < len(r.to) {
		return r.to[id]
	}
	return id
}

// renaming returns the one renaming with some numbers.
func (r *runner) renaming(to []int) *renaming {
	s, y := &r.sorter, r.symmetry
	s.key = s.key[:0]
	for _, id := range to {
		s.key = append(s.key, byte(id)) // there are at most MaxHosts
	}
	if known := s.renamings[string(s.key)]; known != nil {
		return known
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.renamings[string(s.key)] == nil {
		y.renamings[string(s.key)] = &renaming{id: uint32(len(y.renamings) + 1), to: slices.Clone(to)}
	}
	if s.renamings == nil {
		s.renamings = map[string]*renaming{}
	}
	s.renamings[string(s.key)] = y.renamings[string(s.key)]
	return s.renamings[string(s.key)]
}

func (r *runner) inverse(forth *renaming) *renaming {
	back := append(r.sorter.to[:0], forth.to...)
	for id, to := range forth.to {
		back[to] = id
	}
	r.sorter.to = back
	return r.renaming(back)
}

// sortHosts renames the hosts of rewriter.state, and returns how, or nil if they were in order.
func (x *expander) sortHosts() *renaming {
	s, values := &x.sorter, x.rewriter.state
	s.signatures = append(s.signatures[:0], make([]uint64, len(x.hosts))...)
	for index, id := range values {
		if id != 0 || index < len(x.nodes) {
			for _, m := range x.marksOf(index, id) {
				s.signatures[m.host] += m.hash
			}
		}
	}
	s.to = s.to[:0]
	for _, group := range x.symmetry.groups {
		s.order = s.sorted(group)
		if slices.Equal(s.order, group) {
			continue
		}
		for id := len(s.to); id < len(x.hosts); id++ {
			s.to = append(s.to, id)
		}
		for i, id := range s.order {
			s.to[id] = group[i]
		}
	}
	if len(s.to) == 0 {
		return nil
	}
	applied := x.renaming(s.to)
	x.rewriter.state, s.renamed = x.rename(s.renamed, values, applied), values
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

// rename writes a renamed state over dst.
func (r *runner) rename(dst, s state, by *renaming) state {
	dst = append(dst[:0], make(state, len(s))...)
	for index, id := range s {
		if id != 0 || index < len(r.nodes) {
			dst = dst.with(r.renameValue(index, id, by))
		}
	}
	return dst
}

// renameValue returns the slot and the id that a value has after a renaming.
func (r *runner) renameValue(index int, id uint32, by *renaming) (int, uint32) {
	s := r.slotAt(index)
	renamed, ok := s.renames.get(memoKey(id, by.id))
	if !ok {
		renamed = memoKey(r.findRenamed(s, id, by))
		r.symmetry.mu.Lock()
		s.renames.put(memoKey(id, by.id), renamed)
		r.symmetry.mu.Unlock()
	}
	return int(renamed >> 32), uint32(renamed)
}

func (r *runner) findRenamed(s *slot, id uint32, by *renaming) (index, renamed uint32) {
	switch {
	case s == &r.debt:
		return uint32(s.index), id
	case s == &r.environment.slot:
		r.environment.mu.Lock()
		defer r.environment.mu.Unlock()
		return uint32(s.index), r.internEnvironment(r.environment.values.values.at(id).Renamed(by.to))
	case s.channel == nil:
		from, to := r.nodes[s.index], r.nodes[by.of(s.index)]
		bytes := r.load(r.scratchNodes, from, from.bytes(id), false).AppendRenamed(nil, by.to)
		renamed = r.intern(r.load(r.scratchNodes, to, string(bytes), false), bytes)
		if r.guesses != nil && from.id < len(r.hosts) {
			r.guesses.noteLink(link{place{from.id, id}, place{to.id, renamed}, by})
		}
		return uint32(to.id), renamed
	}
	var c *channelTable
	var messages []engine.Message
	for _, in := range s.channel.inputs(id) {
		moved := r.inputs.at(r.renameInput(in, by))
		c, messages = moved.channel, append(messages, moved.message)
	}
	r.scope.Normalize(messages)
	c.mu.Lock()
	defer c.mu.Unlock()
	return uint32(c.index), r.build(c, messages)
}

func (r *runner) renameInput(in uint32, by *renaming) uint32 {
	if in < firstMessage {
		return in
	}
	if renamed, ok := by.inputs.get(uint64(in)); ok {
		return uint32(renamed)
	}
	old := r.inputs.at(in)
	message := r.model.RenameMessage(old.message, by.to)
	r.mu.Lock()
	renamed := r.input(r.channel(engine.Channel{From: by.to[old.channel.From], To: by.to[old.channel.To], Port: old.channel.Port}), message)
	r.mu.Unlock()
	r.symmetry.mu.Lock()
	defer r.symmetry.mu.Unlock()
	by.inputs.put(uint64(in), uint64(renamed))
	return renamed
}

// marksOf returns what a value adds to the signatures. The environment adds nothing.
func (r *runner) marksOf(index int, id uint32) []mark {
	s, y := r.slotAt(index), r.symmetry
	if i, ok := s.marks.get(memoKey(id, 1)); ok {
		return *y.marks.at(uint32(i))
	}
	var marks []mark
	if index < len(r.nodes) {
		n := r.load(r.scratchNodes, r.nodes[index], r.nodes[index].bytes(id), false)
		marks = y.findMarks([]int{index}, 0, func(to []int) []byte { return n.AppendRenamed(nil, to) })
	} else if c := s.channel; c != nil {
		marks = y.findMarks([]int{c.From, c.To}, c.Port, func(to []int) (bytes []byte) {
			messages := r.messages(c, id)
			for i, m := range messages {
				messages[i] = r.model.RenameMessage(m, to)
			}
			r.scope.Normalize(messages)
			for _, m := range messages {
				bytes = m.Append(bytes)
			}
			return bytes
		})
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	s.marks.put(memoKey(id, 1), uint64(y.marks.append(marks)))
	return marks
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
