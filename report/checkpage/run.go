package checkpage

import (
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/model"
	"dq/trace"
)

// longestValue is the most characters shown of one variable.
const longestValue = 400

// A run is what the page's script steps through.
type run struct {
	Hosts     []host   `json:"hosts"`
	Steps     []step   `json:"steps"`
	Flights   []flight `json:"flights"`
	Loop      int      `json:"loop"`
	Violators []int    `json:"violators"`
	Earlier   int      `json:"earlier"` // steps before the first
}

type host struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	State state  `json:"state"`
}

type state struct {
	Phase     string      `json:"phase"` // empty if the host has no critical section and is live
	Variables [][2]string `json:"variables"`
}

type step struct {
	Host    int            `json:"host"`
	Actor   string         `json:"actor"`
	Text    string         `json:"text"`
	Tick    *int64         `json:"tick"`
	Changes []trace.Change `json:"changes"`
	State   state          `json:"state"` // of the host, after the step
}

// A flight is in its channel in the states from Since to before Until.
type flight struct {
	Channel string `json:"channel"`
	Message string `json:"message"`
	Since   int    `json:"since"`
	Until   int    `json:"until"`
}

func newRun(t *trace.Trace) (*run, error) {
	m, drawn := t.Model(), t.DrawnHosts()
	r := &run{Steps: []step{}, Flights: []flight{}, Loop: t.Loop, Violators: []int{}}
	if t.Violation != nil {
		r.Violators = append(r.Violators, t.Violation.Hosts...)
	}
	if t.LeadIn != nil {
		r.Earlier = t.LeadIn.Steps
	}
	flights := slices.Clone(t.Flights())
	slices.SortStableFunc(flights, func(a, b trace.Flight) int {
		if a.Channel != b.Channel {
			return a.Channel.Compare(b.Channel)
		}
		return a.Sent - b.Sent
	})
	for _, f := range flights {
		if _, shown := slices.BinarySearch(drawn, f.Channel.To); shown {
			if f.Fate == trace.InFlight {
				f.Ended = len(t.Steps) + 1
			}
			r.Flights = append(r.Flights, flight{m.ChannelName(f.Channel), f.Message, max(f.Sent, f.Copied), f.Ended})
		}
	}
	return r, t.EachState(func(number int, w *engine.World) {
		if number > 0 {
			s := &t.Steps[number-1]
			r.Steps = append(r.Steps, step{s.Host, t.Actor(s), s.Text, s.Tick, s.Changes, stateOf(m, w.Nodes[s.Host])})
			return
		}
		for _, id := range drawn {
			r.Hosts = append(r.Hosts, host{id, m.HostName(id), stateOf(m, w.Nodes[id])})
		}
	})
}

func stateOf(m *model.Model, n *engine.Node) state {
	s := state{Variables: [][2]string{}}
	if n.Can(engine.Locks) || n.Phase == engine.Crashed {
		s.Phase = n.Phase.String()
	}
	for _, v := range n.Variables() {
		text := []rune(engine.Format(v.Value))
		if len(text) > longestValue {
			text = append(text[:longestValue], '…')
		}
		s.Variables = append(s.Variables, [2]string{v.Name, string(text)})
	}
	var timers []string
	for _, timer := range n.Timers {
		timers = append(timers, m.TimerName(timer))
	}
	if timers != nil {
		s.Variables = append(s.Variables, [2]string{"timers set", strings.Join(timers, ", ")})
	}
	return s
}
