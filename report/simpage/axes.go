// Package simpage presents the rows of a sweep: as a table, as CSV, and as a page of charts.
package simpage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/simulate/sweep"
)

// An axis is a setting that can be swept.
type axis struct {
	name, title string
	value       func(*sweep.Row) float64
}

var axes = []axis{
	{"N", "hosts", func(r *sweep.Row) float64 { return float64(r.Hosts) }},
	{"gap", "longest gap between events (ticks)", func(r *sweep.Row) float64 { return float64(r.Gap) }},
	{"hold", "hold (ticks)", func(r *sweep.Row) float64 { return float64(r.Hold) }},
	{"latency", "latency (ticks)", func(r *sweep.Row) float64 { return float64(r.Latency) }},
	{"loss", "chance of loss", func(r *sweep.Row) float64 { return r.Loss }},
}

func (a axis) text(r *sweep.Row) string { return plain(a.value(r)) }

func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// swept returns the axes on which the rows differ. The gap that a search found is not one.
func swept(rows []*sweep.Row) []axis {
	return slices.DeleteFunc(slices.Clone(axes), func(a axis) bool {
		return a.name == "gap" && rows[0].Capacity != nil ||
			!slices.ContainsFunc(rows, func(r *sweep.Row) bool { return a.value(r) != a.value(rows[0]) })
	})
}

// Labeller returns a function that names a row by what sets it apart from the
// others, such as "maekawa, N=4". A lone row has no name.
func Labeller(rows []*sweep.Row) func(*sweep.Row) string {
	if len(rows) == 0 {
		return nil
	}
	return labeller(slices.ContainsFunc(rows, func(r *sweep.Row) bool { return r.Protocol != rows[0].Protocol }), swept(rows))
}

func labeller(protocol bool, by []axis) func(*sweep.Row) string {
	return func(r *sweep.Row) string {
		var parts []string
		if protocol {
			parts = append(parts, r.Protocol)
		}
		for _, a := range by {
			parts = append(parts, a.name+"="+a.text(r))
		}
		return strings.Join(parts, ", ")
	}
}

// FailureName says what went wrong when a property failed.
func FailureName(property string) string {
	switch property {
	case engine.MutualExclusion:
		return "collision"
	case engine.Deadlock, engine.Starvation:
		return property
	}
	return property + " failed"
}

// unsure reports whether a row's delay may be that of an overload that has not shown yet.
func unsure(r *sweep.Row) bool {
	return r.Lock && r.Steady == nil && !r.Scripted && len(r.Failures) == 0
}

// status says what a reader must know before trusting a row's figures. It is empty if nothing.
func status(r *sweep.Row) string {
	var marks []string
	for _, f := range r.Failures {
		mark := FailureName(f.Property)
		if r.Runs > 1 {
			mark += fmt.Sprintf(" in %d of %d runs", f.Runs, r.Runs)
		}
		marks = append(marks, mark)
	}
	switch {
	case r.Stopped != "" && r.Capacity != nil:
		marks = append(marks, "stopped")
	case r.Stopped != "":
		mark := "stopped after " + words.Count(r.Runs, "run")
		if r.StoppedAt != nil {
			mark = fmt.Sprintf("stopped at tick %d", *r.StoppedAt)
		}
		if marks = append(marks, mark); r.Overloaded() {
			marks = append(marks, "overloaded")
		}
	case !r.Lock:
		if r.Restless > 0 {
			marks = append(marks, fmt.Sprintf("not at rest in %d of %d runs", r.Restless, r.Runs))
		}
	case len(r.Failures) > 0:
	case unsure(r) || r.Capacity != nil && r.Capacity.Gap == nil:
		marks = append(marks, "too short to tell")
	case r.Overloaded():
		marks = append(marks, "overloaded")
	case r.Steady != nil && r.Delay.High == nil && r.Capacity == nil:
		marks = append(marks, "too few samples")
	}
	if r.Imprecise() && len(marks) == 0 {
		marks = append(marks, "imprecise")
	}
	return strings.Join(marks, "; ")
}
