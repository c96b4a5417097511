// Package script runs the Python in a protocol file.
//
// Starlark supplies the parser, and its syntax tree is turned into closures here. The
// values are this package's own: they follow Python where Starlark's do not, count the
// work and the memory that they take, and keep dicts and sets in order. A mistake, at
// compile time or run time, is a panic with the error that the [Source] makes.
package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/syntax"

	"dq/internal/words"
)

// MaxSource is the most bytes in one piece of code.
const MaxSource = 1 << 17

// A Source is a piece of code.
type Source struct {
	Text string
	// Mistake makes the error for a byte offset in Text.
	Mistake func(offset int, message string) error
	// Advice ends the message of any mistake of syntax.
	Advice string

	parsed  string // Text, rewritten
	origins []int  // for each byte of parsed, its offset in Text
}

// A Site is a place in a Source. With no position, it is the start.
type Site struct {
	source   *Source
	position syntax.Position
}

// Start is the place where the source begins.
func (s *Source) Start() *Site { return &Site{source: s} }

// Failf reports a mistake here.
func (s *Site) Failf(format string, args ...any) {
	panic(s.source.Mistake(s.offset(), fmt.Sprintf(format, args...)))
}

func (s *Site) offset() int {
	if !s.position.IsValid() {
		return 0
	}
	rest := s.source.parsed
	for range s.position.Line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range s.position.Col - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return s.source.origins[len(s.source.parsed)-len(rest)]
}

func (s *Source) statements() []syntax.Stmt {
	s.rewrite(false)
	file, err := new(syntax.FileOptions).Parse("", s.parsed, 0)
	s.check(err)
	return file.Stmts
}

func (s *Source) expression() syntax.Expr {
	s.rewrite(true)
	e, err := new(syntax.FileOptions).ParseExpr("", s.parsed, 0)
	s.check(err)
	return e
}

// CheckExpression reports any mistake of syntax, were the source an expression.
func (s *Source) CheckExpression() { s.expression() }

func (s *Source) check(err error) {
	if err == nil {
		return
	}
	mistake := syntax.Error{Msg: err.Error()}
	errors.As(err, &mistake)
	text := strings.NewReplacer("primary expression", "a value", "got ", "found ", ", want ", ", expected ").Replace(mistake.Msg)
	(&Site{s, mistake.Pos}).Failf("syntax error: %s%s", text, s.Advice)
}

// Suggest returns the end of a message about an unknown name: the likeliest of
// the known ones, or else a list of them.
func Suggest(name string, known []string) string {
	const listed = 14
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	if best := Nearest(name, known); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(known) == 0 {
		return "; there are none"
	}
	if len(known) > listed {
		known = append(known[:listed], "…")
	}
	return "; choose from " + strings.Join(known, ", ")
}

// Nearest returns the known name that is a slip or two away from another, or "".
func Nearest(name string, known []string) string {
	const longest = 100 // comparing is quadratic
	if len(name) > longest {
		return ""
	}
	return words.Nearest(name, slices.Sorted(slices.Values(known)))
}
