package trace

import (
	"errors"
	"fmt"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A player builds a trace by taking its steps.
type player struct {
	trace *Trace
	set   invariants.Set
	world *engine.World
	// flying mirrors the world's channels with indexes of trace.flights.
	flying    map[engine.Channel][]int
	variables []engine.Record // of each host, read when it first takes a step
}

func newPlayer(m *model.Model, scope model.Scope, properties []string) (*player, error) {
	set, err := invariants.Select(m, properties)
	if err != nil {
		return nil, err
	}
	w, err := engine.NewWorld(m, scope)
	if err != nil {
		return nil, err
	}
	t := &Trace{File: File{Origin: m.Origin, Scope: scope, Properties: set.Names(), Steps: []Step{}}, model: m}
	t.phases = make([]engine.Phase, m.Hosts)
	return &player{t, set, w, map[engine.Channel][]int{}, make([]engine.Record, m.Hosts)}, nil
}

func misfit(step int, cause error) error { return &invariants.MisfitError{Step: step, Cause: cause} }

func (p *player) start(choices [][]int) error {
	for id := range p.world.Nodes {
		s := Step{Move: engine.Move{Kind: engine.StartMove, Host: id}}
		if id < len(choices) {
			s.Choices = choices[id]
		}
		if err := p.take(&s, 0); err != nil {
			return misfit(0, err)
		}
		if len(s.Sends)+len(s.Choices)+len(s.Changes) > 0 {
			p.trace.Start = append(p.trace.Start, s)
		}
	}
	return nil
}

// openWindow makes the world's present state the one before the first step.
func (p *player) openWindow() (err error) {
	defer catch(&err)
	p.trace.flights = nil
	clear(p.flying)
	clear(p.variables)
	for _, c := range p.world.Channels() {
		for _, msg := range p.world.Contents(c) {
			p.launch(Flight{Channel: c, Message: p.world.Model.MessageText(msg), Kind: p.world.Model.MessageKind(msg)})
		}
	}
	for id, n := range p.world.Nodes {
		p.trace.phases[id] = n.Phase
	}
	return nil
}

// step takes the next step, given its Move, Tick and Repeat.
func (p *player) step(s Step) error {
	number := len(p.trace.Steps) + 1
	if number > MaxSteps {
		return errTooLong
	}
	if s.Kind == engine.StartMove {
		return misfit(number, fmt.Errorf("%w: the host has already started", engine.ErrNotEnabled))
	}
	s = Step{Move: s.Move, Tick: s.Tick, Repeat: s.Repeat}
	if err := p.take(&s, number); err != nil {
		return misfit(number, err)
	}
	p.trace.Steps = append(p.trace.Steps, s)
	return nil
}

// catch turns a panic in a model's String or Variables method into a fault.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = engine.NewBug("the showing of a state or message", r)
	}
}

func (p *player) take(s *Step, number int) (err error) {
	defer catch(&err)
	w := p.world
	if s.Host < 0 || s.Host >= len(w.Nodes) {
		return fmt.Errorf("%w: there is no host %d", engine.ErrNotEnabled, s.Host)
	}
	n := w.Nodes[s.Host]
	if p.variables[s.Host] == nil {
		p.variables[s.Host] = n.Variables()
	}
	phase, about := n.Phase, circumstances{loop: n.Loop, inFlight: w.InFlight()}
	if err := apply(w, s.Move, s.Repeat); err != nil {
		return err
	}
	s.Choices, s.Lane = w.Effects.Outcomes(), w.Effects.Lane
	if n.Phase != phase {
		s.Phase = n.Phase.String()
	}
	after := engine.Record(n.Variables())
	s.Changes = ChangesOf(p.variables[s.Host], after)
	p.variables[s.Host] = after
	switch {
	case s.Kind.TakesMessage():
		about.overtaken = p.land(s, number)
	case s.Kind == engine.CrashMove:
		about.vanished = p.vanish(s.Host, number)
	}
	p.send(s, number)
	s.word(w, about)
	return nil
}

func (p *player) launch(f Flight) {
	if f.Fate == InFlight {
		p.flying[f.Channel] = append(p.flying[f.Channel], len(p.trace.flights))
	}
	p.trace.flights = append(p.trace.flights, f)
}

// land ends the flight that a step took, and returns the messages that it overtook.
func (p *player) land(s *Step, number int) (overtaken []string) {
	flights, flying := p.trace.flights, p.flying[s.Channel()]
	f := &flights[flying[s.Index]]
	again := *f
	s.Message, f.Ended, f.Fate = f.Message, number, Received
	if s.Kind == engine.LoseMove {
		f.Fate = Lost
	} else if s.Index > 0 {
		f.Fate = Overtakes
		for _, older := range flying[:s.Index] {
			overtaken = append(overtaken, flights[older].Message)
		}
	}
	switch {
	case s.Kind == engine.DuplicateMove:
		again.Copied, flying[s.Index] = number, len(flights)
		p.trace.flights = append(flights, again)
	case s.Index == 0:
		p.flying[s.Channel()] = flying[1:]
	default:
		p.flying[s.Channel()] = slices.Delete(flying, s.Index, s.Index+1)
	}
	return overtaken
}

func (p *player) vanish(host, number int) (count int) {
	for c, flying := range p.flying {
		if c.To != host {
			continue
		}
		for _, i := range flying {
			p.trace.flights[i].Ended, p.trace.flights[i].Fate = number, Vanishes
		}
		count += len(flying)
		delete(p.flying, c)
	}
	return count
}

func (p *player) send(s *Step, number int) {
	s.Sends = SendsOf(p.world.Model, &p.world.Effects, func(c engine.Channel, message, kind string) {
		f := Flight{Channel: c, Message: message, Kind: kind, Sent: number}
		if p.world.Nodes[c.To].Phase == engine.Crashed {
			f.Ended, f.Fate = number, Vanishes
		}
		p.launch(f)
	})
}

// SendsOf lists what a step sent, as a [Step] holds it. It calls each, if that is
// not nil, once for every channel that a message enters.
func SendsOf(m *model.Model, e *engine.Effects, each func(c engine.Channel, message, kind string)) (sends []Send) {
	var last engine.Message
	var lastPort int
	var kind string
	for c, msg := range e.Deliveries() {
		if len(sends) == 0 || msg != last || c.Port != lastPort {
			send := Send{Message: m.MessageText(msg)}
			if c.Port > 0 {
				send.Queue = m.Queues[c.Port-1].Name
			}
			sends, last, lastPort, kind = append(sends, send), msg, c.Port, m.MessageKind(msg)
		}
		send := &sends[len(sends)-1]
		send.To = append(send.To, c.To)
		if each != nil {
			each(c, send.Message, kind)
		}
	}
	return sends
}

// apply takes a move, or so many polls. Passes of the wait loop that change
// nothing are skipped, so any number costs no more than three passes.
func apply(w *engine.World, move engine.Move, repeat int) error {
	if repeat > 1 && move.Kind != engine.PollMove {
		return errors.New("only a poll can be repeated")
	}
	leftAtLastPass := 0
	for left := max(repeat, 1) - 1; left >= 0; left-- {
		if err := w.Apply(move); err != nil {
			return err
		}
		if left > 0 && w.Nodes[move.Host].Loop.At == engine.LoopReset {
			if leftAtLastPass > 0 {
				left %= leftAtLastPass - left
			}
			leftAtLastPass = left
		}
	}
	return nil
}
