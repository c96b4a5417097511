package simulate

import (
	"dq/internal/engine"
	"dq/invariants"
)

// A referee feeds the run to the judge of package invariants, which alone says what is
// violated and what is at rest. Only two things depend on ticks, and are found elsewhere:
// transmissions that overlap, in section.go, and a wait that is given up, in overtime.go.
type referee struct {
	judge *invariants.Judge
	trial invariants.Trial
	// follows says that the judge must see every step, in order.
	follows bool
	// mayEnd says that the run could come to rest by T, and has not yet.
	mayEnd bool
	// busy is the host that last kept the run going, and so is likely to again.
	busy int
	// Trying a host's timers takes as long as copying it, so as the lulls add up, more are
	// passed over: until nextTrial, timers are taken to act.
	lulls, nextTrial int
}

// lullsPerSkip says how far that goes. A rest among timers that change nothing is seen at most so small a part late.
const lullsPerSkip = 256

func (p *player) appointReferee() {
	r := &p.referee
	properties, err := invariants.Select(p.model, nil)
	haltOn(err)
	properties.MutualExclusion = false
	monitors, err := p.model.NewMonitors()
	haltOn(err)
	var nodes []*engine.Node
	for i := range p.hosts {
		nodes = append(nodes, p.hosts[i].node)
	}
	r.judge = properties.NewJudge(p.model, append(nodes, monitors...))
	r.trial.Crashed = func(id int) bool { return p.hosts[id].node.Phase == engine.Crashed }
	r.follows = p.mustFollow()
	r.mayEnd = !p.model.Lock || p.config.Script != nil
}

func (p *player) mustFollow() bool { return len(p.model.Monitors) > 0 || p.referee.judge.Follows() }

// judge judges the state after a step that began in some tick, and changed some hosts or with none any.
func (p *player) judge(tick int64, changed ...int) {
	r := &p.referee
	violations, err := r.judge.Step(changed...)
	haltOn(err)
	p.fail(tick, violations...)
	if r.follows && !p.mustFollow() {
		r.follows = false
		p.choosePace()
	}
}

// fail notes violations. The first ends a lock's run, whose figures would mean nothing.
func (p *player) fail(tick int64, violations ...*invariants.Violation) {
	for _, v := range violations {
		f := Failure{Violation: *v, Tick: tick}
		if h := v.History; h != nil { // the judge may have waited for other answers
			f.Tick, f.Timeline, f.History = h.Spans[h.Culprit].To, h.Timeline(p.model.HostName), nil
		}
		p.result.Failures = append(p.result.Failures, f)
		if p.model.Lock {
			panic(halt{})
		}
	}
}

// judgeLull is called when no message is in flight, and only an event or a timer can cause
// a step. The judge is asked if no timer would change anything, and either a host waits or
// no event and no fault is left to come.
func (p *player) judgeLull() {
	r, ends := &p.referee, p.section.waiting == 0
	if ends && len(p.faults.agenda) > 0 {
		return
	}
	if ends && p.someHost(func(h *host) bool { return h.nextEvent() != never }) {
		return
	}
	r.lulls++
	if p.someHost(p.timersAct) {
		return
	}
	nextEvent := p.turns.end
	for i := range p.hosts {
		nextEvent = min(nextEvent, max(p.hosts[i].nextEvent(), p.hosts[i].free))
	}
	// An event that comes before the last steps have ended leaves no tick with nothing to do.
	tick := max(p.lastStepEnds(), p.network.acted)
	if tick > nextEvent {
		return
	}
	p.judge(tick)
	stop := r.judge.Pass
	if ends {
		stop = r.judge.Stop
		p.comeToRest(tick)
	}
	violations, err := stop(p.activity)
	haltOn(err)
	p.fail(tick, violations...)
}

// someHost reports whether any passes a test, and asks first the one that last did.
func (p *player) someHost(test func(*host) bool) bool {
	for i := range p.hosts {
		if id := (p.referee.busy + i) % len(p.hosts); test(&p.hosts[id]) {
			p.referee.busy = id
			return true
		}
	}
	return false
}

func (h *host) nextEvent() int64 {
	if h.stepper != nil {
		return min(h.code, h.stepper.eventAt)
	}
	return h.code
}

// timersAct reports whether one of a host's timers would change anything.
func (p *player) timersAct(h *host) bool {
	r, t := &p.referee, &h.timers
	switch {
	case !t.any():
		return false
	case t.tried:
		return t.act
	case r.lulls < r.nextTrial:
		return true
	}
	t.act, t.tried = p.activityOf(h) == invariants.Busy, true
	if t.act {
		r.nextTrial = r.lulls + r.lulls/lullsPerSkip
	}
	return t.act
}

func (p *player) activityOf(h *host) invariants.Activity {
	activity, err := p.referee.trial.ActivityOfHost(h.node, p.config.grain())
	haltOn(err)
	return activity
}

func (p *player) activity() (activity invariants.Activity, _ error) {
	for i := range p.hosts {
		activity = max(activity, p.activityOf(&p.hosts[i]))
	}
	return activity, nil
}

// comeToRest ends the run's turns. Timers may be left, but they change nothing.
func (p *player) comeToRest(tick int64) {
	p.result.Rest, p.referee.mayEnd = tick, false
	for i := range p.hosts {
		h := &p.hosts[i]
		h.node.Left = 0 // its script has run out, as a bounded number of requests would
		h.forgetPlans()
		p.sleep(h, never, 0)
	}
}

// closeHistory has the judge decide on the operations that it has put off, wherever the run has ended.
func (p *player) closeHistory() {
	if judge := p.referee.judge; judge != nil {
		violations, err := judge.CloseHistory()
		haltOn(err)
		p.result.Undecided = judge.Undecided()
		p.fail(p.now, violations...)
	}
}

// unreached names the properties that are still owed.
func (r *referee) unreached() (names []string) {
	if r.judge == nil { // the run was stopped while its hosts were being made
		return nil
	}
	for _, property := range r.judge.Owed() {
		names = append(names, property.Name)
	}
	return names
}
