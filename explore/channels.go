package explore

import (
	"slices"
	"sync"
	"sync/atomic"

	"dq/internal/engine"
)

// A channelTable numbers the contents of one channel. 0 is empty.
type channelTable struct {
	slot
	engine.Channel
	contents vector[contents]
	pushes   memo // contents and input to contents

	mu     sync.Mutex
	conses memo // like pushes, but never reordering; used only if unordered
	takes  memo // contents to an item of lists
	lists  vector[[]take]

	members  vector[member]
	removals memo // contents and a place in them, from 1, to what is left
}

// contents are earlier contents and one more message, so a long channel costs no more than a short one.
type contents struct {
	earlier, last  uint32
	length, oldest uint32
	// first, once known, is the oldest input and the contents without it. Use atomic loads.
	first uint64
	// members, once known, is where they begin and end in the table's members. Use atomic loads.
	members uint64
}

// A take is one way to take a message out of a channel.
type take struct {
	input, rest uint32
	receivable  bool // or else it can only be lost
}

// channelBytes is about what a channel takes, with its first message.
const channelBytes = 1400

// channel needs sp.mu.
func (sp *space) channel(c engine.Channel) *channelTable {
	t := sp.channels[c]
	if t == nil {
		t = &channelTable{Channel: c}
		t.channel = t
		t.contents.append(contents{})
		sp.channels[c] = t
		sp.addSlot(&t.slot)
		sp.interned.Add(channelBytes)
	}
	return t
}

// input needs sp.mu.
func (sp *space) input(c *channelTable, m engine.Message) uint32 {
	id, ok := sp.inputIDs[inputKey{c, m}]
	if !ok {
		id = sp.inputs.append(input{inputKey{c, m}, sp.hosts[c.To].columns.Add(1) - 1})
		sp.inputIDs[inputKey{c, m}] = id
	}
	return id
}

// push returns contents with one more message.
func (sp *space) push(c *channelTable, id, in uint32) uint32 {
	if next, ok := c.pushes.get(memoKey(id, in)); ok {
		return uint32(next)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if sp.scope.Ordered() {
		return sp.cons(c, id, in)
	}
	messages := append(sp.messages(c, id), sp.inputs.at(in).message)
	sp.scope.Normalize(messages)
	if sp.scope.Any {
		messages = slices.Compact(messages)
	}
	next := sp.build(c, messages)
	c.pushes.put(memoKey(id, in), uint64(next))
	return next
}

// cons needs c.mu.
func (sp *space) cons(c *channelTable, id, in uint32) uint32 {
	table := &c.pushes
	if !sp.scope.Ordered() {
		table = &c.conses
	}
	if next, ok := table.get(memoKey(id, in)); ok {
		return uint32(next)
	}
	item := contents{earlier: id, last: in, length: c.contents.at(id).length + 1, oldest: c.contents.at(id).oldest}
	if id == 0 {
		item.first, item.oldest = memoKey(in, 0), in
	}
	next := c.contents.append(item)
	sp.admit(&c.slot, next)
	table.put(memoKey(id, in), uint64(next))
	return next
}

// build needs c.mu.
func (sp *space) build(c *channelTable, messages []engine.Message) (id uint32) {
	sp.mu.Lock()
	defer sp.mu.Unlock()
	for _, m := range messages {
		id = sp.cons(c, id, sp.input(c, m))
	}
	return id
}

func (c *channelTable) inputs(id uint32) []uint32 {
	inputs := make([]uint32, c.contents.at(id).length)
	for i := range slices.Backward(inputs) {
		item := c.contents.at(id)
		inputs[i], id = item.last, item.earlier
	}
	return inputs
}

func (sp *space) messages(c *channelTable, id uint32) []engine.Message {
	var messages []engine.Message
	for _, in := range c.inputs(id) {
		messages = append(messages, sp.inputs.at(in).message)
	}
	return messages
}

// pop returns the oldest input of contents that are not empty, and what it leaves.
func (sp *space) pop(c *channelTable, id uint32) (in, rest uint32) {
	first := atomic.LoadUint64(&c.contents.at(id).first)
	if first == 0 {
		first = sp.findFirst(c, id)
	}
	return uint32(first >> 32), uint32(first)
}

func (sp *space) findFirst(c *channelTable, id uint32) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unknown []uint32
	for ; c.contents.at(id).first == 0; id = c.contents.at(id).earlier {
		unknown = append(unknown, id)
	}
	first := c.contents.at(id).first
	for _, id := range slices.Backward(unknown) {
		first = memoKey(uint32(first>>32), sp.cons(c, uint32(first), c.contents.at(id).last))
		atomic.StoreUint64(&c.contents.at(id).first, first)
	}
	return first
}

// takesOf lists the ways to take a message, where it need not be the oldest.
func (sp *space) takesOf(c *channelTable, id uint32) []take {
	key := memoKey(id, 1)
	if list, ok := c.takes.get(key); ok {
		return *c.lists.at(uint32(list))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var takes []take
	messages := sp.messages(c, id)
	for i, in := range c.inputs(id) {
		if sp.scope.Takes(engine.LoseMove, messages, i) {
			rest := sp.build(c, slices.Concat(messages[:i], messages[i+1:]))
			takes = append(takes, take{in, rest, sp.scope.Takes(engine.ReceiveMove, messages, i)})
		}
	}
	c.takes.put(key, uint64(c.lists.append(takes)))
	return takes
}
