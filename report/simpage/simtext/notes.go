package simtext

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/simulate"
	"dq/simulate/sweep"
)

// A Note is something that a reader of some rows must know. The terminal and the page show the same ones.
type Note struct {
	Text string
	// Timeline is lines of text that go with it, to be shown in a font of fixed width.
	Timeline string
	// Repeat is the command that plays the run in question again, if the next note has another.
	Repeat string
}

// Notes returns the warnings about some rows, and then their [Troubles].
func Notes(rows []*sweep.Row) []Note {
	var notes []Note
	for _, text := range sweepWarnings(rows) {
		notes = append(notes, Note{Text: text})
	}
	label := Labeller(rows)
	for _, r := range rows {
		for _, text := range warnings(r) {
			notes = append(notes, Note{Text: labelled(label(r), text)})
		}
	}
	return append(notes, Troubles(rows)...)
}

// Troubles are the notes that decide an exit status: early stops, what is undecided, failures and errors.
func Troubles(rows []*sweep.Row) (notes []Note) {
	label := Labeller(rows)
	add := func(r *sweep.Row, repeat, format string, args ...any) {
		notes = append(notes, Note{Text: labelled(label(r), fmt.Sprintf(format, args...)), Repeat: repeat})
	}
	for _, r := range rows {
		if r.StoppedAt != nil && r.Capacity == nil {
			add(r, "", "stopped at tick %s: %s", words.Commas(*r.StoppedAt), r.Stopped)
		} else if r.Stopped != "" {
			add(r, "", "stopped early: %s", r.Stopped)
		}
		for _, text := range slices.Sorted(maps.Keys(r.Undecided)) {
			add(r, "", "%s%s", text, inRuns(r.Undecided[text], r))
		}
	}
	for _, r := range rows {
		for i, f := range r.Failures {
			when := "at tick " + words.Commas(f.Tick)
			if r.Runs > 1 {
				when = fmt.Sprintf("in %s of %s runs, first in run %d %s", words.Commas(f.Runs), words.Commas(r.Runs), f.Replication, when)
			}
			if i+1 < len(r.Failures) && r.Failures[i+1].Repeat == f.Repeat {
				f.Repeat = ""
			}
			add(r, f.Repeat, "%s %s: %s", failureName(f.Property), when, f.Text)
			notes[len(notes)-1].Timeline = f.Timeline
		}
		if e := r.Error; e != nil && strings.HasPrefix(e.Text, r.Protocol+":") {
			notes = append(notes, Note{Text: e.Text, Repeat: e.Repeat})
		} else if e != nil {
			add(r, e.Repeat, "%s", e.Text)
		}
	}
	return notes
}

// inRuns says in how many of a row's runs something happened, if it has several.
func inRuns(n int64, r *sweep.Row) string {
	if r.Runs == 1 {
		return ""
	}
	return fmt.Sprintf(" in %s of %s runs", words.Commas(n), words.Commas(r.Runs))
}

func labelled(label, text string) string {
	if label == "" {
		return text
	}
	return label + ": " + text
}

// sweepWarnings are those that are said once for all the rows.
func sweepWarnings(rows []*sweep.Row) (texts []string) {
	overloaded := slices.DeleteFunc(slices.Clone(rows), func(r *sweep.Row) bool { return !r.Overloaded() || r.Capacity != nil })
	const cause = "events come faster than they are served, so the mean delay grows with T"
	if r := rows[0]; len(overloaded) == 1 && len(rows) == 1 && r.Backlog != nil {
		texts = append(texts, fmt.Sprintf("no steady state: %s; the backlog averaged %s events, and %s were left unserved",
			cause, words.Commas(int64(*r.Backlog)), words.Commas(int64(*r.Unserved))))
	} else if len(overloaded) > 0 {
		texts = append(texts, fmt.Sprintf("no steady state at %d of the %d points: %s", len(overloaded), len(rows), cause))
	}
	if r := rows[0]; r.LeftOut > 0 {
		texts = append(texts, fmt.Sprintf("the first %s ticks leave out %s of the file", words.Commas(r.Ticks), words.Count(r.LeftOut, "event")))
	}
	return texts
}

func warnings(r *sweep.Row) (texts []string) {
	add := func(format string, args ...any) { texts = append(texts, fmt.Sprintf(format, args...)) }
	if first := r.Single.First; first != nil {
		add("%s in the first %s ticks, so this is the delay of the first transmission, at tick %s",
			NoTransmission(r), words.Commas(r.Ticks), words.Commas(first.Transmit))
	}
	if wait := hiddenWait(r); wait > 0 {
		add("host %s fares far better than the others: over all hosts, events have waited about %s ticks; see --host all", r.Host, words.Commas(wait))
	}
	if r.Single.Only && Unsure(r) && r.Stopped == "" && *r.Unserved > float64(r.Hosts+10) {
		add("%s events were left unserved, and the run is too short to tell whether that backlog would settle; raise T", words.Commas(int64(*r.Unserved)))
	}
	// Chance cannot show that a property never holds.
	for _, name := range slices.Sorted(maps.Keys(r.Unreached)) {
		if r.Unreached[name] == int64(r.Runs) {
			add("%s was not seen to hold in %s; dq-check can tell whether it does", name, words.Count(r.Runs, "run"))
		}
	}
	for _, fault := range slices.Sorted(maps.Keys(r.Missed)) {
		add("--%s struck no host by T%s", fault, inRuns(r.Missed[fault], r))
	}
	if r.Finished > 0 {
		add("the clients called nothing after T/2%s, and the throughput covers that time too; raise the model's bounds with --set, or lower T",
			inRuns(int64(r.Finished), r))
	}
	if text := shortfall(r); text != "" {
		add("%s", text)
	}
	return texts
}

