package script

import (
	"slices"

	"go.starlark.net/syntax"
)

// Uses lists names in the order that code mentions them.
type Uses struct {
	Names      []Use  // from a scope's Names
	Facts      []Use  // of self
	Fields     []Use  // of the message being received
	Attributes []Use  // after a dot, of anything but self and message
	Texts      []Use  // each text in quotes, and each keyword of a call
	Compared   []Use  // those of Texts that something is compared with
	Code       []Code // all but the functions
	Functions  []Code
	Calls      bool // of a function that the file defines
}

// A Code is the syntax tree of a piece of code, for analysis. A condition is an if
// statement with no body, and an expression a return statement.
type Code struct {
	Source     *Source
	Statements []syntax.Stmt
}

// Code returns a statement that stands for something here which is not written in Python.
func (s *Site) Code(statement syntax.Stmt) Code { return Code{s.source, []syntax.Stmt{statement}} }

func (u *Uses) record(source *Source, statements ...syntax.Stmt) {
	u.Code = append(u.Code, Code{source, statements})
}

// Find returns the place of the first use of any of some names, or nil.
func Find(uses []Use, names ...string) *Site {
	for _, use := range uses {
		if slices.Contains(names, use.Name) {
			return use.At
		}
	}
	return nil
}

// A Use is one mention of a name.
type Use struct {
	Name string
	At   *Site
}
