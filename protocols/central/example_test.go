package central_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/protocols/central"
)

// The protocol needs no FIFO channels.
func Example() {
	m, err := central.Protocol.New(3, nil)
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
