package viewer

import (
	"cmp"
	"fmt"
	"slices"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/trace"
)

const (
	// MaxSteps keeps a page, at about a kilobyte per step, within what a browser can step through.
	MaxSteps = 20_000
	// everyHostShown is the most hosts for which even those that take no step get a card.
	everyHostShown = 256
)

// A Run is what the viewer steps through.
type Run struct {
	// Cards are the hosts, and then the monitors.
	Cards []Card `json:"cards"`
	// Unshown is how many hosts have no card.
	Unshown    int        `json:"unshown"`
	Properties []Property `json:"properties"`
	// Frames has the first state, and then one for each step, less the first Known of those.
	Known  int     `json:"known"`
	Frames []Frame `json:"frames"`
	// Times has each step's, if the run keeps time. They are not in the frames, since a later step can move them.
	Times   []string `json:"times,omitempty"`
	Flights []Flight `json:"flights"`
	// Channels are the names that the flights refer to.
	Channels []string `json:"channels"`
	// ChannelsAre says how to read the messages of a channel.
	ChannelsAre string `json:"channelsAre"`
	Loop        int    `json:"loop"`
	// Conclusion is what is wrong at the end of the run, if anything is.
	Conclusion string `json:"conclusion"`
	// Timeline is SVG, as from [trace.Trace.Timeline].
	Timeline string         `json:"timeline,omitempty"`
	Diagram  *trace.Diagram `json:"diagram"`
}

// A Card is a host or a monitor.
type Card struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Violates bool   `json:"violates,omitempty"`
}

// A Property is one that the run is judged by. Each frame has its value.
type Property struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Violated bool   `json:"violated,omitempty"` // by the whole run
}

// A Flight is a message, which is in its channel in the frames from Since to before Until.
type Flight struct {
	Channel int    `json:"channel"`
	Message string `json:"message"`
	Since   int    `json:"since"`
	Until   int    `json:"until,omitempty"` // 0 if it never leaves
}

// RunOf shows a whole trace.
func RunOf(t *trace.Trace) (*Run, error) {
	if len(t.Steps) > MaxSteps {
		return nil, fmt.Errorf("a page shows at most %s, and this run has %s", words.Count(MaxSteps, "step"), words.Count(len(t.Steps), "step"))
	}
	properties, err := invariants.Select(t.Model(), t.Properties)
	if err != nil {
		return nil, err
	}
	var film *Film
	err = t.EachState(func(step int, w *engine.World) {
		if step == 0 {
			film = NewFilm(w, properties, t.LeadIn)
		} else {
			film.Add(&t.Steps[step-1], w)
		}
	})
	if err != nil {
		return nil, err
	}
	return film.Run(t, 0, ""), nil
}

// Run puts the frames together with the rest of their trace. It leaves out what a page has
// already: so many frames, and their part of a diagram with those [trace.Diagram].Lanes.
func (f *Film) Run(t *trace.Trace, known int, lanes string) *Run {
	known = min(max(known, 0), len(f.frames))
	r := &Run{
		Known: known, Frames: f.frames[known:], Loop: t.Loop, Conclusion: t.Conclusion(), Timeline: t.Timeline(), Diagram: t.DiagramSince(max(known-1, 0), lanes),
		Properties: make([]Property, len(f.gauges)),
	}
	var violated []string
	var violators []int
	for _, v := range t.Violations() {
		violated, violators = append(violated, v.Property), append(violators, v.Hosts...)
	}
	m, involved := t.Model(), t.Involved()
	for id := range m.Nodes() {
		switch isHost := id < m.Hosts; {
		case !isHost && len(f.frames[0].States[id].Variables) == 0: // a monitor with nothing to show
		case isHost && !involved[id] && m.Hosts > everyHostShown:
			r.Unshown++
		default:
			r.Cards = append(r.Cards, Card{id, words.Printable(m.HostName(id)), slices.Contains(violators, id)})
		}
	}
	for i, g := range f.gauges {
		r.Properties[i] = Property{words.Printable(g.name), g.kind, slices.Contains(violated, g.name)}
	}
	for i := 0; i < len(t.Steps) && t.Steps[i].When() != ""; i++ {
		r.Times = append(r.Times, t.Steps[i].When())
	}
	r.addFlights(t)
	return r
}

// addFlights lists the messages channel by channel, oldest first.
func (r *Run) addFlights(t *trace.Trace) {
	all := t.Flights()
	flights := make([]*trace.Flight, len(all))
	for i := range all {
		flights[i] = &all[i]
	}
	slices.SortStableFunc(flights, func(a, b *trace.Flight) int { return cmp.Or(a.Channel.Compare(b.Channel), a.Sent-b.Sent) })
	r.Flights, r.Channels, r.ChannelsAre = []Flight{}, []string{}, "oldest first"
	if t.Scope.Any {
		r.ChannelsAre = "each may arrive any number of times"
	}
	kept := map[Flight]bool{} // the messages that any network keeps for ever, each once
	for i, f := range flights {
		if i == 0 || f.Channel != flights[i-1].Channel {
			r.Channels = append(r.Channels, words.Printable(t.Model().ChannelName(f.Channel)))
		}
		message := Flight{Channel: len(r.Channels) - 1, Message: words.Printable(f.Message)}
		shown := message
		shown.Since = max(f.Sent, f.Copied)
		if t.Scope.Any && !kept[message] {
			kept[message], r.Flights = true, append(r.Flights, shown)
		} else if !t.Scope.Any && (f.Fate == trace.InFlight || shown.Since < f.Ended) {
			shown.Until = f.Ended
			r.Flights = append(r.Flights, shown)
		}
	}
}
