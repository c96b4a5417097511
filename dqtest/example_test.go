package dqtest_test

import (
	"context"
	"fmt"
	"testing"

	"dq/dqtest"
	"dq/protocols/lamport"
)

// In a test, t is its *testing.T.
func Example() {
	result := dqtest.Check(t, lamport.Protocol, 2, dqtest.Requests(2))
	fmt.Println(result.Verdict)

	run := dqtest.Violates(t, "mutual-exclusion", lamport.Protocol, 2, dqtest.Unordered())
	fmt.Println(len(run.Steps), "steps;", run.Conclusion())
	// Output:
	// holds
	// 6 steps; mutual-exclusion is violated: host 0 and host 1 transmit at once
}

var t testing.TB = exampleTest{}

// exampleTest has what a passing check needs of a test.
type exampleTest struct{ testing.TB }

func (exampleTest) Helper()                  {}
func (exampleTest) Log(...any)               {}
func (exampleTest) Context() context.Context { return context.Background() }
