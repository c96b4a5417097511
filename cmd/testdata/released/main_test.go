package main

import (
	"testing"

	"dq/dqtest"
)

func TestKnock(t *testing.T) {
	dqtest.Check(t, Knock, 3)
}

func TestKnockNeedsEveryMessage(t *testing.T) {
	dqtest.Violates(t, "deadlock", Knock, 2, dqtest.Lose(1))
}

func TestStaleOK(t *testing.T) {
	dqtest.Replay(t, Knock, "testdata/stale-ok.json")
}
