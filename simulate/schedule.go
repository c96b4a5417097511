package simulate

import "math/bits"

// A turn is a tick and a host in one number, so that turns compare by tick and then by host.
const (
	hostBits = 14 // enough for model.MaxHosts and the network
	hostMask = 1<<hostBits - 1
	// lastTick ends any run. It leaves room below never for all that can be added to a tick.
	lastTick = 1 << 46
	never    = 1 << 48
)

// A schedule is a tournament tree of each host's next turn. The leaves are its
// second half, and each node above holds the earlier of its two children.
type schedule []int64

func newSchedule(hosts int) schedule {
	s := make(schedule, 2<<bits.Len(uint(hosts-1)))
	for i := range s {
		s[i] = never << hostBits
	}
	return s
}

func (s schedule) first() (tick int64, host int) { return s[1] >> hostBits, int(s[1] & hostMask) }

func (s schedule) set(host int, tick int64) {
	turn, i := tick<<hostBits|int64(host), uint(len(s)/2+host)
	if s[i] == turn {
		return
	}
	for s[i] = turn; i > 1; i >>= 1 {
		turn = min(turn, s[i^1])
		s[i>>1] = turn
	}
}
