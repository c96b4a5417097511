package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/trace"
)

// MaxWindowSteps is the most steps that a traced window may have.
const MaxWindowSteps = 1_000_000

// Scope is the checker's scope that has every simulated run among its paths.
func (c *Config) Scope() model.Scope {
	s := model.Scope{Requests: []int{engine.Unlimited}, Grain: c.grain(), Unordered: c.Unordered}
	s.Early = engine.Unlimited
	if c.Loss > 0 || c.Inbox > 0 {
		s.Lose = engine.Unlimited
	}
	budgets := map[FaultKind]*int{Crash: &s.Crash, Restart: &s.Restart, Partition: &s.Partition}
	for _, f := range c.Faults {
		*budgets[f.Kind] = engine.Unlimited
	}
	return s
}

func (c *Config) grain() engine.Grain {
	if c.Cost == Steps {
		return engine.StepGrain
	}
	return engine.StatementGrain
}

// Trace plays the run that [Run] plays, and returns the trace of the steps that
// begin in the ticks from to to inclusive, which may lie beyond T if the run goes
// on. Every step up to there is checked against the plain model.
func Trace(ctx context.Context, m *model.Model, c Config, from, to int64) (*trace.Trace, error) {
	if err := c.Check(m); err != nil {
		return nil, err
	}
	if from < 0 || to < from {
		return nil, fmt.Errorf("a window cannot run from tick %d to tick %d", from, to)
	}
	c.Observe, c.ObserveOperation, c.Kinds, c.Settle, c.Probes = nil, nil, false, false, 0
	w := &window{player: newPlayer(ctx, m, c), from: from, to: min(to, lastTick)}
	w.player.record = w.add
	result, err := w.player.run()
	switch {
	case err != nil && !errors.Is(err, errWindowEnds) && !errors.Is(err, ErrNeverTransmits):
		return nil, err
	case result != nil && result.Stopped != nil:
		return nil, result.Stopped
	}
	return w.trace()
}

var errWindowEnds = errors.New("the window has ended")

// A window sorts a run's steps into those before it and those in it.
type window struct {
	player   *player
	from, to int64
	start    [][]int
	recorder *trace.Recorder
	// steps come in an order that is right for each host and each message, but not by tick.
	steps []trace.Event
}

func (w *window) add(step trace.Event) {
	if step.Move.Kind == engine.StartMove {
		w.start = append(w.start, step.Move.Choices)
		if len(w.start) == w.player.model.Hosts {
			haltOn(w.open())
		}
		return
	}
	// A stretch of polling may cross either edge.
	if end := step.Tick + int64(max(step.Repeat, 1)); step.Tick < w.from {
		step.Repeat = min(step.Repeat, int(w.from-step.Tick))
		haltOn(w.recorder.Skip(step))
		if end <= w.from {
			return
		}
		step.Tick, step.Repeat = w.from, int(end-w.from)
	}
	switch {
	case step.Tick <= w.to && len(w.steps) == MaxWindowSteps:
		haltOn(fmt.Errorf("the window has more than %d steps; choose a shorter one", MaxWindowSteps))
	case step.Tick <= w.to:
		step.Repeat = min(step.Repeat, int(w.to+1-step.Tick))
		w.steps = append(w.steps, step)
	case w.player.now > w.to+1: // an entry is booked a tick late
		haltOn(errWindowEnds)
	}
}

func (w *window) open() (err error) {
	m := w.player.model
	if !slices.ContainsFunc(w.start, func(choices []int) bool { return choices != nil }) {
		w.start = nil
	}
	all, err := invariants.Select(m, nil)
	if err != nil {
		return err
	}
	all.Starvation = false
	w.recorder, err = trace.NewRecorder(m, w.player.config.Scope(), all.Names(), w.start)
	return err
}

func (w *window) trace() (*trace.Trace, error) {
	// Steps of one tick are independent. With the releases last, any collision shows.
	order := func(step trace.Event) int64 {
		if step.Move.Kind == engine.ReleaseMove || step.Move.Kind == engine.LoseMove {
			return 2*step.Tick + 1
		}
		return 2 * step.Tick
	}
	slices.SortStableFunc(w.steps, func(a, b trace.Event) int { return cmp.Compare(order(a), order(b)) })
	for _, step := range w.steps {
		if err := w.recorder.Add(step); err != nil {
			return nil, err
		}
	}
	return w.recorder.Trace()
}

func (p *player) recordStep(h *host) {
	move, m := p.move()
	move.Choices = h.effects.Outcomes()
	p.record(trace.Event{Move: move, Message: m, Tick: h.began})
}

// recordPolls records the statements of the wait loop from the host's last step up to a tick.
func (p *player) recordPolls(h *host, until int64) {
	if until > h.free && h.node.Polling() && p.config.Cost == Statements {
		p.record(trace.Event{Move: engine.Move{Kind: engine.PollMove, Host: h.id}, Tick: h.free, Repeat: int(until - h.free)})
	}
}

// recordEntry records the rest of a wait loop, with its last statement as a step of its own.
func (p *player) recordEntry(h *host) {
	last := h.entry - 1
	p.recordPolls(h, last)
	h.pollUntil(last)
	p.recordPolls(h, h.entry)
	if p.config.Cost == Steps {
		p.record(trace.Event{Move: engine.Move{Kind: engine.EnterMove, Host: h.id}, Tick: last})
	}
}

// recordLoss records a LoseMove in the present tick, or a MissMove in the next; see lose.
func (p *player) recordLoss(kind engine.MoveKind, c engine.Channel, m engine.Message, unsent int, behind flights) {
	loss := trace.Event{Move: engine.Move{Kind: kind, Host: c.To, From: c.From, Port: c.Port}, Message: m, Tick: p.now}
	if kind == engine.MissMove {
		loss.Tick++
		p.record(loss)
		return
	}
	// In the plain model all of a step's messages are in flight at once.
	for _, s := range p.hosts[c.From].effects.Sends[unsent:] {
		if int(s.Port) == c.Port && (int(s.To) == c.To || s.To == engine.Everyone && c.To != c.From) {
			loss.Behind++
		}
	}
	for _, f := range behind {
		if (engine.Channel{From: int(f.turn & hostMask), To: int(f.To), Port: int(f.Port)}) == c {
			loss.Behind++
		}
	}
	p.record(loss)
}
