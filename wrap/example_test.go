package wrap_test

import (
	"context"
	"fmt"
	"log"

	"dq/explore"
	"dq/model"
	"dq/wrap"
)

// A relay holds a func, so model.New would refuse it.
type relay struct {
	next func(n int) int
	last int
}

func (r *relay) Start(c *model.Ctx[int]) { c.Send(1-c.ID(), 0) }

func (r *relay) Receive(c *model.Ctx[int], from, n int) {
	r.last = r.next(n)
	c.Send(from, r.last)
}

func ExampleNew() {
	m, err := wrap.New(model.Def[int]{
		Name: "relay", Hosts: 2,
		Host: func(int) model.Host[int] { return &relay{next: func(n int) int { return n + 1 }} },
	}, wrap.Options{Bounds: map[string]int{"relay.last": 3}})
	if err != nil {
		log.Fatal(err)
	}
	r, err := explore.Check(context.Background(), m, explore.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Verdict, "by", r.CutBy)
	// Output: bounded by [relay.last <= 3]
}
