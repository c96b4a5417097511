package river_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/protocols/river"
	"dq/simulate"
	"dq/trace"
)

const (
	alternate    = "added-and-removed-alternate"
	falseRemoved = "no-false-removed"
	atRest       = "cache-agrees-at-rest"
	whenIdle     = "cache-agrees-when-idle"

	furtherFixes = " snapshot-order=true recheck-known=true recheck-subscribe=true discard-order=true timer-order=true "
)

// build takes settings as words of the form KEY=VALUE; the last of a key wins.
func build(words string) (*model.Model, error) {
	settings := model.Settings{}
	for word := range strings.FieldsSeq(words) {
		key, value, _ := strings.Cut(word, "=")
		settings[key] = value
	}
	return river.Protocol.New(0, settings)
}

// check returns the counterexample, or nil if the properties hold.
func check(t *testing.T, words string, o explore.Options) *trace.Trace {
	t.Helper()
	m, err := build(words)
	if err != nil {
		t.Fatal(err)
	}
	r, err := explore.Check(t.Context(), m, o)
	if err != nil {
		t.Fatalf("%s: %v", words, err)
	}
	if r.Verdict == explore.Holds {
		return nil
	} else if r.Verdict != explore.Violated {
		t.Fatalf("%s: the verdict is %s", words, r.Verdict)
	}
	tr, err := trace.New(m, o.Scope, r.Properties, *r.Run)
	if err != nil {
		t.Fatalf("%s: %v", words, err)
	}
	return tr
}

func expect(t *testing.T, words, property string) {
	t.Helper()
	switch tr := check(t, words, explore.Defaults()); {
	case tr == nil && property != "":
		t.Errorf("%s holds, and should violate %s", words, property)
	case tr != nil && tr.Violation.Property != property:
		t.Errorf("%s should violate %q, but gives\n%s", words, property, tr)
	}
}

func TestEachScenarioNeedsItsFix(t *testing.T) {
	for _, c := range []struct{ scenario, fix, property string }{
		{"lookup-drop", "recheck", atRest},
		{"lookup-lookup", "service-order", alternate},
		{"orphan", "lookup-order", falseRemoved},
		{"notify-drop", "recheck", atRest},
	} {
		scenario := "scenario=" + c.scenario + " "
		expect(t, scenario, "")
		expect(t, scenario+furtherFixes, "")
		expect(t, scenario+c.fix+"=false", c.property)
		expect(t, scenario+furtherFixes+c.fix+"=false", c.property)
	}
}

func TestOrphanRaceHasALaneForEachTask(t *testing.T) {
	tr := check(t, "scenario=orphan lookup-order=false", explore.Defaults())
	var lanes []string
	for _, step := range tr.Steps {
		if step.Lane != "" && !slices.Contains(lanes, step.Lane) {
			lanes = append(lanes, step.Lane)
		}
	}
	if want := []string{"RegisterListener(L0)", "NotifyEvent(s0,L0)", "UnmapProxy(s0,L0)"}; !slices.Equal(lanes, want) {
		t.Errorf("the lanes are %q, want %q", lanes, want)
	}
	if want := `the listener is told "removed" for s0, which never left L0`; tr.Violation.Text != want {
		t.Errorf("the violation is %q, want %q", tr.Violation.Text, want)
	}
}

// Each finding shows with River's own fixes on, and only its own further fix cures it.
func TestFindingsOfTheFreeScenario(t *testing.T) {
	const calm = "scenario=free registered=1 registrations=0 removals=0 lookup-discards=0 service-discards=0 "
	for _, c := range []struct{ events, fix, property string }{
		{"removals=1", "snapshot-order", atRest},
		{"lookups=2 registered=0 registrations=1", "snapshot-order", atRest},
		{"lookup-discards=1", "recheck-subscribe", atRest},
		{"lookups=2 lookup-discards=1 recheck-subscribe=true", "recheck-known", atRest},
		{"removals=1 registrations=1 service-discards=1 snapshot-order=true", "discard-order", alternate},
		{"changes=1", "snapshot-order", atRest},
		{"upgrades=1", "snapshot-order", atRest},
		{"returns=true service-discards=1 discard-order=true", "timer-order", alternate},
		{"filter-retries=1 removals=1 snapshot-order=true", "timer-order", alternate},
		{"filter-retries=1 changes=1 snapshot-order=true", "timer-order", alternate},
	} {
		expect(t, calm+c.events, c.property)
		expect(t, calm+c.events+furtherFixes+c.fix+"=false", c.property)
		expect(t, calm+c.events+" "+c.fix+"=true", "")
	}
}

func TestLateDiscardHidesNoStaleEntry(t *testing.T) {
	const words = "scenario=free recheck-subscribe=true service-discards=0"
	expect(t, words, whenIdle)
	o := explore.Defaults()
	o.Properties = []string{atRest}
	if tr := check(t, words, o); tr != nil {
		t.Errorf("the discard should sweep the entry away before the end:\n%s", tr)
	}
}

