package explore_test

import (
	"context"
	"fmt"

	"dq/explore"
	"dq/protocols/lamport"
)

func ExampleCheck() {
	m, err := lamport.Protocol.New(2, nil)
	if err != nil {
		panic(err)
	}
	options := explore.Defaults()
	options.Scope.Unordered = true
	result, err := explore.Check(context.Background(), m, options)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s in %d steps: %s\n", result.Verdict, len(result.Run.Moves), result.Violation.Text)
	// Output: violated in 6 steps: host 0 and host 1 transmit at once
}
