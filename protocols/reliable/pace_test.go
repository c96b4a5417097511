package reliable

import (
	"testing"

	"dq/model"
)

func TestWaitsStayInRange(t *testing.T) {
	p := newPace(model.MaxHosts)
	for round := range 200 {
		for range 1000 {
			p.expire()
		}
		p.confirmedTwice()
		if wait := p.wait(); wait <= 0 || wait > longestWait {
			t.Fatalf("round %d: the wait is %d", round, wait)
		}
	}
	for range 2000 {
		p.confirmed()
	}
	if wait := p.wait(); wait != decay-1 {
		t.Errorf("after a long calm the wait is %d, want %d", wait, decay-1)
	}
}
