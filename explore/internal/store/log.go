package store

import "math/bits"

// A log holds keys in the order of their arrival, in pages of a fixed number of keys.
type log struct {
	arena     *Arena
	layout    *Layout
	pageShift uint
	pages     [][]uint64 // nil once dropped; the first grows until it is full
	first     int        // the keys before this one are dropped
	count     int
	spare     [][]uint64 // dropped pages, which cost less to fill again than new ones
}

func newLog(a *Arena, l *Layout) log {
	return log{arena: a, layout: l, pageShift: uint(bits.Len(uint((hugePage/8 - 1) / l.Words)))}
}

func (l *log) pageKeys() int { return 1 << l.pageShift }

// reserve makes room for n more keys.
func (l *log) reserve(n int) error {
	for {
		last := len(l.pages) - 1
		room := 0
		if last >= 0 {
			room = last<<l.pageShift + len(l.pages[last])/l.layout.Words
		}
		if l.count+n <= room {
			return nil
		}
		if n := len(l.spare) - 1; n >= 0 {
			l.pages, l.spare = append(l.pages, l.spare[n]), l.spare[:n]
			continue
		}
		keys := l.pageKeys()
		if room < keys {
			keys = min(keys, sizeOf[uint64](4*(l.count+n)*l.layout.Words)/8/l.layout.Words)
		}
		page, err := Alloc[uint64](l.arena, keys*l.layout.Words)
		if err != nil {
			return err
		}
		if last == 0 && room < l.pageKeys() {
			copy(page, l.pages[0])
			Free(l.arena, l.pages[0])
			l.pages = l.pages[:0]
		}
		l.pages = append(l.pages, page)
	}
}

func (l *log) at(i int) []uint64 {
	start := i & (l.pageKeys() - 1) * l.layout.Words
	return l.pages[i>>(l.pageShift&63)][start : start+l.layout.Words]
}

// read returns keys from from on, at least one and none past to.
func (l *log) read(from, to int) []uint64 {
	offset := from & (l.pageKeys() - 1)
	n := min(to-from, l.pageKeys()-offset)
	return l.pages[from>>l.pageShift][offset*l.layout.Words : (offset+n)*l.layout.Words]
}

func equal(a, b []uint64) bool {
	var difference uint64
	for i, word := range b {
		difference |= word ^ a[i]
	}
	return difference == 0
}

func (l *log) dropBefore(i int) {
	// The last page stays, since reserve measures the room by it.
	for p := max(l.first>>l.pageShift-1, 0); p < min(i>>l.pageShift, len(l.pages)-1); p++ {
		if l.pages[p] != nil && len(l.spare) < 2 {
			l.spare = append(l.spare, l.pages[p])
		} else {
			Free(l.arena, l.pages[p])
		}
		l.pages[p] = nil
	}
	l.first = max(l.first, i)
}

// repack moves the keys into another layout. After an error the log is only good for free.
func (l *log) repack(layout *Layout, team *Team) error {
	workers := team.size
	next := newLog(l.arena, layout)
	next.first, next.count = l.first, l.first
	if skipped := l.first >> next.pageShift; skipped > 0 {
		page, err := Alloc[uint64](l.arena, next.pageKeys()*layout.Words)
		if err != nil {
			return err
		}
		next.pages = append(make([][]uint64, skipped), page)
	}
	for l.first < l.count {
		n := min(l.count-l.first, workers*next.pageKeys())
		if err := next.reserve(n); err != nil {
			next.free()
			return err
		}
		team.Do(n*len(layout.Fields) > 10*parallelKeys, func(worker int) {
			for i := l.first + n*worker/workers; i < l.first+n*(worker+1)/workers; i++ {
				l.layout.convert(l.at(i), layout, next.at(i))
			}
		})
		next.count += n
		l.dropBefore(next.count)
	}
	l.free()
	*l = next
	return nil
}

func (l *log) free() {
	for _, page := range append(l.pages, l.spare...) {
		Free(l.arena, page)
	}
	l.pages, l.spare = nil, nil
}
