package sweep

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"dq/model"
	"dq/simulate"
	"dq/simulate/stats"
)

// probes is how often a run's backlog is read.
const probes = 64

// A Setting says what was run.
type Setting struct {
	Protocol    string         `json:"protocol"`
	Settings    model.Settings `json:"settings,omitempty"`
	Reliable    bool           `json:"reliable"`
	Lock        bool           `json:"lock"`  // the model has a critical section
	Hosts       int            `json:"hosts"` // N; a model may add hosts of its own
	Ticks       int64          `json:"ticks"`
	Seed        uint64         `json:"seed"`
	Replication int            `json:"replication"` // of the first run
	Host        string         `json:"host"`        // a number, or "all"
	Gap         int64          `json:"gap"`
	Scripted    bool           `json:"scripted"` // the events come from a script, not from Gap
	Hold        int64          `json:"hold"`
	Latency     int64          `json:"latency"`
	Jitter      int64          `json:"jitter"`
	Loss        float64        `json:"loss"`
	Topology    string         `json:"topology"`
	Send        string         `json:"send"`
	Unordered   bool           `json:"unordered"`
	Warmup      int64          `json:"warmup"`
	Precision   float64        `json:"precision,omitempty"`
}

// A Failure is a property that failed in some runs, and how it did in the first of them.
type Failure struct {
	simulate.Failure
	Runs        int `json:"runs"`
	Replication int `json:"replication"`
	// Repeat is the command that plays that run again. The caller fills it in.
	Repeat string `json:"repeat,omitempty"`
}

// An Outcome adds up some runs of one point. Its sums are exact, so they do not
// depend on the order of the runs. It is stored in shares.
type Outcome struct {
	Setting Setting `json:"setting"`
	Runs    int     `json:"runs"`
	// Steady and Growing count the runs whose backlog had that trend.
	Steady  int `json:"steady"`
	Growing int `json:"growing"`
	// Restless counts the runs, of a model with no lock, that neither failed nor came to rest.
	Restless int `json:"restless"`

	Delay          stats.Tally `json:"delay"`
	Responsiveness stats.Tally `json:"responsiveness"`
	SyncDelay      stats.Tally `json:"sync_delay"`
	Rest           stats.Tally `json:"rest"`

	Entries  int64            `json:"entries"`
	Messages int64            `json:"messages"`
	Lost     int64            `json:"lost"`
	Sends    int64            `json:"sends"`
	Kinds    map[string]int64 `json:"kinds"`
	Unserved big.Int          `json:"unserved"`
	Backlog  []big.Int        `json:"backlog"` // at evenly spaced ticks

	Failures []Failure `json:"failures"` // by property
	// Unreached counts the runs in which each sometimes or eventually property had not held.
	Unreached map[string]int64 `json:"unreached"`
	Capacity  *Capacity        `json:"capacity"`
	// Stopped is why not all of the runs were finished.
	Stopped string `json:"stopped"`
	// StoppedAt is the tick that was reached, if the only run was cut short.
	StoppedAt *int64 `json:"stopped_at,omitempty"`

	// These describe the last run, for a point that has only one.

	// Integer is the mean delay, rounded, or without a lock the tick of rest. It may be simulate.None.
	Integer int64 `json:"-"`
	// First is the transmission after the end of the run that gave Integer, if any.
	First   *simulate.Sample `json:"-"`
	Reached int64            `json:"-"` // the tick
	cause   error
}

func (j *job) newOutcome(c simulate.Config) *Outcome {
	m, host := j.model, "all"
	if c.Host != simulate.AllHosts {
		host = strconv.Itoa(c.Host)
	}
	return &Outcome{Setting: Setting{
		Protocol: m.Origin.Protocol, Settings: m.Origin.Settings, Reliable: m.Layered(), Lock: m.Lock,
		Hosts: cmp.Or(m.Origin.Hosts, m.Hosts),
		Ticks: c.Ticks, Seed: c.Seed, Replication: c.Replication, Host: host, Gap: c.Gap, Scripted: c.Script != nil,
		Hold: c.Hold, Latency: c.Latency, Jitter: c.Jitter, Loss: c.Loss, Topology: c.Topology.String(),
		Send: simulate.CardName(c.Card), Unordered: c.Unordered, Warmup: c.Warmup, Precision: j.Precision,
	}}
}

// An observer records the transmissions of one run.
type observer struct {
	host           int
	warmup, middle int64
	late           int64 // transmissions of all hosts from the middle on
	next           func(*simulate.Sample)

	delay, responsiveness, syncDelay stats.Series
}

func (o *observer) observe(s *simulate.Sample) {
	if s.Transmit >= o.middle {
		o.late++
	}
	if (s.Host == o.host || o.host == simulate.AllHosts) && s.Event >= o.warmup {
		o.delay.Add(s.Delay())
		o.responsiveness.Add(s.Responsiveness())
		if ticks, ok := s.SyncDelay(); ok {
			o.syncDelay.Add(ticks)
		}
	}
	if o.next != nil {
		o.next(s)
	}
}

