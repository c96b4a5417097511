//go:build long

package river_test

import "testing"

func TestWiderFreeScenariosHoldWithEveryFix(t *testing.T) {
	for _, sizes := range []string{"lookups=2", "services=2 registered=1", "registrations=2 removals=2 service-discards=2"} {
		expect(t, "scenario=free"+furtherFixes+sizes, "")
	}
}
