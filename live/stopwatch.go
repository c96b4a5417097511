package live

import (
	"maps"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"dq/internal/engine"
)

// A Latency sums up the operations of one name, from each call to its answer.
type Latency struct {
	Name                string
	Answered, Abandoned int64
	// These are 0 if none was answered. The percentiles are right to 3 digits, or to a microsecond.
	Mean, P50, P99, Max time.Duration
}

const (
	// mostOperationNames limits the memory of a model that makes names up. Later ones are timed together.
	mostOperationNames = 100
	otherOperations    = "(others)"
	longestLatency     = 24 * time.Hour
)

// A stopwatch times the operations of this process's hosts.
type stopwatch struct {
	open    map[int]openOperation // by host
	timings map[string]*timing    // by name
}

type openOperation struct {
	timing *timing
	called time.Duration
}

type timing struct {
	microseconds *hdrhistogram.Histogram
	total, max   time.Duration
	abandoned    int64
}

func (s *stopwatch) add(host int, notices []engine.Notice, now time.Duration) {
	for i := range notices {
		switch n, open := &notices[i], s.open[host]; n.Kind {
		case engine.Called:
			t := s.timingOf(n.Operation.Name)
			s.open[host] = openOperation{t, now}
		case engine.Answered:
			t, took := open.timing, now-open.called
			t.total, t.max = t.total+took, max(t.max, took)
			_ = t.microseconds.RecordValue(min(took, longestLatency).Microseconds()) // it is in range
		case engine.Abandoned:
			open.timing.abandoned++
		}
	}
}

func (s *stopwatch) timingOf(name string) *timing {
	if s.timings == nil {
		s.open, s.timings = map[int]openOperation{}, map[string]*timing{}
	}
	if s.timings[name] == nil && len(s.timings) >= mostOperationNames {
		name = otherOperations
	}
	if s.timings[name] == nil {
		s.timings[name] = &timing{microseconds: hdrhistogram.New(1, longestLatency.Microseconds(), 3)}
	}
	return s.timings[name]
}

// latencies are in the order of their names.
func (s *stopwatch) latencies() (all []Latency) {
	for _, name := range slices.Sorted(maps.Keys(s.timings)) {
		t := s.timings[name]
		percentile := func(p float64) time.Duration {
			return min(time.Duration(t.microseconds.ValueAtPercentile(p))*time.Microsecond, t.max)
		}
		l := Latency{Name: name, Answered: t.microseconds.TotalCount(), Abandoned: t.abandoned}
		if l.Answered > 0 {
			l.Mean, l.P50, l.P99, l.Max = t.total/time.Duration(l.Answered), percentile(50), percentile(99), t.max
		}
		all = append(all, l)
	}
	return all
}
