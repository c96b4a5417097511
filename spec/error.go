package spec

import (
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"dq/internal/words"
	"dq/spec/internal/script"
)

// An Error is a mistake at a place in a file, found on loading it or in a step.
type Error struct {
	File         string
	Line, Column int // from 1; 0 if the mistake is in the file as a whole
	Message      string
	Source       string // the line
}

// Error shows the place, the message, and the line with a mark under the column.
func (e *Error) Error() string {
	const margin = 80 // letters shown on either side of the mark
	message := words.Printable(e.Message)
	if e.Line == 0 {
		return e.File + ": " + message
	}
	line := []rune(strings.ReplaceAll(e.Source, "\t", "→"))
	mark := min(e.Column-1, len(line))
	before := words.Printable(string(line[max(mark-margin, 0):mark]))
	after := words.Printable(string(line[mark:min(mark+margin, len(line))]))
	gutter := fmt.Sprintf("%5d | ", e.Line)
	return fmt.Sprintf("%s:%d:%d: %s\n%s%s%s\n%*s%*s", e.File, e.Line, e.Column, message,
		gutter, before, after, len(gutter), "| ", len([]rune(before))+1, "^")
}

func (d *document) errorAt(line, column int, message string) *Error {
	line = min(max(line, 1), len(d.lines))
	return &Error{d.name, line, max(column, 1), message, d.lines[line-1]}
}

func (d *document) failf(n *yaml.Node, format string, args ...any) {
	panic(d.errorAt(n.Line, n.Column, fmt.Sprintf(format, args...)))
}

// source returns a scalar as code.
func (d *document) source(n *yaml.Node) *script.Source {
	if n.Kind != yaml.ScalarNode {
		d.failf(n, "this must be code, and YAML reads it as %s; put it in quotes, or on the lines under a |", describe(n))
	}
	if isEmpty(n) {
		d.failf(n, "code is missing here")
	}
	return d.excerpt(n, 0, len(n.Value))
}

// statements returns a scalar as code in which the ends of lines matter. Only under a | does YAML keep them.
func (d *document) statements(n *yaml.Node) *script.Source {
	const joined = "YAML joins these lines into one; put them under a |"
	source := d.source(n)
	code := strings.TrimSpace(n.Value)
	first, _ := d.locate(n, strings.Index(n.Value, code))
	last, _ := d.locate(n, len(n.Value))
	if n.Style&yaml.LiteralStyle == 0 && last-first > strings.Count(code, "\n") {
		if n.Style&yaml.FoldedStyle != 0 { // a comment or a return would swallow the next line
			d.failf(n, "%s in place of the >", joined)
		}
		source.Advice = " (" + joined + ")"
	}
	return source
}

// excerpt returns part of a scalar as code.
func (d *document) excerpt(n *yaml.Node, start, end int) *script.Source {
	return &script.Source{Text: n.Value[start:end], Mistake: func(offset int, message string) error {
		line, column := d.locate(n, start+offset)
		return d.errorAt(line, column, message)
	}}
}

// site is the place of a node, for mistakes at run time.
func (d *document) site(n *yaml.Node) *script.Site {
	return (&script.Source{Mistake: func(_ int, message string) error { return d.errorAt(n.Line, n.Column, message) }}).Start()
}

// locate finds a byte of a scalar's value in the file. Quotes, indentation and
// folding only add to the value or change its spaces, so its other letters come
// in the same order in both.
func (d *document) locate(n *yaml.Node, offset int) (line, column int) {
	line, column = min(n.Line, len(d.lines)), n.Column-1
	letters := []rune(d.lines[line-1])
	if n.Anchor != "" {
		column += len([]rune(n.Anchor)) + 1
	}
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		column++
	} else if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		column = len(letters)
	}
	for i, r := range n.Value {
		if unicode.IsSpace(r) {
			if i >= offset && (r == '\n' || i > offset) {
				break
			}
			continue
		}
		for ; column >= len(letters) || letters[column] != r; column++ {
			if column >= len(letters) {
				if line == len(d.lines) { // it was written as an escape
					return n.Line, n.Column
				}
				letters, line, column = []rune(d.lines[line]), line+1, -1
			}
		}
		if i >= offset {
			break
		}
		column++
	}
	return line, column + 1
}
