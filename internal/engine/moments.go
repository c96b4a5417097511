package engine

import "errors"

// Moments returns, for each move of a run in a scope that keeps time, the earliest
// tick at which it can happen if the whole run is to. Start-up is at tick 0.
func Moments(m *Model, s Scope, run Run) ([]float64, error) {
	gaps, err := gapsOf(m, s, run)
	if err != nil {
		return nil, err
	}
	// Each pass settles at least one more moment, as in Bellman and Ford's algorithm.
	moments := make([]int64, len(run.Moves)+1)
	for pass, settled := 0, false; !settled; pass++ {
		if pass > len(moments) {
			return nil, errors.New("no moments fit the run")
		}
		settled = true
		for _, g := range gaps {
			if earliest := moments[g.from] + g.least; moments[g.to] < earliest {
				moments[g.to], settled = earliest, false
			}
		}
	}
	ticks := make([]float64, len(run.Moves))
	for i := range ticks {
		ticks[i] = float64(moments[i+1]) / tickParts
	}
	return ticks, nil
}

// A gap says that step to is at least so many tickParts after step from. Step 0 is start-up.
type gap struct {
	from, to int
	least    int64
}

func gapsOf(m *Model, s Scope, run Run) (gaps []gap, err error) {
	type setting struct {
		step             int
		earliest, latest int64
	}
	set := map[clock]setting{}
	// deadline says that a timer had not run out before some step.
	deadline := func(c clock, step int) {
		if t, ok := set[c]; ok && t.latest != unbounded {
			gaps = append(gaps, gap{step, t.step, -t.latest})
		}
	}
	w, err := NewWorld(m, s)
	for i, move := range append(run.StartMoves(m), run.Moves...) {
		if err == nil {
			err = w.Apply(move)
		}
		if err != nil {
			return nil, err
		}
		step := max(i+1-m.Hosts, 0)
		gaps = append(gaps, gap{max(step-1, 0), step, 0})
		for c, t := range set {
			switch fires := move.Kind == TimerMove && move.Timer == c.timer; {
			case c.host != move.Host:
			case move.Kind == PauseMove:
				deadline(c, step)
				set[c] = setting{t.step, t.earliest, unbounded}
			case fires || move.Kind.Rule().Stops:
				if fires {
					gaps = append(gaps, gap{t.step, step, t.earliest})
				}
				deadline(c, step)
				delete(set, c)
			}
		}
		for _, change := range w.Effects.Timers {
			c := clock{move.Host, change.Timer}
			deadline(c, step)
			delete(set, c)
			if change.Due >= 0 && change.Timer >= 0 {
				earliest, latest := s.window(change)
				set[c] = setting{step, earliest, latest}
			}
		}
	}
	for c := range set {
		deadline(c, len(run.Moves))
	}
	return gaps, nil
}
