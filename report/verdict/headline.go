package verdict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/memory"
	"dq/internal/words"
	"dq/invariants"
)

func (r *Report) headline() string {
	switch {
	case r.Verdict == explore.Violated:
		return "Violated: " + r.violation()
	case r.Hunt != nil:
		return r.huntedInVain()
	case r.Verdict == explore.Incomplete:
		return fmt.Sprintf("Incomplete: %s. %s", r.whyStopped(), r.coveredSoFar())
	case r.Verdict == explore.Bounded:
		return "Bounded: " + r.bounds()
	case len(r.Properties) == 0:
		return "Holds: the model states no property, and its code never fails in this scope."
	case len(r.Properties) == 1:
		return fmt.Sprintf("Holds: no run in this scope violates %s.", claim(r.Properties[0]))
	case r.notChecked() != nil:
		return "Holds: no run in this scope violates a safety property."
	}
	return "Holds: no run in this scope violates a property."
}

// caveats follow a headline, which would else seem to say more than it does.
func (r *Report) caveats() (text string) {
	if r.Beyond.Found {
		return fmt.Sprintf(" It takes %s.", widening(r.Options.Scope, r.Scope))
	} else if r.Verdict == explore.Violated {
		return ""
	}
	if r.Model.Capacity > 1 && slices.Contains(r.Properties, engine.MutualExclusion) {
		text += fmt.Sprintf(" The lock's capacity lets %d hosts transmit at once.", r.Model.Capacity)
	}
	if skipped := r.notChecked(); skipped != nil {
		text += fmt.Sprintf(" Not checked: %s.", words.And(skipped))
	}
	return text
}

// claim is what a property's name stands for, where the name is that of its violation.
func claim(property string) string {
	switch property {
	case engine.MutualExclusion:
		return "mutual exclusion"
	case engine.Deadlock, engine.Starvation:
		return "freedom from " + property
	}
	return property
}

// offence names the violation of a property, after "Violated:".
func offence(property string) string {
	return cmp.Or(map[string]string{
		engine.MutualExclusion: "mutual exclusion", engine.Deadlock: "a deadlock", engine.Starvation: "a host starves",
	}[property], property)
}

// offences names all that the last state of a run violates.
func offences(v *invariants.Violation) string {
	names := []string{offence(v.Property)}
	for _, other := range v.Also {
		names = append(names, offence(other.Property))
	}
	return words.And(names)
}

func (r *Report) violation() string {
	name := offences(r.Violation)
	if r.Run == nil {
		return fmt.Sprintf("%s; %s.", name, r.Violation.Text)
	}
	prefix := len(r.Run.Moves) - r.Run.Loop
	text := fmt.Sprintf("%s, in %s", name, words.Count(prefix, "step"))
	switch {
	case r.Run.Loop > 0:
		text += " and then a loop of " + words.Count(r.Run.Loop, "step")
	case prefix == 0:
		return name + ", in the first state."
	}
	switch {
	case !r.Shortest:
		return text + ". A shorter run may exist."
	case r.Run.Loop > 0:
		return text + ". No such loop can be reached sooner."
	}
	return text + ". No run does it in fewer."
}

func (r *Report) bounds() string {
	var limits []string
	if r.DepthCut {
		limits = append(limits, words.Count(r.Options.Depth, "step"))
	}
	for _, name := range r.CutBy {
		limits = append(limits, "the constraint "+name)
	}
	if r.RequestsCut {
		limits = append(limits, requests(r.Scope))
	}
	if r.TimersCut {
		limits = append(limits, strings.TrimPrefix(earlyTimers(r.Scope), "up to "))
	}
	rest := "Other runs"
	if r.DepthCut && len(limits) == 1 {
		rest = "Longer runs"
	}
	return fmt.Sprintf("no violation within %s. %s exist, and were not checked.", words.And(limits), rest)
}

func (r *Report) whyStopped() string {
	switch {
	case errors.Is(r.Stopped, explore.ErrMemory):
		return fmt.Sprintf("the memory budget of %s ran out", words.Bytes(memory.Budget(r.Options.Memory)))
	case errors.Is(r.Stopped, context.DeadlineExceeded):
		return "the time ran out"
	case r.Stopped == nil, errors.Is(r.Stopped, context.Canceled):
		return "the search was stopped"
	}
	return r.Stopped.Error()
}

func (r *Report) coveredSoFar() string {
	if r.Covered < 0 {
		return "No violation was found in the part searched."
	}
	return fmt.Sprintf("No violation within %s.", words.Count(r.Covered, "step"))
}
