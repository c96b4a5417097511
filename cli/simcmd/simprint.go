package simcmd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"dq/cli/internal/command"
	"dq/internal/words"
	"dq/report/simpage"
	"dq/simulate"
	"dq/simulate/sweep"
)

// printInteger prints the answer of a single run, and returns how the command ends.
func (s *sim) printInteger(o *sweep.Outcome, r *sweep.Row) error {
	if len(r.Failures) > 0 {
		return s.noteTrouble([]*sweep.Row{r}, 1)
	}
	if o.Integer != simulate.None {
		s.Printf("%d\n", o.Integer)
	}
	who := "host " + r.Host + " did not transmit"
	if s.config.Host == simulate.AllHosts {
		who = "no host transmitted"
	}
	if o.First != nil {
		s.Notef("%s in the first %s ticks, so this is the delay of the first transmission, at tick %s",
			who, words.Commas(r.Ticks), words.Commas(o.First.Transmit))
	}
	s.noteOverload([]*sweep.Row{r})
	if o.Integer != simulate.None && o.First == nil {
		s.noteFavour("", r, float64(o.Integer))
	}
	if r.Lock && !r.Scripted && r.Stopped == "" && r.Steady == nil && *r.Unserved > float64(r.Hosts+10) {
		s.Notef("%s events were left unserved, and the run is too short to tell whether that backlog would settle; raise T",
			words.Commas(int64(*r.Unserved)))
	}
	s.noteUnreached([]*sweep.Row{r})
	switch {
	case r.Stopped != "" && o.Integer != simulate.None:
		return command.WithCode(command.ExitStopped, fmt.Errorf("stopped early, so this covers only the first %s ticks: %s", words.Commas(o.Reached), r.Stopped))
	case r.Stopped != "":
		return command.WithCode(command.ExitStopped, fmt.Errorf("stopped early, with nothing measured: %s", r.Stopped))
	case o.Integer != simulate.None:
		return nil
	case r.Lock:
		return fmt.Errorf("%s for an event after the warm-up; raise T or lower --warmup", who)
	}
	return command.WithCode(command.ExitStopped, fmt.Errorf("%s has not come to rest in %s ticks; raise T, or see its messages with --json", r.Protocol, words.Commas(r.Ticks)))
}

// printRows prints those of so many points that were run, and returns how the command ends.
func (s *sim) printRows(rows []*sweep.Row, points int) error {
	// The console keeps a failure to write.
	switch {
	case s.json:
		for _, r := range rows {
			if err := s.PrintJSON(r); err != nil {
				return err
			}
		}
	case s.csv:
		_ = simpage.WriteCSV(s, rows)
	default:
		_ = simpage.WriteTable(s, rows)
	}
	s.noteOverload(rows)
	label := simpage.Labeller(rows)
	for _, r := range rows {
		if r.Delay.Mean != nil {
			s.noteFavour(label(r), r, *r.Delay.Mean)
		}
	}
	s.noteUnreached(rows)
	s.notePrecision(rows)
	return s.noteTrouble(rows, points)
}

// noteTrouble tells of failures and early stops, and returns the exit code that they call for.
func (s *sim) noteTrouble(rows []*sweep.Row, points int) (code error) {
	label := simpage.Labeller(rows)
	for _, r := range rows {
		if r.Stopped != "" {
			when := "early"
			if r.StoppedAt != nil && r.Capacity == nil {
				when = "at tick " + words.Commas(*r.StoppedAt)
			}
			s.Notef("%sstopped %s: %s", prefix(label(r)), when, r.Stopped)
			code = command.ExitStopped
		}
	}
	if len(rows) < points {
		s.Notef("%d of the %d points were not begun: %v", points-len(rows), points, context.Cause(s.Ctx))
		code = command.ExitStopped
	}
	for _, r := range rows {
		for i, f := range r.Failures {
			when := "at tick " + words.Commas(f.Tick)
			if r.Runs > 1 {
				when = fmt.Sprintf("in %s of %s runs, first in run %d %s", words.Commas(f.Runs), words.Commas(r.Runs), f.Replication, when)
			}
			s.Notef("%s%s %s: %s", prefix(label(r)), simpage.FailureName(f.Property), when, f.Text)
			if i+1 == len(r.Failures) || r.Failures[i+1].Repeat != f.Repeat {
				s.Notef("to repeat it: %s", f.Repeat)
			}
			code = command.ExitViolated
		}
	}
	return code
}

func (s *sim) noteOverload(rows []*sweep.Row) {
	overloaded := slices.DeleteFunc(slices.Clone(rows), func(r *sweep.Row) bool { return !r.Overloaded() || r.Capacity != nil })
	const cause = "events come faster than they are served, so the mean delay grows with T"
	if len(overloaded) == 1 && len(rows) == 1 {
		s.Notef("no steady state: %s; the backlog averaged %s events, and %s were left unserved",
			cause, words.Commas(int64(*rows[0].Backlog)), words.Commas(int64(*rows[0].Unserved)))
	} else if len(overloaded) > 0 {
		s.Notef("no steady state at %d of the %d points: %s", len(overloaded), len(rows), cause)
	}
}

// noteFavour warns of a host whose mean delay hides an overload, as the others bear it.
func (s *sim) noteFavour(label string, r *sweep.Row, delay float64) {
	if !r.Overloaded() || r.Scripted || r.Capacity != nil || r.Backlog == nil || r.Host == "all" {
		return
	}
	// By Little's law, the backlog over the rate of events.
	if wait := *r.Backlog * float64(r.Gap) / float64(2*r.Hosts); wait > 5*delay {
		s.Notef("%shost %s fares far better than the others: over all hosts, events have waited about %s ticks; see --host all",
			prefix(label), r.Host, words.Commas(int64(wait)))
	}
}

// noteUnreached names the properties that held in no run. Chance cannot show that they never do.
func (s *sim) noteUnreached(rows []*sweep.Row) {
	label := simpage.Labeller(rows)
	for _, r := range rows {
		for _, name := range slices.Sorted(maps.Keys(r.Unreached)) {
			if r.Unreached[name] == int64(r.Runs) {
				s.Notef("%s%s was not seen to hold in %s; dq-check can tell whether it does", prefix(label(r)), name, words.Count(r.Runs, "run"))
			}
		}
	}
}

func (s *sim) notePrecision(rows []*sweep.Row) {
	label := simpage.Labeller(rows)
	for _, r := range rows {
		switch {
		case len(r.Failures) > 0 || r.Stopped != "":
		case r.Capacity != nil && r.Capacity.Gap == nil:
			s.Notef("%sno rate was found steady in %s ticks; raise T", prefix(label(r)), words.Commas(r.Ticks))
		case !r.Imprecise() || r.Overloaded():
		case r.Scripted && r.Lock && r.Steady == nil:
			s.Notef("%sthe events reach no steady state, so there is no interval for --precision", prefix(label(r)))
		case r.Headline().High == nil:
			s.Notef("%sthe runs are too short for an interval, and so for --precision; raise T", prefix(label(r)))
		case r.Lock:
			s.Notef("%sthe interval is wider than --precision at the cap of %s runs; raise T", prefix(label(r)), words.Commas(r.Runs))
		default:
			s.Notef("%sthe interval is wider than --precision at the cap of %s runs; --runs can give more", prefix(label(r)), words.Commas(r.Runs))
		}
	}
}

func prefix(label string) string {
	if label == "" {
		return ""
	}
	return label + ": "
}
