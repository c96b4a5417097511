package checkcmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dq/cli/internal/command"
	"dq/explore"
	"dq/model"
	"dq/report/verdict"
)

const (
	// firstOutlook is how long a search runs before its speed and its growth say enough.
	firstOutlook = 3 * time.Second
	// longSearch is the time that a search must seem to need for a warning, unless --timeout is less.
	longSearch = 10 * time.Minute
	// shortSearch is the time that a suggested depth should take. It is low, since a search to a depth skips no orders of steps.
	shortSearch = 10 * time.Second
)

// An outlook watches a search, and says early on if it will not finish, and what would.
type outlook struct {
	check    *check
	protocol *model.Protocol
	model    *model.Model
	args     []string

	last     explore.Progress
	began    time.Time // of the present pass over the graph
	forecast *verdict.Forecast
	states   int64   // that the forecast rests on; a second search must pass them to replace it
	rate     float64 // states per second
	warned   bool
}

func (o *outlook) observe(p explore.Progress) {
	o.check.showProgress(p)
	// A search begins again when it has learnt to do with fewer states, so its past says nothing.
	again := p.Stage == o.last.Stage && p.States < o.last.States
	if again {
		o.forecast, o.states = nil, 0
	}
	if again || p.Stage != o.last.Stage {
		o.began = time.Now()
	}
	o.last = p
	// Other stages go over states that have been seen already.
	elapsed := time.Since(o.began)
	if !strings.HasPrefix(p.Stage, "searching") || elapsed < 100*time.Millisecond || p.States < o.states {
		return
	}
	o.states = p.States
	o.forecast, o.rate = verdict.NewForecast(p.Layers), float64(p.States)/elapsed.Seconds()
	if o.warned || o.forecast == nil || elapsed < firstOutlook {
		return
	}
	patience := longSearch
	if deadline, ok := o.check.Ctx.Deadline(); ok {
		patience = min(patience, 3*deadline.Sub(o.began)) // the forecast is rough
	}
	depth := o.check.options.Depth
	if o.forecast.EndsWithin(depth, o.rate*patience.Seconds()) {
		return
	}
	o.warned = true
	o.check.Notef("this search is unlikely to finish soon: %s. It goes on, but for an answer try\n  %s",
		o.forecast.Size(depth), strings.Join(o.alternatives(), "\n  "))
}

// addTo puts the outlook in the report of a search that ran out of room.
func (o *outlook) addTo(r *verdict.Report) {
	if r.Verdict != explore.Incomplete || r.Hunt != nil || !r.OutOfRoom() {
		return
	}
	if o.forecast != nil {
		r.Facts = append(r.Facts, verdict.Fact{Label: "size", Text: o.forecast.Size(o.check.options.Depth)})
	}
	// A depth that this search has covered would be no news, and a greater one would not fit either.
	o.forecast = nil
	label := "next"
	for _, alternative := range o.alternatives() {
		r.Facts = append(r.Facts, verdict.Fact{Label: label, Text: alternative})
		label = ""
	}
}

// alternatives are the ways to an answer, a line each.
func (o *outlook) alternatives() (lines []string) {
	c := o.check
	if o.forecast != nil {
		depth := strconv.Itoa(o.forecast.Depth(o.rate * shortSearch.Seconds()))
		lines = append(lines, fmt.Sprintf("every run of up to %s steps: %s", depth, c.Repeat(o.args, []string{"depth", "timeout"}, "--depth", depth)))
	}
	lines = append(lines, "long random runs: "+c.Repeat(o.args, []string{"search", "reduce", "memory"}, "--search", "hunt"))
	asked := len(c.options.Properties) == 0 || slices.Contains(c.options.Properties, model.MutualExclusion)
	if asked && command.Proved(o.protocol, o.model, c.options.Scope) {
		lines = append(lines, "the proof of mutual exclusion for every N: see proofs/README.md in dq's sources")
	}
	return lines
}
