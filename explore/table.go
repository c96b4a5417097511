package explore

import (
	"math/bits"
	"sync/atomic"

	"dq/explore/internal/store"
)

// A vector is a list that grows under its owner's lock and is read with none.
// An item may be read by whoever has learnt its number from a memo or a state.
type vector[T any] struct {
	items atomic.Pointer[[]T]
	_     [56]byte // writers change count, and readers should keep their cache line
	count uint32
	_     [60]byte
}

func (v *vector[T]) at(id uint32) *T { return &(*v.items.Load())[id] }

func (v *vector[T]) slice(from, to uint32) []T { return (*v.items.Load())[from:to] }

// all needs the owner's lock, or else no writer.
func (v *vector[T]) all() []T { return (*v.items.Load())[:v.count] }

func (v *vector[T]) isEmpty() bool { return v.items.Load() == nil }

// add returns a new item for the caller to fill in, before it lets go of the lock.
func (v *vector[T]) add() (*T, uint32) {
	if old := v.items.Load(); old == nil || int(v.count) == len(*old) {
		grown := store.Large[T](int(v.count + max(v.count/2, min(2*v.count, 1<<14)) + 4))
		if old != nil {
			copy(grown, *old)
		}
		v.items.Store(&grown)
	}
	v.count++
	return v.at(v.count - 1), v.count - 1
}

func (v *vector[T]) append(item T) uint32 {
	place, id := v.add()
	*place = item
	return id
}

// A memo maps a state's id and an input to a result. It is written under its
// owner's lock and read with none: a reader that misses a new entry only repeats work.
type memo struct{ table atomic.Pointer[memoTable] }

type memoTable struct {
	entries []memoEntry
	_       [40]byte // as in vector
	count   int
	_       [56]byte
}

type memoEntry struct {
	key   uint64 // 0 if free; stored after value, and atomically once readers can see the table
	value uint64
}

// memoKey needs an input above 0.
func memoKey(id, input uint32) uint64 { return uint64(id)<<32 | uint64(input) }

func memoHome(key uint64, size int) int {
	i, _ := bits.Mul64((key^key>>29)*0x9e3779b97f4a7c15, uint64(size))
	return int(i)
}

func (m *memo) get(key uint64) (uint64, bool) {
	table := m.table.Load()
	if table == nil {
		return 0, false
	}
	entries := table.entries
	for i := memoHome(key, len(entries)); ; i = (i + 1) & (len(entries) - 1) {
		switch e := &entries[i]; atomic.LoadUint64(&e.key) {
		case key:
			return e.value, true
		case 0:
			return 0, false
		}
	}
}

// put records a result, unless the key has one.
func (m *memo) put(key, value uint64) {
	if _, ok := m.get(key); ok {
		return
	}
	table := m.table.Load()
	if table == nil || 8*table.count >= 5*len(table.entries) {
		grown := new(memoTable)
		if table != nil {
			grown.count = table.count
		}
		grown.entries = store.Large[memoEntry](max(4, 2<<bits.Len(uint(grown.count))))
		m.each(func(key, value uint64) { *freeEntry(grown.entries, key) = memoEntry{key, value} })
		m.table.Store(grown)
		table = grown
	}
	e := freeEntry(table.entries, key)
	e.value = value
	atomic.StoreUint64(&e.key, key)
	table.count++
}

func freeEntry(entries []memoEntry, key uint64) *memoEntry {
	i := memoHome(key, len(entries))
	for entries[i].key != 0 {
		i = (i + 1) & (len(entries) - 1)
	}
	return &entries[i]
}

// each needs the owner's lock, or else no writer.
func (m *memo) each(visit func(key, value uint64)) {
	if table := m.table.Load(); table != nil {
		for _, e := range table.entries {
			if e.key != 0 {
				visit(e.key, e.value)
			}
		}
	}
}

// An interner numbers values from 0, under its owner's lock. The numbers depend on
// the timing of threads, so nothing that a user sees may be ordered by them.
type interner[K comparable] struct {
	ids    map[K]uint32
	values vector[K]
}

func (in *interner[K]) intern(value K) uint32 {
	id, ok := in.ids[value]
	if !ok {
		if in.ids == nil {
			in.ids = map[K]uint32{}
		}
		id = in.values.append(value)
		in.ids[value] = id
	}
	return id
}
