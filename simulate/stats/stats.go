// Package stats turns a simulation's samples into means, percentiles and 95%
// intervals, in memory that does not grow with the run.
//
// A [Series] records one run, and ends as a [Tally]. Tallies hold only exact
// integers, so replications merge to the same figures in any order, on any
// number of threads or machines.
package stats

import (
	"errors"
	"math/big"

	"gonum.org/v1/gonum/stat"
)

// MinSamples is the fewest samples from which a single run gets an interval.
const MinSamples = 200

// A Tally sums up the samples of one or more runs. The zero Tally has no runs.
type Tally struct {
	// Runs has a group for each run; Batches, one for each batch of each run.
	Runs    Moments `json:"runs"`
	Batches Moments `json:"batches"`
	// Bins is the distribution, by rising value.
	Bins []Bin `json:"bins"`
}

// A Bin is a value and how many samples have it. Values below 2,048 are exact;
// greater ones are rounded down by less than 0.1%.
type Bin [2]int64

// Value is the least value in the bin.
func (b Bin) Value() int64 { return b[0] }

// Count is how many samples the bin holds.
func (b Bin) Count() int64 { return b[1] }

// Count is the number of samples.
func (t *Tally) Count() int64 { return t.Runs.N.Int64() }

// Merge adds another tally's runs to t.
func (t *Tally) Merge(other *Tally) {
	if other.Runs.Groups == 0 {
		return
	}
	t.Runs.merge(&other.Runs)
	t.Batches.merge(&other.Batches)
	a, b := t.Bins, other.Bins
	merged := make([]Bin, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Value() < b[0].Value():
			merged, a = append(merged, a[0]), a[1:]
		case a[0].Value() > b[0].Value():
			merged, b = append(merged, b[0]), b[1:]
		default:
			merged, a, b = append(merged, Bin{a[0].Value(), a[0].Count() + b[0].Count()}), a[1:], b[1:]
		}
	}
	t.Bins = append(append(merged, a...), b...)
}

// Check reports whether a tally that was read from a file is one that runs can give.
func (t *Tally) Check() error {
	var count int64
	previous := int64(-1)
	for _, b := range t.Bins {
		count += b.Count()
		if b.Value() <= previous || b.Count() < 1 || count < 1 || count > 1<<53 {
			return errors.New("a distribution is out of order")
		}
		previous = b.Value()
	}
	if !t.Runs.valid() || !t.Batches.valid() || count != t.Count() {
		return errors.New("the sums do not fit together")
	}
	return nil
}

// Rounded is the mean, rounded to the nearest integer with halves up. It needs a sample.
func (t *Tally) Rounded() int64 {
	var twice, count big.Int
	twice.Lsh(&t.Runs.S, 1).Add(&twice, &t.Runs.N)
	return twice.Div(&twice, count.Lsh(&t.Runs.N, 1)).Int64()
}

// A Summary has the figures of a tally. One that is unknown is nil.
type Summary struct {
	Count int64    `json:"count"`
	Mean  *float64 `json:"mean"`
	Low   *float64 `json:"low"` // of the 95% interval for the long-run mean
	High  *float64 `json:"high"`
	P50   *int64   `json:"p50"`
	P90   *int64   `json:"p90"`
	P99   *int64   `json:"p99"`
}

// Summary returns the figures. There is an interval only if the samples come from
// a steady state and are enough: it is taken over the runs if there are several,
// and otherwise over the batches of the one.
func (t *Tally) Summary(steady bool) Summary {
	s := Summary{Count: t.Count()}
	if s.Count == 0 {
		return s
	}
	mean := t.Runs.mean()
	s.Mean = &mean
	groups, enough := &t.Runs, t.Runs.Groups > 1 && s.Count >= t.Runs.Groups
	if t.Runs.Groups == 1 {
		groups, enough = &t.Batches, t.Batches.Groups > 1 && s.Count >= MinSamples
	}
	if steady && enough {
		half := groups.halfWidth()
		s.Low, s.High = new(max(0, mean-half)), new(mean+half)
	}
	if len(t.Bins) > 0 {
		at := t.quantiles()
		s.P50, s.P90, s.P99 = new(int64(at(0.5))), new(int64(at(0.9))), new(int64(at(0.99)))
	}
	return s
}

// Percentiles returns the 0th to the 100th, or nil if there are no samples.
func (t *Tally) Percentiles() []float64 {
	if len(t.Bins) == 0 {
		return nil
	}
	at, all := t.quantiles(), make([]float64, 101)
	for p := range all {
		all[p] = at(float64(p) / 100)
	}
	return all
}

// quantiles returns the function from p to the least value that a fraction p of the samples do not exceed.
func (t *Tally) quantiles() func(p float64) float64 {
	values, weights := make([]float64, len(t.Bins)), make([]float64, len(t.Bins))
	for i, b := range t.Bins {
		values[i], weights[i] = float64(b.Value()), float64(b.Count())
	}
	return func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, weights) }
}

// Within reports whether the interval reaches no further from the mean than a fraction of it.
func (s Summary) Within(fraction float64) bool {
	return s.High != nil && *s.High-*s.Mean <= fraction**s.Mean
}
