package simtext

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"dq/internal/words"
	"dq/simulate/stats"
	"dq/simulate/sweep"
)

// A Line is one line of a table. A row has one, or with operations one per name and a last for them all.
type Line struct {
	*sweep.Row
	// Operation is a name, "all" or empty. Figures are its own, and have no values if it is empty.
	Operation string
	Figures   *sweep.OperationRow
	// Last says that this line of the row has the figures of the row as a whole.
	Last bool
}

// Lines returns those of some rows.
func Lines(rows ...*sweep.Row) (lines []Line) {
	for _, r := range rows {
		for _, name := range slices.Sorted(maps.Keys(r.Operations)) {
			lines = append(lines, Line{r, name, r.Operations[name], len(r.Operations) == 1})
		}
		if len(r.Operations) == 0 {
			lines = append(lines, Line{r, "", new(sweep.OperationRow), true})
		} else if len(r.Operations) > 1 {
			lines = append(lines, Line{r, "all", r.AllOperations, true})
		}
	}
	return lines
}

// A Figure picks one figure of a line.
type Figure func(Line) stats.Summary

// The figures that tables and charts share.

// Delay is a lock's.
func Delay(l Line) stats.Summary { return l.Delay }

// Responsiveness is a lock's.
func Responsiveness(l Line) stats.Summary { return l.Responsiveness }

// SyncDelay is a lock's.
func SyncDelay(l Line) stats.Summary { return l.SyncDelay }

// Latency is an operation's.
func Latency(l Line) stats.Summary { return l.Figures.Latency }

// Outage is an operation's.
func Outage(l Line) stats.Summary { return l.Figures.Outage }

// Throughput is an operation's answers per 1,000 ticks.
func Throughput(l Line) stats.Summary { return stats.Summary{Mean: times(l.Figures.Throughput, 1000)} }

// Abandoned is the percentage of an operation's calls that were.
func Abandoned(l Line) stats.Summary { return stats.Summary{Mean: times(l.Figures.Abandoned, 100)} }

// Rest is the tick at which a model comes to rest.
func Rest(l Line) stats.Summary {
	if l.Rest == nil {
		return stats.Summary{}
	}
	return *l.Rest
}

// MessagesPerRun is the mean number.
func MessagesPerRun(l Line) stats.Summary {
	if l.Runs == 0 {
		return stats.Summary{}
	}
	return stats.Summary{Mean: new(float64(l.Messages) / float64(l.Runs))}
}

// Lost is the percentage of the messages that were.
func Lost(l Line) stats.Summary {
	if l.Messages == 0 || l.Lock && len(l.Failures) > 0 {
		return stats.Summary{}
	}
	return stats.Summary{Mean: new(100 * float64(l.Lost) / float64(l.Messages))}
}

func times(x *float64, factor float64) *float64 {
	if x == nil {
		return nil
	}
	return new(*x * factor)
}

// A column of a table. Its cell is empty for a figure that is unknown.
type column struct {
	title string
	cell  func(Line) string
}

func axisColumn(a Axis) column {
	return column{a.Name, func(l Line) string {
		if l.Hosts == 0 { // its file could not be read
			return ""
		}
		return a.Text(l.Row)
	}}
}

// ofRow is a column of a figure that belongs to a whole row.
func ofRow(title string, cell func(*sweep.Row) string) column {
	return column{title, func(l Line) string {
		if !l.Last {
			return ""
		}
		return cell(l.Row)
	}}
}

func mean(title string, of Figure, decimals int) column {
	return column{title, func(l Line) string { return fixed(of(l).Mean, decimals) }}
}

func summary(title string, of Figure) []column {
	return []column{
		mean(title, of, 1),
		{"±95%", func(l Line) string { return halfWidth(of(l)) }},
		{"p50", func(l Line) string { return whole(of(l).P50) }},
		{"p99", func(l Line) string { return whole(of(l).P99) }},
	}
}

func fixed(x *float64, decimals int) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', decimals, 64)
}

func whole(n *int64) string {
	if n == nil {
		return ""
	}
	return count(*n)
}

func halfWidth(s stats.Summary) string {
	if s.High == nil {
		return ""
	}
	if half := *s.High - *s.Mean; half < 0.095 {
		return fmt.Sprintf("%.2f", half)
	}
	return fmt.Sprintf("%.1f", *s.High-*s.Mean)
}

func perThousandTicks(rate *float64) string {
	if rate == nil {
		return ""
	}
	return fmt.Sprintf("%.4g", *rate*1000)
}

// Kinds of row. One may be both a lock and a service.

// IsLock reports whether a row's model has a critical section.
func IsLock(r *sweep.Row) bool { return r.Lock }

// IsService reports whether a row has operations.
func IsService(r *sweep.Row) bool { return r.Operations != nil }

// Rests reports whether a row's result is the tick of rest.
func Rests(r *sweep.Row) bool { return r.Rest != nil && !IsService(r) }

