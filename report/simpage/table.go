package simpage

import (
	"bufio"
	"encoding/csv"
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

// A column of a table. Cell returns "" for a figure that is unknown.
type column struct {
	title string
	cell  func(*sweep.Row) string
}

func fixed(x *float64, decimals int) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', decimals, 64)
}

func whole[T int | int64](n *T) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(int64(*n), 10)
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

// tableColumns are those that people read. The first and last are text, and the others numbers.
func tableColumns(rows []*sweep.Row) []column {
	columns := []column{{"protocol", func(r *sweep.Row) string { return r.Protocol }}, {"N", axes[0].text}}
	for _, a := range swept(rows) {
		if a.name != "N" {
			columns = append(columns, column{a.name, a.text})
		}
	}
	if rows[0].Precision > 0 {
		columns = append(columns, column{"runs", func(r *sweep.Row) string { return whole(&r.Runs) }})
	}
	if rows[0].Capacity != nil {
		columns = append(columns,
			column{"events/1000 ticks", func(r *sweep.Row) string { return perThousandTicks(r.Capacity.Rate) }},
			column{"gap", func(r *sweep.Row) string { return whole(r.Capacity.Gap) }},
			column{"overloaded at", func(r *sweep.Row) string { return perThousandTicks(r.Capacity.OverloadRate) }},
			column{"gap", func(r *sweep.Row) string { return whole(r.Capacity.OverloadGap) }},
			column{"msgs/entry", func(r *sweep.Row) string { return fixed(r.MessagesPerEntry, 1) }})
		return append(columns, column{"note", status})
	}
	summary := func(title string, of func(*sweep.Row) stats.Summary) []column {
		return []column{
			{title, func(r *sweep.Row) string { return fixed(of(r).Mean, 1) }},
			{"±95%", func(r *sweep.Row) string { return halfWidth(of(r)) }},
			{"p50", func(r *sweep.Row) string { return whole(of(r).P50) }},
			{"p99", func(r *sweep.Row) string { return whole(of(r).P99) }},
		}
	}
	if slices.ContainsFunc(rows, isLock) {
		columns = append(append(columns, summary("delay", delay)...),
			column{"response", func(r *sweep.Row) string { return fixed(r.Responsiveness.Mean, 1) }},
			column{"sync", func(r *sweep.Row) string { return fixed(r.SyncDelay.Mean, 1) }},
			column{"msgs/entry", func(r *sweep.Row) string { return fixed(r.MessagesPerEntry, 1) }},
			column{"backlog", func(r *sweep.Row) string { return fixed(r.Backlog, 1) }},
			column{"unserved", func(r *sweep.Row) string { return fixed(r.Unserved, 0) }})
	}
	if slices.ContainsFunc(rows, func(r *sweep.Row) bool { return !r.Lock }) {
		columns = append(append(columns, summary("rest", rest)...),
			column{"msgs/run", func(r *sweep.Row) string { return fixed(messagesPerRun(r), 1) }})
	}
	return append(columns, column{"note", status})
}

// kinds lists the messages an entry of each kind.
func kinds(r *sweep.Row, decimals int) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(r.KindsPerEntry)) {
		parts = append(parts, kind+" "+fixed(new(r.KindsPerEntry[kind]), decimals))
	}
	return strings.Join(parts, ", ")
}

func isLock(r *sweep.Row) bool                  { return r.Lock }
func delay(r *sweep.Row) stats.Summary          { return r.Delay }
func responsiveness(r *sweep.Row) stats.Summary { return r.Responsiveness }
func syncDelay(r *sweep.Row) stats.Summary      { return r.SyncDelay }
func messagesPerRun(r *sweep.Row) *float64      { return new(float64(r.Messages) / float64(r.Runs)) }

func rest(r *sweep.Row) stats.Summary {
	if r.Rest == nil {
		return stats.Summary{}
	}
	return *r.Rest
}

// cells returns the titles, and then a line for each row.
func cells(columns []column, rows []*sweep.Row) [][]string {
	lines := make([][]string, len(rows)+1)
	for _, c := range columns {
		lines[0] = append(lines[0], c.title)
		for i, r := range rows {
			lines[i+1] = append(lines[i+1], c.cell(r))
		}
	}
	return lines
}

// table is the cells for people, with a dash for an unknown figure.
func table(columns []column, rows []*sweep.Row) [][]string {
	lines := cells(columns, rows)
	for _, line := range lines {
		for i, cell := range line {
			if line[i] = words.Printable(cell); cell == "" && i < len(line)-1 {
				line[i] = "-"
			}
		}
	}
	return lines
}

// WriteTable writes at least one row as an aligned table.
func WriteTable(w io.Writer, rows []*sweep.Row) error {
	lines := table(tableColumns(rows), rows)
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

// WriteCSV writes at least one row, with every digit. The columns are always the same.
func WriteCSV(w io.Writer, rows []*sweep.Row) error {
	columns := []column{{"protocol", func(r *sweep.Row) string { return inert(r.Protocol) }}, {"hosts", axes[0].text}}
	for _, a := range axes[1:] {
		columns = append(columns, column{a.name, a.text})
	}
	columns = append(columns,
		column{"ticks", func(r *sweep.Row) string { return whole(&r.Ticks) }},
		column{"seed", func(r *sweep.Row) string { return strconv.FormatUint(r.Seed, 10) }},
		column{"runs", func(r *sweep.Row) string { return whole(&r.Runs) }},
		column{"steady", func(r *sweep.Row) string {
			if r.Steady == nil {
				return ""
			}
			return strconv.FormatBool(*r.Steady)
		}})
	for _, figure := range []struct {
		name string
		of   func(*sweep.Row) stats.Summary
	}{{"delay", delay}, {"responsiveness", responsiveness}, {"sync_delay", syncDelay}, {"rest", rest}} {
		name, of := figure.name, figure.of
		columns = append(columns,
			column{name + "_count", func(r *sweep.Row) string { return whole(new(of(r).Count)) }},
			column{name + "_mean", func(r *sweep.Row) string { return fixed(of(r).Mean, -1) }},
			column{name + "_low", func(r *sweep.Row) string { return fixed(of(r).Low, -1) }},
			column{name + "_high", func(r *sweep.Row) string { return fixed(of(r).High, -1) }},
			column{name + "_p50", func(r *sweep.Row) string { return whole(of(r).P50) }},
			column{name + "_p99", func(r *sweep.Row) string { return whole(of(r).P99) }})
	}
	columns = append(columns,
		column{"messages_per_entry", func(r *sweep.Row) string { return fixed(r.MessagesPerEntry, -1) }},
		column{"messages_per_entry_by_kind", func(r *sweep.Row) string { return inert(kinds(r, -1)) }},
		column{"backlog", func(r *sweep.Row) string { return fixed(r.Backlog, -1) }},
		column{"unserved", func(r *sweep.Row) string { return fixed(r.Unserved, -1) }},
		column{"capacity_rate", func(r *sweep.Row) string { return fixed(capacity(r).Rate, -1) }},
		column{"capacity_overload_rate", func(r *sweep.Row) string { return fixed(capacity(r).OverloadRate, -1) }},
		column{"note", func(r *sweep.Row) string { return inert(status(r)) }})
	return csv.NewWriter(w).WriteAll(cells(columns, rows))
}

func capacity(r *sweep.Row) sweep.Capacity {
	if r.Capacity == nil {
		return sweep.Capacity{}
	}
	return *r.Capacity
}

// inert keeps a spreadsheet from taking a model's text for a formula.
func inert(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
