//go:build long

package trace_test

import (
	"slices"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/trace"
)

func TestATraceSaysWhenItsHistoryIsUndecided(t *testing.T) {
	for hosts, undecided := range map[int]bool{16: false, 80: true} {
		var run engine.Run
		for host := range hosts {
			run.Moves = slices.Insert(append(run.Moves, end(host)), 0, event(host, "get"))
		}
		if got := must(trace.New(clients(hosts), model.Scope{}, nil, run)); (got.Undecided != nil) != undecided || got.Violation != nil {
			t.Errorf("with %d clients, %q is undecided and %v violated", hosts, got.Undecided, got.Violation)
		}
	}
}
