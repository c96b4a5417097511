package engine

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// A zone stands for every way in which the timers that are set could now have time left.
// It bounds only the differences between those times, and never counts ticks, so a long
// timer costs no more than a short one. It already includes any time that may pass
// before the next step. It is the encoding of a bounds; with no timer it is empty.
type zone string

// A clock is one timer of one host.
type clock struct{ host, timer int }

func (c clock) compare(other clock) int { return cmp.Or(c.host-other.host, c.timer-other.timer) }

// bounds is a zone in the form that can be changed: a difference-bound matrix.
type bounds struct {
	clocks []clock
	// most[i][j] is the most by which i's time left exceeds j's, and is as low as all
	// the other entries imply. Index 0 is the present, and clock k has the index k+1.
	most [][]int64
}

const (
	// tickParts is how finely a tick is cut, so that a drift gives whole numbers.
	tickParts = 1_000_000
	// longestTimer keeps the sum of two bounds below unbounded.
	longestTimer = 1 << 40
	unbounded    = math.MaxInt64 / 2
)

// window is when a timer may fire, in tickParts after it was set.
func (s *Scope) window(c TimerChange) (earliest, latest int64) {
	drift := int64(math.Round(s.Drift * tickParts))
	return min(c.Least, longestTimer) * (tickParts - drift), min(c.Most, longestTimer) * (tickParts + drift)
}

func plus(a, b int64) int64 {
	if a == unbounded || b == unbounded {
		return unbounded
	}
	return a + b
}

// after is Environment.After, for the clocks. A layer's timers have none.
func (z zone) after(m *Model, s *Scope, move *Move, changes []TimerChange) (zone, error) {
	fires := move.Kind == TimerMove && move.Timer >= 0
	if !fires && len(changes) == 0 && move.Kind != PauseMove && move.Kind != StartMove && !move.Kind.Rule().Stops {
		return z, nil
	}
	b := z.decode()
	if fires && !b.fire(clock{move.Host, move.Timer}) {
		return z, errTooSoon
	}
	for _, c := range slices.Clone(b.clocks) {
		if c.host == move.Host && move.Kind.Rule().Stops {
			b.remove(c)
		} else if c.host == move.Host && move.Kind == PauseMove {
			b.delay(c)
		}
	}
	for _, change := range changes {
		c := clock{move.Host, change.Timer}
		b.remove(c)
		if change.Due >= 0 && change.Timer >= 0 {
			earliest, latest := s.window(change)
			b.add(c, earliest, latest)
		}
	}
	if move.Kind != StartMove || move.Host == m.Hosts-1 { // all hosts start at one moment
		b.letTimePass()
	}
	next := b.encode()
	if move.Kind == PauseMove && next == z {
		return z, errNoPause
	}
	return next, nil
}

// index is a clock's row and column, or 0 if it is not set.
func (b *bounds) index(c clock) int { return slices.Index(b.clocks, c) + 1 }

// fire keeps the cases in which a clock has no time left, and removes it. It reports whether there are any.
func (b *bounds) fire(c clock) bool {
	k := b.index(c)
	if k == 0 || b.most[0][k] < 0 {
		return false
	}
	for i, row := range b.most {
		for j := range row {
			row[j] = min(row[j], plus(b.most[i][k], b.most[0][j]))
		}
	}
	b.remove(c)
	return true
}

func (b *bounds) remove(c clock) {
	k := b.index(c)
	if k == 0 {
		return
	}
	b.clocks, b.most = slices.Delete(b.clocks, k-1, k), slices.Delete(b.most, k, k+1)
	for i, row := range b.most {
		b.most[i] = slices.Delete(row, k, k+1)
	}
}

func (b *bounds) add(c clock, earliest, latest int64) {
	added := make([]int64, len(b.most)+1)
	for i, row := range b.most {
		added[i] = plus(latest, b.most[0][i])
		b.most[i] = append(row, plus(row[0], -earliest))
	}
	b.clocks, b.most = append(b.clocks, c), append(b.most, added)
}

// delay lets a clock have any more time left than it had.
func (b *bounds) delay(c clock) {
	k := b.index(c)
	for j := range b.most[k] {
		if j != k {
			b.most[k][j] = unbounded
		}
	}
}

// letTimePass adds the cases that follow as all clocks run down together, until one has no time left.
func (b *bounds) letTimePass() {
	for j := 1; j < len(b.most); j++ {
		b.most[0][j] = 0
		for _, row := range b.most[1:] {
			b.most[0][j] = min(b.most[0][j], row[j])
		}
	}
}

// encode puts the clocks in order, so that equal bounds give one zone.
func (b *bounds) encode() zone {
	if len(b.clocks) == 0 {
		return ""
	}
	out, order := appendNumbers(nil, len(b.clocks)), []int{0}
	for _, c := range slices.SortedFunc(slices.Values(b.clocks), clock.compare) {
		out, order = appendNumbers(out, c.host, c.timer), append(order, b.index(c))
	}
	for _, i := range order {
		for _, j := range order {
			out = binary.AppendVarint(out, b.most[i][j])
		}
	}
	return zone(out)
}

func (z zone) decode() *bounds {
	if z == "" {
		return &bounds{most: [][]int64{{0}}}
	}
	in := numberReader(z)
	b := &bounds{clocks: make([]clock, in.next())}
	for k := range b.clocks {
		b.clocks[k] = clock{int(in.next()), int(in.next())}
	}
	for range len(b.clocks) + 1 {
		row := make([]int64, len(b.clocks)+1)
		for j := range row {
			row[j] = in.next()
		}
		b.most = append(b.most, row)
	}
	return b
}

func (z zone) renamed(to []int) zone {
	b := z.decode()
	for k := range b.clocks {
		b.clocks[k].host = to[b.clocks[k].host]
	}
	return b.encode()
}
