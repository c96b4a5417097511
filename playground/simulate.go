package playground

import (
	"context"
	"fmt"
	"strings"
	"time"

	"dq/internal/words"
	"dq/model"
	"dq/report/simpage/simtext"
	"dq/simulate"
	"dq/simulate/sweep"
)

var simulationParams = func() []model.Param {
	const most = 1_000_000_000
	usual := simulate.Defaults(100_000)
	return []model.Param{
		model.IntParam("ticks", "the length of a run, T", int(usual.Ticks), 1, most),
		model.IntParam("runs", "how many runs to sum up", 5, 1, 10_000),
		model.IntParam("gap", "the longest gap between a host's events, in ticks", int(usual.Gap), 1, most),
		model.IntParam("latency", "the ticks that a message takes", int(usual.Latency), 1, most),
		model.IntParam("jitter", "up to so many ticks more", 0, 0, most),
		fractionParam("loss", "the chance that a message is lost", "0"),
	}
}()

// simulateText returns the table that dq-sim would print.
func simulateText(m *model.Model, f *form, progress func(text string)) (string, error) {
	given := f.settings[simulationGroup]
	c := simulate.Defaults(int64(given.Int("ticks")))
	c.Gap, c.Latency, c.Jitter = int64(given.Int("gap")), int64(given.Int("latency")), int64(given.Int("jitter"))
	c.Loss, c.Unordered = fraction(given["loss"]), f.scope().Unordered
	c.RunOn, c.Memory = false, MemoryBudget
	var reported time.Time
	plan := sweep.Plan{
		Points: []sweep.Point{{Build: func() (*model.Model, error) { return m, nil }, Config: c}},
		Runs:   given.Int("runs"), Workers: 1,
		Progress: func(p sweep.Progress) {
			if time.Since(reported) > 200*time.Millisecond {
				reported = time.Now()
				progress(fmt.Sprintf("run %d, tick %s", p.Runs+1, words.Commas(p.Tick)))
			}
		},
	}
	rows, err := plan.Rows(context.Background())
	if err != nil {
		return "", err
	}
	var table strings.Builder
	err = simtext.WriteTable(&table, rows)
	for _, note := range simtext.Notes(rows) {
		fmt.Fprintln(&table, words.Printable(note.Text))
	}
	return table.String(), err
}
