package hunt_test

import (
	"context"
	"fmt"

	"dq/explore/hunt"
	"dq/protocols/lamport"
)

func ExampleCheck() {
	m, _ := lamport.Preemptive.New(8, nil)
	result, err := hunt.Check(context.Background(), m, hunt.Defaults())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Verdict, result.Violation.Property)
	// Output: violated mutual-exclusion
}
