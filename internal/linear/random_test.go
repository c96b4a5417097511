package linear

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/anishathalye/porcupine"

	"dq/internal/engine"
)

type hostEvent struct {
	host int
	engine.OperationEvent
}

// op makes an operation from names and values in turn.
func op(name string, args ...any) engine.Operation {
	var record engine.Record
	for i := 0; i < len(args); i += 2 {
		record = append(record, engine.Variable{Name: args[i].(string), Value: args[i+1]})
	}
	return engine.NewOperation(name, record)
}

// A service is a specification, the operations that clients pick, and for porcupine the same
// specification written apart.
type service struct {
	spec  *Spec
	draw  func(r *rand.Rand) engine.Operation
	apply func(state string, op engine.Operation) (string, engine.Value)
}

func plainRegister(state string, op engine.Operation) (string, engine.Value) {
	switch {
	case op.Name == "get":
		return state, engine.Value(state)
	case op.Name == "put":
		return string(engine.ValueOf(op.Arg("value"))), engine.None
	case string(engine.ValueOf(op.Arg("old"))) == state:
		return string(engine.ValueOf(op.Arg("new"))), engine.True
	}
	return state, engine.False
}

func registers(keys, values int, withCAS bool) service {
	return service{Register, func(r *rand.Rand) engine.Operation {
		key := r.IntN(keys)
		switch kind := r.IntN(6); {
		case withCAS && kind < 2:
			return op("cas", "key", key, "old", r.IntN(values), "new", r.IntN(values))
		case kind%2 == 0:
			return op("put", "key", key, "value", r.IntN(values))
		}
		return op("get", "key", key)
	}, plainRegister}
}

// customRegister takes the path of a user's own specification, with writes that may change nothing.
func customRegister() service {
	return service{&Spec{"null", plainRegister}, registers(1, 2, true).draw, plainRegister}
}

func queue() service {
	apply := func(state string, op engine.Operation) (string, engine.Value) {
		switch {
		case op.Name == "push":
			return state + engine.Format(op.Arg("item")), engine.None
		case state == "":
			return state, engine.None
		}
		return state[1:], engine.Value(state[:1])
	}
	return service{&Spec{"", apply}, func(r *rand.Rand) engine.Operation {
		if r.IntN(2) == 0 {
			return op("push", "item", r.IntN(3))
		}
		return op("pop")
	}, apply}
}

func counter() service {
	apply := func(state string, op engine.Operation) (string, engine.Value) {
		if n, _ := strconv.Atoi(state); op.Name == "add" {
			state = strconv.Itoa(n + 1)
		}
		return state, engine.Value(state)
	}
	return service{&Spec{"0", apply}, func(r *rand.Rand) engine.Operation { return op([]string{"add", "read"}[r.IntN(2)]) }, apply}
}

// A workload draws histories. They are linearizable unless it lies.
type workload struct {
	service
	clients, operations int
	abandons, lies      float64 // the chance for each operation
}

func (w workload) run(seed uint64, emit func(hostEvent)) {
	r := rand.New(rand.NewPCG(seed, 1))
	states := map[any]string{}
	takeEffect := func(op engine.Operation) (result engine.Value) {
		state, known := states[op.Arg("key")]
		if !known {
			state = w.spec.Initial
		}
		states[op.Arg("key")], result = w.apply(state, op)
		return result
	}
	open := make([]engine.OperationEvent, w.clients)
	var late []engine.Operation
	lastResult := map[string]engine.Value{}
	for called := 0; called < w.operations || r.IntN(8*w.clients) > 0; {
		host := r.IntN(w.clients)
		switch mine := &open[host]; {
		case len(late) > 0 && r.IntN(4*w.clients) == 0:
			takeEffect(late[0])
			late = late[1:]
		case mine.Kind == 0 && called < w.operations:
			*mine = engine.OperationEvent{Kind: engine.Called, Operation: w.draw(r)}
			emit(hostEvent{host, *mine})
			called++
		case mine.Kind == 0:
		case r.Float64() < w.abandons/2:
			if mine.Result == "" && r.IntN(2) == 0 {
				late = append(late, mine.Operation)
			}
			*mine = engine.OperationEvent{}
			emit(hostEvent{host, engine.OperationEvent{Kind: engine.Abandoned}})
		case mine.Result == "":
			mine.Result = takeEffect(mine.Operation)
		default:
			result := mine.Result
			if stale := lastResult[mine.Operation.Name]; r.Float64() < w.lies && stale != "" {
				result = stale
			}
			lastResult[mine.Operation.Name] = mine.Result
			*mine = engine.OperationEvent{}
			emit(hostEvent{host, engine.OperationEvent{Kind: engine.Answered, Result: result}})
		}
	}
}

func (w workload) history(seed uint64) (events []hostEvent) {
	w.run(seed, func(e hostEvent) { events = append(events, e) })
	return events
}

// porcupineAccepts gives an operation with no answer an end after all others, and any result.
func porcupineAccepts(s service, events []hostEvent) bool {
	byKey := map[any][]porcupine.Operation{}
	type place struct {
		key   any
		index int
	}
	open := map[int]place{}
	for i, e := range events {
		switch e.Kind {
		case engine.Called:
			key := e.Operation.Arg("key")
			open[e.host] = place{key, len(byKey[key])}
			byKey[key] = append(byKey[key], porcupine.Operation{Input: e.Operation, Call: int64(i), Return: math.MaxInt64})
		case engine.Answered:
			answered := &byKey[open[e.host].key][open[e.host].index]
			answered.Output, answered.Return = e.Result, int64(i)
		}
	}
	model := porcupine.Model{
		Init: func() any { return s.spec.Initial },
		Step: func(state, input, output any) (bool, any) {
			next, result := s.apply(state.(string), input.(engine.Operation))
			return output == nil || output == result, next
		},
	}
	for _, ops := range byKey {
		if !porcupine.CheckOperations(model, ops) {
			return false
		}
	}
	return true
}

func checkHistory(spec *Spec, events []hostEvent) (*Violation, string) {
	h := NewHistory(spec)
	for i, e := range events {
		h.Add(e.host, int64(i), e.OperationEvent)
	}
	h.Close()
	return h.Violation(), h.Undecided()
}

// monitorAfter also returns how many events the monitor accepted.
func monitorAfter(spec *Spec, events []hostEvent) (m Monitor, accepted int) {
	m = NewMonitor()
	for i, e := range events {
		m.Observe(spec, engine.ID(e.host), e.OperationEvent)
		if m.Violated() {
			return m, i
		}
	}
	return m, len(events)
}
