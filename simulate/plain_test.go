package simulate

import (
	"cmp"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// plain is the tick rules as they are written: every host, in every tick, runs one
// statement. It shares only the dice with the player. Its faults are those at a tick, on listed hosts.
type plain struct {
	Config
	m       *model.Model
	hosts   []*plainHost
	nodes   []*engine.Node // the hosts, and then the monitors
	network dice
	latest  map[engine.Channel]int64
	tick    int64
	settled int64 // the tick after the last step, polls apart, or that of the last arrival or fault
	release int64 // the last, if no transmission has followed it
	reached map[string]bool
	side    []int // of the split, or nil
	outcome
}

// An outcome is what the player and the plain rules must agree on.
type outcome struct {
	Samples                         []Sample
	Failures                        []plainFailure
	Messages, Lost, Sends, Unserved int64
	Rest                            int64
	Kinds                           map[string]int64
}

type plainFailure struct {
	Property string
	Tick     int64
}

type plainHost struct {
	*engine.Node
	fx                          engine.Effects
	events                      source
	dice                        dice
	coming, inbox               []plainMessage
	timers                      map[int]int64
	outbox                      []engine.Send // with At counted from tick 0
	free, start, held, released int64
	inside                      bool
	stops                       *Fault // once its step has ended
	upAt                        int64
	again                       []int64 // the event of a request that a restart cut off
	sample                      Sample
	own, chances                []engine.Move
	chanceAt                    int64
	silent                      int
}

type plainMessage struct {
	engine.Send
	from int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runPlain(m *model.Model, c Config) outcome {
	p := &plain{
		Config: c, m: m, network: newDice(&c, 0, forNetwork), latest: map[engine.Channel]int64{},
		release: None, reached: map[string]bool{}, outcome: outcome{Rest: None, Kinds: map[string]int64{}},
	}
	p.nodes = append(make([]*engine.Node, m.Hosts), must(m.NewMonitors())...)
	for _, property := range m.Properties {
		p.reached[property.Name] = property.Whenever != nil
	}
	for id := range m.Hosts {
		h := &plainHost{
			Node: must(m.NewNode(id, model.Unlimited)), events: newSource(&c, id), dice: newDice(&c, id, forSteps),
			timers: map[int]int64{}, start: None, released: None, chanceAt: never, upAt: None,
		}
		h.fx.Card, h.fx.Choose, h.fx.DrawTicks = c.Card.inEngine(), h.dice.below, h.dice.upTo
		p.hosts, p.nodes[id] = append(p.hosts, h), h.Node
		p.step(h, engine.Move{Kind: engine.StartMove}, engine.Message{})
	}
	p.judge()
	for p.judgeLull(); !p.ended(); p.tick++ {
		p.strike()
		for _, h := range p.hosts {
			p.arrive(h)
		}
		p.judgeLull()
		for _, h := range p.hosts {
			p.transmit(h)
			if p.tick < c.Ticks && !p.ended() && p.Rest == None {
				free, sends := h.free, p.Sends
				p.act(h)
				p.transmit(h)
				p.send(h)
				if p.Sends != sends || h.free != free {
					p.judgeLull()
				}
			}
		}
		if p.tick == c.Ticks {
			p.countUnserved()
			break
		}
	}
	return p.outcome
}

func (p *plain) ended() bool { return p.m.Lock && p.Failures != nil }

func (p *plain) fail(property string, tick int64) {
	if !p.ended() && !slices.ContainsFunc(p.Failures, func(f plainFailure) bool { return f.Property == property }) {
		p.Failures = append(p.Failures, plainFailure{property, tick})
	}
}

func (p *plain) activity(h *plainHost) invariants.Activity {
	return must(p.trial().ActivityOfHost(h.Node, p.grain()))
}

// judgeLull looks for a deadlock, and for the end of the run.
func (p *plain) judgeLull() {
	waits, nextEvent, eventsLeft := false, p.Ticks, false
	for _, h := range p.hosts {
		if len(h.outbox)+len(h.coming)+len(h.inbox)+len(h.own) > 0 || h.Phase == model.Transmitting || h.Polling() && !h.Spinning() ||
			h.stops != nil || h.upAt != None {
			return
		}
		event := h.chanceAt
		if h.CanRequest() {
			event = min(event, h.nextEvent())
		}
		waits, eventsLeft, nextEvent = waits || h.Phase == model.Waiting, eventsLeft || event != never, min(nextEvent, max(event, h.free))
	}
	faultsLeft := slices.ContainsFunc(p.Faults, func(f Fault) bool { return f.At > p.tick && f.At < p.Ticks })
	if p.side != nil || p.Rest != None || p.settled > nextEvent || !waits && (eventsLeft || faultsLeft) ||
		slices.ContainsFunc(p.hosts, func(h *plainHost) bool { return len(h.timers) > 0 && p.activity(h) == invariants.Busy }) {
		return
	}
	activity := invariants.AtRest
	for _, h := range p.hosts {
		if !waits {
			p.Rest, h.Left = p.settled, 0
		}
		activity = max(activity, p.activity(h))
	}
	for _, kind := range []model.PropertyKind{model.Finally, model.Eventually} {
		for _, property := range p.m.Properties {
			failed := kind == model.Finally && activity == invariants.AtRest && !property.Condition.Holds(p.nodes) ||
				kind == model.Eventually && !waits && !p.reached[property.Name]
			if property.Kind == kind && failed {
				p.fail(property.Name, p.settled)
			}
		}
	}
	if waits {
		p.fail(model.Deadlock, p.settled)
	}
}

func (h *plainHost) nextEvent() int64 { return slices.Min(append(h.again, h.events.next)) }

func (p *plain) countUnserved() {
	for _, h := range p.hosts {
		if !h.Can(model.Locks) || h.Phase == model.Crashed {
			continue
		}
		for events := newSource(&p.Config, h.ID); events.next < p.Ticks; events.take() {
			p.Unserved++
		}
		p.Unserved -= int64(len(slices.DeleteFunc(slices.Clone(p.Samples), func(s Sample) bool { return s.Host != h.ID })))
	}
}

// strike begins and ends the faults of this tick.
func (p *plain) strike() {
	for i, f := range p.Faults {
		switch {
		case f.At >= p.Ticks:
		case f.Kind == Partition && p.tick == f.At:
			p.side = f.Target.Hosts
		case f.Kind == Partition && p.tick == f.At+f.Lasts:
			p.side, p.settled = nil, max(p.settled, p.tick)
		case p.tick == f.At:
			p.hosts[f.Target.Hosts[0]].stops = &p.Faults[i]
		}
	}
	for _, h := range p.hosts {
		if h.upAt == p.tick {
			h.upAt = None
			p.step(h, engine.Move{Kind: engine.UpMove}, engine.Message{})
		}
		if h.stops != nil && h.free <= p.tick {
			p.stop(h)
		}
	}
}

func (p *plain) stop(h *plainHost) {
	kind := engine.CrashMove
	if h.stops.Kind == Restart {
		kind, h.upAt = engine.DownMove, p.tick+h.stops.Lasts
	}
	if h.Phase == model.Waiting || h.start != None {
		h.again = []int64{h.sample.Event}
	}
	must(0, h.Do(&h.fx, engine.Move{Kind: kind}, engine.Message{}, p.grain()))
	h.stops, h.inside, h.start, h.own, h.chanceAt, h.silent, h.free = nil, false, None, nil, never, 0, p.tick
	p.settled = max(p.settled, p.tick)
	clear(h.timers)
	p.judge()
}

// arrive brings a host the messages of this tick, and loses those that it cannot hear or hold.
func (p *plain) arrive(h *plainHost) {
	unheard := func(m plainMessage) bool {
		return h.Phase == model.Crashed || h.Phase == model.Down || slices.Contains(p.side, m.from) != slices.Contains(p.side, h.ID)
	}
	held := len(h.inbox)
	h.inbox = slices.DeleteFunc(h.inbox, unheard)
	p.Lost += int64(held - len(h.inbox))
	for ; len(h.coming) > 0 && h.coming[0].At == p.tick; h.coming = h.coming[1:] {
		p.settled = max(p.settled, p.tick)
		if unheard(h.coming[0]) || p.Inbox > 0 && int64(len(h.inbox)) == p.Inbox {
			p.Lost++
		} else {
			h.inbox = append(h.inbox, h.coming[0])
		}
	}
}

func (p *plain) judge() {
	for _, property := range p.m.Properties {
		if property.Condition.Holds(p.nodes) {
			p.reached[property.Name] = true
		} else if property.Whenever != nil && property.Whenever.Holds(p.nodes) {
			p.reached[property.Name] = false
		} else if property.Kind == model.Always {
			p.fail(property.Name, p.tick)
		}
	}
}

func (p *plain) act(h *plainHost) {
	if p.tick < h.free {
		return
	}
	if len(h.inbox) > 0 {
		first := h.inbox[0]
		h.inbox = h.inbox[1:]
		p.step(h, engine.Move{Kind: engine.ReceiveMove, From: first.from, Port: int(first.Port)}, first.Message)
		return
	}
	if timers := slices.DeleteFunc(slices.Clone(h.Timers), func(timer int) bool { return !h.MayFire(timer) }); len(timers) > 0 {
		timer := slices.MinFunc(timers, func(a, b int) int { return cmp.Compare(h.timers[a], h.timers[b]) })
		if h.timers[timer] <= p.tick {
			delete(h.timers, timer)
			p.step(h, engine.Move{Kind: engine.TimerMove, Timer: timer}, engine.Message{})
			return
		}
	}
	ready := slices.Clone(h.own)
	if h.chanceAt <= p.tick {
		ready = append(ready, engine.Move{Kind: engine.EventMove})
	}
	draws := len(ready) > 0
	switch {
	case h.Polling() && p.Cost == Steps:
		if h.Clear() {
			ready = append(ready, engine.Move{Kind: engine.EnterMove})
		}
	case h.Polling():
		ready = append(ready, engine.Move{Kind: engine.PollMove})
	case h.inside && h.held <= p.tick:
		ready = append(ready, engine.Move{Kind: engine.ReleaseMove})
	case h.CanRequest() && h.nextEvent() <= p.tick:
		ready = append(ready, engine.Move{Kind: engine.RequestMove})
	}
	if draws {
		p.begin(h, ready[h.dice.below(len(ready))])
	} else if len(ready) > 0 {
		p.begin(h, ready[0])
	}
}

func (p *plain) begin(h *plainHost, move engine.Move) {
	switch move.Kind {
	case engine.EventMove:
		h.chanceAt = never
		if p.Script != nil && !h.Can(model.Locks) {
			h.events.take()
		}
		move = h.chances[h.dice.below(len(h.chances))]
	case engine.RequestMove:
		h.sample = Sample{Host: h.ID, Event: h.nextEvent(), Request: p.tick}
		if h.again == nil {
			h.events.take()
		}
		h.again = nil
	case engine.ReleaseMove:
		h.inside, h.released, p.release = false, p.tick, p.tick
	}
	p.step(h, move, engine.Message{})
}

func (p *plain) step(h *plainHost, move engine.Move, m engine.Message) {
	move.Host = h.ID
	must(0, h.Do(&h.fx, move, m, p.grain()))
	for _, monitor := range p.nodes[p.m.Hosts:] {
		must(0, monitor.Observe(h.ID, h.fx.Notices))
	}
	if p.Cost == Steps {
		costAsOneStep(&h.fx, move.Kind, p.Card, p.m.Layered())
	}
	h.free = p.tick + h.fx.Ticks
	if h.fx.Entered {
		h.start = p.tick + h.fx.EnteredAt
	} else if move.Kind == engine.PollMove {
		return
	}
	p.settled = max(p.settled, h.free)
	for _, s := range h.fx.Sends {
		s.At += p.tick
		h.outbox = append(h.outbox, s)
	}
	for _, c := range h.fx.Timers {
		h.timers[c.Timer] = p.tick + c.Due
		if c.Due < 0 {
			delete(h.timers, c.Timer)
		}
	}
	h.silent++
	if move.Kind != engine.OwnMove && move.Kind != engine.EventMove || len(h.fx.Sends)+len(h.fx.Notices) > 0 {
		h.silent = 0
	}
	h.own, h.chances = p.offers(h, engine.OwnMove), p.offers(h, engine.EventMove)
	switch {
	case len(h.chances) == 0:
		h.chanceAt = never
	case p.Script != nil && !h.Can(model.Locks):
		h.chanceAt = h.events.next
	case h.chanceAt == never:
		h.chanceAt = h.free + int64(p.Arrivals.draw(&h.dice, p.Gap))
	}
	if move.Kind != engine.StartMove {
		p.judge()
	}
}

func (p *plain) offers(h *plainHost, kind engine.MoveKind) []engine.Move {
	steps := slices.DeleteFunc(h.OwnSteps(nil), func(m engine.Move) bool { return m.Kind != kind })
	if p.m.Lock && h.silent < silentSteps {
		return steps
	}
	if slices.ContainsFunc(steps, func(m engine.Move) bool { return p.trial().Changes(h.Node, m, p.grain()) }) {
		return steps
	}
	return nil
}

func (p *plain) transmit(h *plainHost) {
	if h.start != p.tick || p.ended() {
		return
	}
	h.start, h.inside, h.held = None, true, p.tick+p.Hold
	h.sample.Transmit, h.sample.Release = p.tick, None
	if h.sample.Request < p.release && p.release < p.tick {
		h.sample.Release = p.release
	}
	p.Samples, p.release = append(p.Samples, h.sample), None
	transmitting := 0
	for _, other := range p.hosts {
		if other.inside || other.released == p.tick {
			transmitting++
		}
	}
	if transmitting > p.m.Capacity {
		p.fail(model.MutualExclusion, p.tick)
	}
}

func (p *plain) send(h *plainHost) {
	if len(h.outbox) > 0 && h.outbox[0].At == p.tick {
		p.Sends++
	}
	for ; len(h.outbox) > 0 && h.outbox[0].At == p.tick; h.outbox = h.outbox[1:] {
		for to := range p.hosts {
			if s := h.outbox[0]; to == int(s.To) || s.To == engine.Everyone && to != h.ID {
				p.carry(h.ID, to, s)
			}
		}
	}
}

func (p *plain) carry(from, to int, s engine.Send) {
	p.Messages++
	p.outcome.Kinds[p.m.MessageKind(s.Message)]++
	if p.Loss > 0 && p.network.fraction() < p.Loss {
		p.Lost++
		return
	}
	s.At += p.Latency * int64(p.Topology.hops(from, to, p.m.Hosts))
	if p.Jitter > 0 || p.Topology != Full {
		s.At += p.network.upTo(p.Jitter)
	}
	if channel := (engine.Channel{From: from, To: to, Port: int(s.Port)}); !p.Unordered {
		s.At = max(s.At, p.latest[channel])
		p.latest[channel] = s.At
	}
	coming := append(p.hosts[to].coming, plainMessage{s, from})
	slices.SortStableFunc(coming, func(a, b plainMessage) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.from, b.from)) })
	p.hosts[to].coming = coming
}

// trial takes a message to a crashed host for no change, as the checker does.
func (p *plain) trial() *invariants.Trial {
	return &invariants.Trial{Crashed: func(id int) bool { return p.hosts[id].Phase == model.Crashed }}
}
