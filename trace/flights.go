package trace

import (
	"slices"

	"dq/internal/engine"
)

// A Flight is one message's time in a channel. A message that arrives more than once
// has a flight for each arrival.
type Flight struct {
	Channel engine.Channel
	Message string
	Kind    string // of the message
	// Sent is the step that sent it, or 0 if it was in flight before the first.
	// Ended is the step that took it out of its channel, or 0 if none did.
	Sent, Ended int
	Fate        Fate
	// Copied is the step that made it a copy of an earlier flight, or 0.
	Copied int

	raw engine.Message
}

// Fate is what became of a message.
type Fate uint8

// A message Vanishes when its receiver has crashed. One that Overtakes is received
// before an older one in its channel.
const (
	InFlight Fate = iota
	Received
	Overtakes
	Lost
	Vanishes
)

// A flightLog follows each message from the step that sends it to the one that takes it.
type flightLog struct {
	all []Flight
	// flying has each channel's flights that have not ended, oldest first, as indexes of all.
	// It mirrors the world's channels, except on any network, where those never lose a message.
	flying map[engine.Channel][]int
	// arrived, only on any network, has the last flight of each message that has arrived.
	arrived map[letter]int
}

// A letter is a message in a certain channel.
type letter struct {
	channel engine.Channel
	message engine.Message
}

// newFlightLog begins with the messages that are in a world's channels.
func newFlightLog(w *engine.World) *flightLog {
	l := &flightLog{flying: map[engine.Channel][]int{}, arrived: map[letter]int{}}
	for _, c := range w.Channels() {
		for _, msg := range w.Contents(c) {
			l.launch(w, c, msg, 0)
		}
	}
	return l
}

func (l *flightLog) launch(w *engine.World, c engine.Channel, msg engine.Message, step int) {
	f := Flight{Channel: c, Sent: step, raw: msg}
	if last := len(l.all) - 1; last >= 0 && l.all[last].raw == msg { // as in a broadcast
		f.Message, f.Kind = l.all[last].Message, l.all[last].Kind
	} else {
		f.Message, f.Kind = w.Model.MessageText(msg), w.Model.MessageKind(msg)
	}
	if w.Nodes[c.To].Phase == engine.Crashed {
		f.Ended, f.Fate = step, Vanishes
	} else {
		l.flying[c] = append(l.flying[c], len(l.all))
	}
	l.all = append(l.all, f)
}

// An arrival is the flight that a step takes.
type arrival struct {
	flight int
	place  int // in its channel's list of flightLog.flying, or -1 if it has arrived before
	// overtaken are the older messages that have not arrived yet.
	overtaken []string
}

// find says which flight an enabled move would take.
func (l *flightLog) find(w *engine.World, move engine.Move) arrival {
	c := move.Channel()
	flying, a := l.flying[c], arrival{place: move.Index}
	if w.Scope.Any {
		msg := w.MessageOf(move)
		a.place = slices.IndexFunc(flying, func(i int) bool { return l.all[i].raw == msg })
		if a.place < 0 {
			a.flight = l.arrived[letter{c, msg}]
			return a
		}
	}
	a.flight = flying[a.place]
	if !move.Kind.Rule().Handles {
		return a
	}
	for _, i := range flying[:a.place] {
		if _, arrived := l.arrived[letter{c, l.all[i].raw}]; !arrived {
			a.overtaken = append(a.overtaken, l.all[i].Message)
		}
	}
	return a
}

// record notes what a step that the world has taken did to the messages.
func (l *flightLog) record(w *engine.World, move engine.Move, a arrival, step int) {
	switch {
	case move.Kind.TakesMessage():
		l.land(w, move, a, step)
	case move.Kind == engine.CrashMove:
		l.vanish(move.Host, step)
	}
	for c, msg := range w.Effects.Deliveries() {
		l.launch(w, c, msg, step)
	}
}

func (l *flightLog) land(w *engine.World, move engine.Move, a arrival, step int) {
	c, rule := move.Channel(), move.Kind.Rule()
	switch {
	case a.place < 0:
		a.flight = l.copy(a.flight, step)
	case !rule.Consumes:
		l.flying[c][a.place] = l.copy(a.flight, step)
	case a.place == 0:
		l.flying[c] = l.flying[c][1:]
	default:
		l.flying[c] = slices.Delete(l.flying[c], a.place, a.place+1)
	}
	f := &l.all[a.flight]
	f.Ended, f.Fate = step, Received
	if !rule.Handles {
		f.Fate = Lost
	} else if a.overtaken != nil {
		f.Fate = Overtakes
	}
	if w.Scope.Any {
		l.arrived[letter{c, f.raw}] = a.flight
	}
}

// copy adds a flight like an earlier one, and returns its index.
func (l *flightLog) copy(original, step int) int {
	f := l.all[original]
	f.Copied, f.Ended, f.Fate = step, 0, InFlight
	l.all = append(l.all, f)
	return len(l.all) - 1
}

// countTo is how many messages are on their way to a host.
func (l *flightLog) countTo(host int) (count int) {
	for c, flying := range l.flying {
		if c.To == host {
			count += len(flying)
		}
	}
	return count
}

func (l *flightLog) vanish(host, step int) {
	for c, flying := range l.flying {
		if c.To != host {
			continue
		}
		for _, i := range flying {
			l.all[i].Ended, l.all[i].Fate = step, Vanishes
		}
		delete(l.flying, c)
	}
}