// tableColumns are those that people read. The first and last are text, and the others are aligned as numbers.
func tableColumns(rows []*sweep.Row) []column {
	some := func(test func(*sweep.Row) bool) bool { return slices.ContainsFunc(rows, test) }
	columns := []column{{"protocol", func(l Line) string { return l.Protocol }}, axisColumn(axes[0])}
	for _, a := range Swept(rows) {
		if a.Name != "N" && a.Name != "cost" {
			columns = append(columns, axisColumn(a))
		}
	}
	if rows[0].Precision > 0 {
		columns = append(columns, column{"runs", func(l Line) string { return count(l.Runs) }})
	}
	if some(func(r *sweep.Row) bool { return r.Capacity != nil }) {
		columns = append(columns, capacityColumns(some(IsLock))...)
	} else {
		columns = append(columns, figureColumns(some)...)
	}
	return append(columns, column{"cost", func(l Line) string { return l.Cost }}, ofRow("note", status))
}

func capacityColumns(lock bool) []column {
	columns := []column{
		ofRow("events/1000 ticks", func(r *sweep.Row) string { return perThousandTicks(capacity(r).Rate) }),
		ofRow("gap", func(r *sweep.Row) string { return whole(capacity(r).Gap) }),
		ofRow("overloaded at", func(r *sweep.Row) string { return perThousandTicks(capacity(r).OverloadRate) }),
		ofRow("gap", func(r *sweep.Row) string { return whole(capacity(r).OverloadGap) }),
	}
	if lock {
		return append(columns, ofRow("msgs/entry", func(r *sweep.Row) string { return fixed(r.MessagesPerEntry, 1) }))
	}
	return append(columns, mean("latency", Latency, 1))
}

func figureColumns(some func(func(*sweep.Row) bool) bool) (columns []column) {
	if some(IsLock) {
		columns = append(summary("delay", Delay), mean("response", Responsiveness, 1), mean("sync", SyncDelay, 1),
			ofRow("msgs/entry", func(r *sweep.Row) string { return fixed(r.MessagesPerEntry, 1) }),
			ofRow("backlog", func(r *sweep.Row) string { return fixed(r.Backlog, 1) }),
			ofRow("unserved", func(r *sweep.Row) string { return fixed(r.Unserved, 0) }))
	}
	if some(IsService) {
		columns = append(append(columns, column{"operation", func(l Line) string { return l.Operation }}), summary("latency", Latency)...)
		columns = append(columns, column{"delay", func(l Line) string { return fixed(l.Figures.Delay.Mean, 1) }},
			column{"ops/1000 ticks", func(l Line) string { return perThousandTicks(l.Figures.Throughput) }}, mean("abandoned %", Abandoned, 2))
		if some(func(r *sweep.Row) bool { return r.Runs > 1 }) {
			columns = append(columns,
				column{"outage p50", func(l Line) string { return whole(Outage(l).P50) }},
				column{"outage p99", func(l Line) string { return whole(Outage(l).P99) }})
		} else {
			columns = append(columns, mean("outage", Outage, 0))
		}
	}
	if some(Rests) {
		columns = append(append(columns, summary("rest", Rest)...), mean("msgs/run", MessagesPerRun, 1))
	}
	if some(func(r *sweep.Row) bool { return r.Inbox > 0 }) {
		columns = append(columns, mean("lost %", Lost, 2))
	}
	return columns
}

func capacity(r *sweep.Row) sweep.Capacity {
	if r.Capacity == nil {
		return sweep.Capacity{}
	}
	return *r.Capacity
}

// Kinds lists the messages per entry of each kind.
func Kinds(r *sweep.Row, decimals int) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(r.KindsPerEntry)) {
		parts = append(parts, kind+" "+fixed(new(r.KindsPerEntry[kind]), decimals))
	}
	return strings.Join(parts, ", ")
}

// cells returns the titles, and then the cells of each line.
func cells(columns []column, lines []Line) [][]string {
	all := make([][]string, len(lines)+1)
	for _, c := range columns {
		all[0] = append(all[0], c.title)
		for i, l := range lines {
			all[i+1] = append(all[i+1], c.cell(l))
		}
	}
	return all
}

// Table returns the lines of at least one row, and their cells for people after the titles.
// An unknown figure is a dash. The last column is the note.
func Table(rows []*sweep.Row) (lines []Line, table [][]string) {
	lines = slices.DeleteFunc(Lines(rows...), func(l Line) bool { return l.Capacity != nil && !l.Last })
	table = cells(tableColumns(rows), lines)
	for _, line := range table {
		for i, cell := range line {
			line[i] = words.Printable(cell)
			if cell == "" && i < len(line)-1 {
				line[i] = "-"
			}
		}
	}
	return lines, table
}

// WriteTable writes at least one row as an aligned table.
func WriteTable(w io.Writer, rows []*sweep.Row) error {
	_, lines := Table(rows)
	last := len(lines[0]) - 1
	if !slices.ContainsFunc(lines[1:], func(line []string) bool { return line[last] != "" }) {
		lines[0][last] = ""
	}
	widths := make([]int, last)
	for _, line := range lines {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(line[i]))
		}
	}
	out := bufio.NewWriter(w)
	for _, line := range lines {
		text := fmt.Sprintf("%-*s", widths[0], line[0])
		for i := 1; i < last; i++ {
			text += fmt.Sprintf("  %*s", widths[i], line[i])
		}
		_, _ = fmt.Fprintln(out, strings.TrimRight(text+"  "+line[last], " ")) // Flush reports it
	}
	return out.Flush()
}
