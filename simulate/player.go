package simulate

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/trace"
)

// nobody is the doer while code runs that is not the model's.
const nobody = -1

// A player is one run. It visits only the turns in its schedule, in order.
type player struct {
	hosts []host
	// Each host has its next step in the schedule, perhaps too early, and what its
	// last step has yet to show in the wheel, if that reaches far enough.
	schedule schedule
	wheel    wheel
	now      int64
	limit    int64 // play stops before this tick
	horizon  int64 // no host runs ahead to this tick; 0 keeps all in step
	// active counts the hosts, and the network, that will act with no new event.
	active  int
	waiting int // hosts between a request and its transmission
	inside  int // hosts between that and their release
	budget

	// The step under way, to name a fault and to record it.
	doer    int
	doing   engine.MoveKind
	listing bool
	sender  int         // whose messages are leaving
	arrival int64       // theirs, one hop away
	step    engine.Move // of a timer or a Stepper

	sample      Sample // of the latest transmission
	entries     int64
	lastRelease int64
	releases    int   // in that tick
	handOver    int64 // the last release, if no transmission has followed it

	plainNetwork bool // every message arrives, after Latency
	inStep       bool // no host may run ahead
	draining     bool // no new request or event begins
	network      *network
	dice         dice
	watcher      *watcher
	record       func(trace.Event)
	trial        engine.Effects
	overtime

	Config
	ctx    context.Context
	model  *model.Model
	result *Result
	counts counts
}

func newPlayer(ctx context.Context, m *model.Model, c Config) *player {
	e := &player{
		Config: c, ctx: ctx, model: m, result: &Result{Rest: None},
		network: newNetwork(&c), dice: newDice(&c, 0, forNetwork), watcher: newWatcher(m),
		wheel: newWheel(m.Hosts), doer: nobody, lastRelease: None, handOver: None,
		budget: budget{lookedAt: time.Now()},
	}
	e.plainNetwork = e.network == nil && c.Loss == 0
	e.inStep = e.watcher != nil && len(e.watcher.open) > 0
	if e.network != nil {
		e.schedule = newSchedule(m.Hosts + 1)
	} else {
		e.schedule = newSchedule(m.Hosts)
	}
	return e
}

// start makes the hosts and runs their start-up code, which begins in tick 0.
func (e *player) start() {
	e.hosts = make([]host, e.model.Hosts)
	for id := range e.hosts {
		e.makeHost(id)
		// A host's state is likely to have an entry for each other host.
		e.reserve(16 * len(e.hosts))
		e.spend(len(e.hosts))
	}
	for id := range e.hosts {
		h := &e.hosts[id]
		e.doing, e.doer = engine.StartMove, id
		h.node.Start(&h.effects)
		e.finish(h, noSender)
		if !h.watched {
			e.follow(h)
		}
		e.sleep(h, 0, 1)
	}
	if e.watcher != nil {
		e.judge(0, nil)
	}
}

func (e *player) makeHost(id int) {
	n, err := e.model.NewNode(id, engine.Unlimited)
	if err != nil {
		panic(halt{err})
	}
	h := &e.hosts[id]
	*h = host{
		node: n, id: id, locks: n.Can(engine.Locks), events: newSource(&e.Config, id), dice: newDice(&e.Config, id, forSteps),
		due: never, open: closed, entry: never, spinner: engine.NewSpinner(n),
		start: never, code: never, wake: never, released: None, inbox: inbox{arrival: never},
	}
	h.effects.Card, h.effects.Choose = e.Card, h.dice.below
	if n.Can(engine.TakesSteps) {
		// A release may be among the steps drawn, and must wait for its turn.
		h.stepper, e.inStep = &stepper{eventAt: never}, true
	} else if !h.locks && e.Script != nil && h.events.next != never {
		panic(halt{e.Script.errorAbout(id, fmt.Errorf("%s takes no events", e.model.HostName(id)))})
	}
	h.watched = n.Gated() || h.stepper != nil || e.watcher != nil && len(e.watcher.open) > 0 || e.record != nil
	h.opens = !h.watched && e.plainNetwork
	if e.watcher != nil {
		e.watcher.nodes = append(e.watcher.nodes, n)
	}
}

// play takes the turns before a tick, unless something lowers the limit.
func (e *player) play(limit int64) {
	for e.limit = limit; ; {
		first := e.schedule.first()
		tick := first >> hostBits
		if only := e.wheel.only; only != noTurn {
			if only <= first && only>>hostBits < e.limit {
				e.now, e.wheel.only = only>>hostBits, noTurn
				h := &e.hosts[only&hostMask]
				if e.show(h); h.goesOn() {
					e.goOn(h)
				}
				e.spend(1)
				continue
			}
		} else if e.wheel.ticks != 0 {
			if due := e.wheel.first(e.now); due <= tick && due < e.limit {
				e.now = due
				e.turnWheel()
				continue
			}
		} else if e.active == 0 && e.waiting > 0 {
			e.checkDeadlock(min(tick, e.limit))
		}
		if tick >= e.limit {
			return
		}
		e.now = tick
		if id := int(first & hostMask); id < len(e.hosts) {
			e.advance(&e.hosts[id], tick)
		} else {
			e.land()
		}
	}
}

