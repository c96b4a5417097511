package raymond_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/protocols/raymond"
)

// The state is finite, so the checker can rule out starvation for any number of requests.
func Example() {
	tree, err := raymond.Protocol.New(4, nil)
	if err != nil {
		log.Fatal(err)
	}
	endless := explore.Defaults()
	endless.Scope.Requests = []int{model.Unlimited}
	result, err := explore.Check(context.Background(), tree, endless)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Properties)
	// Output: holds [mutual-exclusion deadlock starvation]
}
