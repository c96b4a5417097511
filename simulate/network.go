package simulate

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"unsafe"

	"dq/internal/engine"
)

// A network holds the messages in flight when they do not all take the same time.
// It has turns like one more host, after the others, and posts each message in the
// tick before it arrives. So inboxes stay in order.
type network struct {
	flights flights
	serial  int64
	// latest is the last arrival in each channel that jitter must not reorder.
	latest map[int64]int64
	active int // 1 if it counts in player.active
}

func channelKey(from, to int, port int32) int64 { return turnOf(turnOf(int64(port), from), to) }

type flight struct {
	turn   int64 // the arrival and the sender
	serial int64
	engine.Send
}

type flights []flight

func (f flights) Len() int      { return len(f) }
func (f flights) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f flights) Less(i, j int) bool {
	return f[i].turn < f[j].turn || f[i].turn == f[j].turn && f[i].serial < f[j].serial
}

// Push and Pop leave the item in the slice, where passing it would allocate.
func (f *flights) Push(any) { *f = (*f)[:len(*f)+1] }
func (f *flights) Pop() any { *f = (*f)[:len(*f)-1]; return nil }

func newNetwork(c *Config) *network {
	if c.Jitter == 0 && c.Topology == Full {
		return nil
	}
	n := &network{}
	if c.Jitter > 0 && !c.Unordered {
		n.latest = map[int64]int64{}
	}
	return n
}

// hops is the distance between two of so many hosts. A host is one hop from itself.
func (t Topology) hops(a, b, hosts int) int {
	apart := func(a, b int) int { return max(a-b, b-a) }
	switch {
	case a == b:
	case t == Ring:
		return min(apart(a, b), hosts-apart(a, b))
	case t == Line:
		return apart(a, b)
	case t == Grid:
		width := int(math.Ceil(math.Sqrt(float64(hosts))))
		return apart(a/width, b/width) + apart(a%width, b%width)
	case t == Star && a != 0 && b != 0:
		return 2
	}
	return 1
}

// route takes a message to a host over a network that may lose or delay it.
func (e *player) route(h *host, s *engine.Send) {
	from, to := e.sender, h.id
	if e.Loss > 0 && e.dice.chance(e.Loss) {
		e.counts.lost++
		if e.record != nil {
			e.recordLoss(engine.Channel{From: from, To: to, Port: int(s.Port)}, s.Message)
		}
		return
	}
	n := e.network
	if n == nil {
		e.post(h, e.arrival, from, s)
		return
	}
	arrival := e.now + e.Latency*int64(e.Topology.hops(from, to, len(e.hosts))) + e.dice.upTo(e.Jitter)
	if n.latest != nil {
		channel := channelKey(from, to, s.Port)
		arrival = max(arrival, n.latest[channel])
		n.latest[channel] = arrival
	}
	size := len(n.flights)
	if size == cap(n.flights) {
		e.reserve(2 * size * int(unsafe.Sizeof(flight{})))
		n.flights = slices.Grow(n.flights, cmp.Or(size, 1))
	}
	n.serial++
	n.flights[:size+1][size] = flight{turnOf(arrival, from), n.serial, engine.Send{Message: s.Message, To: int32(to), Port: s.Port}}
	if heap.Push(&n.flights, nil); n.flights[0].serial == n.serial {
		e.scheduleNetwork()
	}
	e.spend(1)
}

// land posts the messages that arrive in the next tick.
func (e *player) land() {
	n, arrival := e.network, e.now+1
	for len(n.flights) > 0 && n.flights[0].turn>>hostBits == arrival {
		f := n.flights[0]
		heap.Pop(&n.flights)
		from := int(f.turn & hostMask)
		if channel := channelKey(from, int(f.To), f.Port); n.latest[channel] == arrival {
			delete(n.latest, channel)
		}
		e.post(&e.hosts[f.To], arrival, from, &f.Send)
	}
	e.scheduleNetwork()
}

func (e *player) scheduleNetwork() {
	n, tick := e.network, int64(never)
	if len(n.flights) > 0 {
		tick = n.flights[0].turn>>hostBits - 1
	}
	active := min(len(n.flights), 1)
	e.active, n.active = e.active+active-n.active, active
	e.schedule.set(len(e.hosts), tick)
}
