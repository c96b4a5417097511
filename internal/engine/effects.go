package engine

import (
	"iter"
	"slices"
)

// Everyone, as a Send's receiver, is every host but the sender.
const Everyone = -1

// A Send is one message that a step sent.
type Send struct {
	Message Message
	To      int32 // a host, or Everyone
	Port    int32 // 0, or a queue's index plus 1
	At      int64 // the tick of the step, from 0, in which it leaves; one statement's sends share it
}

// A Choice is one outcome taken among several.
type Choice struct {
	Value, Of int
	Port      int32 // not 0 if it picked among that queue's readers
}

// Card says which sets of hosts the network card reaches in one tick. A send to
// any other set takes a tick for each host.
type Card uint8

// A card reaches any set, only everyone or one host, or only one host.
const (
	MulticastCard Card = iota
	BroadcastCard
	UnicastCard
)

// Effects are what a step did, as data. A driver reuses one for step after step.
type Effects struct {
	Sends []Send // in the order sent
	Ticks int64  // the step's cost, at least 1

	node   *Node
	format *messageFormat
	// openLinks is the number of hosts if all are linked, so that one test clears most sends.
	openLinks uint32
	unusual   unusual
	inLayer   bool

	// Card and Choose are the driver's to set. Choose returns an outcome below k;
	// nil takes the first.
	Card   Card
	Choose func(k int) int
	// SkipLabels, if the driver sets it, leaves Label and Lane empty, so that more steps count as OnlySent.
	SkipLabels bool
	// DrawTicks, if the driver sets it, returns a number from 0 to most, for a timer with a range.
	DrawTicks func(most int64) int64
	// Unread, if the driver sets it, gets each message put in a queue that no host reads.
	Unread func(queue int, m Message)

	Entered   bool
	EnteredAt int64 // if Entered, the tick of the step, from 0, in which the transmission starts
	Timers    []TimerChange
	Choices   []Choice
	Notices   []Notice // for the monitors
	Dropped   bool     // the host had no use for the message
	Label     string   // empty unless the host gave one
	Lane      string
	port      int32 // of the message being received

	script   []int  // outcomes to take before Choose is asked
	unframed []Send // working memory of Node.frame
}

// unusual says what a step did besides send and spend ticks.
type unusual uint8

const (
	marked  unusual = 1 << iota // it set some field from Entered to port
	awaited                     // it began a wait loop, other than in Request
)

// mark returns e, for setting a field that the next step must clear.
func (e *Effects) mark() *Effects {
	e.unusual |= marked
	return e
}

// OnlySent reports whether Sends and Ticks are all that there is to the step. It takes no
// notice of the wait loop that a request begins.
func (e *Effects) OnlySent() bool { return e.unusual == 0 }

func (e *Effects) begin(n *Node) {
	e.Sends, e.Ticks = e.Sends[:0], 0
	if !e.suits(n) {
		e.reset(n)
	}
}

// suits reports whether clearing Sends and Ticks is enough to begin a step of n.
func (e *Effects) suits(n *Node) bool { return e.unusual == 0 && e.node == n }

func (e *Effects) reset(n *Node) {
	e.Timers, e.Choices, e.Notices = e.Timers[:0], e.Choices[:0], e.Notices[:0]
	e.unusual, e.Entered, e.Dropped, e.Label, e.Lane = 0, false, false, "", ""
	e.port = 0
	e.node, e.format, e.openLinks = n, n.model.messages, 0
	if n.model.peers == nil {
		e.openLinks = uint32(n.hosts)
	}
}

// add appends a send that leaves in the present tick.
func (e *Effects) add(to, port int32, m Message) {
	if len(e.Sends) == cap(e.Sends) {
		e.Sends = slices.Grow(e.Sends, 1)
	}
	e.fill(to, port, m)
}

// fill is add when there is room. It goes field by field, since copying a Send
// that was just built stalls the processor.
func (e *Effects) fill(to, port int32, m Message) {
	i := len(e.Sends)
	e.Sends = e.Sends[:i+1]
	s := &e.Sends[i]
	s.Message, s.To, s.Port, s.At = m, to, port, e.Ticks
}

// Deliveries yields each message of the step once for each channel that it enters.
func (e *Effects) Deliveries() iter.Seq2[Channel, Message] {
	return func(yield func(Channel, Message) bool) {
		for _, s := range e.Sends {
			first, last := e.receivers(s)
			for to := first; to <= last; to++ {
				if (s.To != Everyone || to != e.node.ID) && !yield(Channel{e.node.ID, to, int(s.Port)}, s.Message) {
					return
				}
			}
		}
	}
}

func (e *Effects) receivers(s Send) (first, last int) {
	if s.To == Everyone {
		return 0, e.node.model.Hosts - 1
	}
	return int(s.To), int(s.To)
}

// Outcomes returns the values of the step's choices, as a Move holds them.
func (e *Effects) Outcomes() []int {
	var values []int
	for _, c := range e.Choices {
		values = append(values, c.Value)
	}
	return values
}

// NextOutcomes returns the choices that lead to the step's next outcome, or nil
// after its last. Running a step with no choices and then with each result in
// turn visits every outcome once.
func (e *Effects) NextOutcomes() []int {
	for i := len(e.Choices) - 1; i >= 0; i-- {
		if c := e.Choices[i]; c.Value+1 < c.Of {
			return append(e.Outcomes()[:i], c.Value+1)
		}
	}
	return nil
}
