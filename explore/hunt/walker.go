package hunt

import (
	"context"
	"math/rand/v2"

	"dq/internal/engine"
	"dq/invariants"
)

// maxInFlight ends a walk whose channels grow without end, so that memory is fixed.
const maxInFlight = 1 << 19

// An ending is how a walk ended.
type ending struct {
	finished  bool // false if it was abandoned
	length    int
	cut       bool // by a limit, with steps still enabled
	violation *invariants.Violation
	loop      int
	fault     error
	inStep    bool // the fault is in the last step, and not in the state after it
	inStartUp bool
	dropped   bool // the drop that was sought
}

func (e ending) failed() bool { return e.violation != nil || e.fault != nil }

// like reports whether two walks show the same thing.
func (e ending) like(other ending) bool {
	if e.violation != nil && other.violation != nil {
		return e.violation.Property == other.violation.Property
	}
	return e.fault != nil && other.fault != nil || e.dropped && other.dropped
}

// A walker takes one walk after another on a engine.World, and keeps count of what
// is enabled, so that a step costs the same for any number of hosts.
type walker struct {
	*search
	ctx       context.Context
	source    rand.PCG
	random    *rand.Rand
	scheduler scheduler
	coverage  coverage
	recall    recall

	work int // the steps spent on shortening

	// Of the walk under way:
	world *engine.World
	end   ending
	own   [][]engine.Move // each host's enabled moves
	// progress says which hosts have a step that surely changes the state.
	progress                                     []bool
	progressing, inFlight, transmitting, waiting int    // inFlight leaves out messages to oneself
	reached                                      []bool // of set.Own
	recording                                    *recording
	audit                                        *audit
	sought                                       *drop
}

func newWalker(ctx context.Context, s *search) *walker {
	n := s.model.Hosts
	w := &walker{search: s, ctx: ctx, own: make([][]engine.Move, n), progress: make([]bool, n), reached: make([]bool, len(s.set.Own))}
	w.random = rand.New(&w.source)
	w.coverage = newCoverage(s)
	return w
}

func (w *walker) abandons(walk int64) bool { return walk > w.stopAt.Load() || w.ctx.Err() != nil }

// auditOneIn is how rare the walks are that take every step twice and look for loops.
const auditOneIn = 32

// auditSteps is how far into a walk an audit goes, as it keeps each step.
const auditSteps = 20_000

func (w *walker) audits(walk int64) bool {
	return walk == 0 || mix(w.Seed^mix(uint64(walk)))%auditOneIn == 0
}

// hunt takes a walk as fast as it can.
func (w *walker) hunt(walk int64) ending {
	w.recording, w.audit, w.sought, w.coverage.walk = nil, nil, nil, walk
	if w.audits(walk) {
		w.recording, w.audit = new(recording), new(audit)
	} else {
		defer w.recall.begin(w.memo)(&w.end)
	}
	w.walk(walk, true)
	for stop := w.stopAt.Load(); w.end.failed() && walk < stop && !w.stopAt.CompareAndSwap(stop, walk); {
		stop = w.stopAt.Load()
	}
	return w.end
}

// repeat takes a walk again, and records it up to its failure or to a drop.
func (w *walker) repeat(walk int64, sought *drop) *recording {
	w.recording, w.audit, w.sought = new(recording), nil, sought
	if w.audits(walk) {
		w.audit = new(audit)
	}
	w.walk(walk, false)
	w.recording.ending = w.end
	return w.recording
}

func (w *walker) walk(walk int64, mayAbandon bool) {
	w.source.Seed(mix(w.Seed), mix(uint64(walk)))
	w.scheduler.reset(w.random, w.model.Hosts, randomStyle(w.random, w.model.Hosts))
	for going := w.start(nil); going; {
		if w.end.length%256 == 255 && mayAbandon && w.abandons(walk) {
			return
		}
		if going = w.advance(w.Depth); going && w.end.length == auditSteps {
			w.endAudit()
			if going = !w.end.failed(); mayAbandon {
				w.recording = nil
			}
		}
	}
	w.finish()
}

