package river_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/protocols/river"
)

// Without the order of tasks on one lookup service, the cache reports a service removed that never left.
func Example() {
	m, err := river.Protocol.New(0, model.Settings{"scenario": "orphan", "lookup-order": "false"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := explore.Check(context.Background(), m, explore.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Violation.Property)
	// Output: violated no-false-removed
}
