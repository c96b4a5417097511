package simulate_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"dq/protocols/lamport"
	"dq/simulate"
)

func ExampleRun() {
	m, err := lamport.Protocol.New(3, nil)
	if err != nil {
		log.Fatal(err)
	}
	c := simulate.Defaults(1000)
	if c.Script, err = simulate.ReadScript(strings.NewReader("tick,host\n10,0\n10,1\n12,0\n")); err != nil {
		log.Fatal(err)
	}
	c.Observe = func(s *simulate.Sample) { fmt.Println("host", s.Host, "waited", s.Delay()) }
	r, err := simulate.Run(context.Background(), m, c)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("mean:", r.Delay.Rounded(), "messages:", r.Messages)
	// Output:
	// host 0 waited 32
	// host 1 waited 61
	// host 0 waited 81
	// mean: 58 messages: 18
}
