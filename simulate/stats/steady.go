package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Trend is what a run's backlog does.
type Trend uint8

// The trends.
const (
	Unknown Trend = iota // the run is too short to tell
	Steady
	Growing
)

const (
	// growthScore is how many standard errors the mean rise must be above zero. A
	// queue at exactly its capacity wanders with a score of about 1.
	growthScore = 3
	// memory is the most correlation between successive readings that counts as
	// steady. A queue at its capacity has about 0.9, and a calm one 0.
	memory = 0.5
)

// TrendOf judges a backlog that was read at evenly spaced ticks, some dozens of
// times, in a run in which some hosts served so many events, which may be periodic.
func TrendOf(backlog []int64, hosts int, served int64, periodic bool) Trend {
	if len(backlog) < 16 {
		return Unknown
	}
	level, rise := make([]float64, len(backlog)), make([]float64, len(backlog)-1)
	for i, b := range backlog {
		level[i] = float64(b)
		if i > 0 {
			rise[i-1] = level[i] - level[i-1]
		}
	}
	meanRise, deviation := stat.MeanStdDev(rise, nil)
	// While each host has only an event or two, the network may just be filling up.
	queued := backlog[len(backlog)-1] > 2*int64(hosts)+20
	if queued && meanRise*math.Sqrt(float64(len(rise))) > growthScore*deviation {
		return Growing
	}
	// Von Neumann's ratio: the variance of the rises is 2(1-ρ) times that of the levels.
	forgets := deviation*deviation >= 2*(1-memory)*stat.Variance(level, nil)
	// Readings in step with periodic events are alike, though no event ever waits for another of its host.
	calm := periodic && slices.Max(backlog) <= int64(hosts)
	if (forgets || calm) && served >= max(MinSamples, 100*int64(hosts)) {
		return Steady
	}
	return Unknown
}
