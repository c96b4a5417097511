package main

import "fmt"

// The hunt: some bugs beyond an exhaustive search, and the speed of its walks.
func init() {
	for _, c := range []struct{ name, args, prints string }{
		{"preemptive", "-p lamport-preemptive", "mutual-exclusion is violated"},
		{"unordered", "--network unordered --check mutual-exclusion", "OVERTAKING"},
		{"maekawa-1985", "-p maekawa-1985", "deadlock: "},
	} {
		register(benchmark{
			name:    "hunt/" + c.name,
			ours:    dq("dq-check 8 --search hunt " + c.args).printing(c.prints).exiting(1),
			targets: []target{withinSeconds(10, 0), withinMiB(256, 0)},
		})
	}
	for _, c := range []struct{ name, args string }{{"go", "8 --walks 20000"}, {"yaml", "examples/beeper.yml 8 --walks 5000"}} {
		register(benchmark{
			name: "hunt/walks-" + c.name, runs: 3,
			ours:    dq("dq-check " + c.args + " --search hunt --json").exiting(3).counting("transitions"),
			targets: []target{perSecond("steps", 0, 0), withinMiB(256, 0)},
		})
	}
	nineOfTen := goMain("./bench/huntseeds")
	nineOfTen.measure = func(output []byte, s *sample) error {
		_, err := fmt.Sscan(string(output), &s.seconds)
		return err
	}
	register(benchmark{
		name: "hunt/walks-raft", runs: 3,
		ours:    dq("dq-check bench/baselines/raft.yml 5 --search hunt --walks 3000 --json").exiting(3).counting("transitions"),
		targets: []target{perSecond("steps", 500_000, 2_000_000), withinMiB(256, 0)},
	}, benchmark{
		name: "hunt/hasty-raft", runs: 1,
		ours: nineOfTen, peer: spinTwoPhase(9), targets: []target{shareOfPeer(0.5, 0.1)},
	})
}
