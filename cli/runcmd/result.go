package runcmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"dq/cli/internal/command"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/live"
	"dq/model"
)

// A runSummary is dq-run's JSON.
type runSummary struct {
	Protocol      string        `json:"protocol"`
	Ended         string        `json:"ended"`
	Deliveries    int64         `json:"deliveries"`
	Dropped       int64         `json:"dropped"`
	SetAside      int64         `json:"set_aside"`
	Transmissions *int64        `json:"transmissions,omitempty"`
	Seconds       float64       `json:"seconds"`
	Restarted     bool          `json:"restarted,omitempty"`
	Operations    engine.Record `json:"operations,omitempty"` // an operationSummary for each name
	Held          []string      `json:"held,omitempty"`
	Unchecked     []string      `json:"unchecked,omitempty"`
	Undecided     []string      `json:"undecided,omitempty"`
	Nodes         engine.Record `json:"nodes"`
	Monitors      engine.Record `json:"monitors,omitempty"`
	*invariants.Violation
}

// An operationSummary has its latencies in seconds, or null if none was answered.
type operationSummary struct {
	Count     int64    `json:"count"`
	Abandoned int64    `json:"abandoned"`
	Mean      *float64 `json:"mean"`
	P50       *float64 `json:"p50"`
	P99       *float64 `json:"p99"`
	Max       *float64 `json:"max"`
}

// ending names how a run ended, for JSON and for people, and gives the command's outcome.
func ending(result *live.Result) (word, headline string, outcome error) {
	switch stopped := result.Stopped; {
	case result.Violation != nil && stopped != nil:
		return "violated", "Violated " + result.Violation.Property, command.WithCode(command.ExitViolated, stopped)
	case result.Violation != nil:
		return "violated", "Violated " + result.Violation.Property, command.ExitViolated
	case stopped == nil:
		return "rest", "At rest", nil
	case errors.Is(stopped, live.ErrServed):
		return "served", "Every request served", nil
	case errors.Is(stopped, live.ErrDeliveries):
		return "deliveries", "Stopped by --deliveries", nil
	case errors.Is(stopped, command.ErrTimeout):
		return "timeout", "Stopped by --timeout", nil
	case errors.Is(stopped, command.ErrInterrupted):
		return "interrupted", "Interrupted", command.ExitStopped
	case errors.Is(stopped, live.ErrBacklog):
		return "backlog", "Stopped early", command.WithCode(command.ExitStopped, fmt.Errorf("%w; --backlog sets the limit", stopped))
	case errors.Is(stopped, live.ErrBroker):
		return "broker", "Stopped early", command.WithCode(command.ExitStopped, stopped)
	case errors.Is(stopped, live.ErrTraceFull):
		return "trace-full", "Stopped early", command.WithCode(command.ExitStopped, stopped)
	}
	return "failed", "Stopped early", result.Stopped
}

// finite replaces, in a plain value, the floats that JSON lacks with their names.
func finite(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return fmt.Sprint(v)
		}
	case []any:
		for i := range v {
			v[i] = finite(v[i])
		}
	case engine.Record:
		for i := range v {
			v[i].Value = finite(v[i].Value)
		}
	}
	return value
}

func (r *realRun) print(m *model.Model, result *live.Result) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = engine.NewBug("the showing of the final variables", cause)
		}
	}()
	word, headline, outcome := ending(result)
	if outcome == nil && len(result.Undecided) > 0 {
		outcome = command.ExitStopped
	}
	if !r.json {
		r.printHeadline(m, result, headline)
		r.printLatencies(result.Latencies)
		r.printNodes(m, slices.Concat(result.Nodes, result.Monitors))
		if len(result.Held) > 0 {
			r.Printf("Held in this run: %s.\n", words.Printable(strings.Join(result.Held, ", ")))
		}
		return outcome
	}
	return cmp.Or(r.PrintJSON(summarize(m, result, word)), outcome)
}

// uncheckedWarning says that an exit code of 0 does not vouch for every property.
func uncheckedWarning(m *model.Model, result *live.Result) live.Entry {
	why := "the run did not come to rest"
	switch {
	case len(result.Nodes) < m.Hosts:
		why = "this process has only some nodes; dq-check --replay checks the traces of all"
	case result.Resumed && result.Stopped == nil:
		why = "this process did not see the run's beginning; dq-check --replay checks its trace"
	case result.Resumed:
		why = "this process saw neither the run's beginning nor its rest"
	}
	return live.Entry{Level: live.Warning, Text: fmt.Sprintf("did not check %s, since %s", words.And(result.Unchecked), why)}
}

