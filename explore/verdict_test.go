package explore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"dq/model"
	"dq/protocols/lamport"
)

type lamportCtx = model.Ctx[lamport.Msg]

// A brokenLamport is the protocol with one of its safeguards left out.
type brokenLamport struct {
	id                             int  `dq:"-"`
	noAckGuard, noTieBreak, noWait bool `dq:"-"`
	ticket                         int64
	msgq                           []lamport.Msg
}

func (h *brokenLamport) broadcast(c *lamportCtx, kind lamport.Kind) {
	h.msgq[h.id] = lamport.Msg{Kind: kind, Sender: int32(h.id), Ticket: h.ticket}
	h.ticket++
	c.Broadcast(h.msgq[h.id])
}

func (h *brokenLamport) Request(c *lamportCtx) {
	h.broadcast(c, lamport.Request)
	c.Await()
}

func (h *brokenLamport) Release(c *lamportCtx) { h.broadcast(c, lamport.Release) }

func (h *brokenLamport) Blocks(j int) bool {
	theirs, own := h.msgq[j], h.msgq[h.id]
	return !h.noWait && (theirs.Ticket < own.Ticket || !h.noTieBreak && theirs.Ticket == own.Ticket && theirs.Sender < own.Sender)
}

func (h *brokenLamport) Receive(c *lamportCtx, from int, m lamport.Msg) {
	h.ticket = max(h.ticket, m.Ticket) + 1
	if m.Kind != lamport.Ack || h.noAckGuard || h.msgq[from].Kind != lamport.Request {
		h.msgq[from] = m
	}
	if m.Kind == lamport.Request {
		c.Send(from, lamport.Msg{Kind: lamport.Ack, Sender: int32(h.id), Ticket: h.ticket})
	}
}

