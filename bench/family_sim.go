package main

import "fmt"

// Each protocol's messages per second, beside Lamport's. Two thirds of Lamport's are parts of a broadcast,
// which cost the least. A protocol that sends to few hosts at a time is held to half of the other third.
func init() {
	for _, size := range [][2]string{{"8", "1e8"}, {"100", "2e7"}} {
		run := func(protocol string) job {
			return dq(fmt.Sprintf("dq-sim %s %s --json -p %s", size[0], size[1], protocol)).counting("messages")
		}
		for _, c := range []struct {
			protocol string
			floor    float64
		}{{"ricart-agrawala", 0.5}, {"suzuki-kasami", 0.5}, {"maekawa", 0.5 / 3}, {"raymond", 0.5 / 3}, {"central", 0.5 / 3}} {
			register(benchmark{
				name: fmt.Sprintf("sim/%s-%s", c.protocol, size[0]), runs: 3,
				ours: run(c.protocol), peer: run("lamport"), targets: []target{timesAsFast(c.floor, 0)},
			})
		}
	}
}
