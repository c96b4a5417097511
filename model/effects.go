package model

import "iter"

// Everyone, as a Send's receiver, is every host but the sender.
const Everyone = -1

// A Send is one message that a step sent.
type Send struct {
	Message Message
	To      int32 // a host, or Everyone
	Port    int32 // 0, or a queue's index plus 1
	At      int64 // the tick of the step, from 0, in which it leaves; one statement's sends share it
}

// A TimerChange sets or stops a timer. A layer's timers have negative numbers.
type TimerChange struct {
	Timer int
	Due   int64 // ticks after the step's first, or negative to stop it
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
	// Card and Choose are the driver's to set. Choose returns an outcome below k;
	// nil takes the first.
	Card   Card
	Choose func(k int) int
	// Unread, if the driver sets it, gets each message put in a queue that no host reads.
	Unread func(queue int, m Message)

	Sends     []Send // in the order sent
	Timers    []TimerChange
	Choices   []Choice
	Ticks     int64 // the step's cost, at least 1
	Entered   bool
	EnteredAt int64  // if Entered, the tick of the step, from 0, in which the transmission starts
	Dropped   bool   // the host had no use for the message
	Label     string // empty unless the host gave one
	Lane      string

	node     *Node
	format   *messageFormat
	script   []int // outcomes to take before Choose is asked
	inLayer  bool
	unframed []Send // working memory of Node.frame
}

func (e *Effects) begin(n *Node) {
	e.Sends, e.Timers, e.Choices = e.Sends[:0], e.Timers[:0], e.Choices[:0]
	e.Ticks, e.Entered, e.Dropped, e.Label, e.Lane = 0, false, false, "", ""
	e.node, e.format = n, n.model.messages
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
