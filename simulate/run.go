package simulate

import (
	"context"
	"errors"

	"dq/internal/engine"
	"dq/model"
)

// Run plays one run of a model. The error is about the configuration or a bug in the
// model, or wraps ErrNeverTransmits. A violation or an early stop is no error, and is in the result.
func Run(ctx context.Context, m *model.Model, c Config) (*Result, error) {
	if err := c.Check(m); err != nil {
		return nil, err
	}
	r, err := newPlayer(ctx, m, c).run()
	if err != nil || r.Settled == nil || c.Warmup == 0 {
		return r, err
	}
	// What the requests of the warm-up cost is known only from a run that ends with them.
	c.Ticks, c.Warmup, c.RunOn, c.Probes, c.Observe, c.ObserveOperation = c.Warmup, 0, false, 0, nil, nil
	warmup, err := newPlayer(ctx, m, c).run()
	if err == nil && warmup.Settled != nil {
		r.Settled.subtract(warmup.Settled)
	} else {
		r.Settled = nil
	}
	return r, nil
}

func (p *player) run() (*Result, error) {
	r := p.result
	err := p.guard(p.measure)
	p.sumUp()
	goesOn := func() bool { return err == nil && p.model.Lock && r.Stopped == nil && r.Failures == nil }
	if goesOn() {
		err = p.guard(p.runOn)
	}
	if err == nil && (r.Failures == nil || !p.model.Lock) {
		err = p.guard(p.closeHistory)
	}
	if goesOn() && p.config.Settle {
		// Only messages are counted here. What goes wrong lies beyond the run that was asked for.
		_ = p.guard(p.settle)
		r.Failures, r.Stopped = nil, nil
	}
	// The checker too would report the violation, and never reach the bug that follows from it.
	if _, isBug := errors.AsType[*engine.Bug](err); err != nil && (r.Failures == nil || !isBug) {
		return nil, err
	}
	return r, nil
}

// measure plays the first T ticks.
func (p *player) measure() {
	c := &p.config
	p.start()
	if c.Warmup > 0 {
		p.play(c.Warmup)
		p.counts.warmup = p.traffic()
	}
	span := c.Ticks - c.Warmup
	probes := min(int64(c.Probes), span)
	for i := int64(1); i < probes; i++ {
		tick := c.Warmup + span*i/probes
		p.play(tick)
		p.result.Backlog = append(p.result.Backlog, Probe{tick, p.unserved(tick)})
		p.spend(len(p.hosts))
	}
	p.play(c.Ticks)
	p.referee.nextTrial = 0
	p.play(c.Ticks) // which takes no turn, but judges a lull that was passed over

	// A transmission in tick T counts if what decided it ran before.
	p.now = c.Ticks
	for i := range p.hosts {
		h := &p.hosts[i]
		if h.entry == p.now {
			h.open = closed
			p.fallThrough(h)
		}
		if h.start == p.now {
			p.transmit(h)
		}
	}
}

// sumUp fills in the figures, at T or wherever the run ended.
func (p *player) sumUp() {
	r := p.result
	r.Ticks, r.Traffic = p.now, *p.traffic()
	if p.counts.warmup != nil {
		r.subtract(p.counts.warmup)
	}
	r.Unserved = p.unserved(r.Ticks)
	if p.config.Probes > 0 && r.Ticks == p.config.Ticks {
		r.Backlog = append(r.Backlog, Probe{r.Ticks, r.Unserved})
	}
	r.Clients = len(p.hostsThat(func(h *host) bool { return h.claim.locks || h.isClient() }))
	r.Unreached = p.referee.unreached()
}
