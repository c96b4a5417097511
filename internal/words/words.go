// Package words puts lists and counts into English, and finds the name that a typing slip meant.
package words

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// And writes "a, b and c".
func And(items []string) string { return english.WordSeries(items, "and") }

// Or writes "a, b or c".
func Or(items []string) string { return english.WordSeries(items, "or") }

// Count writes "1 state" or "2,417 states".
func Count[T ~int | ~int64](n T, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// Printable spells out the characters that would break a line or drive a terminal.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Nearest returns the name that is a slip or two away from what was typed, or "".
func Nearest(typed string, names []string) string {
	from := []rune(strings.ToLower(typed))
	nearest, least := "", min(len(from)/3, 2)+1
	for _, name := range names {
		to := []rune(strings.ToLower(name))
		if max(len(from)-len(to), len(to)-len(from)) >= least {
			continue
		}
		if d := distance(from, to); d < least {
			nearest, least = name, d
		}
	}
	return nearest
}

// distance counts the letters added, dropped, changed or swapped between a and b.
func distance(a, b []rune) int {
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i + 1
		for j := range b {
			d := previous[j]
			if a[i] != b[j] {
				d = 1 + min(d, previous[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, twoBack[j-1]+1)
			}
			row[j+1] = d
		}
	}
	return row[len(b)]
}

// Commas writes a number as 1,973,016.
func Commas[T ~int | ~int64 | ~uint64](n T) string {
	if n < 0 {
		return humanize.Comma(int64(n))
	}
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
}

// Bytes writes a size as 1.5 GiB.
func Bytes(size int64) string { return humanize.IBytes(uint64(max(size, 0))) }
