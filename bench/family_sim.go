package main

import "fmt"

// Each protocol's send statements a second, beside Lamport's.
func init() {
	for _, size := range [][2]string{{"8", "1e8"}, {"100", "2e7"}} {
		compare := func(protocol, unit string, want target) {
			run := func(protocol string) job {
				return dq(fmt.Sprintf("dq-sim %s %s --json -p %s", size[0], size[1], protocol)).counting(unit)
			}
			register(benchmark{
				name: fmt.Sprintf("sim/%s-%s-%s", protocol, size[0], unit), runs: 3,
				ours: run(protocol), peer: run("lamport"), targets: []target{want},
			})
		}
		for _, protocol := range []string{"ricart-agrawala", "maekawa", "suzuki-kasami", "raymond", "central"} {
			compare(protocol, "sends", timesAsFast(0.5, 0))
		}
		// Lamport has a send statement for every three handlers, but Suzuki-Kasami only
		// two for every N. Only its messages can keep the pace as N grows.
		compare("suzuki-kasami", "messages", timesAsFast(0.5, 0))
	}
}
