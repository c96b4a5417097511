package sweep

import (
	"dq/simulate"
	"dq/simulate/stats"
)

// probes is how often a run's backlog is read.
const probes = 64

// measure plays one run.
func (j *job) measure(c simulate.Config) (*Outcome, error) {
	c.Probes, c.Progress, c.Settle = probes, j.report, !j.MeanOnly
	seen := newObserver(&c)
	c.ObserveOperation = both(seen.operation, c.ObserveOperation)
	if j.model.Lock && (!j.MeanOnly || c.Warmup > 0) {
		seen.lock, seen.syncDelay = new(meter), new(stats.Series)
		c.Observe = both(seen.transmission, c.Observe)
	}
	r, err := simulate.Run(j.ctx, j.model, c)
	if err != nil {
		return nil, err
	}
	o := &Outcome{
		Runs: 1, Entries: r.Entries, Messages: r.Messages, Lost: r.Lost, Sends: r.Sends,
		Unreached: once(r.Unreached), Undecided: once(r.Undecided),
		last: lastRun{ranOn: c.RunOn, integer: simulate.None, reached: r.Ticks, cause: r.Stopped},
	}
	for _, f := range r.Failures {
		o.Failures = append(o.Failures, Failure{Failure: f, Runs: 1, Replication: c.Replication})
	}
	if len(r.Failures) > 0 {
		return o, nil
	}
	if r.Stopped != nil {
		o.Stopped, o.StoppedAt = r.Stopped.Error(), new(r.Ticks)
	}
	if j.model.Lock || seen.all != nil {
		o.addQueues(r, seen, c.Arrivals)
	}
	if seen.all != nil {
		o.addService(r, seen)
	}
	if c.Faults != nil {
		o.addFaults(c.Faults, r, seen)
	}
	switch {
	case j.model.Lock:
		o.addDelays(r, seen)
	case r.Rest != simulate.None:
		o.Rest, o.last.integer = *stats.TallyOf(r.Rest), r.Rest
	case r.Stopped == nil && seen.all == nil:
		o.Restless = 1
	}
	return o, nil
}

// once counts each of some texts once.
func once(texts []string) map[string]int64 {
	counts := map[string]int64{}
	for _, text := range texts {
		counts[text] = 1
	}
	return counts
}

// both returns a function that calls first, and then second if there is one.
func both[T any](first, second func(T)) func(T) {
	if second == nil {
		return first
	}
	return func(value T) {
		first(value)
		second(value)
	}
}

func (o *Outcome) addQueues(r *simulate.Result, seen *observer, arrivals simulate.Arrivals) {
	o.Queues = &Queues{Runs: 1, Clients: r.Clients}
	if s := r.Settled; s != nil {
		o.Queues.Entries, o.Queues.Messages, o.Kinds = s.Entries, s.Messages, s.Kinds
	}
	levels := make([]int64, len(r.Backlog))
	for i, probe := range r.Backlog {
		levels[i] = probe.Unserved
	}
	o.Backlog = bigInts(levels)
	o.Unserved.SetInt64(r.Unserved)
	// A script's events may all come in one part of the run, which is then no steady state.
	served := 2 * min(seen.early, seen.late)
	if seen.lock == nil && seen.all == nil {
		served = r.Entries
	}
	switch stats.TrendOf(levels, r.Clients, served, arrivals == simulate.Periodic) {
	case stats.Steady:
		o.Steady = 1
	case stats.Growing:
		o.Growing = 1
	}
}

func (o *Outcome) addDelays(r *simulate.Result, seen *observer) {
	o.last.integer = r.Delay.Rounded()
	if seen.lock != nil {
		o.Delay, o.Responsiveness, o.SyncDelay = *seen.lock.delay.Tally(), *seen.lock.latency.Tally(), *seen.syncDelay.Tally()
		o.last.integer = simulate.None
		if o.Delay.Count() > 0 {
			o.last.integer = o.Delay.Rounded()
		}
	}
	if r.First != nil && r.First.Event >= seen.warmup {
		o.last.first, o.last.integer = r.First, r.First.Delay()
	}
}

func (o *Outcome) addService(r *simulate.Result, seen *observer) {
	o.Service = &Service{All: *seen.all.tally(seen.warmup, r.Ticks), ByName: map[string]*OperationTally{}, Messages: r.Messages}
	for _, m := range seen.byName {
		o.Service.ByName[m.name] = m.tally(seen.warmup, r.Ticks)
	}
	if r.Stopped == nil && r.Unserved == 0 && seen.all.open == 0 && seen.lastCall < seen.middle {
		o.Service.Finished = 1
	}
}

func (o *Outcome) addFaults(faults []simulate.Fault, r *simulate.Result, seen *observer) {
	o.Faults = &Faults{Runs: 1, Missed: map[string]int64{}, Served: bigInts(seen.served), Latency: bigInts(seen.latency)}
	for i, f := range faults {
		if f.At > 0 {
			o.Faults.Ticks = append(o.Faults.Ticks, f.At)
		}
		if r.Stopped == nil && r.Strikes[i] == 0 {
			o.Faults.Missed[f.String()] = 1
		}
	}
}
