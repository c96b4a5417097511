// Package linear decides linearizability: whether the operations that clients saw could have
// taken effect one at a time, each between its call and its answer.
//
// A [Monitor] is part of the state of a search, and so forgets all that it can. A [History]
// checks one long run. They share only the [Spec]; the tests compare both with porcupine.
package linear

import (
	"fmt"
	"reflect"
	"unsafe"

	"dq/internal/codec"
	"dq/internal/engine"
)

// A Spec says what operations do when they run one at a time.
type Spec struct {
	// Initial is the first state. Equal states must be equal strings.
	Initial string
	// Apply runs one operation. It may panic, as any of a model's code may.
	Apply func(state string, op engine.Operation) (next string, result engine.Value)
}

// Register has get, put and cas on a value that starts as none, with one value per key.
var Register = &Spec{Initial: string(engine.None)}

// An action is an operation, taken apart once.
type action struct {
	op   engine.Operation
	kind actionKind
	// Only a register's actions have these. Actions with different keys never affect each other.
	key, old, value string
}

type actionKind uint8

const (
	get actionKind = iota
	put
	cas
	custom // of a specification other than Register
)

// parse panics at an operation that a register does not have.
func (s *Spec) parse(op engine.Operation) action {
	a := action{op: op, kind: custom}
	if s != Register {
		return a
	}
	var values, olds, news, others int
	for name, value := range op.EachArg {
		switch name {
		case "key":
			a.key = string(value)
		case "value":
			a.value, values = string(value), 1
		case "old":
			a.old, olds = string(value), 1
		case "new":
			a.value, news = string(value), 1
		default:
			others++
		}
	}
	switch given := values + olds + news + others; {
	case op.Name == "get" && given == 0:
		a.kind = get
	case op.Name == "put" && given == 1 && values == 1:
		a.kind = put
	case op.Name == "cas" && given == 2 && olds+news == 2:
		a.kind = cas
	default:
		panic(fmt.Errorf("a register has no operation %s; it has get(), put(value) and cas(old, new), each of which may also take a key", op))
	}
	return a
}

func (s *Spec) apply(state string, a *action) (next string, result engine.Value) {
	switch {
	case a.kind == get:
		return state, engine.Value(state)
	case a.kind == put:
		return a.value, engine.None
	case a.kind == cas && state == a.old:
		return a.value, engine.True
	case a.kind == cas:
		return state, engine.False
	}
	return s.Apply(state, a.op)
}

// Sequential makes a specification whose state is any value that can be captured.
func Sequential[S any](initial S, apply func(state *S, op engine.Operation) any) *Spec {
	c, err := codec.For(reflect.TypeFor[S]())
	if err != nil {
		return &Spec{Apply: func(string, engine.Operation) (string, engine.Value) { panic(err) }}
	}
	capture := func(state *S) string { return string(c.Append(new(codec.Encoder), nil, unsafe.Pointer(state))) }
	return &Spec{Initial: capture(&initial), Apply: func(captured string, op engine.Operation) (string, engine.Value) {
		state := initial // for the fields that are not captured
		c.Load(new(codec.Decoder), captured, unsafe.Pointer(&state))
		result := engine.ValueOf(apply(&state, op))
		return capture(&state), result
	}}
}
