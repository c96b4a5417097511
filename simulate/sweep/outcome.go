package sweep

import (
	"cmp"
	"math/big"
	"slices"

	"dq/simulate"
	"dq/simulate/stats"
)

// A Failure is a property that failed in some runs, and how it did in the first of them.
type Failure struct {
	simulate.Failure
	Runs        int `json:"runs"`
	Replication int `json:"replication"`
	// Repeat is the command that plays that run again. The caller fills it in.
	Repeat string `json:"repeat,omitempty"`
}

// A Mistake is why a point has no figures at all: a bad file, or a bug in the model.
type Mistake struct {
	Text string `json:"text"`
	// Replication and Repeat are as in a Failure. Replication is -1 if the model could not be built.
	Replication int    `json:"replication"`
	Repeat      string `json:"repeat,omitempty"`
}

// An Outcome adds up some runs of one point. Its sums are exact, so they do not depend on
// the order of the runs. It is stored in shares, so see Share.Checksum before adding a field.
type Outcome struct {
	Setting Setting `json:"setting"`
	Runs    int     `json:"runs"`
	// Steady and Growing count the runs whose backlog had that trend.
	Steady  int `json:"steady"`
	Growing int `json:"growing"`
	// Restless counts the runs, with no lock and no operation, that neither failed nor came to rest.
	Restless int `json:"restless"`

	Delay          stats.Tally `json:"delay"`
	Responsiveness stats.Tally `json:"responsiveness"`
	SyncDelay      stats.Tally `json:"sync_delay"`
	Rest           stats.Tally `json:"rest"`

	Entries  int64 `json:"entries"`
	Messages int64 `json:"messages"`
	Lost     int64 `json:"lost"`
	Sends    int64 `json:"sends"`
	// Kinds splits the messages of Settled, or if that is nil Messages.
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

	Queues  *Queues  `json:"queues,omitempty"`
	Service *Service `json:"service,omitempty"`
	Faults  *Faults  `json:"faults,omitempty"`
	Mistake *Mistake `json:"mistake,omitempty"`
	// Undecided counts the runs of each sentence of simulate.Result.Undecided.
	Undecided map[string]int64 `json:"undecided,omitempty"`

	last lastRun
}

// lastRun describes the run added last, for a point that has only one.
type lastRun struct {
	ranOn   bool
	integer int64
	first   *simulate.Sample
	reached int64
	cause   error
}

// Queues adds to what an Outcome says of events that queue. Shares of version 1 lack it: their
// backlog covers the warm-up, and their messages per entry are those of the first T ticks.
type Queues struct {
	Runs    int `json:"runs"` // that had any, and did not fail
	Clients int `json:"clients"`
	// Entries and Messages are those of simulate.Result.Settled.
	Entries  int64 `json:"entries"`
	Messages int64 `json:"messages"`
}

func (q *Queues) merge(other *Queues) {
	q.Runs += other.Runs
	q.Clients = max(q.Clients, other.Clients)
	q.Entries += other.Entries
	q.Messages += other.Messages
}

// A Service adds up the operations of the runs that called any, and did not fail.
type Service struct {
	All    OperationTally             `json:"all"`
	ByName map[string]*OperationTally `json:"by_name"`
	// Finished counts the runs whose clients had nothing more to do after the first half.
	Finished int   `json:"finished"`
	Messages int64 `json:"messages"`
}

// An OperationTally adds up some operations.
type OperationTally struct {
	Delay     stats.Tally `json:"delay"`
	Latency   stats.Tally `json:"latency"`
	Outage    stats.Tally `json:"outage"` // one sample per run
	Answered  int64       `json:"answered"`
	Abandoned int64       `json:"abandoned"`
}

func (s *Service) merge(other *Service) {
	s.All.merge(&other.All)
	if s.ByName == nil {
		s.ByName = map[string]*OperationTally{}
	}
	for name, t := range other.ByName {
		s.ByName[name] = merged(s.ByName[name], t)
	}
	s.Finished += other.Finished
	s.Messages += other.Messages
}

func (t *OperationTally) merge(other *OperationTally) {
	mergeTallies(t.tallies(), other.tallies())
	t.Answered += other.Answered
	t.Abandoned += other.Abandoned
}

func (t *OperationTally) tallies() []*stats.Tally {
	return []*stats.Tally{&t.Delay, &t.Latency, &t.Outage}
}

