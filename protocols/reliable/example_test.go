package reliable_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
)

// One lost message deadlocks Ricart-Agrawala, but not over the layer.
func ExampleWrap() {
	bare, err := ricart.Protocol.New(2, nil)
	if err != nil {
		log.Fatal(err)
	}
	wrapped, err := reliable.Wrap(bare)
	if err != nil {
		log.Fatal(err)
	}
	options := explore.Defaults()
	options.Scope.Lose = 1
	for _, m := range []*model.Model{bare, wrapped} {
		result, err := explore.Check(context.Background(), m, options)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Verdict)
	}
	// Output:
	// violated
	// holds
}
