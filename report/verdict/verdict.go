// Package verdict puts the checker's result into words and JSON, for dq-check and dqtest alike.
package verdict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/memory"
	"dq/internal/words"
	"dq/model"
	"dq/trace"
)

// A Report is a result with all that it takes to explain it.
type Report struct {
	*explore.Result
	Model   *model.Model
	Options explore.Options
	// File is the path of the model's YAML file, if the caller sets it.
	File string

	// Headline is the verdict in a sentence or two, and Facts what it rests on.
	Headline string
	Facts    []Fact
	// Trace is the counterexample, if there is one.
	Trace *trace.Trace
	// Drops has a trace for each of Result.Dropped.
	Drops []*trace.Trace
	// EndlessTrace is that of Result.Endless.
	EndlessTrace *trace.Trace
	// Misfit is the first step of a replay that differs from the saved one.
	Misfit *trace.Misfit
}

// A Fact is one labelled line of a report.
type Fact struct{ Label, Text string }

// Check searches a model exhaustively, and explains the result or the error.
func Check(ctx context.Context, m *model.Model, options explore.Options) (*Report, error) {
	result, err := explore.Check(ctx, m, options)
	if err != nil {
		return nil, Explain(m, options, err)
	}
	return New(m, options, result)
}

// New explains a result. It replays each run on the plain model.
func New(m *model.Model, options explore.Options, result *explore.Result) (*Report, error) {
	r := &Report{Result: result, Model: m, Options: options}
	if result.Run != nil {
		var err error
		if r.Trace, err = trace.New(m, options.Scope, options.Properties, *result.Run); err != nil {
			return nil, fmt.Errorf("%s is violated, but the counterexample cannot be shown: %w", result.Violation.Property, err)
		}
	}
	for _, drop := range result.Dropped {
		t, err := trace.New(m, options.Scope, options.Properties, drop.Run)
		if err != nil {
			return nil, fmt.Errorf("the run that drops %s does not replay: %w", drop.Message, err)
		}
		r.Drops = append(r.Drops, t)
	}
	if result.Endless != nil {
		var err error
		if r.EndlessTrace, err = trace.New(m, options.Scope, options.Properties, *result.Endless); err != nil {
			return nil, fmt.Errorf("the endless run does not replay: %w", err)
		}
	}
	r.Headline = r.headline() + r.capacityNote()
	r.Facts = slices.Concat(Scope(m, options.Scope), r.findings())
	return r, nil
}

// A BugError is a fault in the model, with the run that leads to it.
type BugError struct {
	Cause error
	Trace *trace.Trace
}

func (e *BugError) Error() string {
	var steps strings.Builder
	_ = e.Trace.WriteSteps(&steps) // a Builder cannot fail
	if steps.Len() == 0 {
		return e.Cause.Error()
	}
	return fmt.Sprintf("%v\nThis run leads there:\n%s", e.Cause, strings.TrimSuffix(steps.String(), "\n"))
}

func (e *BugError) Unwrap() error { return e.Cause }

// Explain turns the checker's error into a *BugError if it has a run, and else returns it.
func Explain(m *model.Model, options explore.Options, err error) error {
	fault, ok := errors.AsType[*explore.BugError](err)
	if !ok || fault.Run == nil {
		return err
	}
	// The fault may show again in the replay, which then gives the steps before it.
	t, _ := trace.New(m, options.Scope, options.Properties, *fault.Run)
	if t == nil {
		return err
	}
	t.Fault = fault.Error()
	return &BugError{fault, t}
}

// OutOfRoom reports whether the search stopped for want of memory or time.
func (r *Report) OutOfRoom() bool {
	return errors.Is(r.Stopped, explore.ErrMemory) || errors.Is(r.Stopped, context.DeadlineExceeded)
}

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
	}
	return "Holds: no run in this scope violates a property."
}

