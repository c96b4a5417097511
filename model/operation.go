package model

import "dq/internal/engine"

// Call opens an operation, such as "put". Its arguments are the fields of a struct or
// a map, a [Record], or nil. A host has one operation open at a time, and a restart abandons it.
func (c *Ctx[M]) Call(name string, args any) {
	record, ok := args.(Record)
	if !ok {
		record, _ = Plain(args).(Record)
	}
	c.e.Call(engine.NewOperation(name, record))
}

// Answer closes the open operation with its result.
func (c *Ctx[M]) Answer(result any) { c.e.Answer(engine.ValueOf(result)) }

// Abandon closes the open operation, which may then take effect at any later time or never.
func (c *Ctx[M]) Abandon() { c.e.Abandon() }
