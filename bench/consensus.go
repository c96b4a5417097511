package main

import "fmt"

// Consensus on a network that may do anything. The yardstick is SPIN's time for two-phase commit with 9 managers.
func init() {
	check := func(args string) job { return dq("dq-check bench/baselines/" + args + " --network any") }
	holds := func(args string) job { return check(args).printing("^Holds") }
	register(benchmark{
		name: "consensus/two-phase-unreduced", runs: 3,
		ours: check("two-phase.yml 9 --reduce=false").printing("10,340,352 states"),
		peer: spinTwoPhase(9), targets: []target{timesAsFast(3, 8)},
	})
	for _, c := range []struct {
		name        string
		ours        job
		floor, goal float64
	}{
		{"raft-2-terms", holds("raft.yml 3 --set terms=2 --set entries=2"), 0.05, 0.01},
		{"raft-4-terms", holds("raft.yml 3 --set terms=4 --set entries=2"), 0.5, 0.1},
		{"raft-hasty", check("raft.yml 3 --set terms=4 --set entries=2 --set hasty=true").printing("(?m)^Violated").exiting(1), 0.5, 0.1},
		{"raft-restarts", holds("raft.yml 3 --set terms=3 --set entries=2 --restart unlimited"), 0.5, 0.1},
		{"raft-5-servers", holds("raft.yml 5 --set terms=2 --set entries=1"), 0.5, 0.1},
		{"paxos-4-proposers", holds("paxos.yml 3 --set proposers=4"), 1, 0.2},
		{"two-phase-30", holds("two-phase.yml 30"), 0.5, 0.1},
	} {
		register(benchmark{
			name: "consensus/" + c.name, runs: 3,
			ours: c.ours, peer: spinTwoPhase(9), targets: []target{shareOfPeer(c.floor, c.goal)},
		})
	}
	register(benchmark{
		name: "consensus/raft-5-servers-3-terms", runs: 1, long: true,
		ours:    holds("raft.yml 5 --set terms=3 --set entries=2 --timeout 20m"),
		targets: []target{withinSeconds(0, 600)},
	})
}

// spinTwoPhase searches the whole graph of two-phase commit with 8 or 9 managers.
func spinTwoPhase(managers int) job {
	size := map[int]struct{ tableBits, states int }{8: {22, 1_745_408}, 9: {25, 10_340_352}}[managers]
	return promela("two-phase.pml", []string{fmt.Sprint("-DN=", managers)}, fmt.Sprintf("-w%d -m100 -n", size.tableBits)).
		printing(fmt.Sprintf(`(?s)errors: 0\n.*\b%d states, stored`, size.states)).once()
}
