package alike

import (
	"math"

	"go.starlark.net/syntax"

	"dq/spec/internal/script"
)

// fixed returns the value of an expression that is the same whenever it runs, or else nil.
func (a *analysis) fixed(e syntax.Expr) script.Value {
	switch e := unparen(e).(type) {
	case *syntax.Literal:
		return script.LiteralValue(e)
	case *syntax.Ident:
		if v := a.local(e); v != nil {
			return v.fixed
		}
		if v := script.LiteralValue(e); v != nil {
			return v
		}
		v := a.program.Constants[script.NameOf(e)]
		if _, isEntry := a.program.Entries[script.NameOf(e)]; isEntry && v != nil {
			a.refuse(e, "has a name that is both a parameter and an entry")
		}
		return v
	case *syntax.UnaryExpr:
		if n, ok := a.fixed(e.X).(script.Int); ok && e.Op == syntax.MINUS {
			return -n
		}
	case *syntax.DotExpr:
		return a.kindOf(e.X, script.Text(script.NameOf(e.Name)))
	case *syntax.IndexExpr:
		return a.kindOf(e.X, a.fixed(e.Y))
	}
	return nil
}

// kindOf returns a field of a message if it is the kind, and that is known.
func (a *analysis) kindOf(message syntax.Expr, field script.Value) script.Value {
	if v := a.local(message); v != nil && v.kind != "" && field == script.Text(a.program.KindField) {
		return script.Text(v.kind)
	}
	return nil
}

// constant returns a new class for a value.
func (a *analysis) constant(n syntax.Node, v script.Value) *class {
	a.spend()
	switch v := v.(type) {
	case script.Bool:
		return a.boolean(n)
	case script.Int:
		return a.among(n, intKind, int64(v), min(int64(v), math.MaxInt64-1)+1)
	case script.Float:
		return a.computed(n, floatKind)
	case script.Text:
		return of(textKind)
	case script.Tuple:
		parts := make([]*class, len(v))
		for i, item := range v {
			parts[i] = a.constant(n, item)
		}
		return a.tupleOf(parts...)
	case *script.Set:
		if len(v.Members()) == 0 {
			return of(setKind)
		}
	}
	if v != script.None {
		a.refuse(n, unknownCode)
	}
	return new(class)
}

// An outcome is what is known of a condition before it runs.
type outcome int

const (
	never outcome = iota - 1
	maybe
	surely
)

func certain(holds bool) outcome {
	if holds {
		return surely
	}
	return never
}

// test reads an expression of which only the truth is used. It skips what cannot run,
// so that a rule's code for one kind of message does not meet the fields of another.
func (a *analysis) test(e syntax.Expr) outcome {
	switch e := unparen(e).(type) {
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			return -a.test(e.X)
		}
	case *syntax.BinaryExpr:
		switch {
		case script.IsChain(e):
		case e.Op == syntax.AND:
			if first := a.test(e.X); first != never {
				return min(first, a.test(e.Y))
			}
			return never
		case e.Op == syntax.OR:
			if first := a.test(e.X); first != surely {
				return max(first, a.test(e.Y))
			}
			return surely
		default:
			if known := a.compareTexts(e); known != maybe {
				return known
			}
		}
	}
	if holds, ok := a.fixed(e).(script.Bool); ok {
		return certain(bool(holds))
	}
	a.truth(e, a.expr(e))
	return maybe
}

// compareTexts decides ==, !=, in and not in between fixed texts.
func (a *analysis) compareTexts(e *syntax.BinaryExpr) outcome {
	var others []syntax.Expr
	switch e.Op {
	case syntax.EQL, syntax.NEQ:
		others = []syntax.Expr{e.Y}
	case syntax.IN, syntax.NOT_IN:
		others, _ = elements(e.Y)
	}
	text, ok := a.fixed(e.X).(script.Text)
	if !ok || len(others) == 0 {
		return maybe
	}
	found := false
	for _, other := range others {
		other, ok := a.fixed(other).(script.Text)
		if !ok {
			return maybe
		}
		found = found || other == text
	}
	return certain(found == (e.Op == syntax.EQL || e.Op == syntax.IN))
}