// measure plays one run.
func (j *job) measure(c simulate.Config) (*Outcome, error) {
	c.Probes, c.Progress = probes, j.report
	var seen *observer
	if j.model.Lock && (!j.MeanOnly || c.Warmup > 0) {
		seen = &observer{host: c.Host, warmup: c.Warmup, middle: (c.Warmup + c.Ticks) / 2, next: c.Observe}
		c.Observe = seen.observe
	}
	r, err := simulate.Run(j.ctx, j.model, c)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Runs: 1, Integer: simulate.None, Reached: r.Ticks, cause: r.Stopped, Unreached: map[string]int64{}}
	for _, f := range r.Failures {
		o.Failures = append(o.Failures, Failure{Failure: f, Runs: 1, Replication: c.Replication})
	}
	if r.Stopped != nil && len(r.Failures) == 0 {
		o.Stopped, o.StoppedAt = r.Stopped.Error(), new(r.Ticks)
	}
	for _, name := range r.Unreached {
		o.Unreached[name] = 1
	}
	o.Entries, o.Messages, o.Lost, o.Sends, o.Kinds = r.Entries, r.Messages, r.Lost, r.Sends, r.Kinds
	switch {
	case len(r.Failures) > 0:
	case j.model.Lock:
		o.addDelays(r, seen, j.model.Hosts)
	case r.Rest != simulate.None:
		var rest stats.Series
		rest.Add(r.Rest)
		o.Rest, o.Integer = *rest.Tally(), r.Rest
	case r.Stopped == nil:
		o.Restless = 1
	}
	return o, nil
}

func (o *Outcome) addDelays(r *simulate.Result, seen *observer, hosts int) {
	served := r.Entries
	o.Integer = r.Delay.Rounded()
	if seen != nil {
		o.Delay, o.Responsiveness, o.SyncDelay = *seen.delay.Tally(), *seen.responsiveness.Tally(), *seen.syncDelay.Tally()
		// A script's events may all come in one part of the run, which is then no steady state.
		served = 2 * min(seen.late, r.Entries-seen.late)
		if o.Integer = simulate.None; o.Delay.Count() > 0 {
			o.Integer = o.Delay.Rounded()
		}
	}
	if r.First != nil && (seen == nil || r.First.Event >= seen.warmup) {
		o.First, o.Integer = r.First, r.First.Delay()
	}

	o.Unserved.SetInt64(r.Unserved)
	levels := make([]int64, len(r.Backlog))
	o.Backlog = make([]big.Int, len(levels))
	for i, probe := range r.Backlog {
		levels[i] = probe.Unserved
		o.Backlog[i].SetInt64(probe.Unserved)
	}
	switch stats.TrendOf(levels, hosts, served) {
	case stats.Steady:
		o.Steady = 1
	case stats.Growing:
		o.Growing = 1
	}
}

// merge adds other runs of the same point.
func (o *Outcome) merge(other *Outcome) {
	o.Runs += other.Runs
	o.Steady += other.Steady
	o.Growing += other.Growing
	o.Restless += other.Restless
	for i, t := range o.tallies() {
		t.Merge(other.tallies()[i])
	}
	o.Entries += other.Entries
	o.Messages += other.Messages
	o.Lost += other.Lost
	o.Sends += other.Sends
	addCounts(&o.Kinds, other.Kinds)
	addCounts(&o.Unreached, other.Unreached)
	o.Unserved.Add(&o.Unserved, &other.Unserved)
	if missing := len(other.Backlog) - len(o.Backlog); missing > 0 {
		o.Backlog = append(o.Backlog, make([]big.Int, missing)...)
	}
	for i := range other.Backlog {
		o.Backlog[i].Add(&o.Backlog[i], &other.Backlog[i])
	}
	for _, f := range other.Failures {
		i, found := slices.BinarySearchFunc(o.Failures, f, func(a, b Failure) int { return cmp.Compare(a.Property, b.Property) })
		if !found {
			o.Failures = slices.Insert(o.Failures, i, f)
			continue
		}
		runs := o.Failures[i].Runs + f.Runs
		if f.Replication < o.Failures[i].Replication {
			o.Failures[i] = f
		}
		o.Failures[i].Runs = runs
	}
	o.Stopped, o.StoppedAt = cmp.Or(o.Stopped, other.Stopped), cmp.Or(o.StoppedAt, other.StoppedAt)
	o.Integer, o.First, o.Reached = other.Integer, other.First, other.Reached
}

func (o *Outcome) tallies() [4]*stats.Tally {
	return [...]*stats.Tally{&o.Delay, &o.Responsiveness, &o.SyncDelay, &o.Rest}
}

func addCounts(to *map[string]int64, from map[string]int64) {
	for key, n := range from {
		if *to == nil {
			*to = map[string]int64{}
		}
		(*to)[key] += n
	}
}

// trend goes by most of the runs. Near its capacity a protocol has runs of each kind.
func (o *Outcome) trend() stats.Trend {
	switch {
	case o.Setting.Lock && len(o.Failures) > 0:
	case 2*o.Growing > o.Runs:
		return stats.Growing
	case 2*o.Steady > o.Runs && 100*o.Growing <= o.Runs:
		return stats.Steady
	}
	return stats.Unknown
}
