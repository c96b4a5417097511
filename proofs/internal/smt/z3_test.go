//go:build long

package smt

import (
	"strings"
	"testing"
	"time"

	"dq/internal/testenv"
)

func TestOnlyTheWantedAnswerCounts(t *testing.T) {
	z3 := Solver{testenv.Need(t, "z3"), time.Minute}
	const unsat = "(assert false) (check-sat)"
	if err := z3.Expect(t.Context(), unsat, Unsat); err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		"(check-sat)": `"sat"`,
		"(declare-const x Bool) (assert x) (check-sat-using skip)": `"unknown"`,
		"(assert misspelt) " + unsat:                               "unknown constant misspelt",
		"":                                                         `""`,
	} {
		if err := z3.Expect(t.Context(), script, Unsat); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
	z3.Timeout = time.Nanosecond
	if err := z3.Expect(t.Context(), unsat, Unsat); err == nil || !strings.Contains(err.Error(), "no answer within") {
		t.Errorf("got %v, want a time-out", err)
	}
}
