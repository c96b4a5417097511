package hunt

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
)

// A class is a kind of thread.
type class uint8

const (
	ownClass class = iota
	environmentClass
	releaseClass
	timerClass
	channelClass
)

func classOf(kind engine.MoveKind) class {
	switch kind {
	case engine.RequestMove, engine.EventMove:
		return environmentClass
	case engine.ReleaseMove:
		return releaseClass
	case engine.TimerMove:
		return timerClass
	}
	return ownClass
}

// A thread is what the scheduler picks: a host's steps of one class and name, or a
// channel. It packs the class, the name's slot, the host, the sender and the port.
type thread uint64

// slots is how many threads of one class a host has. Which names share one varies from walk to walk.
const slots = 16

func hostThread(host int, c class) thread { return thread(c)*slots | thread(host)<<8 }

func (s *scheduler) threadOf(m *engine.Move) thread {
	t := hostThread(m.Host, classOf(m.Kind))
	if m.Name != "" {
		t |= thread(mix(s.salt+xxhash.Sum64String(m.Name)+uint64(m.Index)) % slots)
	}
	return t
}

// bit is a host's thread's place in scheduler.awake.
func (t thread) bit() uint64 { return 1 << uint8(t) }

func channelThread(c engine.Channel) thread {
	return hostThread(c.To, channelClass) | thread(c.From)<<24 | thread(c.Port)<<40
}

func (t thread) class() class { return class(t) / slots }
func (t thread) host() int    { return int(uint16(t >> 8)) }

func (t thread) channel() engine.Channel {
	return engine.Channel{From: int(uint16(t >> 24)), To: t.host(), Port: int(t >> 40)}
}

// A style is one walk's way of scheduling. No one style finds every fault: even
// delays rarely keep one message back while many others pass, and priorities rarely
// interleave two hosts closely.
type style struct {
	// Either each thread has a random priority, and the running one drops to the lowest
	// once in changeEvery steps; or, if that is 0, each step has a random delay, and a
	// thread is up to 2^spread times as slow as another.
	changeEvery, spread int
	byHost              bool // a host's threads share a priority or speed
	salt                uint64
	// cast, in 65536ths, is the share of hosts whose requests are prompt. The others
	// wait until nothing else can happen, which keeps a fault among a few hosts visible.
	cast uint64
	// castOnly ends the walk there.
	castOnly bool
	// eager requests come before all else; a lingering transmitter releases after all else.
	eager, lingering bool
	// Each of these happens once in so many chances, or never if 0.
	overtake, lose, duplicate, crash, early int
}

// calm finishes what has begun, and begins nothing.
var calm = style{lingering: true, castOnly: true}

func randomStyle(r *rand.Rand, hosts int) style {
	// Rates are spread evenly over the powers of two up to a walk's likely length.
	rate := func() int { return 2 << r.IntN(bits.Len(uint(4*hosts*hosts))) }
	s := style{
		byHost: r.IntN(3) == 0, salt: r.Uint64(), cast: 1 << 16, eager: r.IntN(2) == 0, lingering: r.IntN(2) == 0,
		overtake: 1 << r.IntN(5), lose: rate(), duplicate: rate(), crash: rate(), early: rate(),
	}
	switch r.IntN(4) {
	case 0, 1:
		s.changeEvery = rate()
	case 2:
		s.spread = 2 + r.IntN(8)
	}
	if r.IntN(2) == 0 {
		s.cast, s.castOnly = uint64(2+r.IntN(3))<<16/uint64(hosts), r.IntN(4) > 0
	}
	return s
}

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
	key    uint64
	thread thread
}

type scheduler struct {
	style
	random   *rand.Rand
	tokens   []token  // a heap
	awake    []uint64 // for each host, a bit for each thread that has a token
	now      uint64   // the last key, in a style of delays; else the lowest priority
	demoted  map[thread]uint64
	last     thread
	streak   int
	sleepers []int // hosts whose timers wait for an empty network
}

func (s *scheduler) reset(r *rand.Rand, hosts int, st style) {
	if s.awake == nil {
		s.awake, s.demoted = make([]uint64, hosts), map[thread]uint64{}
	}
	clear(s.awake)
	clear(s.demoted)
	s.style, s.random, s.tokens, s.sleepers, s.now, s.streak = st, r, s.tokens[:0], s.sleepers[:0], 1<<32, 0
}

// happens draws an event that has one chance in so many.
func (s *scheduler) happens(oneIn int) bool { return oneIn > 0 && s.random.IntN(oneIn) == 0 }

func (s *scheduler) wake(t thread) {
	if s.awake[t.host()]&t.bit() == 0 {
		s.awake[t.host()] |= t.bit()
		s.add(t)
	}
}

// group is the threads that share t's priority or speed.
func (s *scheduler) group(t thread) thread {
	if s.byHost {
		return hostThread(t.host(), 0)
	}
	return t
}

func (s *scheduler) add(t thread) {
	tier := usualTier
	switch c := t.class(); {
	case c == environmentClass && mix(s.salt+uint64(t.host()))&0xffff >= s.cast:
		if tier = lastTier; s.castOnly {
			return
		}
	case c == environmentClass && s.eager:
		tier = promptTier
	case c == releaseClass && s.lingering:
		tier = lingeringTier
	}
	luck, trait := s.random.Uint64()>>48, mix(s.salt^uint64(s.group(t)))
	if s.changeEvery > 0 {
		s.push(token{tier | trait>>48<<16 | luck, t})
	} else {
		s.push(token{tier | (s.now + (luck+1)<<(trait%uint64(s.spread+1))), t})
	}
}

// longestStreak is how many steps in a row a thread may take, so that one that is always enabled lets others run.
const longestStreak = 24

// pick removes the token whose turn it is.
func (s *scheduler) pick() (thread, bool) {
	for len(s.tokens) > 0 {
		t := s.pop()
		group := s.group(t.thread)
		if s.changeEvery == 0 {
			s.now = max(s.now, t.key&^tierMask)
		} else if lowered := s.demoted[group]; lowered > t.key&^tierMask {
			s.push(token{t.key&tierMask | lowered | t.key&0xffff, t.thread})
			continue
		}
		if s.streak++; t.thread != s.last {
			s.last, s.streak = t.thread, 0
		}
		if s.streak >= longestStreak && t.key < lastTier && len(s.tokens) > 0 && s.tokens[0].key&tierMask > t.key&tierMask {
			s.push(token{s.tokens[0].key&tierMask | 1<<59, t.thread}) // behind the next tier
			s.streak = 0
			continue
		}
		if s.changeEvery > 0 && (s.streak >= longestStreak || s.happens(s.changeEvery)) {
			s.now += 1 << 16
			s.demoted[group] = s.now
		}
		if t.thread.class() != channelClass {
			s.awake[t.thread.host()] &^= t.thread.bit()
		}
		return t.thread, true
	}
	return 0, false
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
