package store

// A Set holds keys exactly, and numbers them in their order of arrival. Any number
// of goroutines may read it while none changes it.
type Set struct {
	log   log
	index index
	sink  uint64 // keeps the compiler from removing the loads that warm the cache
}

// NewSet returns an empty set.
func NewSet(a *Arena, l *Layout) *Set { return &Set{log: newLog(a, l)} }

// Len is the number of keys ever added.
func (s *Set) Len() int { return s.log.count }

// First is the number of the first key that has not been dropped.
func (s *Set) First() int { return s.log.first }

// Read returns keys in a row, from number from on: at least one, and none from to
// on. They are valid until the set changes or scratch is used again.
func (s *Set) Read(from, to int, scratch *[]uint64) []uint64 { return s.log.read(from, to, scratch) }

// Find returns a key's number, or -1.
func (s *Set) Find(hash uint64, key []uint64) int {
	if len(s.index.buckets) == 0 {
		return -1
	}
	place, _ := s.probe(hash, key)
	return place
}

// probe returns a key's number, or else -1 and the bucket where it belongs.
func (s *Set) probe(hash uint64, key []uint64) (int, *bucket) {
	x, tag := &s.index, tagOf(hash)
	for i := x.home(hash); ; i = x.after(i) {
		b := &x.buckets[i]
		for m := b.matches(tag); m != 0; m &= m - 1 {
			from := x.base + b.ref(slotOf(m))<<(x.shift&63)
			if place := s.log.search(key, from, min(from+1<<(x.shift&63), s.log.count)); place >= 0 {
				return place, nil
			}
		}
		if b.tags[1]>>56 == 0 {
			return -1, b
		}
	}
}

// warmBatch is how many buckets are loaded ahead of their use, so that their cache misses overlap.
const warmBatch = 32

// Add adds those keys of a batch that are new. Each follows its hash. It returns
// the lowest number of a key that was already there, or else Len.
func (s *Set) Add(batch []uint64) (oldest int, err error) {
	stride := 1 + s.log.layout.Words
	if err := s.reserve(len(batch) / stride); err != nil {
		return 0, err
	}
	x, oldest := &s.index, s.log.count
	for len(batch) > 0 {
		part := batch[:min(len(batch), warmBatch*stride)]
		batch = batch[len(part):]
		s.warm(part, stride)
		for ; len(part) > 0; part = part[stride:] {
			hash, key := part[0], part[1:stride]
			if place, b := s.probe(hash, key); place >= 0 {
				oldest = min(oldest, place)
			} else {
				b.put(b.used(), tagOf(hash), (s.log.count-x.base)>>(x.shift&63))
				s.log.append(key)
			}
		}
	}
	return oldest, nil
}

func (s *Set) warm(hashes []uint64, stride int) {
	var sum uint64
	for i := 0; i < len(hashes); i += stride {
		sum += s.index.buckets[s.index.home(hashes[i])].tags[0]
	}
	s.sink += sum
}

// smallIndex is the number of keys up to which an index is cheap enough to grow in big leaps.
const smallIndex = 4 << 20

func (s *Set) reserve(n int) error {
	if need := s.log.count - s.index.base + n; need > s.index.capacity() {
		if err := s.reindex(need + max(need/4, min(2*need, smallIndex))); err != nil {
			return err
		}
	}
	return s.log.reserve(n)
}

func (s *Set) reindex(capacity int) error {
	if err := s.index.reset(s.log.arena, capacity); err != nil {
		return err
	}
	words := s.log.layout.Words
	var scratch []uint64
	var hashes [warmBatch]uint64
	for place := s.index.base; place < s.log.count; {
		keys := s.log.read(place, min(place+warmBatch, s.log.count), &scratch)
		n := len(keys) / words
		for i := range n {
			hashes[i] = Hash(s.log.layout.Sum(keys[i*words:]))
		}
		s.warm(hashes[:n], 1)
		for _, hash := range hashes[:n] {
			s.index.add(hash, place)
			place++
		}
	}
	return nil
}

// Forget makes Add and Find overlook the keys so far, and prepares for about so
// many more. Read still gives the old ones.
func (s *Set) Forget(expected int) error {
	s.index.base = s.log.count
	return s.reindex(expected)
}

// DropBefore frees forgotten keys.
func (s *Set) DropBefore(number int) { s.log.dropBefore(number) }

// Repack moves the keys into a layout with at least the same fields. Their numbers
// and hashes stay. After an error the set is only good for Free.
func (s *Set) Repack(l *Layout) error { return s.log.repack(l) }

// Free returns the set's memory.
func (s *Set) Free() {
	s.log.free()
	Free(s.log.arena, s.index.buckets)
	s.index.buckets = nil
}
