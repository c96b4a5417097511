package explore

import (
	"slices"

	"dq/internal/engine"
)

// This file renames the hosts in states, and remembers the result for each value.

// of returns a node's new number. A monitor keeps its own.
func (r *renaming) of(id int) int {
	if id < len(r.to) {
		return r.to[id]
	}
	return id
}

// renaming returns the one renaming with some numbers.
func (r *runner) renaming(to []int) *renaming {
	s, y := &r.sorter, r.space.symmetry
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

// rename writes a renamed state over dst.
func (r *runner) rename(dst, s state, by *renaming) state {
	dst = append(dst[:0], make(state, len(s))...)
	for index, id := range s {
		if id != 0 || index < len(r.space.nodes) {
			dst = dst.with(r.renameValue(index, id, by))
		}
	}
	return dst
}

// renameValue returns the slot and the id that a value has after a renaming.
func (r *runner) renameValue(index int, id uint32, by *renaming) (int, uint32) {
	s := r.space.slotAt(index)
	renamed, ok := s.renames.get(memoKey(id, by.id))
	if !ok {
		renamed = memoKey(r.findRenamed(s, id, by))
		r.space.symmetry.mu.Lock()
		s.renames.put(memoKey(id, by.id), renamed)
		r.space.symmetry.mu.Unlock()
	}
	return int(renamed >> 32), uint32(renamed)
}

func (r *runner) findRenamed(s *slot, id uint32, by *renaming) (index, renamed uint32) {
	switch {
	case s == &r.space.debt:
		return uint32(s.index), id
	case s == &r.space.environment.slot:
		r.space.environment.mu.Lock()
		defer r.space.environment.mu.Unlock()
		return uint32(s.index), r.space.internEnvironment(r.space.environment.values.values.at(id).Renamed(by.to))
	case s.channel == nil:
		from, to := r.space.nodes[s.index], r.space.nodes[by.of(s.index)]
		bytes := r.space.load(r.scratchNodes, from, from.bytes(id), false).AppendRenamed(nil, by.to)
		renamed = r.intern(r.space.load(r.scratchNodes, to, string(bytes), false), bytes)
		if r.space.guesses != nil && from.id < len(r.space.hosts) {
			r.space.guesses.noteLink(link{place{from.id, id}, place{to.id, renamed}, by})
		}
		return uint32(to.id), renamed
	}
	var c *channelTable
	var messages []engine.Message
	for _, in := range s.channel.inputs(id) {
		moved := r.space.inputs.at(r.renameInput(in, by))
		c, messages = moved.channel, append(messages, moved.message)
	}
	r.space.scope.Normalize(messages)
	c.mu.Lock()
	defer c.mu.Unlock()
	return uint32(c.index), r.space.build(c, messages)
}

func (r *runner) renameInput(in uint32, by *renaming) uint32 {
	if in < firstMessage {
		return in
	}
	if renamed, ok := by.inputs.get(uint64(in)); ok {
		return uint32(renamed)
	}
	old := r.space.inputs.at(in)
	message := r.space.model.RenameMessage(old.message, by.to)
	r.space.mu.Lock()
	renamed := r.space.input(r.space.channel(engine.Channel{From: by.to[old.channel.From], To: by.to[old.channel.To], Port: old.channel.Port}), message)
	r.space.mu.Unlock()
	r.space.symmetry.mu.Lock()
	defer r.space.symmetry.mu.Unlock()
	by.inputs.put(uint64(in), uint64(renamed))
	return renamed
}
