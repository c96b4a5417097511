package sweep

import (
	"math/big"

	"dq/simulate/stats"
)

// A Row has the figures of one point, as dq-sim --json prints them. A figure that
// is unknown is nil, as are all those of a lock that failed in any run.
type Row struct {
	Setting
	Runs int `json:"runs"`
	// Steady is nil if the runs are too short to tell.
	Steady *bool `json:"steady"`

	Delay          stats.Summary `json:"delay"`
	Responsiveness stats.Summary `json:"responsiveness"`
	SyncDelay      stats.Summary `json:"sync_delay"`
	// Rest is the tick at which a model with no critical section comes to rest,
	// over the runs that did so with no failure.
	Rest *stats.Summary `json:"rest,omitempty"`
	// Restless counts its runs that neither failed nor came to rest.
	Restless int `json:"restless,omitempty"`

	// Backlog is the mean number of events that await a transmission, and Unserved
	// the number at the end of a run.
	Backlog  *float64 `json:"backlog"`
	Unserved *float64 `json:"unserved"`

	// The counts are totals over the runs, of all hosts.
	Entries          int64              `json:"entries"`
	Messages         int64              `json:"messages"`
	Sends            int64              `json:"sends"`
	Lost             int64              `json:"lost"`
	MessagesPerEntry *float64           `json:"messages_per_entry"`
	KindsPerEntry    map[string]float64 `json:"messages_per_entry_by_kind,omitempty"`

	Capacity  *Capacity        `json:"capacity,omitempty"`
	Failures  []Failure        `json:"failures,omitempty"`
	Unreached map[string]int64 `json:"unreached,omitempty"`
	Stopped   string           `json:"stopped,omitempty"`
	// StoppedAt is how many ticks the figures cover, if no run was finished.
	StoppedAt *int64 `json:"stopped_at,omitempty"`

	// BacklogOverTime is the mean backlog at evenly spaced ticks, the last of which is Ticks.
	BacklogOverTime []float64 `json:"-"`
	// Percentiles are the 0th to the 100th of the headline figure.
	Percentiles []float64 `json:"-"`
}

// Row returns the figures of an outcome that has at least one run.
func (o *Outcome) Row() *Row {
	r := &Row{
		Setting: o.Setting, Runs: o.Runs, Entries: o.Entries, Messages: o.Messages, Sends: o.Sends, Lost: o.Lost,
		Capacity: o.Capacity, Failures: o.Failures, Unreached: o.Unreached, Restless: o.Restless,
		Stopped: o.Stopped, StoppedAt: o.StoppedAt,
	}
	if !r.Lock {
		// Runs that were cut off at T, or that failed, are not a fair sample of the others.
		r.Rest, r.Percentiles = new(o.Rest.Summary(o.Rest.Count() == int64(o.Runs))), o.Rest.Percentiles()
		return r
	}
	if len(o.Failures) > 0 {
		return r
	}
	trend := o.trend()
	steady := trend == stats.Steady
	if trend != stats.Unknown {
		r.Steady = &steady
	}
	r.Delay, r.Responsiveness, r.SyncDelay = o.Delay.Summary(steady), o.Responsiveness.Summary(steady), o.SyncDelay.Summary(steady)
	r.Percentiles = o.Delay.Percentiles()

	perRun := func(sum *big.Int) float64 {
		f, _ := sum.Float64()
		return f / float64(o.Runs)
	}
	r.Unserved = new(perRun(&o.Unserved))
	if o.StoppedAt == nil { // or else the backlog was read seldom, or never
		var total big.Int
		for i := range o.Backlog {
			r.BacklogOverTime = append(r.BacklogOverTime, perRun(&o.Backlog[i]))
			total.Add(&total, &o.Backlog[i])
		}
		r.Backlog = new(perRun(&total) / float64(max(len(o.Backlog), 1)))
	}
	if o.Entries > 0 {
		r.MessagesPerEntry, r.KindsPerEntry = new(float64(o.Messages)/float64(o.Entries)), map[string]float64{}
		for kind, n := range o.Kinds {
			r.KindsPerEntry[kind] = float64(n) / float64(o.Entries)
		}
	}
	return r
}

// Headline is the delay, or for a model with no critical section the tick of rest.
func (r *Row) Headline() stats.Summary {
	if r.Rest != nil {
		return *r.Rest
	}
	return r.Delay
}

// Overloaded reports whether the backlog grows without end.
func (r *Row) Overloaded() bool { return r.Steady != nil && !*r.Steady }

// Imprecise reports whether a precision was asked for and not reached.
func (r *Row) Imprecise() bool { return r.Precision > 0 && !r.Headline().Within(r.Precision) }
