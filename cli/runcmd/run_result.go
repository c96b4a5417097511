package runcmd

import (
	"errors"
	"fmt"
	"math"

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
	Nodes         engine.Record `json:"nodes"`
	*invariants.Violation
}

// ending names how a run ended, for JSON and for people, and gives the command's outcome.
func ending(result *live.Result) (word, headline string, outcome error) {
	switch stopped := result.Stopped; {
	case result.Violation != nil:
		return "violated", "Violated " + result.Violation.Property, command.ExitViolated
	case stopped == nil:
		return "rest", "At rest", nil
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
	s := runSummary{
		Protocol: m.Name, Ended: word, Deliveries: result.Deliveries, Dropped: result.Dropped, SetAside: result.SetAside,
		Seconds: result.Elapsed.Seconds(), Violation: result.Violation,
	}
	for _, n := range result.Nodes {
		s.Nodes = append(s.Nodes, engine.Variable{Name: m.HostName(n.ID), Value: engine.Record(n.Variables())})
	}
	if m.Lock {
		s.Transmissions = &result.Transmissions
	}
	if r.json {
		s.Nodes = finite(s.Nodes).(engine.Record)
		if err := r.PrintJSON(s); err != nil {
			return err
		}
		return outcome
	}
	counts := []string{countDeliveries(s.Deliveries)}
	if s.Dropped > 0 {
		counts[0] += fmt.Sprintf(" (%s dropped)", words.Commas(s.Dropped))
	}
	if m.Lock {
		counts = append(counts, words.Count(result.Transmissions, "transmission"))
	}
	headline += " after " + words.And(counts)
	if v := result.Violation; v != nil {
		headline += ": " + v.Text
	}
	r.Printf("%s.\n", words.Printable(headline))
	if s.SetAside > 0 {
		r.Printf("Set aside in queue %s: %s.\n", live.AsideQueue, words.Count(s.SetAside, "message"))
	}
	var rows []string
	for i, n := range result.Nodes {
		text := engine.Format(s.Nodes[i].Value)
		if n.Phase != engine.Idle {
			text += ", " + n.Phase.String()
		}
		rows = append(rows, "  "+words.Printable(s.Nodes[i].Name)+"\t"+words.Printable(text))
	}
	r.PrintColumns(rows)
	return outcome
}
