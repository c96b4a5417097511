package verdict

import (
	"fmt"
	"slices"
	"strings"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// widening names the bounds in which a scope differs from the one asked for, as in "2 requests each".
func widening(asked, scope model.Scope) string {
	var bounds []string
	if requests(scope) != requests(asked) {
		bounds = append(bounds, requests(scope))
	}
	if scope.Early != asked.Early {
		bounds = append(bounds, earlyTimers(scope))
	}
	return strings.Join(bounds, " and ")
}

// lookedBeyond says what the check did past the default bounds, if anything.
func (r *Report) lookedBeyond() string {
	asked, looks := r.Options.Scope, r.Beyond.Looks
	if r.Beyond.Found {
		return fmt.Sprintf("the violation is with %s; the search above was with %s, and found none", widening(asked, r.Scope), widening(r.Scope, asked))
	}
	var clauses []string
	for _, look := range looks {
		extent := "to depth " + words.Commas(look.Depth)
		if look.Whole {
			extent = "in the whole graph"
		} else if look.Walks > 0 {
			extent = "in " + words.Count(look.Walks, "random walk")
		}
		clauses = append(clauses, widening(asked, look.Scope)+" "+extent)
	}
	if clauses == nil {
		return ""
	}
	return "no violation with " + strings.Join(clauses, "; ")
}

// starvationOpen reports whether a check that passed for starvation has left open that
// hosts which never stop requesting can keep another waiting.
func (r *Report) starvationOpen() bool { return r.decidedStarvation() && !r.Beyond.EndlessRequests }

func (r *Report) decidedStarvation() bool {
	return (r.Verdict == explore.Holds || r.Verdict == explore.Bounded) &&
		slices.Contains(r.Properties, engine.Starvation) && !slices.Contains(r.Undecided, engine.Starvation)
}

func (r *Report) starvation() string {
	switch {
	case r.starvationOpen():
		return "not decided for requests that never end"
	case r.decidedStarvation():
		return "none, even if requests never end"
	}
	return ""
}

// settled names the properties that the scope asked for could not decide, and a wider one did.
func (r *Report) settled() string {
	if len(r.Beyond.Settled) == 0 {
		return ""
	}
	return words.And(r.Beyond.Settled) + ", only past the default bounds"
}

// lookKeys are one look past the default bounds, in JSON.
type lookKeys struct {
	Requests []*int `json:"requests"`
	Early    *int   `json:"early"`
	Whole    bool   `json:"whole"`
	Depth    int    `json:"depth"`
	States   int64  `json:"states"`
	Walks    int64  `json:"walks"`
}

type beyondKeys struct {
	Beyond          []lookKeys `json:"beyond"`
	FoundBeyond     bool       `json:"found_beyond,omitempty"`
	Settled         []string   `json:"decided_beyond,omitempty"`
	EndlessRequests *bool      `json:"endless_requests,omitempty"`
}

func (r *Report) beyondJSON() beyondKeys {
	keys := beyondKeys{Beyond: []lookKeys{}, FoundBeyond: r.Beyond.Found, Settled: r.Beyond.Settled}
	for _, look := range r.Beyond.Looks {
		scope := scopeJSON(r.Model, look.Scope, explore.NoDepthLimit)
		keys.Beyond = append(keys.Beyond, lookKeys{scope.Requests, scope.Early, look.Whole, look.Depth, look.States, look.Walks})
	}
	if r.decidedStarvation() {
		keys.EndlessRequests = &r.Beyond.EndlessRequests
	}
	return keys
}