func summarize(m *model.Model, result *live.Result, ended string) runSummary {
	variables := func(nodes []*engine.Node) (all engine.Record) {
		for _, n := range nodes {
			all = append(all, engine.Variable{Name: m.HostName(n.ID), Value: finite(engine.Record(n.Variables()))})
		}
		return all
	}
	s := runSummary{
		Protocol: m.Name, Ended: ended, Deliveries: result.Deliveries, Dropped: result.Dropped, SetAside: result.SetAside,
		Seconds: result.Elapsed.Seconds(), Restarted: result.Resumed, Held: result.Held, Unchecked: result.Unchecked, Undecided: result.Undecided,
		Nodes: variables(result.Nodes), Monitors: variables(result.Monitors), Violation: result.Violation,
	}
	if m.Lock {
		s.Transmissions = &result.Transmissions
	}
	for _, l := range result.Latencies {
		o := operationSummary{Count: l.Answered, Abandoned: l.Abandoned}
		if l.Answered > 0 {
			o.Mean, o.P50, o.P99, o.Max = new(l.Mean.Seconds()), new(l.P50.Seconds()), new(l.P99.Seconds()), new(l.Max.Seconds())
		}
		s.Operations = append(s.Operations, engine.Variable{Name: l.Name, Value: o})
	}
	return s
}

func (r *realRun) printHeadline(m *model.Model, result *live.Result, headline string) {
	counts := []string{countDeliveries(result.Deliveries)}
	if result.Dropped > 0 {
		counts[0] += fmt.Sprintf(" (%s dropped)", words.Commas(result.Dropped))
	}
	if m.Lock {
		counts = append(counts, words.Count(result.Transmissions, "transmission"))
	}
	headline += " after " + words.And(counts)
	if result.Resumed {
		headline += " since the restart"
	}
	if v := result.Violation; v == nil {
		r.Printf("%s.\n", words.Printable(headline))
	} else {
		r.Printf("%s: %s.\n", words.Printable(headline), words.Printable(v.Text))
		if v.History != nil {
			r.Printf("%s", v.History.Timeline(m.HostName))
		}
		for _, also := range v.Also {
			r.Printf("Also violated %s: %s.\n", words.Printable(also.Property), words.Printable(also.Text))
		}
	}
	for _, sentence := range result.Undecided {
		r.Printf("%s.\n", words.Printable(sentence))
	}
	if result.SetAside > 0 {
		r.Printf("Set aside in queue %s: %s.\n", live.AsideQueue, words.Count(result.SetAside, "message"))
	}
}

func (r *realRun) printLatencies(latencies []live.Latency) {
	if len(latencies) == 0 {
		return
	}
	rows := []string{"operation\tanswered\tabandoned\tmean\tp50\tp99\tmax"}
	for _, l := range latencies {
		cells := []string{words.Printable(l.Name), words.Commas(l.Answered), words.Commas(l.Abandoned)}
		for _, d := range []time.Duration{l.Mean, l.P50, l.P99, l.Max} {
			if l.Answered == 0 {
				cells = append(cells, "-")
			} else {
				cells = append(cells, threeDigits(d).String())
			}
		}
		rows = append(rows, strings.Join(cells, "\t"))
	}
	r.PrintColumns(rows)
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// shortened cuts the values that would fill a screen. JSON has them whole.
func shortened(variables engine.Record) engine.Record {
	const mostLetters = 500
	for i, v := range variables {
		if text := engine.Format(v.Value); utf8.RuneCountInString(text) > mostLetters {
			variables[i].Value = engine.Symbol(fmt.Sprintf("%.*s... (--json has it all)", mostLetters/2, text))
		}
	}
	return variables
}

func (r *realRun) printNodes(m *model.Model, nodes []*engine.Node) {
	var rows []string
	for _, n := range nodes {
		text := engine.Format(shortened(n.Variables()))
		if n.Phase != engine.Idle {
			text += ", " + n.Phase.String()
		}
		rows = append(rows, "  "+words.Printable(m.HostName(n.ID))+"\t"+words.Printable(text))
	}
	r.PrintColumns(rows)
}
