package verdict

import (
	"dq/explore"
	"dq/internal/engine"
	"dq/trace"
)

// JSON is what dq-check --json prints. Its keys are in docs/commands.md.
type JSON struct {
	Verdict     explore.Verdict `json:"verdict"`
	Summary     string          `json:"summary"`
	States      int64           `json:"states"`
	Transitions int64           `json:"transitions"`
	Depth       int             `json:"depth"`

	File     string            `json:"file,omitempty"`
	Protocol string            `json:"protocol"`
	Hosts    int               `json:"hosts"`
	Settings map[string]string `json:"settings"`
	Reliable bool              `json:"reliable"`
	Capacity int               `json:"capacity,omitempty"`
	Requests []*int            `json:"requests"`
	Network  string            `json:"network"`
	engine.Budgets
	Grain      engine.Grain `json:"grain"`
	DepthLimit *int         `json:"depth_limit"`

	Properties       []string      `json:"properties"`
	Undecided        []string      `json:"undecided"`
	Reductions       []string      `json:"reductions"`
	CutBy            []string      `json:"cut_by"`
	NeverRan         []string      `json:"never_ran"`
	NeverTransmitted []int         `json:"never_transmitted"`
	Dropped          []drop        `json:"dropped"`
	Endless          bool          `json:"endless,omitempty"`
	Covered          *int          `json:"covered,omitempty"`
	Stopped          string        `json:"stopped,omitempty"`
	Growing          []string      `json:"growing,omitempty"`
	Hunt             *explore.Hunt `json:"hunt,omitempty"`
	Misfit           *trace.Misfit `json:"misfit,omitempty"`

	*counterexample
}

type counterexample struct {
	Property  string       `json:"property"`
	Violation string       `json:"violation"`
	Violators []int        `json:"violators"`
	Shortest  bool         `json:"shortest"`
	Loop      int          `json:"loop"`
	Start     []trace.Step `json:"start,omitempty"`
	Trace     []trace.Step `json:"trace"`
}

type drop struct {
	Host    int          `json:"host"`
	Message string       `json:"message"`
	Trace   []trace.Step `json:"trace"`
}

// JSON returns the report as data.
func (r *Report) JSON() JSON {
	m, scope := r.Model, r.Options.Scope
	j := JSON{
		Verdict: r.Verdict, Summary: r.Headline, States: r.States, Transitions: r.Transitions, Depth: r.Depth,
		File: r.File, Protocol: m.Name, Hosts: m.Hosts, Settings: m.Origin.Settings, Reliable: m.Layered(),
		Requests: []*int{}, Network: "fifo", Budgets: scope.Budgets, Grain: scope.Grain, DepthLimit: limit(r.Options.Depth),
		Properties: list(r.Properties), Undecided: list(r.Undecided), Reductions: list(r.Reductions), CutBy: list(r.CutBy),
		NeverRan: list(r.NeverRan), NeverTransmitted: list(r.NeverTransmitted), Dropped: []drop{}, Growing: r.Growing,
		Hunt: r.Hunt, Misfit: r.Misfit,
	}
	for id := 0; m.Lock && id < m.Hosts; id++ {
		j.Requests = append(j.Requests, limit(scope.RequestsOf(id)))
	}
	if m.Lock {
		j.Capacity = m.Capacity
	}
	if scope.Unordered {
		j.Network = "unordered"
	}
	j.Endless = r.Endless != nil
	if r.Stopped != nil {
		j.Stopped = r.whyStopped()
		if r.Hunt == nil {
			j.Covered = limit(r.Covered)
		}
	}
	for i, d := range r.Dropped {
		j.Dropped = append(j.Dropped, drop{d.Host, d.Message, r.Drops[i].Steps})
	}
	if v := r.Violation; v != nil {
		j.counterexample = &counterexample{Property: v.Property, Violation: v.Text, Violators: list(v.Hosts), Shortest: r.Shortest, Trace: []trace.Step{}}
		if t := r.Trace; t != nil {
			j.Loop, j.Start, j.Trace = t.Loop, t.Start, list(t.Steps)
		}
	}
	return j
}

// Error stands in place of a verdict on a protocol that could not be checked.
const Error = "error"

// ErrorJSON is what dq-check --json prints for such a protocol.
func ErrorJSON(file string, err error) any {
	return struct {
		Verdict string `json:"verdict"`
		Summary string `json:"summary"`
		File    string `json:"file,omitempty"`
	}{Error, err.Error(), file}
}

// limit is null for no limit.
func limit(n int) *int {
	if n < 0 {
		return nil
	}
	return &n
}

// list is [] for no items, not null.
func list[T any](items []T) []T { return append([]T{}, items...) }
