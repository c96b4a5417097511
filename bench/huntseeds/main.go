// Huntseeds hunts for the bug of hasty Raft with ten seeds, and prints the seconds
// within which nine of them find it. Run it from the root of the checkout.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"time"

	"dq/explore"
	"dq/explore/hunt"
	"dq/model"
	"dq/spec"
)

// patience is how long one seed gets. A seed that finds nothing counts as taking that long.
const patience = time.Minute

func main() {
	m, err := hastyRaft()
	if err != nil {
		log.Fatal(err)
	}
	var seconds []float64
	for seed := range uint64(10) {
		o := hunt.Defaults()
		o.Scope.Any, o.Seed, o.Walks = true, seed+1, math.MaxInt64
		ctx, stop := context.WithTimeout(context.Background(), patience)
		r, err := hunt.Check(ctx, m, o)
		stop()
		if err != nil {
			log.Fatal(err)
		}
		log.Printf("seed %d: %s after %d steps and %v", o.Seed, r.Verdict, r.Transitions, r.Elapsed)
		if r.Verdict != explore.Violated {
			r.Elapsed = patience
		}
		seconds = append(seconds, r.Elapsed.Seconds())
	}
	slices.Sort(seconds)
	fmt.Println(seconds[8])
}

func hastyRaft() (*model.Model, error) {
	const path = "bench/baselines/raft.yml"
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	raft, err := spec.Load(path, text)
	if err != nil {
		return nil, err
	}
	return raft.New(5, model.Settings{"terms": "4", "entries": "2", "hasty": "true"})
}
