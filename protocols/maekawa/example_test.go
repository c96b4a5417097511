package maekawa_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/protocols/maekawa"
)

// Three requests meet at one arbiter, which only the repaired protocol survives.
func Example() {
	options := explore.Defaults()
	options.Scope.Requests = []int{1, 1, 1, 0}
	for _, p := range []*model.Protocol{maekawa.Basic, maekawa.Original, maekawa.Protocol} {
		m, err := p.New(4, nil)
		if err != nil {
			log.Fatal(err)
		}
		result, err := explore.Check(context.Background(), m, options)
		if err != nil {
			log.Fatal(err)
		}
		if result.Violation != nil {
			fmt.Println(p.Name, result.Violation.Property)
		} else {
			fmt.Println(p.Name, result.Verdict)
		}
	}
	// Output:
	// maekawa-basic deadlock
	// maekawa-1985 deadlock
	// maekawa holds
}
