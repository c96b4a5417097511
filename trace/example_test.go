package trace_test

import (
	"fmt"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/trace"
)

func ExampleNew() {
	m, _ := lamport.Protocol.New(2, nil)
	scope := model.DefaultScope()
	scope.Lose = 1
	t, err := trace.New(m, scope, nil, engine.Run{Moves: []engine.Move{
		{Kind: engine.RequestMove, Host: 1},
		{Kind: engine.LoseMove, Host: 0, From: 1},
	}})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(t)
	// Output:
	//   1. host 1   requests, sends request(0) to host 0  | now waiting, ticket=1, msgq[1]=request(0)
	//   2. network  LOSES request(0) from host 1 to host 0
	// deadlock: host 1 waits, and the protocol has no step left to take
}
