package simulate

import (
	"fmt"
	"slices"

	"dq/model"
)

// An Event asks a host for one transmission.
type Event struct {
	Tick int64
	Host int
}

// A Script is a fixed set of events. It is immutable, so runs may share it.
type Script struct {
	ticks map[int][]int64 // by host, in order
	// lines has the line of a file that first names each host.
	lines map[int]int
}

// NewScript returns the script of some events, in any order.
func NewScript(events ...Event) *Script {
	s := &Script{ticks: map[int][]int64{}}
	for _, e := range events {
		s.ticks[e.Host] = append(s.ticks[e.Host], e.Tick)
	}
	s.sort()
	return s
}

func (s *Script) sort() {
	for _, ticks := range s.ticks {
		slices.Sort(ticks)
	}
}

// From counts the events at or after a tick.
func (s *Script) From(tick int64) (events int) {
	for _, ticks := range s.ticks {
		before, _ := slices.BinarySearch(ticks, tick)
		events += len(ticks) - before
	}
	return events
}

func (s *Script) check(m *model.Model) error {
	var hosts []int
	for host := range s.ticks {
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	for _, host := range hosts {
		switch ticks := s.ticks[host]; {
		case host < 0 || host >= m.Hosts:
			return s.errorAbout(host, noSuchHost(m, host))
		case ticks[0] < 0 || ticks[len(ticks)-1] > MaxTicks:
			return fmt.Errorf("an event of host %d is not at a tick from 0 to %d", host, int64(MaxTicks))
		}
	}
	return nil
}

func (s *Script) errorAbout(host int, err error) error {
	if line, ok := s.lines[host]; ok {
		return fmt.Errorf("line %d of the events: %w", line, err)
	}
	return err
}
