package main

// The hunt: three faults beyond an exhaustive search, and the speed of its walks.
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
}
