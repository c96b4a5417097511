package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Operation is what a client asks of a service, such as put(key="x", value=1). == compares two.
type Operation struct {
	Name string
	// args has a line "name=value\n" for each argument, in the order of the names.
	args string
}

// NewOperation makes an operation. It panics if the arguments cannot be told apart.
func NewOperation(name string, args Record) Operation {
	if !slices.IsSortedFunc(args, byName) {
		args = slices.SortedFunc(slices.Values(args), byName)
	}
	var room [64]byte
	lines := room[:0]
	for i, arg := range args {
		if arg.Name == "" || strings.ContainsAny(arg.Name, "=\n") {
			panic(fmt.Errorf("%q cannot be the name of an argument of %s", arg.Name, name))
		}
		if i > 0 && arg.Name == args[i-1].Name {
			panic(fmt.Errorf("the argument %s of %s is given twice", arg.Name, name))
		}
		lines = append(append(lines, arg.Name...), '=')
		lines = append(appendValue(lines, arg.Value), '\n')
	}
	return Operation{name, string(lines)}
}

// EachArg yields the arguments in the order of their names.
func (o Operation) EachArg(yield func(name string, value Value) bool) {
	for line := range strings.Lines(o.args) {
		name, value, _ := strings.Cut(line[:len(line)-1], "=")
		if !yield(name, Value(value)) {
			return
		}
	}
}

// Args returns the arguments as plain values.
func (o Operation) Args() Record {
	args := Record{}
	for name, value := range o.EachArg {
		args = append(args, Variable{name, value.Plain()})
	}
	return args
}

// Arg returns one argument as a plain value, or nil if there is none of that name.
func (o Operation) Arg(name string) any {
	for found, value := range o.EachArg {
		if found == name {
			return value.Plain()
		}
	}
	return nil
}

// Compare orders operations by name, and then by arguments.
func (o Operation) Compare(p Operation) int {
	return cmp.Or(cmp.Compare(o.Name, p.Name), cmp.Compare(o.args, p.args))
}

func (o Operation) String() string {
	var args []string
	for name, value := range o.EachArg {
		args = append(args, name+"="+value.Text())
	}
	return o.Name + "(" + strings.Join(args, ", ") + ")"
}

// An OperationEvent is the beginning or the end of a host's one open operation.
type OperationEvent struct {
	Kind      OperationEventKind
	Operation Operation // only if Called
	Result    Value     // only if Answered
}

// OperationEventKind says what happened to an operation.
type OperationEventKind uint8

// An operation is called, and then answered or abandoned. An abandoned one may take effect
// at any later time, or never.
const (
	Called OperationEventKind = iota + 1
	Answered
	Abandoned
)
