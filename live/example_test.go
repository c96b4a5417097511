package live_test

import (
	"context"
	"fmt"
	"log"

	"dq/live"
	"dq/protocols/lamport"
)

func ExampleRun() {
	m, err := lamport.Protocol.New(3, nil)
	if err != nil {
		log.Fatal(err)
	}
	options := live.Defaults()
	options.Requests = []int{10}
	result, err := live.Run(context.Background(), m, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Transmissions, "transmissions took", result.Deliveries, "messages")
	// Output: 30 transmissions took 180 messages
}
