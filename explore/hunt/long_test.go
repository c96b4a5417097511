//go:build long

package hunt

import "testing"

func TestNineSeedsInTenFindADeepBug(t *testing.T) {
	found := 0
	for seed := range uint64(10) {
		if huntHastyRaft(t, seed+1) {
			found++
		}
	}
	if found < 9 {
		t.Errorf("only %d of 10 seeds found it", found)
	}
}
