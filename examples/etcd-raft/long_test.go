//go:build long

package main

import "testing"

// The stale read of v3.6.0 lies within this depth.
const reads = "check 3 --network any --depth 18 --set heartbeat=0"

func TestReadsAreFresh(t *testing.T) {
	if version == "v3.6.0" {
		run(t, reads, 1, "Violated: fresh-reads", "a read is served at index 1, although entry 2 was applied before it began")
	} else {
		run(t, reads, 0, "Bounded: no violation within 18 steps")
	}
}
