package model

import (
	"fmt"

	"dq/internal/engine"
	"dq/internal/linear"
)

// Call opens an operation, as in c.Call("put", map[string]any{"key": k, "value": v}). Its
// arguments are the entries of a map or a [Record], the fields of a struct, or nil. A host has
// one operation open at a time, and a crash or a restart abandons it.
func (c *Ctx[M]) Call(name string, args any) {
	record, named := args.(Record)
	if !named && args != nil {
		record, named = Plain(args).(Record)
		if !named {
			panic(fmt.Errorf("the arguments of %s need names: give a map or a struct, with no String method, and not a %T", name, args))
		}
	}
	c.e.Call(engine.NewOperation(name, record))
}

// Answer closes the open operation with its result.
func (c *Ctx[M]) Answer(result any) { c.e.Answer(engine.ValueOf(result)) }

// Abandon closes the open operation, which may then take effect at any later time or never.
func (c *Ctx[M]) Abandon() { c.e.Abandon() }

// An Operation is what a host passed to [Ctx.Call]. It has a Name, and its methods Arg and Args
// give one or all of the arguments as plain values, in which a whole number is an int64.
type Operation = engine.Operation

// A Specification says what operations do when they run one at a time. It is for [Property].Linearizable.
type Specification struct{ spec *linear.Spec }

// GetPutCAS specifies a register that starts as nil, or one register per "key" if the operations
// have that argument. A "get" answers its value, a "put" with a "value" answers nil, and a "cas"
// answers whether it found "old", and so stored "new".
func GetPutCAS() *Specification { return &Specification{linear.Register} }

// Sequential makes a specification of your own. Apply changes a copy of the state, which is
// plain data like a host's, and returns the operation's answer.
func Sequential[S any](initial S, apply func(state *S, op Operation) any) *Specification {
	return &Specification{linear.Sequential(initial, apply)}
}
