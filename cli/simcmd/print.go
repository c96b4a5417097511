package simcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dq/cli/internal/command"
	"dq/internal/words"
	"dq/report/simpage/simtext"
	"dq/simulate"
	"dq/simulate/sweep"
)

// printInteger prints the answer of a single run, and returns how the command ends.
func (s *sim) printInteger(r *sweep.Row) error {
	rows, integer := []*sweep.Row{r}, r.Single.Integer
	if integer != simulate.None {
		s.Printf("%d\n", integer)
	}
	s.printNotes(simtext.Notes(rows))
	switch verdict := worst(rows, 1); {
	case r.StoppedAt != nil && integer != simulate.None:
		s.Notef("the integer covers only the first %s ticks", words.Commas(*r.StoppedAt))
		return verdict
	case verdict != nil || integer != simulate.None:
		return verdict
	case r.Lock:
		return fmt.Errorf("%s for an event after the warm-up; raise T or lower --warmup", simtext.NoTransmission(r))
	}
	return command.WithCode(command.ExitStopped,
		fmt.Errorf("%s has not come to rest in %s ticks; raise T, or see its messages with --json", r.Protocol, words.Commas(r.Ticks)))
}

// printRows prints those of so many points that were run, and returns how the command ends.
func (s *sim) printRows(rows []*sweep.Row, points int) error {
	// The console keeps a failure to write.
	switch {
	case s.output.json:
		for _, r := range rows {
			if err := s.PrintJSON(r); err != nil {
				return err
			}
		}
	case s.output.csv:
		_ = simtext.WriteCSV(s, rows)
	default:
		_ = simtext.WriteTable(s, rows)
	}
	s.printNotes(simtext.Notes(rows))
	if len(rows) < points {
		s.Notef("%d of the %d points were not begun: %v", points-len(rows), points, context.Cause(s.Ctx))
	}
	return worst(rows, points)
}

func (s *sim) printNotes(notes []simtext.Note) {
	for _, note := range notes {
		s.Notef("%s", strings.TrimRight(note.Text+"\n"+note.Timeline, "\n"))
		if note.Repeat != "" {
			s.Notef("to repeat it: %s", note.Repeat)
		}
	}
}

// worst is the exit code that the rows of so many points call for, or nil.
func worst(rows []*sweep.Row, points int) error {
	switch {
	case slices.ContainsFunc(rows, func(r *sweep.Row) bool { return r.Error != nil }):
		return command.ExitBadInput
	case slices.ContainsFunc(rows, func(r *sweep.Row) bool { return r.Failures != nil }):
		return command.ExitViolated
	case len(rows) < points || slices.ContainsFunc(rows, func(r *sweep.Row) bool { return r.Stopped != "" || len(r.Undecided) > 0 }):
		return command.ExitStopped
	}
	return nil
}