func TestFreeScenarioHoldsWithEveryFix(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	for _, sizes := range []string{
		"",
		"registrations=2 removals=2 service-discards=0",
		"services=2 registered=1 lookup-discards=0",
		"registered=1 registrations=0 lookup-discards=0 changes=1 upgrades=1 filter-failures=1 filter-retries=1 returns=true",
		"lookups=2 registered=1 registrations=0 service-discards=0",
	} {
		expect(t, "scenario=free"+furtherFixes+sizes, "")
	}
}

func TestFaultsOfTheNetworkAreNoFaultOfTheModel(t *testing.T) {
	const words = "scenario=free lookup-discards=0" + furtherFixes
	o := explore.Defaults()
	o.Scope.Duplicate = 1
	if tr := check(t, words, o); tr != nil {
		t.Errorf("a repeated message should do no harm:\n%s", tr)
	}
	o.Scope.Duplicate, o.Scope.Lose = 0, 1
	if check(t, words, o) == nil {
		t.Error("a lost message should leave the cache out of date")
	}
}

func TestChanceSeldomHitsTheOrphanRace(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	failures := func(words string) (runs int) {
		m, err := build(words)
		if err != nil {
			t.Fatal(err)
		}
		cfg := simulate.Defaults(1e5)
		for cfg.Replication = range 10_000 {
			r, err := simulate.Run(t.Context(), m, cfg)
			if err != nil || r.Rest == simulate.None {
				t.Fatalf("%s: %+v, %v", words, r, err)
			}
			runs += min(len(r.Failures), 1)
		}
		return runs
	}
	if runs := failures("scenario=orphan lookup-order=false"); runs < 1 || runs > 20 {
		t.Errorf("%d of 10,000 runs fail without the fix", runs)
	}
	if runs := failures("scenario=orphan"); runs > 0 {
		t.Errorf("%d runs fail with the fix", runs)
	}
}

// Each row is a branch of NewOldService as River's notes give it.
func TestWhatTheListenerHears(t *testing.T) {
	const calm = "scenario=free registered=1 registrations=0 removals=0 lookup-discards=0 service-discards=0" + furtherFixes
	for events, want := range map[string][]string{
		"changes=1":                          {"added", "added changed"},
		"upgrades=1":                         {"added", "added removed added"},
		"filter-failures=1":                  {"", "added"},
		"filter-retries=1":                   {"added"},
		"filter-retries=1 filter-failures=1": {"", "added"},
		"changes=1 filter-failures=1":        {"", "added", "added changed", "added changed removed", "added removed"},
		"changes=1 filter-retries=1":         {"added", "added changed", "added changed removed added", "added removed added"},
		"service-discards=1":                 {"added removed"},
		"service-discards=1 returns=true":    {"added removed added"},
	} {
		m, err := build(calm + events)
		if err != nil {
			t.Fatal(err)
		}
		w, err := engine.Initial(m, model.DefaultScope(), nil)
		if err != nil {
			t.Fatal(err)
		}
		heard := map[string]bool{}
		hearEveryRun(t, w, "", heard)
		if got := slices.Sorted(maps.Keys(heard)); !slices.Equal(got, want) {
			t.Errorf("%s: the listener can hear %q, want %q", events, got, want)
		}
	}
}

// hearEveryRun notes all that the listener has been told by the end of each run.
func hearEveryRun(t *testing.T, w *engine.World, told string, heard map[string]bool) {
	moves, err := w.Moves()
	if err != nil {
		t.Fatal(err)
	}
	if len(moves) == 0 {
		heard[strings.TrimSpace(told)] = true
	}
	for _, move := range moves {
		err := w.EachOutcome(move, func(_ engine.Move, next *engine.World) bool {
			_, news, _ := strings.Cut(strings.ReplaceAll(next.Effects.Label, `"`, ""), "tell the listener")
			hearEveryRun(t, next, told+news, heard)
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestStressScenarioComesToRestInAgreement(t *testing.T) {
	m, err := build("scenario=stress")
	if err != nil {
		t.Fatal(err)
	}
	r, err := simulate.Run(t.Context(), m, simulate.Defaults(1e6))
	if err != nil || r.Rest == simulate.None || len(r.Failures) > 0 {
		t.Fatalf("%+v, %v", r, err)
	}
}

func TestFixedScenarioListsNoSizes(t *testing.T) {
	m, err := build("scenario=lookup-lookup")
	if err != nil {
		t.Fatal(err)
	}
	if lookups, listed := m.Origin.Settings["lookups"]; listed {
		t.Errorf("results would say lookups=%s of a model with two", lookups)
	}
}

func TestSettingsThatDoNotFit(t *testing.T) {
	for words, want := range map[string]string{
		"scenario=orphan lookups=2":       "lookups needs scenario=free",
		"scenario=free registered=2":      "it takes 0 to 1",
		"scenario=free lookup-discards=3": "it takes 0 to 1",
		"scenario=free services=256":      "it takes 1 to 255",
		"scenario=race":                   "lookup-drop, lookup-lookup, orphan, notify-drop, stress, free",
	} {
		if _, err := build(words); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", words, err, want)
		}
	}
}
