package simulate

import (
	"context"
	"errors"

	"dq/internal/engine"
	"dq/model"
)

// Run plays one run of a model. The error is about the configuration, a
// *engine.Bug, or wraps ErrNeverTransmits. A violation or an early stop is
// no error, and is in the result.
func Run(ctx context.Context, m *model.Model, c Config) (*Result, error) {
	if err := c.Check(m); err != nil {
		return nil, err
	}
	return newPlayer(ctx, m, c).run()
}

func (e *player) run() (*Result, error) {
	r := e.result
	err := e.guard(e.measure)
	e.sumUp()
	if err == nil && e.model.Lock && r.Stopped == nil && r.Failures == nil {
		err = e.guard(e.runOn)
	}
	// The checker too would report the violation, and never reach the fault that follows from it.
	if fault := new(engine.Bug); err != nil && (r.Failures == nil || !errors.As(err, &fault)) {
		return nil, err
	}
	return r, nil
}

// measure plays the first T ticks.
func (e *player) measure() {
	r := e.result
	e.start()
	e.runAheadTo(e.Ticks)
	probes, warmup := min(int64(e.Probes), e.Ticks), e.Warmup
	for i := int64(1); i < probes; i++ {
		tick := e.Ticks * i / probes
		if 0 < warmup && warmup <= tick {
			e.warmUp()
			warmup = 0
		}
		e.play(tick)
		r.Backlog = append(r.Backlog, Probe{tick, e.unserved(tick)})
		e.spend(len(e.hosts))
	}
	if warmup > 0 {
		e.warmUp()
	}
	e.play(e.Ticks)

	// A transmission in tick T counts if what decided it ran before.
	e.now = e.Ticks
	for i := range e.hosts {
		h := &e.hosts[i]
		if h.entry == e.now {
			h.open = closed
			e.fallThrough(h)
		}
		if h.start == e.now {
			e.transmit(h)
		}
	}
	if e.schedule.first()>>hostBits == never && e.wheel.empty() && e.settled() <= e.Ticks {
		if r.Rest = e.settled(); e.watcher != nil {
			e.judgeRest(r.Rest)
		}
	}
}

func (e *player) warmUp() {
	e.play(e.Warmup)
	e.counts, e.result.Entries = counts{}, -e.entries
}

// sumUp fills in the figures, at T or wherever the run ended.
func (e *player) sumUp() {
	r := e.result
	r.Ticks = e.now
	r.Entries += e.entries
	r.Unserved = e.unserved(r.Ticks)
	if e.Probes > 0 && r.Ticks == e.Ticks {
		r.Backlog = append(r.Backlog, Probe{r.Ticks, r.Unserved})
	}
	r.Messages, r.Lost, r.Sends = e.counts.messages, e.counts.lost, e.counts.sends
	if e.Kinds {
		r.Kinds = map[string]int64{}
		for kind, messages := range e.counts.kinds {
			r.Kinds[kind] = *messages
		}
	}
	if e.watcher != nil {
		r.Unreached = e.watcher.unreached()
	}
	e.Kinds = false
}
