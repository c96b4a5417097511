package raymond_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model/raymond"
)

// The protocol needs no FIFO channels.
func Example() {
	m, err := raymond.Protocol.New(3, nil)
	if err != nil {
		log.Fatal(err)
	}
	options := explore.Defaults()
	options.Scope.Unordered = true
	result, err := explore.Check(context.Background(), m, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output: holds
}
