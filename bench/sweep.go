package main

// The simulator as an instrument.
func init() {
	const sweep = "dq-sim 2..12 2e6 -p lamport,ricart-agrawala,maekawa --runs 8 --workers "
	register(benchmark{
		name: "sweep/two-cores", runs: 3,
		ours: dq(sweep + "2"), peer: dq(sweep + "1"), targets: []target{timesAsFast(1.8, 0)},
	})
	// The integer alone keeps no statistics. They cost the most where a transmission takes the fewest steps.
	for _, c := range [][2]string{{"2", "1e9"}, {"8", "1e8"}} {
		run := "dq-sim " + c[0] + " " + c[1] + " --host all"
		register(benchmark{
			name: "sweep/statistics-" + c[0], runs: 5,
			ours: dq(run + " --json").printing(`"steady":true`), peer: dq(run), targets: []target{timeMore(10)},
		})
	}
}

// timeMore is how much longer ours takes than the peer, in percent.
func timeMore(floor float64) target {
	return target{"% more time", floor, 0, true, func(ours, peer sample) float64 { return 100 * (ours.seconds/peer.seconds - 1) }}
}