// advance takes the scheduler's next step, and reports whether the walk goes on.
func (w *walker) advance(depth int) bool {
	move, ok := w.next()
	if ok && (w.end.length >= depth || len(w.scheduler.tokens) > maxInFlight) {
		w.end.cut, ok = true, false
	}
	return ok && w.take(move)
}

func (w *walker) finish() {
	w.endAudit()
	w.end.finished = true
}

func (w *walker) endAudit() {
	if w.audit != nil && w.sought == nil && !w.end.failed() {
		w.closeLoop()
	}
	w.audit = nil
}

// start begins a walk, and reports whether it goes on. Choices left open are drawn.
func (w *walker) start(choices [][]int) bool {
	w.end, w.progressing, w.inFlight, w.transmitting, w.waiting = ending{inStartUp: true}, 0, 0, 0, 0
	clear(w.progress)
	clear(w.reached)
	if w.world, w.end.fault = engine.NewWorld(w.model, w.Scope); w.end.fault != nil {
		return false
	}
	w.world.Effects.Choose = w.random.IntN
	for id := range w.model.Hosts {
		move := engine.Move{Kind: engine.StartMove, Host: id}
		if id < len(choices) {
			move.Choices = choices[id]
		}
		if w.end.fault = w.apply(move); w.end.fault != nil {
			return false
		}
		if w.recording != nil {
			w.recording.start = append(w.recording.start, w.world.Effects.Outcomes())
		}
	}
	w.end.inStartUp = false
	return w.judge()
}

// take takes an enabled move, and reports whether the walk goes on.
func (w *walker) take(move engine.Move) bool {
	w.end.length++
	w.end.fault = w.apply(move)
	if w.recording != nil {
		move.Choices = w.world.Effects.Outcomes()
		w.recording.steps = append(w.recording.steps, step{move, w.world.Taken})
	}
	if w.end.inStep = w.end.fault != nil; w.end.inStep || !w.admitted() {
		return false
	}
	w.observe(move)
	return w.judge() && !w.end.dropped
}

// apply takes a move in the world, and brings the counts and the scheduler up to date.
func (w *walker) apply(move engine.Move) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = engine.NewBug("the state of "+w.model.HostName(move.Host), r)
		}
	}()
	n := w.world.Nodes[move.Host]
	w.count(n.Phase, -1)
	switch {
	case w.audit != nil:
		err = w.applyTwice(move)
	case w.recall.on:
		err = w.applyRemembered(move)
	default:
		err = w.applyPlainly(move)
	}
	if err != nil {
		return err
	}
	w.count(n.Phase, +1)
	w.countMessages(move)
	w.wake(n)
	return nil
}

func (w *walker) applyPlainly(move engine.Move) (err error) {
	if err = w.world.Apply(move); err == nil {
		w.own[move.Host], err = w.world.Nodes[move.Host].Moves(w.own[move.Host][:0], w.Scope.Grain)
	}
	return err
}

func (w *walker) count(phase engine.Phase, change int) {
	switch phase {
	case engine.Transmitting:
		w.transmitting += change
	case engine.Waiting:
		w.waiting += change
	}
}

func (w *walker) countMessages(move engine.Move) {
	switch move.Kind {
	case engine.ReceiveMove, engine.LoseMove:
		if move.From != move.Host {
			w.inFlight--
		}
	case engine.CrashMove:
		w.inFlight = 0
		for _, c := range w.world.Channels() {
			if c.From != c.To {
				w.inFlight += len(w.world.Contents(c))
			}
		}
	}
	for c := range w.world.Effects.Deliveries() {
		if w.world.Nodes[c.To].Phase != engine.Crashed {
			if w.scheduler.add(channelThread(c)); c.From != c.To {
				w.inFlight++
			}
		}
	}
}

// wake tells the scheduler which kinds of step a host now has.
func (w *walker) wake(n *engine.Node) {
	progress := false
	for i := range w.own[n.ID] {
		kind := w.own[n.ID][i].Kind
		w.scheduler.wake(w.scheduler.threadOf(&w.own[n.ID][i]))
		progress = progress || kind == engine.EnterMove || kind == engine.ReleaseMove || kind == engine.PollMove && !n.Spinning()
	}
	if w.progress[n.ID] {
		w.progressing--
	}
	if w.progress[n.ID] = progress; progress {
		w.progressing++
	}
}
