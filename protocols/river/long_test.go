//go:build long

package river_test

import "testing"

func TestWiderFreeScenariosHoldWithEveryFix(t *testing.T) {
	for _, sizes := range []string{
		"lookups=2", "services=2 registered=1", "registrations=2 removals=2 service-discards=2",
		"changes=1 upgrades=1 filter-failures=1 filter-retries=1 returns=true",
	} {
		expect(t, "scenario=free"+furtherFixes+sizes, "")
	}
}
