// Package smt reads, writes and evaluates the part of SMT-LIB that the proofs
// use, and puts questions to Z3.
package smt

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// An Expr is an atom or, if Atom is empty, a list.
type Expr struct {
	Atom string
	List []Expr
}

// Atom returns a symbol or a numeral.
func Atom(text string) Expr { return Expr{Atom: text} }

// Apply returns the application of a function, which with no arguments is its name.
func Apply(function string, args ...Expr) Expr {
	if len(args) == 0 {
		return Atom(function)
	}
	return Expr{List: append([]Expr{Atom(function)}, args...)}
}

// Int returns an integer. SMT-LIB has no negative numerals.
func Int(n int) Expr {
	if n < 0 {
		return Apply("-", Int(-n))
	}
	return Atom(fmt.Sprint(n))
}

// And returns the conjunction of any number of formulas.
func And(formulas ...Expr) Expr {
	switch len(formulas) {
	case 0:
		return Atom("true")
	case 1:
		return formulas[0]
	}
	return Apply("and", formulas...)
}

// Split returns the function of an application and its arguments.
func (e Expr) Split() (function string, args []Expr) {
	if len(e.List) == 0 {
		return e.Atom, nil
	}
	return e.List[0].Atom, e.List[1:]
}

func (e Expr) String() string {
	if e.Atom != "" {
		return e.Atom
	}
	items := make([]string, len(e.List))
	for i, item := range e.List {
		items[i] = item.String()
	}
	return "(" + strings.Join(items, " ") + ")"
}

// Rename returns a copy with every atom replaced as rename says.
func (e Expr) Rename(rename func(atom string) string) Expr {
	if e.Atom != "" {
		return Atom(rename(e.Atom))
	}
	items := make([]Expr, len(e.List))
	for i, item := range e.List {
		items[i] = item.Rename(rename)
	}
	return Expr{List: items}
}

func (e Expr) eachAtom(visit func(string)) {
	if e.Atom != "" {
		visit(e.Atom)
	}
	for _, item := range e.List {
		item.eachAtom(visit)
	}
}

var token = regexp.MustCompile(`;[^\n]*|[()]|[^\s();]+`)

// Parse reads a sequence of expressions.
func Parse(text string) ([]Expr, error) {
	open := [][]Expr{nil}
	for _, t := range token.FindAllString(text, -1) {
		last := len(open) - 1
		switch {
		case t[0] == ';':
		case t == "(":
			open = append(open, nil)
		case t == ")" && last == 0:
			return nil, errors.New("a ) closes nothing")
		case t == ")":
			open = append(open[:last-1], append(open[last-1], Expr{List: open[last]}))
		case strings.ContainsAny(t, `"|`):
			return nil, fmt.Errorf("%s: strings and quoted symbols are not supported", t)
		default:
			open[last] = append(open[last], Atom(t))
		}
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("%.60s is never closed", Expr{List: open[1]})
	}
	return open[0], nil
}
