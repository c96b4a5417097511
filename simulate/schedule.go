package simulate

import (
	"math"
	"math/bits"
)

// A turn is a tick and a host in one number, so that turns compare by tick and then by host.
const (
	hostBits = 14 // enough for engine.MaxHosts and the network
	hostMask = 1<<hostBits - 1
	// lastTick ends any run. It leaves room below never for all that can be added to a tick.
	lastTick = 1 << 46
	never    = 1 << 48
	noTurn   = math.MaxInt64
)

func turnOf(tick int64, host int) int64 { return tick<<hostBits | int64(host) }

// A schedule is a tournament tree of one turn for each host. The leaves are its
// second half, and each node above holds the earlier of its two children.
type schedule []int64

func newSchedule(hosts int) schedule {
	s := make(schedule, 2<<bits.Len(uint(hosts-1)))
	for i := range s {
		s[i] = turnOf(never, 0)
	}
	return s
}

func (s schedule) first() (turn int64) { return s[1] }

func (s schedule) set(host int, tick int64) {
	turn, i := turnOf(tick, host), uint(len(s))/2+uint(host)
	if s[i] == turn {
		return
	}
	for s[i] = turn; i > 1; i >>= 1 {
		turn = min(turn, s[i^1])
		s[i>>1] = turn
	}
}

// wheelTicks is how far ahead a wheel reaches.
const wheelTicks = 64

// A wheel holds turns in the next few ticks, as a set of hosts for each. It is much
// quicker than a schedule, but a turn cannot be taken back.
type wheel struct {
	// only is a turn that is kept out of the sets while there is no other, or noTurn.
	only  int64
	ticks uint64   // which of the sets are not empty
	sets  []uint64 // word w of a tick's set is at w*wheelTicks + tick%wheelTicks
}

func newWheel(hosts int) wheel {
	return wheel{only: noTurn, sets: make([]uint64, (hosts+63)/64*wheelTicks)}
}

func (w *wheel) empty() bool { return w.only == noTurn && w.ticks == 0 }

func (w *wheel) add(host int, tick int64) {
	if w.ticks != 0 {
		w.put(host, tick)
	} else {
		w.addToEmptySets(host, tick)
	}
}

func (w *wheel) addToEmptySets(host int, tick int64) {
	if w.only == noTurn {
		w.only = turnOf(tick, host)
		return
	}
	w.put(int(w.only&hostMask), w.only>>hostBits)
	w.put(host, tick)
	w.only = noTurn
}

func (w *wheel) put(host int, tick int64) {
	w.ticks |= 1 << (tick & (wheelTicks - 1))
	w.sets[host&^63|int(tick&(wheelTicks-1))] |= 1 << (host & 63)
}

// first is the first tick with a turn, in sets that are not all empty.
func (w *wheel) first(now int64) int64 {
	return now + int64(bits.TrailingZeros64(bits.RotateLeft64(w.ticks, -int(now))))
}
