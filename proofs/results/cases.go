package main

import (
	"fmt"
	"strings"

	"dq/internal/engine"
)

// A section is one table.
type section struct {
	protocol string
	// properties are its columns. With none, a row checks all of the model's at once.
	properties []string
	// scopes are its rows, as arguments of dq-check.
	scopes []string
}

var lockProperties = []string{engine.MutualExclusion, engine.Deadlock, engine.Starvation}

// faults are checked for every lock.
var faults = []string{"--network unordered", "--lose 1", "--duplicate 1", "--crash 1"}

// lock checks a protocol with no faults on 2 hosts, in some further scopes, and
// with each fault in a scope large enough for it to matter.
func lock(name, faultScope string, scopes ...string) section {
	rows := append([]string{"2 --requests 2"}, scopes...)
	if strings.HasSuffix(faultScope, "unlimited") {
		rows[0] = "2 --requests unlimited"
	}
	for _, fault := range faults {
		rows = append(rows, faultScope+" "+fault)
	}
	rows = append(rows, "2 --requests 1 --early 1 --reliable --network unordered --lose 1 --duplicate 1")
	return section{name, lockProperties, rows}
}

// river checks each race with all the fixes, and without the one that it needs.
func river() section {
	s := section{protocol: "river"}
	for _, race := range []string{"lookup-drop recheck", "lookup-lookup service-order", "orphan lookup-order", "notify-drop recheck"} {
		scenario, fix, _ := strings.Cut(race, " ")
		s.scopes = append(s.scopes, "--set scenario="+scenario, fmt.Sprintf("--set scenario=%s --set %s=false", scenario, fix))
	}
	return s
}

// Each scope of a lock names its requests, so that dq-check does not look beyond them.
// They are unlimited wherever that leaves the graph finite.
var sections = []section{
	lock("lamport", "2 --requests 2", "2 --requests 4", "2 --requests 2 --grain statement", "3 --requests 1"),
	{"lamport-preemptive", lockProperties, []string{"2 --requests 1"}},
	lock("ricart-agrawala", "3 --requests 2,1,1", "2 --requests 2 --network unordered", "3 --requests 1", "3 --requests 2", "3 --requests 2,1,1 --set k=2"),
	lock("maekawa", "4 --requests 1,1,1,0", "3 --requests 1", "3 --requests 1 --set quorum=grid", "4 --requests 1,1,1,0"),
	{"maekawa-basic", lockProperties, []string{"2 --requests 1", "3 --requests 1"}},
	{"maekawa-1985", lockProperties, []string{"2 --requests 2", "4 --requests 1,1,1,0"}},
	lock("suzuki-kasami", "3 --requests 2", "3 --requests 1", "3 --requests 2"),
	lock("raymond", "3 --requests unlimited", "3 --requests unlimited", "5 --requests unlimited"),
	lock("central", "3 --requests unlimited", "3 --requests unlimited", "5 --requests unlimited"),
	river(),
}
