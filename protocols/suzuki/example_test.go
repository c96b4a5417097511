package suzuki_test

import (
	"context"
	"fmt"
	"log"

	"dq/protocols/suzuki"
	"dq/simulate"
)

// Host 3 pays N messages for the token, and nothing while it keeps it.
func Example() {
	m, err := suzuki.Protocol.New(5, nil)
	if err != nil {
		log.Fatal(err)
	}
	config := simulate.Defaults(1000)
	config.Host = 3
	config.Script = simulate.NewScript(simulate.Event{Tick: 0, Host: 3}, simulate.Event{Tick: 500, Host: 3})
	run, err := simulate.Run(context.Background(), m, config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Entries, "entries,", run.Messages, "messages")
	// Output: 2 entries, 5 messages
}