// NoTransmission says that the measured hosts had none.
func NoTransmission(r *sweep.Row) string {
	if r.Host == "all" {
		return "no host transmitted"
	}
	return "host " + r.Host + " did not transmit"
}

// hiddenWait is the mean wait of all hosts' events, if the one host that is measured hides it, and otherwise 0.
func hiddenWait(r *sweep.Row) int64 {
	if !r.Lock || !r.Overloaded() || r.Scripted || r.Capacity != nil || r.Backlog == nil || r.Host == "all" || r.Single.First != nil {
		return 0
	}
	delay := float64(r.Single.Integer)
	if r.Delay.Mean != nil {
		delay = *r.Delay.Mean
	} else if !r.Single.Only || r.Single.Integer == simulate.None {
		return 0
	}
	// By Little's law, the backlog over the rate of events.
	if wait := *r.Backlog * float64(r.Gap) / float64(2*r.Hosts); wait > 5*delay {
		return int64(wait)
	}
	return 0
}

// shortfall says why a search for a capacity or a precision did not get there, or is empty.
func shortfall(r *sweep.Row) string {
	switch {
	case len(r.Failures) > 0 || r.Stopped != "" || r.Error != nil:
		return ""
	case r.Capacity != nil && r.Capacity.Gap == nil:
		return fmt.Sprintf("no rate was found steady in %s ticks; raise T", words.Commas(r.Ticks))
	case !r.Imprecise() || r.Overloaded():
		return ""
	case r.Scripted && queues(r) && r.Steady == nil:
		return "the events reach no steady state, so there is no interval for --precision"
	case !r.HasIntervals():
		return "the runs are too short for an interval, and so for --precision; raise T"
	case queues(r) && !r.Episode:
		return fmt.Sprintf("the interval is wider than --precision at the cap of %s runs; raise T", words.Commas(r.Runs))
	}
	return fmt.Sprintf("the interval is wider than --precision at the cap of %s runs; --runs can give more", words.Commas(r.Runs))
}

func failureName(property string) string {
	switch property {
	case engine.MutualExclusion:
		return "collision"
	case engine.Deadlock, engine.Starvation:
		return property
	}
	return property + " failed"
}

// queues reports whether a row has figures of events that queue: a lock's, or those of operations.
func queues(r *sweep.Row) bool { return r.Unserved != nil }

// Unsure reports whether a row's delay may be that of an overload that has not shown yet.
func Unsure(r *sweep.Row) bool { return queues(r) && r.Steady == nil && !r.Scripted && !r.Episode }

// status sums up a row's notes for its line of a table. It is empty if there is nothing to say.
func status(r *sweep.Row) string {
	if r.Error != nil {
		return "error"
	}
	var marks []string
	for _, f := range r.Failures {
		mark := failureName(f.Property)
		if r.Runs > 1 {
			mark += fmt.Sprintf(" in %d of %d runs", f.Runs, r.Runs)
		}
		marks = append(marks, mark)
	}
	if len(r.Undecided) > 0 {
		marks = append(marks, "undecided")
	}
	switch {
	case r.Stopped != "" && r.Capacity != nil:
		marks = append(marks, "stopped")
	case r.StoppedAt != nil:
		marks = append(marks, fmt.Sprintf("stopped at tick %d", *r.StoppedAt))
	case r.Stopped != "":
		marks = append(marks, "stopped after "+words.Count(r.Runs, "run"))
	case r.Restless > 0:
		marks = append(marks, fmt.Sprintf("not at rest in %d of %d runs", r.Restless, r.Runs))
	case !queues(r) || r.Overloaded():
	case Unsure(r) || r.Capacity != nil && r.Capacity.Gap == nil:
		marks = append(marks, "too short to tell")
	case r.Steady == nil || r.HasIntervals() || r.Capacity != nil:
	case r.Runs == 1 && r.Arrivals == simulate.Periodic.String():
		marks = append(marks, "an interval needs --runs")
	default:
		marks = append(marks, "too few samples")
	}
	if r.Overloaded() && r.Capacity == nil {
		marks = append(marks, "overloaded")
	} else if r.Overloaded() && r.Stopped == "" {
		marks = append(marks, "too short to tell")
	}
	if r.Imprecise() && len(marks) == 0 {
		marks = append(marks, "imprecise")
	}
	return strings.Join(marks, "; ")
}
