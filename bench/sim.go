package main

import "strings"

// The simulator on Lamport's protocol, and on a service.
func init() {
	for _, c := range []struct {
		args        string
		floor, goal float64
	}{{"2 200000000", 6, 10}, {"8 50000000", 4, 5}, {"40 10000000", 16, 20}, {"1000 1000000", 35, 50}} {
		ours := dq("dq-sim " + c.args).printing(`^\d+\n$`)
		ours.env = []string{"GOMAXPROCS=1"}
		register(benchmark{
			name: "sim/lamport-" + strings.Fields(c.args)[0], runs: 3,
			ours: ours, peer: tickloop(c.args), targets: []target{timesAsFast(c.floor, c.goal)},
		})
	}
	service := func(way string) job { return goMain("./bench/simservice " + way) }
	const million = ` 1\d{6} operations`
	register(benchmark{
		name: "sim/start-up", runs: 51,
		ours: dq("dq-sim 5 1000"), targets: []target{withinSeconds(0.01, 0.005)},
	}, benchmark{
		name: "sim/many-hosts", runs: 1,
		ours: dq("dq-sim 2000 50"), targets: []target{withinMiB(512, 0)},
	}, benchmark{
		name: "sim/measuring-operations", runs: 3,
		ours: service("measured").printing(million), peer: service("bare"), targets: []target{timeMore(15)},
	}, benchmark{
		name: "sim/checking-a-history", runs: 3,
		ours: service("checked").printing(million), peer: service("measured"), targets: []target{timeMore(100)},
	})
}
