package viewer

import (
	"maps"
	"math/rand/v2"
	"slices"

	"dq/explore"
	"dq/internal/engine"
	"dq/report/verdict"
	"dq/trace"
)

// Shown picks the run for a file or a page to show, and says why, unless the headline does.
// It is the counterexample, or a run that the verdict has a note about, or for a check that
// found nothing wrong a run worth seeing. It is nil if there is none of those.
func Shown(r *verdict.Report) (t *trace.Trace, why string) {
	switch {
	case r.Trace != nil:
		return r.Trace, ""
	case len(r.Drops) > 0:
		return r.Drops[0], "a run in which " + r.Model.HostName(r.Dropped[0].Host) + " drops " + r.Dropped[0].Message
	case r.EndlessTrace != nil:
		return r.EndlessTrace, "a run that goes on for ever"
	case r.Verdict != explore.Holds && r.Verdict != explore.Bounded:
		return nil, ""
	}
	if t, property := witness(r); t != nil {
		return t, "a run that reaches " + property
	}
	return sample(r)
}

// witness is the longest of the runs that reach a sometimes property, since it shows the most. One of no step shows nothing.
func witness(r *verdict.Report) (_ *trace.Trace, property string) {
	var longest engine.Run
	for _, name := range slices.Sorted(maps.Keys(r.Witnesses)) {
		if run := r.Witnesses[name]; len(run.Moves) > len(longest.Moves) {
			longest, property = *run, name
		}
	}
	t, err := trace.New(r.Model, r.Scope, r.Options.Properties, longest)
	if property == "" || err != nil {
		return nil, ""
	}
	return t, property
}

// A sample is the best of a few walks, each of a limited length.
const (
	sampleWalks = 8
	// lockWalk is for a lock, in which every host is to transmit; plainWalk for any other model.
	lockWalk, plainWalk = 1000, 60
	// mostHostsServed is the most hosts for which that is tried.
	mostHostsServed = 16
)

// sample takes repeatable random walks with no fault. Of a lock's it picks the shortest in which
// every host transmits, and otherwise the one with the most kinds of step.
func sample(r *verdict.Report) (best *trace.Trace, why string) {
	if r.Model.Lock && r.Model.Hosts <= mostHostsServed {
		for seed := range uint64(sampleWalks) {
			t := walk(r, seed, lockWalk, everyHostTransmits)
			if t != nil && everyHostTransmits(t.Steps, t.Model().Hosts) && (best == nil || len(t.Steps) < len(best.Steps)) {
				best = t
			}
		}
	}
	if best != nil {
		return best, "a run in which every host transmits"
	}
	for seed := range uint64(sampleWalks) {
		t := walk(r, seed, plainWalk, func([]trace.Step, int) bool { return false })
		if t != nil && (best == nil || variety(t) > variety(best)) {
			best = t
		}
	}
	return best, "a run with no fault"
}

// walk is nil if it meets something wrong, which can only lie beyond what the verdict covers.
func walk(r *verdict.Report, seed uint64, steps int, enough func(steps []trace.Step, hosts int) bool) *trace.Trace {
	o, dice := r.Options, rand.New(rand.NewPCG(seed, 0))
	if o.Depth != explore.NoDepthLimit {
		steps = min(steps, o.Depth)
	}
	p, err := trace.NewPlayer(r.Model, r.Scope, o.Properties, nil)
	if err != nil {
		return nil
	}
	for len(p.Steps()) < steps && !enough(p.Steps(), r.Model.Hosts) {
		admitted, _ := p.Properties().Admits(p.World().Watched())
		move, found, _ := p.AnyMove(dice, usualWeight)
		if !admitted || !found {
			break
		}
		if p.Take(move) != nil {
			return nil
		}
	}
	t, err := p.Trace(0, false)
	if err != nil || t.Conclusion() != "" {
		return nil
	}
	return t
}

// usualWeight lets messages arrive before much else happens, as on a healthy network.
func usualWeight(r *engine.Rule) float64 {
	switch r.Class {
	case engine.FaultClass:
		return 0
	case engine.ProtocolClass:
		return 10
	}
	return 1
}

// everyHostTransmits reports whether the steps end with the last of the hosts doing so.
func everyHostTransmits(steps []trace.Step, hosts int) bool {
	if len(steps) == 0 || steps[len(steps)-1].Phase != engine.Transmitting.String() {
		return false
	}
	served := map[int]bool{}
	for i := range steps {
		if steps[i].Phase == engine.Transmitting.String() {
			served[steps[i].Host] = true
		}
	}
	return len(served) == hosts
}

// variety counts the different things that a run's steps do.
func variety(t *trace.Trace) int {
	texts := map[string]bool{}
	for i := range t.Steps {
		texts[t.Steps[i].Text] = true
	}
	return len(texts)
}
