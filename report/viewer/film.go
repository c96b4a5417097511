package viewer

import (
	"fmt"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/trace"
)

// longestValue is the most characters shown of one variable.
const longestValue = 2000

// A Frame is a step, and what is new in the state after it.
type Frame struct {
	Actor   string         `json:"actor,omitempty"` // empty in the first frame
	Text    string         `json:"text"`
	Changes []trace.Change `json:"changes,omitempty"`
	// Host is the one that takes the step, unless the network does.
	Host *int `json:"host,omitempty"`
	// Network says how the hosts are split, if they are.
	Network string `json:"network,omitempty"`
	// States has every card's in the first frame, and then those that may have changed.
	States []State `json:"states"`
	// Values has one for each of Run.Properties.
	Values []string `json:"values"`
}

// A State is what a card shows.
type State struct {
	Card      int         `json:"card"`
	Phase     string      `json:"phase,omitempty"` // empty for a working host with no critical section
	Variables [][2]string `json:"variables"`
}

// A Film collects the frames of a run, which may still be growing.
type Film struct {
	gauges []gauge
	frames []Frame
}

// NewFilm begins with the state before a trace's first step. The lead-in may be nil.
func NewFilm(w *engine.World, properties invariants.Set, leadIn *trace.LeadIn) *Film {
	properties, _ = properties.Within(&w.Scope)
	f, frame := &Film{gauges: gaugesOf(w.Model, properties)}, Frame{Text: "The first state."}
	if leadIn != nil {
		frame.Text = fmt.Sprintf("The state after %s.", words.Count(leadIn.Steps, "earlier step"))
	}
	f.add(frame, w, w.Watched())
	return f
}

// Add adds a step, given the state after it.
func (f *Film) Add(s *trace.Step, w *engine.World) {
	frame := Frame{Actor: words.Printable(s.Actor(w.Model)), Text: words.Printable(s.Text), Changes: slices.Concat(s.Changes, s.Observed)}
	var changed []*engine.Node
	if !s.OfNetwork() {
		frame.Host, changed = new(s.Host), append(changed, w.Nodes[s.Host])
	}
	if s.Observed != nil {
		changed = append(changed, w.Monitors...)
	}
	f.add(frame, w, changed)
}

func (f *Film) add(frame Frame, w *engine.World, changed []*engine.Node) {
	frame.States, frame.Values = make([]State, len(changed)), make([]string, len(f.gauges))
	for i, n := range changed {
		frame.States[i] = stateOf(w, n)
	}
	for i, g := range f.gauges {
		frame.Values[i] = g.read(w)
	}
	if w.IsSplit() {
		frame.Network = words.Printable("split: " + trace.Sides(w))
	}
	f.frames = append(f.frames, frame)
}

func stateOf(w *engine.World, n *engine.Node) State {
	s := State{Card: n.ID, Variables: variablesOf(n.Variables())}
	if n.Can(engine.Locks) || n.Phase != engine.Idle {
		s.Phase = n.Phase.String()
	}
	if n.ID >= w.Model.Hosts {
		s.Phase = "monitor"
	}
	if n.Open != "" {
		s.Variables = append(s.Variables, [2]string{"open operation", words.Printable(n.Open)})
	}
	var timers []string
	for _, timer := range n.Timers {
		timers = append(timers, w.Model.TimerName(timer))
	}
	if timers != nil {
		s.Variables = append(s.Variables, [2]string{"timers set", words.Printable(strings.Join(timers, ", "))})
	}
	return s
}

func variablesOf(variables []engine.Variable) [][2]string {
	shown := make([][2]string, len(variables))
	for i, v := range variables {
		shown[i] = [2]string{words.Printable(v.Name), trace.Clip(engine.Format(v.Value), longestValue)}
	}
	return shown
}