// capacityNote follows the headline of a lock that lets several hosts in, for which "holds" means less than it seems to.
func (r *Report) capacityNote() string {
	if r.Model.Capacity <= 1 || r.Verdict == explore.Violated || !slices.Contains(r.Properties, engine.MutualExclusion) {
		return ""
	}
	return fmt.Sprintf(" The lock's capacity lets %d hosts transmit at once.", r.Model.Capacity)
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

func (r *Report) violation() string {
	name := offence(r.Violation.Property)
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
	rest := "Other runs"
	if len(r.CutBy) == 0 {
		rest = "Longer runs"
	}
	return fmt.Sprintf("no violation within %s. %s exist, and were not checked.", words.And(limits), rest)
}

func (r *Report) whyStopped() string {
	switch {
	case errors.Is(r.Stopped, explore.ErrMemory):
		return fmt.Sprintf("the memory budget of %s ran out", humanize.IBytes(uint64(memory.Budget(r.Options.Memory))))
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

// checked lists the properties. A capacity above 1 weakens mutual exclusion, so it is named.
func (r *Report) checked() string {
	names := slices.Clone(r.Properties)
	if i := slices.Index(names, engine.MutualExclusion); i >= 0 && r.Model.Capacity > 1 {
		names[i] += fmt.Sprintf(" (capacity %d)", r.Model.Capacity)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func (r *Report) findings() []Fact {
	facts := []Fact{{"properties", r.checked()}}
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, Fact{label, text})
		}
	}
	add("searched", r.searched())
	add("reductions", words.And(r.Reductions))
	add("loose ends", looseEnds(r.Model))
	if r.Verdict == explore.Violated && r.Run != nil {
		return facts // the search ended there, so what it had not seen means nothing
	}
	add("undecided", words.And(r.Undecided))
	add("growing", strings.Join(r.Growing, "; "))
	return append(facts, r.coverage()...)
}

// looseEnds names the queues that lack a reader or a writer, as one with a mistyped name does.
func looseEnds(m *model.Model) string {
	var ends []string
	for _, q := range m.Queues {
		if len(q.Readers) == 0 {
			ends = append(ends, "no host reads the queue "+q.Name)
		} else if len(q.Writers) == 0 {
			ends = append(ends, "no host writes to the queue "+q.Name)
		}
	}
	return strings.Join(ends, "; ")
}

func (r *Report) searched() string {
	if r.Hunt != nil {
		return r.walked()
	}
	counts := words.Count(r.States, "state") + " and " + words.Count(r.Transitions, "transition")
	if r.Verdict == explore.Holds {
		return fmt.Sprintf("the whole graph: %s, to depth %d", counts, r.Depth)
	}
	return fmt.Sprintf("%s, to depth %d", counts, max(r.Depth, 0))
}

func (r *Report) coverage() []Fact {
	var facts []Fact
	if len(r.NeverRan) > 0 {
		facts = append(facts, Fact{"never ran", strings.Join(r.NeverRan, ", ")})
	}
	if len(r.NeverTransmitted) > 0 {
		facts = append(facts, Fact{"never transmitted", hostList(r.Model, r.NeverTransmitted)})
	}
	switch {
	case facts != nil:
		return facts
	case r.Model.Lock:
		return []Fact{{"coverage", "every kind of step ran, and every host transmitted"}}
	case len(r.Model.Labels) > 0:
		return []Fact{{"coverage", "every kind of step ran"}}
	}
	return nil // the model does not say which steps it has
}

// hostList names some hosts, which are in order, and shortens a stretch to "host 1 to host 49".
func hostList(m *model.Model, hosts []int) string {
	var parts []string
	for len(hosts) > 0 {
		n := 1
		for n < len(hosts) && hosts[n] == hosts[0]+n && m.HostName(hosts[n]) == fmt.Sprint("host ", hosts[n]) {
			n++
		}
		if n > 3 {
			parts = append(parts, m.HostName(hosts[0])+" to "+m.HostName(hosts[n-1]))
		} else {
			parts, n = append(parts, m.HostName(hosts[0])), 1
		}
		hosts = hosts[n:]
	}
	return words.And(parts)
}
