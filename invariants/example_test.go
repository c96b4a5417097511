package invariants_test

import (
	"fmt"
	"log"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/protocols/lamport"
)

// A Set judges a run: here, one in which host 1's request is lost.
func ExampleSet_Run() {
	m, err := lamport.Protocol.New(2, nil)
	if err != nil {
		log.Fatal(err)
	}
	all, _ := invariants.Select(m, nil)
	violation, steps, err := all.Run(m, model.Scope{Budgets: model.Budgets{Lose: 1}}, engine.Run{Moves: []engine.Move{
		{Kind: engine.RequestMove, Host: 1},
		{Kind: engine.LoseMove, From: 1, Host: 0},
	}})
	fmt.Println(violation.Property, steps, err)
	fmt.Println(violation.Text)
	// Output:
	// deadlock 2 <nil>
	// host 1 waits, and the protocol has no step left to take
}