func TestBrokenVersionsAreCaught(t *testing.T) {
	for name, flaw := range map[string]brokenLamport{
		"intact": {}, "no ack guard": {noAckGuard: true}, "no tie-break": {noTieBreak: true}, "no wait": {noWait: true},
	} {
		m := must(model.New(model.Def[lamport.Msg]{Name: name, Hosts: 2, Host: func(id int) model.Host[lamport.Msg] {
			h := flaw
			h.id, h.msgq = id, make([]lamport.Msg, 2)
			return &h
		}}))
		got := summarize(mustCheck(t, m, Defaults()))
		if name == "intact" && (got.verdict != Holds || got.states != 160) || name != "intact" && got.property != model.MutualExclusion {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestLamportUnderFaults(t *testing.T) {
	only := []string{model.MutualExclusion}
	for _, c := range []struct {
		protocol *model.Protocol
		change   func(o *Options)
		property string
		length   int
	}{
		{lamport.Protocol, func(o *Options) { o.Scope.Unordered = true }, model.MutualExclusion, 6},
		{lamport.Protocol, func(o *Options) { o.Scope.Lose = 1 }, model.Deadlock, 2},
		{lamport.Protocol, func(o *Options) { o.Scope.Lose, o.Scope.Grain = 1, model.StatementGrain }, model.Deadlock, 2},
		{lamport.Protocol, func(o *Options) { o.Scope.Lose, o.Properties = 1, only }, model.MutualExclusion, 7},
		{lamport.Protocol, func(o *Options) { o.Scope.Crash = 1 }, model.Deadlock, 2},
		{lamport.Protocol, func(o *Options) { o.Scope.Crash, o.Properties = 1, only }, "", -1},
		{lamport.Protocol, func(o *Options) { o.Scope.Grain, o.Scope.Requests = model.StatementGrain, []int{2} }, "", -1},
		{lamport.Preemptive, func(*Options) {}, model.MutualExclusion, 12},
	} {
		o := options(c.change)
		if got := summarize(mustCheck(t, must(c.protocol.New(2, nil)), o)); got.property != c.property || got.length != c.length {
			t.Errorf("%s, %+v: got %+v, want %q in %d steps", c.protocol.Name, o.Scope, got, c.property, c.length)
		}
	}
}

func TestABoundNamesWhatItLeftOpen(t *testing.T) {
	r := mustCheck(t, must(lamport.Protocol.New(5, nil)), options(func(o *Options) { o.Depth = 4 }))
	if r.Verdict != Bounded || !r.DepthCut || !slices.Equal(r.Undecided, []string{model.Starvation}) ||
		!slices.Equal(r.NeverTransmitted, []int{1, 2, 3, 4}) || !slices.Equal(r.NeverRan, []string{"receive release"}) {
		t.Errorf("got %+v", r)
	}
	r = mustCheck(t, must(lamport.Protocol.New(2, nil)), options(func(o *Options) { o.Depth = 2 }))
	if want := []string{"release", "receive ack", "receive release"}; !slices.Equal(r.NeverRan, want) {
		t.Errorf("never ran %q, want %q", r.NeverRan, want)
	}
}

// A ringLock passes a token round for ever. If it is unfair, a host may pass it on although it waits.
type ringLock struct {
	unfair bool `dq:"-"`
}

type signal struct{}

func (h *ringLock) Request(*model.Ctx[signal])   {}
func (h *ringLock) Release(c *model.Ctx[signal]) { c.Send((c.ID()+1)%c.N(), signal{}) }

func (h *ringLock) Start(c *model.Ctx[signal]) {
	if c.ID() == 0 {
		h.Release(c)
	}
}

func (h *ringLock) Receive(c *model.Ctx[signal], _ int, _ signal) {
	if c.Phase() != model.Waiting || h.unfair && c.ID() == 2 && c.Choose(2) == 1 {
		h.Release(c)
	} else {
		c.Enter()
	}
}

func TestAnUnfairLockStarvesAHost(t *testing.T) {
	for _, unfair := range []bool{false, true} {
		m := must(model.New(model.Def[signal]{Name: "ring", Hosts: 3, Host: func(int) model.Host[signal] { return &ringLock{unfair} }}))
		r := mustCheck(t, m, options(func(o *Options) { o.Scope.Requests = []int{model.Unlimited} }))
		switch {
		case !unfair && (r.Verdict != Holds || r.Undecided != nil):
			t.Errorf("the fair lock: %+v", r)
		case unfair && (r.Violation == nil || r.Violation.Property != model.Starvation || !slices.Equal(r.Violation.Hosts, []int{2})):
			t.Errorf("the unfair lock: %+v", r)
		case unfair && (len(r.Run.Moves) != 4 || r.Run.Loop != 3):
			t.Errorf("want one step and a loop of three, got %+v", r.Run)
		}
	}
}

// A counter passes a message back and forth, and does as it is told at each receipt.
type counter struct {
	act   func(h *counter, c *model.Ctx[signal]) `dq:"-"`
	count int
	list  []int
}

func (h *counter) Start(c *model.Ctx[signal]) {
	if c.ID() == 0 {
		c.Send(1, signal{})
	}
}

func (h *counter) Receive(c *model.Ctx[signal], from int, _ signal) {
	h.count++
	c.Send(from, signal{})
	h.act(h, c)
}

func counters(act func(h *counter, c *model.Ctx[signal]), rank *model.Rank[signal]) *model.Model {
	return must(model.New(model.Def[signal]{Name: "counters", Hosts: 2, Rank: rank, Host: func(int) model.Host[signal] { return &counter{act: act} }}))
}

func TestAFaultyModelGetsNoVerdict(t *testing.T) {
	calls := 0
	for want, act := range map[string]func(h *counter, c *model.Ctx[signal]){
		"index out of range": func(h *counter, _ *model.Ctx[signal]) { h.list[0]++ },
		"no link":            func(_ *counter, c *model.Ctx[signal]) { c.Send(7, signal{}) },
		"no request waiting": func(_ *counter, c *model.Ctx[signal]) { c.Enter() },
		"in two ways":        func(h *counter, _ *model.Ctx[signal]) { calls++; h.count = calls },
		"a nil slice": func(h *counter, _ *model.Ctx[signal]) {
			if h.list == nil {
				h.count++
			}
		},
	} {
		_, err := Check(context.Background(), counters(func(h *counter, c *model.Ctx[signal]) {
			if h.count == 2 {
				act(h, c)
			}
		}, nil), Defaults())
		var fault *BugError
		if !errors.As(err, &fault) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "host 1, step 'receive") {
			t.Errorf("got %v, want a fault of host 1 with %q", err, want)
		} else if fault.Run == nil || len(fault.Run.Moves) != 2 {
			t.Errorf("%s: want the two steps before it, got %+v", want, fault.Run)
		}
	}
}

// A hastyPoller stops waiting for everyone when it hears from anyone.
type hastyPoller struct{ heard bool }

func (h *hastyPoller) Request(c *model.Ctx[signal])            { c.Broadcast(signal{}); c.Await() }
func (h *hastyPoller) Release(*model.Ctx[signal])              {}
func (h *hastyPoller) Receive(*model.Ctx[signal], int, signal) { h.heard = true }
func (h *hastyPoller) Blocks(int) bool                         { return !h.heard }

func TestAFalsePromiseOfAnEntryPerSenderIsAFault(t *testing.T) {
	m := must(model.New(model.Def[signal]{Name: "hasty", Hosts: 3, EntryPerSender: true, Host: func(int) model.Host[signal] { return new(hastyPoller) }}))
	_, err := Check(context.Background(), m, options(func(o *Options) { o.Properties = []string{model.MutualExclusion} }))
	if err == nil || !strings.Contains(err.Error(), "promises EntryPerSender") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongRankIsAFault(t *testing.T) {
	rank := &model.Rank[signal]{Host: func(n *model.Node) int { return min(n.Host().(*counter).count, 3) }, Message: func(signal) int { return 0 }}
	_, err := Check(context.Background(), counters(func(*counter, *model.Ctx[signal]) {}, rank), Defaults())
	if err == nil || !strings.Contains(err.Error(), "rises by 0") {
		t.Errorf("got %v", err)
	}
}

func TestAStoppedSearchSaysWhatGrows(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	r, err := Check(ctx, counters(func(h *counter, c *model.Ctx[signal]) {
		if c.ID() == 1 {
			h.count = 0
			c.Send(0, signal{})
		} else if h.count == 30 {
			stop()
		}
	}, nil), Defaults())
	if err != nil || r.Verdict != Incomplete || !errors.Is(r.Stopped, context.Canceled) {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, want := range []string{"the channel host 1 → host 0", "count of host 0"} {
		if !strings.Contains(strings.Join(r.Growing, "; "), want) {
			t.Errorf("%q does not name %s", r.Growing, want)
		}
	}
}

func TestTheMemoryBudgetStopsAtAWholeDepth(t *testing.T) {
	if testing.Short() {
		t.Skip("fills its budget")
	}
	m := must(lamport.Protocol.New(6, nil))
	r := mustCheck(t, m, options(func(o *Options) { o.Memory, o.Depth = 64<<20, 40 }))
	if r.Verdict != Incomplete || !errors.Is(r.Stopped, ErrMemory) || r.Depth < 4 {
		t.Fatalf("got %+v", r)
	}
	if bounded := mustCheck(t, m, options(func(o *Options) { o.Depth = r.Depth })); bounded.States != r.States || bounded.Transitions != r.Transitions {
		t.Errorf("stopped with %+v, but that depth has %+v", r, bounded)
	}
}
