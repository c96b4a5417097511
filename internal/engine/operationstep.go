package engine

import (
	"errors"
	"fmt"
)

// Call opens an operation.
func (e *Effects) Call(op Operation) {
	switch open := e.node.Open; {
	case op.Name == "":
		panic(errors.New("it called an operation with no name"))
	case open != "":
		panic(fmt.Errorf("it called %s while its %s is still open; answer or abandon that first", op.Name, open))
	}
	e.node.Open = op.Name
	e.notify(Notice{OperationEvent: OperationEvent{Kind: Called, Operation: op}})
}

// Answer closes the open operation.
func (e *Effects) Answer(result Value) { e.close(OperationEvent{Kind: Answered, Result: result}) }

// Abandon closes the open operation, which may take effect at any later time or never.
func (e *Effects) Abandon() { e.close(OperationEvent{Kind: Abandoned}) }

func (e *Effects) close(event OperationEvent) {
	if e.node.Open == "" {
		panic(errors.New("it has no open operation to answer or abandon"))
	}
	e.node.Open = ""
	e.notify(Notice{OperationEvent: event})
}
