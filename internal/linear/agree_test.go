package linear

import (
	"flag"
	"testing"
)

var seeds = flag.Uint64("seeds", 300, "random histories per workload")

func TestMonitorHistoryAndPorcupineAgree(t *testing.T) {
	for name, w := range map[string]workload{
		"get and put":     {registers(1, 3, false), 4, 10, 0.2, 0.5},
		"distinct values": {registers(1, 1000, false), 3, 10, 0.2, 0.4},
		"cas":             {registers(1, 2, true), 4, 12, 0.3, 0.5},
		"keys":            {registers(2, 2, true), 4, 14, 0.2, 0.4},
		"custom register": {customRegister(), 3, 10, 0.3, 0.5},
		"queue":           {queue(), 3, 8, 0.2, 0.5},
		"counter":         {counter(), 3, 8, 0.3, 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			compare(t, w, func(events []hostEvent, linearizable bool, v *Violation) {
				m, accepted := monitorAfter(w.spec, events)
				if m.Violated() == linearizable {
					t.Fatalf("porcupine says %v, but the monitor does not: %v", linearizable, events)
				}
				if linearizable {
					return
				}
				if !porcupineAccepts(w.service, events[:accepted]) || porcupineAccepts(w.service, events[:accepted+1]) {
					t.Fatalf("the monitor stops at the wrong event, %d: %v", accepted, events)
				}
				if blamed := v.Spans[v.Culprit].To; name != "keys" && blamed != int64(accepted) {
					t.Fatalf("the history blames event %d, and the monitor %d: %v", blamed, accepted, events)
				}
			})
		})
	}
}

// These are too wide for a Monitor, and wide enough for hidden chains with several operations.
func TestHistoryAndPorcupineAgreeOnManyClients(t *testing.T) {
	for name, w := range map[string]workload{
		"get and put":     {registers(1, 6, false), 6, 20, 0.05, 0.3},
		"distinct values": {registers(1, 1000, false), 6, 20, 0.1, 0.15},
		"cas":             {registers(1, 3, true), 6, 20, 0.1, 0.4},
	} {
		t.Run(name, func(t *testing.T) { compare(t, w, func([]hostEvent, bool, *Violation) {}) })
	}
}

func compare(t *testing.T, w workload, more func(events []hostEvent, linearizable bool, v *Violation)) {
	var violated uint64
	for seed := range *seeds {
		events := w.history(seed)
		linearizable := porcupineAccepts(w.service, events)
		v, undecided := checkHistory(w.spec, events)
		if (v == nil) != linearizable || undecided != "" {
			t.Fatalf("seed %d: porcupine says %v, and the history %v %q: %v", seed, linearizable, v, undecided, events)
		}
		if !linearizable {
			violated++
		}
		more(events, linearizable, v)
	}
	if violated < *seeds/10 || violated > *seeds*9/10 {
		t.Errorf("%d of %d histories are violated, which tests one side too little", violated, *seeds)
	}
}
