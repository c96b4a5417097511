//go:build long

package sweep_test

import (
	"testing"

	"dq/protocols/lamport"
	"dq/simulate"
)

func TestIntervalsCoverTheLongRunMean(t *testing.T) {
	// The means are host 0's over 6·10^8 ticks, with other seeds.
	for hosts, mean := range map[int]float64{5: 69.67, 9: 152.7} {
		covered, c := 0, simulate.Defaults(1_000_000)
		c.Host = 0
		for _, r := range rowsOf(t, seeds(200, point(lamport.Protocol, hosts, c))) {
			if r.Delay.Low != nil && *r.Delay.Low <= mean && mean <= *r.Delay.High {
				covered++
			}
		}
		t.Logf("N=%d: %d of 200 intervals cover the mean", hosts, covered)
		if covered < 180 || covered > 198 {
			t.Fail()
		}
	}
}

func TestSteadyOnEachSideOfSaturation(t *testing.T) {
	for _, side := range []struct {
		hosts  int
		hold   int64
		steady bool
	}{{10, 0, true}, {11, 0, false}, {8, 20, true}, {8, 30, false}} {
		c := simulate.Defaults(10_000_000)
		c.Hold = side.hold
		for _, r := range rowsOf(t, seeds(16, point(lamport.Protocol, side.hosts, c))) {
			if r.Steady == nil || *r.Steady != side.steady || (r.Delay.Low != nil) != side.steady {
				t.Errorf("%+v: got %s", side, asJSON(t, r))
			}
		}
	}
}
