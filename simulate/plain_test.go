package simulate

import (
	"bytes"
	"cmp"
	"slices"

	"dq/internal/engine"
	"dq/model"
)

// plain is the tick rules as they are written: every host, in every tick, runs one
// statement. It shares only the dice with the engine.
type plain struct {
	Config
	m       *model.Model
	hosts   []*plainHost
	nodes   []*engine.Node
	network dice
	latest  map[engine.Channel]int64
	tick    int64
	settled int64 // the tick after the last step, polls apart
	release int64 // the last, if no transmission has followed it
	reached map[string]bool
	outcome
}

// An outcome is what the engine and the plain rules must agree on.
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
	inbox                       []plainMessage
	timers                      map[int]int64
	outbox                      []engine.Send // with At counted from tick 0
	free, start, held, released int64
	inside                      bool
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
	for id := range m.Hosts {
		h := &plainHost{
			Node: must(m.NewNode(id, model.Unlimited)), events: newSource(&c, id), dice: newDice(&c, id, forSteps),
			timers: map[int]int64{}, start: None, released: None, chanceAt: never,
		}
		h.fx.Card, h.fx.Choose = c.Card, h.dice.below
		p.hosts, p.nodes = append(p.hosts, h), append(p.nodes, h.Node)
		p.step(h, engine.Move{Kind: engine.StartMove}, engine.Message{})
	}
	p.judge()
	for ; !p.ended(); p.tick++ {
		if p.stuck() {
			p.fail(model.Deadlock)
		}
		for _, h := range p.hosts {
			p.transmit(h)
			if p.tick < c.Ticks && !p.ended() {
				p.act(h)
				p.transmit(h)
				p.send(h)
			}
		}
		if p.tick == c.Ticks {
			p.finish()
			break
		}
	}
	return p.outcome
}

func (p *plain) ended() bool { return p.m.Lock && p.Failures != nil }

func (p *plain) fail(property string) {
	if !p.ended() && !slices.ContainsFunc(p.Failures, func(f plainFailure) bool { return f.Property == property }) {
		p.Failures = append(p.Failures, plainFailure{property, p.tick})
	}
}

func (p *plain) quiet() bool {
	return p.settled <= p.tick && !slices.ContainsFunc(p.hosts, func(h *plainHost) bool {
		return len(h.inbox)+len(h.timers)+len(h.own) > 0 || h.Phase == model.Transmitting || h.Polling() && !h.Spinning()
	})
}

func (p *plain) stuck() bool {
	return p.quiet() && slices.ContainsFunc(p.nodes, func(n *engine.Node) bool { return n.Phase == model.Waiting })
}

func (p *plain) finish() {
	p.Unserved = -int64(len(p.Samples))
	for _, h := range p.hosts {
		for events := newSource(&p.Config, h.ID); h.Can(model.Locks) && events.take() < p.Ticks; {
			p.Unserved++
		}
	}
	if !p.quiet() || slices.ContainsFunc(p.hosts, func(h *plainHost) bool {
		return h.chanceAt != never || h.CanRequest() && h.events.next != never
	}) {
		return
	}
	p.Rest, p.tick = p.settled, p.settled
	for _, property := range p.m.Properties {
		if property.Kind == model.Finally && !property.Condition.Holds(p.nodes) || property.Kind == model.Eventually && !p.reached[property.Name] {
			p.fail(property.Name)
		}
	}
}

func (p *plain) judge() {
	for _, property := range p.m.Properties {
		if property.Condition.Holds(p.nodes) {
			p.reached[property.Name] = true
		} else if property.Kind == model.Always {
			p.fail(property.Name)
		}
	}
}

func (p *plain) act(h *plainHost) {
	if p.tick < h.free {
		return
	}
	if len(h.inbox) > 0 && h.inbox[0].At <= p.tick {
		first := h.inbox[0]
		h.inbox = h.inbox[1:]
		p.step(h, engine.Move{Kind: engine.ReceiveMove, From: first.from, Port: int(first.Port)}, first.Message)
		return
	}
	if len(h.Timers) > 0 {
		timer := slices.MinFunc(h.Timers, func(a, b int) int { return cmp.Compare(h.timers[a], h.timers[b]) })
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
	case h.Polling():
		ready = append(ready, engine.Move{Kind: engine.PollMove})
	case h.inside && h.held <= p.tick:
		ready = append(ready, engine.Move{Kind: engine.ReleaseMove})
	case h.CanRequest() && h.events.next <= p.tick:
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
		if h.chanceAt = never; p.Script != nil && !h.Can(model.Locks) {
			h.events.take()
		}
		move = h.chances[h.dice.below(len(h.chances))]
	case engine.RequestMove:
		h.sample = Sample{Host: h.ID, Event: h.events.take(), Request: p.tick}
	case engine.ReleaseMove:
		h.inside, h.released, p.release = false, p.tick, p.tick
	}
	p.step(h, move, engine.Message{})
}

func (p *plain) step(h *plainHost, move engine.Move, m engine.Message) {
	move.Host = h.ID
	must(0, h.Do(&h.fx, move, m, model.StatementGrain))
	if h.free = p.tick + h.fx.Ticks; h.fx.Entered {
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
		if h.timers[c.Timer] = p.tick + c.Due; c.Due < 0 {
			delete(h.timers, c.Timer)
		}
	}
	if h.silent++; move.Kind != engine.OwnMove && move.Kind != engine.EventMove || len(h.fx.Sends) > 0 {
		h.silent = 0
	}
	h.own, h.chances = p.offers(h, engine.OwnMove), p.offers(h, engine.EventMove)
	switch {
	case len(h.chances) == 0:
		h.chanceAt = never
	case p.Script != nil && !h.Can(model.Locks):
		h.chanceAt = h.events.next
	case h.chanceAt == never:
		h.chanceAt = h.free + h.dice.upTo(p.Gap)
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
	var fx engine.Effects
	for _, step := range steps {
		for step.Choices = []int{}; step.Choices != nil; step.Choices = fx.NextOutcomes() {
			trial := must(h.Clone())
			must(0, trial.Do(&fx, step, engine.Message{}, model.StatementGrain))
			if len(fx.Sends) > 0 || !bytes.Equal(trial.AppendState(nil), h.AppendState(nil)) {
				return steps
			}
		}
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
		p.fail(model.MutualExclusion)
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
	if p.Loss > 0 && p.network.chance(p.Loss) {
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
	inbox := append(p.hosts[to].inbox, plainMessage{s, from})
	slices.SortStableFunc(inbox, func(a, b plainMessage) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.from, b.from)) })
	p.hosts[to].inbox = inbox
}
