package simulate

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dq/internal/engine"
)

// The limits of an event file.
const (
	MaxEvents    = 50_000_000
	maxLineBytes = 64 << 10
	// maxPreamble is how many lines of titles may stand above the header.
	maxPreamble = 100
)

// ReadScript reads an event file: a table with the columns tick and host, in any
// order of rows, with or without a header. An error names its line.
func ReadScript(r io.Reader) (*Script, error) {
	lines := bufio.NewScanner(transform.NewReader(r, xunicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(splitLines)
	t := table{script: &Script{ticks: map[int][]int64{}, lines: map[int]int{}}}
	for lines.Scan() {
		t.line++
		if err := t.read(lines.Text()); err != nil {
			return nil, err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: it is longer than %d bytes", t.line+1, maxLineBytes)
	case err != nil:
		return nil, err
	case t.unread != nil:
		return nil, t.unread
	case t.events == 0:
		return nil, errors.New("it has no events")
	}
	t.script.sort()
	return t.script, nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch i := slices.IndexFunc(data, func(b byte) bool { return b == '\n' || b == '\r' }); {
	case i < 0 || i+1 == len(data) || data[i] == '\n' || data[i+1] == '\n':
		return bufio.ScanLines(data, atEOF)
	default:
		return i + 1, data[:i], nil
	}
}

// A table is an event file, as far as it has been read.
type table struct {
	script       *Script
	line, events int
	// The header, or else the first row, settles these.
	separator  rune
	columns    int
	tick, host int
	hasHeader  bool
	// unread is the error of the first line that is no row, in case no header follows to make it a title.
	unread error
}

// separators are tried in this order. A space stands for any run of white space.
const separators = "\t;|, "

func (t *table) read(line string) error {
	text := strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators+`"`+"\x1a", r) })
	if text == "" {
		return nil
	}
	// A spreadsheet's #N/A is no comment, but a row that cannot be read.
	comment, isComment := strings.CutPrefix(line, "#")
	isComment = isComment && (comment == "" || comment[0] == ' ' || comment[0] == '#')
	switch {
	case t.separator == 0 && t.readHeader(comment), isComment:
		return nil
	case t.separator == 0:
		return t.readFirst(line)
	}
	cells := split(line, t.separator)
	if t.hasHeader && t.isHeader(cells) {
		return nil
	}
	return t.named(t.readRow(cells))
}

func (t *table) named(err error) error {
	if err != nil {
		return fmt.Errorf("line %d: %w", t.line, err)
	}
	return nil
}

// readFirst reads a line that is no header, when none has come yet.
func (t *table) readFirst(line string) error {
	separator := ' '
	if i := strings.IndexFunc(separators, func(r rune) bool { return len(split(line, r)) > 1 }); i >= 0 {
		separator = rune(separators[i])
	}
	cells := split(line, separator)
	if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !number.MatchString(cell) }) {
		if t.unread == nil {
			t.unread = t.named(fmt.Errorf("%.40q is neither a tick and a host, nor a header with the columns tick and host", line))
		}
		mistypedRow := len(cells) == 2 && number.MatchString(cells[0])
		if t.line <= maxPreamble && !mistypedRow {
			return nil
		}
	}
	if t.unread != nil {
		return t.unread
	}
	t.separator, t.columns, t.tick, t.host = separator, 2, 0, 1
	return t.named(t.readRow(cells))
}

func (t *table) readHeader(line string) bool {
	for _, separator := range separators {
		cells := split(line, separator)
		tick, host := column(cells, "tick"), column(cells, "host")
		// Among spaces the two words could be part of a title.
		if tick >= 0 && host >= 0 && (separator != ' ' || len(cells) == 2) {
			t.separator, t.columns, t.tick, t.host, t.hasHeader, t.unread = separator, len(cells), tick, host, true, nil
			return true
		}
	}
	return false
}

func (t *table) isHeader(cells []string) bool {
	return max(t.tick, t.host) < len(cells) && isNamed(cells[t.tick], "tick") && isNamed(cells[t.host], "host")
}

// column is the place of the one cell with a name, or -1.
func column(cells []string, name string) int {
	named := func(cell string) bool { return isNamed(cell, name) }
	if i := slices.IndexFunc(cells, named); i >= 0 && !slices.ContainsFunc(cells[i+1:], named) {
		return i
	}
	return -1
}

func isNamed(cell, name string) bool {
	return strings.EqualFold(cell, name) || strings.EqualFold(cell, name+"s")
}

func split(line string, separator rune) []string {
	if separator == ' ' {
		return strings.Fields(strings.ReplaceAll(line, `"`, ""))
	}
	cells := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		if quoted, err := r.Read(); err == nil {
			cells = quoted
		}
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

func (t *table) readRow(cells []string) error {
	for len(cells) > t.columns && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > t.columns || len(cells) <= max(t.tick, t.host) {
		return fmt.Errorf("it should have %d columns, and has %d", t.columns, len(cells))
	}
	tick, err := wholeNumber("tick", cells[t.tick], MaxTicks)
	if err != nil {
		return err
	}
	id, err := wholeNumber("host", cells[t.host], engine.MaxHosts-1)
	if err != nil {
		return err
	}
	t.events++
	if t.events > MaxEvents {
		return fmt.Errorf("there are more than %d events", MaxEvents)
	}
	ticks := t.script.ticks[int(id)]
	if ticks == nil {
		t.script.lines[int(id)] = t.line
	}
	t.script.ticks[int(id)] = append(ticks, tick)
	return nil
}

var (
	number = regexp.MustCompile(`^[-+]?\d[\d_]*([.,]\d*)?([eE][-+]?\d{1,3})?$`)
	// ambiguous is one to some readers, and a thousand to others.
	ambiguous = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped has its digits in threes, in a way that can be read only so.
	grouped  = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3}){2,}|(\.\d{3}){2,}|([ '’\x{a0}\x{202f}]\d{3})+)$`)
	nonDigit = regexp.MustCompile(`\D`)
)

func wholeNumber(what, cell string, most int64) (int64, error) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil && n >= 0 && n <= most {
		return n, nil
	}
	digits := cell
	if grouped.MatchString(cell) {
		digits = nonDigit.ReplaceAllString(cell, "")
	}
	var n *big.Rat
	if number.MatchString(digits) {
		n, _ = new(big.Rat).SetString(strings.NewReplacer("_", "", ",", ".").Replace(digits))
	}
	switch {
	case cell == "":
		return 0, fmt.Errorf("the %s is missing", what)
	case ambiguous.MatchString(cell):
		return 0, fmt.Errorf("the %s %q could have a decimal or a thousands separator; write it with neither", what, cell)
	case n == nil || !n.IsInt():
		return 0, fmt.Errorf("the %s %.40q is not a whole number", what, cell)
	case n.Sign() < 0 || n.Cmp(big.NewRat(most, 1)) > 0:
		return 0, fmt.Errorf("the %s %.40s is not from 0 to %d", what, cell, most)
	}
	return n.Num().Int64(), nil
}
