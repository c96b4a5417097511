package hunt

import (
	"math"
	"math/rand/v2"
	"slices"
)

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Keys are whole numbers, so that a walk is the same on every processor. Their top
// bits put a token in a tier.
const (
	promptTier uint64 = iota << 60
	usualTier
	lingeringTier
	lastTier
	tierMask = math.MaxUint64 >> 60 << 60
)

// A token is a thread's turn. A channel has at least one for each of its messages.
type token struct {
	key uint64
	post
}

// A post is one message on a network that keeps them all, and where each thus keeps its
// index in its channel. On other networks the index is drawn when the turn comes.
type post struct {
	thread thread
	index  int
}

// A scheduler orders the turns of the threads, in some style.
type scheduler struct {
	style
	bursts
	random  *rand.Rand
	tokens  []token  // a heap
	awake   []uint64 // for each host, a bit for each thread that has a token
	now     uint64   // the last key, in a style of delays; else the lowest priority
	demoted map[thread]uint64
	last    thread
	streak  int
	held    []thread // of timers that could not fire when their turn came
	posts   []post   // all that were sent, on a network that keeps them
	sent    int      // how many messages have been added to the channels
}

func (s *scheduler) reset(r *rand.Rand, hosts int, st style) {
	if s.awake == nil {
		s.awake, s.demoted = make([]uint64, hosts), map[thread]uint64{}
	}
	clear(s.awake)
	clear(s.demoted)
	s.style, s.random, s.tokens, s.held, s.now, s.streak = st, r, s.tokens[:0], s.held[:0], 1<<32, 0
	s.posts, s.last = s.posts[:0], 0
	s.bursts = bursts{draw: mix(st.salt), origin: -1, parked: s.parked[:0]}
}

// happens draws an event that has one chance in so many.
func (s *scheduler) happens(oneIn int) bool { return oneIn > 0 && s.random.IntN(oneIn) == 0 }

func (s *scheduler) wake(t thread) {
	if s.awake[t.host()]&t.bit() == 0 && (s.audience == 0 || !t.class().spontaneous()) {
		s.awake[t.host()] |= t.bit()
		s.add(t, 0)
	}
}

func (s *scheduler) hold(t thread) {
	if !slices.Contains(s.held, t) {
		s.held = append(s.held, t)
	}
}

// release gives the held timers another turn.
func (s *scheduler) release() {
	for _, t := range s.held {
		s.wake(t)
	}
	s.held = s.held[:0]
}

// group is the threads that share t's priority or speed.
func (s *scheduler) group(t thread) thread {
	if s.byHost {
		return hostThread(t.host(), 0)
	}
	return t
}

func (s *scheduler) add(t thread, index int) {
	tier := usualTier
	switch c := t.class(); {
	case c == environmentClass && mix(s.salt+uint64(t.host()))&0xffff >= s.cast:
		if s.castOnly {
			return
		}
		tier = lastTier
	case c == environmentClass && s.eager:
		tier = promptTier
	case (c == releaseClass || c == networkClass) && s.lingering:
		tier = lingeringTier
	}
	luck, trait := s.random.Uint64()>>48, mix(s.salt^uint64(s.group(t)))
	if s.changeEvery > 0 {
		s.push(token{tier | trait>>48<<16 | luck, post{t, index}})
	} else {
		s.push(token{tier | (s.now + (luck+1)<<(trait%uint64(s.spread+1))), post{t, index}})
	}
}

// longestStreak is how many steps in a row a thread may take, so that one that is always enabled lets others run.
const longestStreak = 24

// pick removes the token whose turn it is.
func (s *scheduler) pick() (token, bool) {
	for len(s.tokens) > 0 {
		t := s.pop()
		group := s.group(t.thread)
		if s.changeEvery == 0 {
			s.now = max(s.now, t.key&^tierMask)
		} else if lowered := s.demoted[group]; lowered > t.key&^tierMask {
			s.push(token{t.key&tierMask | lowered | t.key&0xffff, t.post})
			continue
		}
		s.streak++
		if t.thread != s.last {
			s.last, s.streak = t.thread, 0
		}
		if s.streak >= longestStreak && t.key < lastTier && len(s.tokens) > 0 && s.tokens[0].key&tierMask > t.key&tierMask {
			s.push(token{s.tokens[0].key&tierMask | 1<<59, t.post}) // behind the next tier
			s.streak = 0
			continue
		}
		if s.changeEvery > 0 && (s.streak >= longestStreak || s.happens(s.changeEvery)) {
			s.now += 1 << 16
			s.demoted[group] = s.now
		}
		if t.thread.class() < channelClass {
			s.awake[t.thread.host()] &^= t.thread.bit()
		}
		return t, true
	}
	return token{}, false
}

// push and pop are written out, as container/heap would allocate for each token.
func (s *scheduler) push(t token) {
	s.tokens = append(s.tokens, t)
	i := len(s.tokens) - 1
	for ; i > 0 && s.tokens[(i-1)/2].key > t.key; i = (i - 1) / 2 {
		s.tokens[i] = s.tokens[(i-1)/2]
	}
	s.tokens[i] = t
}

func (s *scheduler) pop() token {
	heap, n := s.tokens, len(s.tokens)-1
	first, moved, i := heap[0], heap[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].key < heap[child].key {
			child++
		}
		if heap[child].key >= moved.key {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], s.tokens = moved, heap[:n]
	return first
}
