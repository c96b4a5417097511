package model

import "dq/internal/engine"

// A Variable has a Name and a plain Value: nil, a bool, int64, uint64, float64,
// string, [Symbol], []any or [Record].
type Variable = engine.Variable

// A Symbol is a string that shows itself without quotes.
type Symbol = engine.Symbol

// A Record is a list of variables that stands for a struct or a map. In JSON it is an object.
type Record = engine.Record

// Plain copies any value that a host could hold as a plain one. A value with a
// String method becomes a Symbol.
func Plain(value any) any { return engine.Plain(value) }

// Format shows a plain value on one line.
func Format(value any) string { return engine.Format(value) }
