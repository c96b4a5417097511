package script

import "go.starlark.net/syntax"

// This file is for those who read a Code, whose syntax is that of the rewritten source.

// Identical is the function that the rewrite calls on the right side of is.
const Identical = identical

// NameOf returns a name as its author wrote it.
func NameOf(id *syntax.Ident) string { return nameOf(id) }

// IsChain reports whether e is the rewritten form of a < b < c, which is (a < b) and (_ < c).
func IsChain(e *syntax.BinaryExpr) bool { return isChain(e) }

// IsComparison reports whether an operator compares, as in and not in also do.
func IsComparison(op syntax.Token) bool { return isComparison(op) }

// IsGenerator reports whether the author wrote e in round brackets.
func (s *Source) IsGenerator(e *syntax.Comprehension) bool {
	return (&compiler{source: s}).asGenerator(e) != nil
}

// LiteralValue returns the value of a literal that has compiled, or nil if e is none.
func LiteralValue(e syntax.Expr) Value {
	if literal, ok := e.(*syntax.Literal); ok {
		if v, ok := literal.Value.(Value); ok { // it was written in YAML
			return v
		}
	}
	return new(compiler).literal(e)
}

// Condition returns the expression of a code that was compiled as a test, and else nil.
func (c Code) Condition() syntax.Expr {
	if len(c.Statements) == 1 {
		if test, ok := c.Statements[0].(*syntax.IfStmt); ok && test.True == nil {
			return test.Cond
		}
	}
	return nil
}

// At returns the place where a node of the source's syntax begins, or with nil the source's start.
func (s *Source) At(n syntax.Node) *Site {
	if n == nil {
		return s.Start()
	}
	return &Site{s, syntax.Start(n)}
}