// turnWheel takes the wheel's turns in the present tick, and the schedule's among them.
func (e *player) turnWheel() {
	for i := int(e.now & (wheelTicks - 1)); i < len(e.wheel.sets); i += wheelTicks {
		set := e.wheel.sets[i]
		for e.wheel.sets[i] = 0; set != 0; set &= set - 1 {
			id := i&^63 | bits.TrailingZeros64(set)
			for e.schedule.first() < turnOf(e.now, id) {
				e.advance(&e.hosts[e.schedule.first()&hostMask], e.now)
			}
			h := &e.hosts[id]
			if e.show(h); h.goesOn() {
				e.goOn(h)
			}
		}
	}
	e.wheel.ticks &^= 1 << (e.now & (wheelTicks - 1))
	e.spend(1)
}

func (e *player) runAheadTo(horizon int64) {
	if !e.inStep {
		e.horizon = horizon
	}
}

// settled is the tick after the last step of any host.
func (e *player) settled() (tick int64) {
	for i := range e.hosts {
		tick = max(tick, e.hosts[i].free)
	}
	return tick
}

// checkDeadlock is called when hosts wait and only a new event can cause a step.
// That is a deadlock, unless such an event comes before the last steps have ended.
func (e *player) checkDeadlock(by int64) {
	if tick := e.settled(); tick <= by {
		e.fail(invariants.Deadlocked(e.model, e.hostsThat(isWaiting)), tick)
	}
}

func isWaiting(h *host) bool { return h.node.Phase == engine.Waiting }

func (e *player) hostsThat(test func(*host) bool) (ids []int) {
	for id := range e.hosts {
		if test(&e.hosts[id]) {
			ids = append(ids, id)
		}
	}
	return ids
}

// fail notes a violation. It ends a lock's run, whose figures would mean nothing.
func (e *player) fail(v *invariants.Violation, tick int64) {
	e.result.Failures = append(e.result.Failures, Failure{*v, tick})
	if e.model.Lock {
		panic(halt{})
	}
}

// transmit starts a host's transmission, in the present tick.
func (e *player) transmit(h *host) {
	h.start, h.code, h.inside = never, e.now+e.Hold, true
	e.waiting--
	e.inside++
	e.entries++
	// A host that releases in this tick still counts, or with no hold none would ever collide.
	transmitting := e.inside
	if e.lastRelease == e.now {
		transmitting += e.releases
	}
	s := &e.sample
	s.Host, s.Event, s.Request, s.Transmit, s.Release = h.id, h.event, h.requested, e.now, None
	if h.requested < e.handOver && e.handOver < e.now {
		s.Release = e.handOver
	}
	e.handOver = None
	if e.runningOn {
		e.transmitLate(*s)
	} else {
		if e.Host == h.id || e.Host == AllHosts {
			e.result.Delay.Add(s.Delay())
		}
		if e.Observe != nil {
			e.doer = nobody
			e.Observe(s)
			e.doer = h.id
		}
	}
	if invariants.Collides(e.model, transmitting) {
		e.fail(invariants.Collision(e.model, e.hostsThat(func(h *host) bool { return h.inside || h.released == e.now })), e.now)
	}
}

// move is the step under way, and the message that it takes.
func (e *player) move() (move engine.Move, m engine.Message) {
	switch e.doing {
	case engine.ReceiveMove:
		var port int32
		if h := &e.hosts[e.doer]; h.open == closed {
			move.From, port, m = h.last()
		} else {
			sender := &e.hosts[e.sender]
			s := sender.effects.Sends[sender.sent]
			move.From, port, m = e.sender, s.Port, s.Message
		}
		move.Port = int(port)
	case engine.TimerMove, engine.OwnMove, engine.EventMove:
		move = e.step
	}
	move.Kind, move.Host = e.doing, e.doer
	return move, m
}

// guard runs a part of the run, and returns the error that ended it, if any.
func (e *player) guard(part func()) (err error) {
	defer func() {
		r := recover()
		switch stop, halted := r.(halt); {
		case r == nil || halted:
			err = stop.cause
		case e.doer == nobody:
			panic(r)
		case e.listing:
			err = engine.NewBug(fmt.Sprintf("%s, listing its steps at tick %d", e.model.HostName(e.doer), e.hosts[e.doer].began), r)
		default:
			err = engine.NewBug(fmt.Sprintf("%s, at tick %d", e.model.StepName(e.move()), e.hosts[e.doer].began), r)
		}
	}()
	part()
	return nil
}
