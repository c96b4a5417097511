// Command simservice simulates a little over a million operations of 16 clients, in one of three
// ways that all take the same steps: bare, with the operations measured, or with their history checked too.
//
// Usage: simservice bare|measured|checked
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"

	"dq/model"
	"dq/simulate"
	"dq/simulate/sweep"
	"dq/spec"
)

//go:embed store.yml
var store []byte

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: simservice bare|measured|checked")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(way string) error {
	p, err := spec.Load("store.yml", store)
	if err != nil {
		return err
	}
	m, err := p.New(0, nil)
	if err != nil {
		return err
	}
	if way != "checked" {
		m.Properties, m.Monitors = nil, nil
	}
	// The servers are busy two ticks in three, and about half the clients have an operation open.
	c := simulate.Defaults(3_100_000)
	c.Cost, c.Gap, c.Jitter, c.Probes = simulate.Steps, 96, 2, 0
	if way == "bare" {
		r, err := simulate.Run(context.Background(), m, c)
		if err == nil {
			fmt.Println(r.Messages, "messages")
		}
		return err
	}
	plan := sweep.Plan{Points: []sweep.Point{{Build: func() (*model.Model, error) { return m, nil }, Config: c}}}
	rows, err := plan.Rows(context.Background())
	if err != nil {
		return err
	}
	r := rows[0]
	if r.Failures != nil || len(r.Undecided) > 0 {
		return fmt.Errorf("the history did not pass: %+v", r.Caveats)
	}
	fmt.Println(r.Messages, "messages,", r.AllOperations.Latency.Count, "operations")
	return nil
}
