package sweep

import (
	"errors"
	"fmt"

	"dq/simulate"
	"dq/simulate/stats"
)

// A Capacity brackets the highest rate of events that a point sustains. Rates are
// events a tick, of all hosts together. The bracket narrows as the runs get longer.
type Capacity struct {
	// Gap is the shortest gap that was found steady, and Rate its rate. They are
	// nil if the runs are too short to find one.
	Gap  *int64   `json:"gap"`
	Rate *float64 `json:"rate"`
	// OverloadGap is the longest gap that was found overloaded, if any.
	OverloadGap  *int64   `json:"overload_gap"`
	OverloadRate *float64 `json:"overload_rate"`
}

// A search tries one point at several gaps.
type search struct {
	*job
	config simulate.Config
	tried  map[int64]*Outcome
	// ended is a trial that failed or was stopped. After that or err, nothing more is run.
	ended *Outcome
	err   error
}

func (s *search) trend(gap int64) stats.Trend {
	if s.tried[gap] == nil {
		if s.ended != nil || s.err != nil {
			return stats.Unknown
		}
		s.config.Gap = gap
		o := s.newOutcome(s.config)
		s.tried[gap], s.err = o, s.replicate(o, s.config, 0, s.runs(), 1)
		if len(o.Failures) > 0 || o.Stopped != "" {
			s.ended = o
		}
	}
	return s.tried[gap].trend()
}

// edge bisects from a gap that has some trend toward one that has not, and returns
// the last that has it, to within 0.2%.
func (s *search) edge(trend stats.Trend, has, lacks int64) int64 {
	for max(has-lacks, lacks-has) > max(1, has/500) {
		if middle := (has + lacks) / 2; s.trend(middle) == trend {
			has = middle
		} else {
			lacks = middle
		}
	}
	return has
}

// findCapacity returns the outcome at the shortest steady gap.
func (j *job) findCapacity(c simulate.Config) (*Outcome, error) {
	if !j.model.Lock {
		return nil, fmt.Errorf("%s has no critical section, and so no capacity", j.model.Name)
	} else if c.Script != nil {
		return nil, errors.New("a script fixes the rate of events, so no capacity can be searched for")
	}
	s := &search{job: j, config: c, tried: map[int64]*Outcome{}}
	short := min(c.Gap, c.Ticks)
	for short > 1 && s.trend(short) != stats.Growing {
		short /= 2
	}
	long := short
	for long < c.Ticks/2 && s.trend(long) != stats.Steady {
		long *= 2
	}
	rate := func(gap int64) *float64 { return new(2 * float64(j.model.Hosts) / float64(gap)) }
	found, shown := new(Capacity), short
	if s.trend(long) == stats.Steady {
		long = s.edge(stats.Steady, long, max(short, long/2))
		found.Gap, found.Rate, shown = &long, rate(long), long
	}
	if s.trend(short) == stats.Growing {
		gap := s.edge(stats.Growing, short, long)
		found.OverloadGap, found.OverloadRate = &gap, rate(gap)
	}
	if s.err != nil {
		return nil, s.err
	} else if s.ended != nil {
		s.ended.Capacity = new(Capacity)
		return s.ended, nil
	}
	s.tried[shown].Capacity = found
	return s.tried[shown], nil
}
