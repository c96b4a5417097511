package main

import "strings"

// Each protocol is checked on a graph of over a million states, beside Lamport's. A later --requests replaces the first.
func init() {
	states := func(args string) job {
		return dq("dq-check --requests 1 --reduce=false --json " + args).printing(`"states":\d{7}`).counting("states")
	}
	for _, args := range []string{
		"ricart-agrawala 4",
		"maekawa 4 --requests 2,1,1,1",
		"maekawa-1985 4 --requests 2,1,1,1 --check mutual-exclusion",
		"maekawa-basic 4 --requests 2 --check mutual-exclusion",
		"suzuki-kasami 4 --requests 2,2,1,1",
		"raymond 6 --requests 2",
		"central 8",
	} {
		register(benchmark{
			name: "check/" + strings.Fields(args)[0], runs: 3,
			ours: states("-p " + args), peer: states("3"), targets: []target{timesAsFast(0.5, 0)},
		})
	}
}
