package verdict

import (
	"dq/explore"
	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/trace"
)

// JSON is what dq-check --json prints. Its keys are in docs/commands.md.
type JSON struct {
	Verdict     explore.Verdict `json:"verdict"`
	Summary     string          `json:"summary"`
	States      int64           `json:"states"`
	Transitions int64           `json:"transitions"`
	Depth       int             `json:"depth"`

	modelKeys
	scopeKeys
	findingKeys
	beyondKeys
	stopKeys

	Hunt   *explore.Hunt `json:"hunt,omitempty"`
	Misfit *trace.Misfit `json:"misfit,omitempty"`
	*counterexample
}

type modelKeys struct {
	File     string            `json:"file,omitempty"`
	Protocol string            `json:"protocol"`
	Hosts    int               `json:"hosts"`
	Settings map[string]string `json:"settings"`
	Reliable bool              `json:"reliable"`
	Capacity int               `json:"capacity,omitempty"`
}

// In scopeKeys, null is no limit. Drift is null if the checker keeps no time.
type scopeKeys struct {
	Requests   []*int       `json:"requests"`
	Network    string       `json:"network"`
	Lose       *int         `json:"lose"`
	Duplicate  *int         `json:"duplicate"`
	Crash      *int         `json:"crash"`
	Restart    *int         `json:"restart"`
	Partition  *int         `json:"partition"`
	Early      *int         `json:"early"`
	Drift      *float64     `json:"drift"`
	Pause      *int         `json:"pause"`
	Grain      engine.Grain `json:"grain"`
	DepthLimit *int         `json:"depth_limit"`
}

type findingKeys struct {
	Properties       []string `json:"properties"`
	NotChecked       []string `json:"not_checked"`
	Undecided        []string `json:"undecided"`
	Reductions       []string `json:"reductions"`
	Unused           []unused `json:"unused_reductions,omitempty"`
	CutBy            []string `json:"cut_by"`
	NeverRan         []string `json:"never_ran"`
	NeverTransmitted []int    `json:"never_transmitted"`
	Dropped          []drop   `json:"dropped"`
	Notes            []string `json:"notes,omitempty"`
	Endless          bool     `json:"endless,omitempty"`
}

// stopKeys are only for a search that stopped early.
type stopKeys struct {
	Covered *int     `json:"covered,omitempty"`
	Stopped string   `json:"stopped,omitempty"`
	Growing []string `json:"growing,omitempty"`
}

type counterexample struct {
	Property  string                  `json:"property"`
	Violation string                  `json:"violation"`
	Violators []int                   `json:"violators"`
	Also      []*invariants.Violation `json:"also,omitempty"`
	Shortest  bool                    `json:"shortest"`
	Loop      int                     `json:"loop"`
	Start     []trace.Step            `json:"start,omitempty"`
	Trace     []trace.Step            `json:"trace"`
}

type unused struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

type drop struct {
	Host    int          `json:"host"`
	Message string       `json:"message"`
	Trace   []trace.Step `json:"trace"`
}

// JSON returns the report as data.
func (r *Report) JSON() JSON {
	m := r.Model
	j := JSON{
		Verdict: r.Verdict, Summary: r.Headline, States: r.States, Transitions: r.Transitions, Depth: r.Depth,
		modelKeys:  modelKeys{File: r.File, Protocol: m.Name, Hosts: m.Hosts, Settings: m.Origin.Settings, Reliable: m.Layered()},
		scopeKeys:  scopeJSON(m, r.Scope, r.Options.Depth),
		beyondKeys: r.beyondJSON(),
		findingKeys: findingKeys{
			Properties: list(r.Properties), NotChecked: list(r.notChecked()), Undecided: list(r.Undecided),
			Reductions: list(r.Reductions), CutBy: list(r.CutBy),
			NeverRan: list(r.NeverRan), NeverTransmitted: list(r.NeverTransmitted), Dropped: []drop{},
			Notes: m.Notes, Endless: r.Endless != nil,
		},
		stopKeys: stopKeys{Growing: r.Growing},
		Hunt:     r.Hunt, Misfit: r.Misfit,
	}
	if m.Lock {
		j.Capacity = m.Capacity
	}
	if r.Stopped != nil {
		j.Stopped = r.whyStopped()
		if r.Hunt == nil {
			j.Covered = limit(r.Covered)
		}
	}
	for _, u := range r.Unused {
		j.Unused = append(j.Unused, unused(u))
	}
	for i, d := range r.Dropped {
		j.Dropped = append(j.Dropped, drop{d.Host, d.Message, r.Drops[i].Steps})
	}
	if v := r.Violation; v != nil {
		j.counterexample = &counterexample{Property: v.Property, Violation: v.Text, Violators: list(v.Hosts), Also: v.Also, Shortest: r.Shortest, Trace: []trace.Step{}}
		if t := r.Trace; t != nil {
			j.Loop, j.Start, j.Trace = t.Loop, t.Start, list(t.Steps)
		}
	}
	return j
}

func scopeJSON(m *model.Model, s model.Scope, depth int) scopeKeys {
	keys := scopeKeys{
		Requests: []*int{}, Network: "fifo", Grain: s.Grain, DepthLimit: limit(depth),
		Lose: limit(s.Lose), Duplicate: limit(s.Duplicate), Crash: limit(s.Crash), Restart: limit(s.Restart),
		Partition: limit(s.Partition), Early: limit(s.Early), Pause: limit(s.Pause),
	}
	for id := 0; m.Lock && id < m.Hosts; id++ {
		keys.Requests = append(keys.Requests, limit(s.RequestsOf(id)))
	}
	if s.Any {
		keys.Network, keys.Early = "any", nil
	} else if s.Unordered {
		keys.Network = "unordered"
	}
	if s.Timed {
		keys.Drift = &s.Drift
	}
	return keys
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
