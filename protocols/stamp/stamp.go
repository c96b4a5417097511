// Package stamp orders requests by sequence number and host, for the protocols
// that serve the oldest first.
package stamp

import (
	"fmt"
	"slices"
)

// A Stamp is the priority of a request. The zero Stamp stands for no request.
type Stamp struct {
	Seq  int64 // from 1
	Host int
}

// Less reports whether s goes before other.
func (s Stamp) Less(other Stamp) bool {
	return s.Seq < other.Seq || s.Seq == other.Seq && s.Host < other.Host
}

// None reports whether s stands for no request.
func (s Stamp) None() bool { return s.Seq == 0 }

func (s Stamp) String() string {
	if s.None() {
		return "none"
	}
	return fmt.Sprintf("(%d, host %d)", s.Seq, s.Host)
}

// A Clock is the highest sequence number that a host has used or seen.
type Clock int64

// Next returns a sequence number above all that the clock has seen.
func (c *Clock) Next() int64 {
	*c++
	return int64(*c)
}

// See takes note of another host's sequence number, and returns the ticks that
// this costs: one for the test, and one more if the clock moves.
func (c *Clock) See(seq int64) (ticks int) {
	if int64(*c) < seq {
		*c = Clock(seq)
		return 2
	}
	return 1
}

// A Queue holds requests, best first.
type Queue []Stamp

// Insert puts s in its place.
func (q *Queue) Insert(s Stamp) {
	// A new request is nearly always among the last.
	items := append(*q, s)
	i := len(items) - 1
	for ; i > 0 && s.Less(items[i-1]); i-- {
		items[i] = items[i-1]
	}
	items[i], *q = s, items
}

// Pop removes and returns the best request. The queue must not be empty.
func (q *Queue) Pop() Stamp {
	best := (*q)[0]
	*q = slices.Delete(*q, 0, 1)
	return best
}
