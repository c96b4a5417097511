package sweep

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dq/simulate"
	"dq/simulate/stats"
)

// A Capacity brackets the highest rate of events that a point sustains. Rates are
// events per tick, of all hosts together. The bracket narrows as the runs get longer.
type Capacity struct {
	// Gap is the shortest gap that was found steady, and Rate its rate. They are
	// nil if the runs are too short to find one.
	Gap  *int64   `json:"gap"`
	Rate *float64 `json:"rate"`
	// OverloadGap is the longest gap that was found overloaded, if any.
	OverloadGap  *int64   `json:"overload_gap"`
	OverloadRate *float64 `json:"overload_rate"`
}

// firstStep is the part of a gap by which a search first moves it. The steps then double.
const firstStep = 32

// A search tries one point at several gaps.
type search struct {
	*job
	config simulate.Config
	tried  map[int64]*Outcome
	// clients is the most hosts whose events have queued.
	clients int
	// ended is a trial that failed or was stopped. After that or err, nothing more is run.
	ended *Outcome
	err   error
}

func (s *search) trend(gap int64) stats.Trend {
	s.try(gap)
	if s.tried[gap] == nil {
		return stats.Unknown
	}
	return s.tried[gap].trend()
}

func (s *search) try(gap int64) {
	if s.tried[gap] != nil || s.ended != nil || s.err != nil {
		return
	}
	s.config.Gap = gap
	o := s.newOutcome(s.config)
	s.tried[gap], s.err = o, s.replicate(o, s.config, 0, s.runs(), 1)
	if o.Queues != nil {
		s.clients = max(s.clients, o.Queues.Clients)
	}
	if len(o.Failures) > 0 || o.Stopped != "" {
		s.ended = o
	}
}

// edge narrows a low and a high gap to within 0.5% of where a test begins to pass.
// The trials already made narrow them first, and the edge is then likely to be near high.
func (s *search) edge(low, high int64, passes func(gap int64) bool) (int64, int64) {
	try := func(gap int64) {
		if gap <= low || gap >= high {
			return
		}
		if passes(gap) {
			high = gap
		} else {
			low = gap
		}
	}
	for _, gap := range slices.Backward(slices.Sorted(maps.Keys(s.tried))) {
		try(gap)
	}
	for step := high/firstStep + 1; high-low > max(1, high/200); step *= 2 {
		try(max((low+high)/2, high-step))
	}
	return low, high
}

func (o *Outcome) served() int64 {
	if o.Service != nil {
		return o.Entries + o.Service.All.Answered
	}
	return o.Entries
}

// findCapacity returns the outcome at the shortest steady gap.
func (j *job) findCapacity(c simulate.Config) (*Outcome, error) {
	if c.Script != nil {
		return nil, errors.New("a script fixes the rate of events, so no capacity can be searched for")
	}
	s := &search{job: j, config: c, tried: map[int64]*Outcome{}}
	short := min(c.Gap, c.Ticks)
	s.try(short)
	if s.ended == nil && s.err == nil && s.clients == 0 {
		return nil, fmt.Errorf("%s has no critical section and no event that calls an operation, and so no capacity", j.model.Name)
	}
	for short > 1 && s.trend(short) != stats.Growing {
		short /= 2
	}
	// What an overloaded run serves is close to the capacity.
	long := short
	if o := s.tried[short]; o != nil && o.served() > 0 {
		ticksEach := float64(c.Ticks-c.Warmup) * float64(o.Runs) / float64(o.served())
		long = max(short, int64(min(2*float64(s.clients)*ticksEach, float64(c.Ticks/2))))
	}
	for step := long/firstStep + 1; long < c.Ticks/2 && s.trend(long) != stats.Steady; step *= 2 {
		long += step
	}
	rate := func(gap int64) *float64 { return new(2 * float64(s.clients) / float64(gap)) }
	found, shown := new(Capacity), short
	if s.trend(long) == stats.Steady {
		_, long = s.edge(short, long, func(gap int64) bool { return s.trend(gap) == stats.Steady })
		found.Gap, found.Rate, shown = &long, rate(long), long
	}
	if s.trend(short) == stats.Growing {
		gap, _ := s.edge(short, long, func(gap int64) bool { return s.trend(gap) != stats.Growing })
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