// Faults adds up how the runs that did not fail fared under their faults.
type Faults struct {
	Runs int `json:"runs"`
	// Ticks are those of the faults that strike once.
	Ticks []int64 `json:"ticks"`
	// Missed counts, for each fault, the runs in which it never struck.
	Missed map[string]int64 `json:"missed"`
	// Served counts the transmissions and answers in each of some equal spans
	// of time after the warm-up, and Latency sums their ticks.
	Served  []big.Int `json:"served"`
	Latency []big.Int `json:"latency"`
}

func (f *Faults) merge(other *Faults) {
	f.Runs += other.Runs
	f.Ticks = other.Ticks
	addCounts(&f.Missed, other.Missed)
	addEach(&f.Served, other.Served)
	addEach(&f.Latency, other.Latency)
}

// merged adds one optional part of an outcome to another.
func merged[T any, P interface {
	*T
	merge(*T)
}](sum, other P) P {
	if other == nil {
		return sum
	}
	if sum == nil {
		sum = new(T)
	}
	sum.merge(other)
	return sum
}

// merge adds other runs of the same point.
func (o *Outcome) merge(other *Outcome) {
	if o.Mistake != nil || other.Mistake != nil {
		if o.Mistake == nil || other.Mistake != nil && other.Mistake.Replication < o.Mistake.Replication {
			*o = *other
		}
		return
	}
	o.Runs += other.Runs
	o.Steady += other.Steady
	o.Growing += other.Growing
	o.Restless += other.Restless
	mergeTallies(o.tallies(), other.tallies())
	o.Entries += other.Entries
	o.Messages += other.Messages
	o.Lost += other.Lost
	o.Sends += other.Sends
	addCounts(&o.Kinds, other.Kinds)
	addCounts(&o.Unreached, other.Unreached)
	addCounts(&o.Undecided, other.Undecided)
	o.Unserved.Add(&o.Unserved, &other.Unserved)
	addEach(&o.Backlog, other.Backlog)
	for _, f := range other.Failures {
		o.addFailure(f)
	}
	o.Stopped, o.StoppedAt = cmp.Or(o.Stopped, other.Stopped), cmp.Or(o.StoppedAt, other.StoppedAt)
	o.Queues, o.Service, o.Faults = merged(o.Queues, other.Queues), merged(o.Service, other.Service), merged(o.Faults, other.Faults)
	o.last = other.last
}

func (o *Outcome) addFailure(f Failure) {
	i, found := slices.BinarySearchFunc(o.Failures, f, func(a, b Failure) int { return cmp.Compare(a.Property, b.Property) })
	if !found {
		o.Failures = slices.Insert(o.Failures, i, f)
		return
	}
	runs := o.Failures[i].Runs + f.Runs
	if f.Replication < o.Failures[i].Replication {
		o.Failures[i] = f
	}
	o.Failures[i].Runs = runs
}

func (o *Outcome) tallies() []*stats.Tally {
	return []*stats.Tally{&o.Delay, &o.Responsiveness, &o.SyncDelay, &o.Rest}
}

func mergeTallies(to, from []*stats.Tally) {
	for i, t := range to {
		t.Merge(from[i])
	}
}

func addCounts(to *map[string]int64, from map[string]int64) {
	for key, n := range from {
		if *to == nil {
			*to = map[string]int64{}
		}
		(*to)[key] += n
	}
}

func addEach(to *[]big.Int, from []big.Int) {
	if missing := len(from) - len(*to); missing > 0 {
		*to = append(*to, make([]big.Int, missing)...)
	}
	for i := range from {
		(*to)[i].Add(&(*to)[i], &from[i])
	}
}

func bigInts(values []int64) []big.Int {
	wide := make([]big.Int, len(values))
	for i, v := range values {
		wide[i].SetInt64(v)
	}
	return wide
}

// queueRuns is how many runs the backlog and its trend cover.
func (o *Outcome) queueRuns() int {
	if o.Queues == nil {
		return o.Runs
	}
	return o.Queues.Runs
}

// trend goes by most of the runs. Near its capacity a protocol has runs of each kind.
func (o *Outcome) trend() stats.Trend {
	switch runs := o.queueRuns(); {
	case o.Setting.Lock && len(o.Failures) > 0:
	case 2*o.Growing > runs:
		return stats.Growing
	case 2*o.Steady > runs && 100*o.Growing <= runs:
		return stats.Steady
	}
	return stats.Unknown
}
