package main

// The main job: dq-check on Lamport's protocol.
func init() {
	register(benchmark{
		name: "check/unreduced",
		ours: dq("dq-check 3 --requests 1 --reduce=false").printing("1,973,016 states"),
		peer: spinThreeHosts(), targets: []target{timesAsFast(4, 6)},
	}, benchmark{
		name: "check/reduced",
		ours: dq("dq-check 3 --requests 1").printing("^Holds"),
		peer: spinThreeHosts(), targets: []target{timesAsFast(11, 15)},
	}, benchmark{
		name: "check/plain-go",
		ours: goMain("./bench/plain 3 --requests 1 --reduce=false").printing("1,973,016 states"),
		peer: spinThreeHosts(), targets: []target{timesAsFast(2, 0)},
	}, benchmark{
		name: "check/depth-22", runs: 1,
		ours:    dq("dq-check 3 --requests 2 --depth 22 --reduce=false").printing("25,204,407 states"),
		peer:    spin(3, 2, "-w26 -m23 -n").printing(`\b25204407 states, stored`),
		targets: []target{timesAsFast(6, 12), timesAsSmall(3, 6)},
	}, benchmark{
		name: "check/depth-31", runs: 1, long: true,
		ours:    dq("dq-check 3 --requests 2 --depth 31 --memory 16GiB --json").printing(`"verdict":"bounded"`).counting("states"),
		targets: []target{withinSeconds(600, 0), withinMiB(16<<10, 0), bytesEach("state", 12, 6)},
	}, benchmark{
		name: "check/whole-graph", runs: 1, long: true,
		ours:    dq("dq-check 3 --requests 2 --memory 16GiB --json").printing(`"verdict":"holds"`).counting("states"),
		targets: []target{withinMiB(16<<10, 0), bytesEach("state", 12, 6)},
	}, benchmark{
		// A crash voids the rank, so that every state stays in memory.
		name: "check/every-state-kept", runs: 1, long: true,
		ours:    dq("dq-check 3 --requests 2 --crash 1 --check mutual-exclusion --depth 24 --json").printing(`"states":\d{9}`).counting("states"),
		targets: []target{bytesEach("state", 12, 6)},
	})
}
