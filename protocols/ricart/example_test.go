package ricart_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/protocols/ricart"
)

// With k=2, at most two of the three hosts transmit at once.
func Example() {
	m, err := ricart.Protocol.New(3, model.Settings{"k": "2"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := explore.Check(context.Background(), m, explore.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Capacity, result.Verdict)
	// Output: 2 holds
}
