//go:build long

package main

import (
	"fmt"
	"testing"

	"dq/internal/testenv"
)

func TestSPINCountsTheSameStates(t *testing.T) {
	testenv.Need(t, "spin")
	testenv.Need(t, "cc")
	w := newWorkshop(t.Context(), "..", t.TempDir())
	for _, c := range []struct{ hosts, requests int }{{2, 1}, {2, 2}, {2, 4}, {3, 1}} {
		ours, err := dq(fmt.Sprintf("dq-check %d --requests %d --reduce=false --json", c.hosts, c.requests)).counting("states").run(w)
		if err != nil {
			t.Fatal(err)
		}
		same := fmt.Sprintf(`(?s)errors: 0\n.*\s%.0f states, stored`, ours.work)
		if _, err := spin(c.hosts, c.requests, "-w22 -m100 -n").printing(same).run(w); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
