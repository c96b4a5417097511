//go:build long

package linear

import (
	"slices"
	"strings"
	"testing"
)

func init() { *seeds = 2_000 }

func TestLongHistoriesWithAbandonedOperationsHold(t *testing.T) {
	for name, w := range map[string]workload{
		"get and put": {registers(2, 3, false), 16, 20_000, 0.02, 0},
		"cas":         {registers(1, 5, true), 5, 1_500, 0.02, 0},
		"counter":     {counter(), 4, 1_000, 0.01, 0},
	} {
		if v, undecided := checkHistory(w.spec, w.history(1)); v != nil || undecided != "" {
			t.Errorf("%s: %+v %s", name, v, undecided)
		}
	}
}

func TestPastALimitAHistoryIsUndecided(t *testing.T) {
	var wide, forgetful []hostEvent
	for host := range maxOpen + 1 {
		wide = slices.Insert(wide, host, calls(host, "get"), answers(host, nil))
	}
	for value := range maxAbandoned + 1 {
		forgetful = append(forgetful, calls(0, "put", "value", value), abandons(0))
	}
	forgetful = append(forgetful, calls(0, "get"), answers(0, 0))
	stuck := slices.Concat([]hostEvent{calls(0, "get")}, slices.Repeat([]hostEvent{calls(1, "get"), answers(1, nil)}, maxWaiting/2))
	for want, events := range map[string][]hostEvent{
		"more than 64 operations were open":   wide,
		"only the last 65,536 abandoned":      forgetful,
		"the answer to get() was not checked": append(stuck, answers(0, 7)),
	} {
		if v, undecided := checkHistory(Register, events); v != nil || !strings.Contains(undecided, want) {
			t.Errorf("want %q, got %q and %+v", want, undecided, v)
		}
	}
	if v, undecided := checkHistory(Register, stuck); v != nil || undecided != "" {
		t.Errorf("an operation that is never answered gives %q and %+v", undecided, v)
	}
	// Every two pushes that overlap double the orders, until they are popped.
	backlog := workload{queue(), 4, 2_000, 0, 0}
	if v, undecided := checkHistory(backlog.spec, backlog.history(1)); v != nil || !strings.Contains(undecided, "too many orders") {
		t.Errorf("a long queue gives %q and %+v", undecided, v)
	}
}
