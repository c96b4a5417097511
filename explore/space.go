package explore

import (
	"slices"
	"sync"
	"sync/atomic"

	"dq/explore/internal/store"
	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A state has a number for each slot: the hosts, the budgets, then the channels
// in the order in which they were first used. Slots past its end hold 0.
type state []uint32

func (s state) at(slot int) uint32 {
	if slot < len(s) {
		return s[slot]
	}
	return 0
}

// A slot is one part of a state, with its place in the current layout.
type slot struct {
	store.Field
	index int
	_     [56]byte // writers change most, and readers should keep their cache line
	most  uint32   // its highest id so far
	_     [60]byte
}

// A space is a model's graph in small numbers. Each host state and each channel's
// contents gets an id, and each step of a host runs once and is then looked up.
// Millions of states hold only thousands of these, so protocol code hardly runs.
type space struct {
	model     *model.Model
	scope     model.Scope
	checks    invariants.Set
	watched   []*engine.Property // the chosen properties, then the constraints
	canonical bool
	ranked    bool
	faulty    bool // a step may do more to a channel than take its oldest message
	hosts     []*hostTable
	budgets   budgetTable
	labels    []string // those that coverage expects; 0 stands for all others

	// These change only between rounds.
	layout  *store.Layout
	active  []*channelTable // the channels that the layout has room for, in order
	placeOf []int32         // by slot: its place in active, or -1

	_ [64]byte // keeps writers off the cache lines that readers use

	// overflow says that some id does not fit the layout, and so that keys made
	// since the last fit may be wrong.
	overflow atomic.Bool
	// branching says that some receipt has several outcomes.
	branching atomic.Bool
	_         [64]byte
	// interned counts bytes of host states, so that a round cannot outrun the memory check.
	interned atomic.Int64

	mu        sync.Mutex // guards the rest, and is taken after any table's lock
	slots     []*slot
	channels  map[engine.Channel]*channelTable
	inputs    vector[input]
	inputIDs  map[input]uint32
	effects   vector[effect]
	effectIDs map[string]uint32
	actions   interner[engine.Action]
	branches  vector[[]outcome]
	faults    vector[error]
}

// An input is a message in a certain channel.
type input struct {
	channel *channelTable
	message engine.Message
}

// The inputs that are no message.
const (
	noInput uint32 = iota
	crashInput
)

func newSpace(m *model.Model, scope model.Scope, checks invariants.Set, reduce bool) (*space, error) {
	sp := &space{
		model: m, scope: scope, checks: checks, watched: slices.Concat(checks.Own, checks.Constraints),
		channels: map[engine.Channel]*channelTable{}, inputIDs: map[input]uint32{}, effectIDs: map[string]uint32{},
		faulty: scope.Faulty() || scope.Unordered,
		ranked: m.Rank != nil && !scope.Faulty() && !slices.Contains(scope.Requests, engine.Unlimited),
	}
	for id := range m.Hosts {
		n, err := m.NewNode(id, 0)
		if err != nil {
			return nil, err
		}
		sp.canonical = sp.canonical || n.HasCanonicalForm() && reduce
		h := &hostTable{id: id, views: make([]viewTable, len(sp.watched))}
		h.polls = n.Can(engine.Polls) && scope.Grain == engine.StatementGrain
		h.locks, h.timed = n.Can(engine.Locks), n.Can(engine.SetsTimers)
		sp.ranked = sp.ranked && !h.polls
		sp.hosts = append(sp.hosts, h)
		sp.addSlot(&h.slot)
	}
	sp.addSlot(&sp.budgets.slot)
	sp.budgets.values.intern(scope.Budgets)
	sp.labels = expectedLabels(m)
	sp.inputs.append(input{})
	sp.inputs.append(input{})
	sp.actions.intern(engine.Action{})
	for range firstEffect {
		sp.effects.append(effect{})
	}
	return sp, nil
}

func (sp *space) addSlot(s *slot) {
	s.index = len(sp.slots)
	sp.slots = append(sp.slots, s)
}

// admit notes a slot's new id. It must come before the id is handed to anyone.
func (sp *space) admit(s *slot, id uint32) {
	if s.most = max(s.most, id); uint64(id) > s.Mask {
		sp.overflow.Store(true)
	}
}

// fit makes a layout that holds every id so far, or if it is to be roomy twice as
// many. No worker may be running.
func (sp *space) fit(roomy bool) {
	maxima := make([]uint32, len(sp.slots))
	for i, s := range sp.slots {
		if maxima[i] = s.most; roomy {
			maxima[i] |= s.most << 1
		}
	}
	sp.layout = store.NewLayout(maxima)
	for i, s := range sp.slots {
		s.Field = sp.layout.Fields[i]
	}
	sp.active = sp.active[:0]
	for _, c := range sp.channels {
		if c.most > 0 {
			sp.active = append(sp.active, c)
		}
	}
	slices.SortFunc(sp.active, func(a, b *channelTable) int { return a.Compare(b.Channel) })
	sp.placeOf = slices.Repeat([]int32{-1}, len(sp.slots))
	for place, c := range sp.active {
		sp.placeOf[c.index] = int32(place)
	}
	sp.overflow.Store(false)
}

// A budgetTable numbers the budgets that can be left.
type budgetTable struct {
	slot
	mu     sync.Mutex
	values interner[engine.Budgets]
	spends memo // to the next id plus 1, or 0 if the move is not allowed
}

// spend returns the budgets after a fault or an early timer, and whether they allow it.
func (sp *space) spend(id uint32, kind engine.MoveKind) (uint32, bool) {
	b, key := &sp.budgets, memoKey(id, uint32(kind))
	next, ok := b.spends.get(key)
	if !ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		if left, allowed := b.values.values.at(id).Spend(kind, true); allowed {
			next = uint64(b.values.intern(left)) + 1
			sp.admit(&b.slot, uint32(next-1))
		}
		b.spends.put(key, next)
	}
	return uint32(next - 1), next != 0
}
