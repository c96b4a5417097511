package reliable

// A pace decides how long to wait for one peer's confirmation. A host has no
// clock to measure the round trip, so it learns from its mistakes: a frame that is
// confirmed twice was resent too soon. Mere loss thus never slows a link for
// long, while overload and latency do.
type pace struct {
	patience int64 // the wait before the first resend
	resends  int64 // of the oldest unconfirmed frame
	expired  int64 // the last wait that ran out
}

const (
	// The first patience leaves time to handle an answer from every host.
	firstPatience, patiencePerHost = 64, 8
	// Patience shrinks by one part in decay, and so never below decay-1 ticks.
	decay = 32
	// longestWait is beyond any run, and far from overflow.
	longestWait = 1 << 42
)

func newPace(hosts int) *pace { return &pace{patience: firstPatience + patiencePerHost*int64(hosts)} }

// wait grows in step with the resends. Were it to double, its mean would be
// infinite once half of the round trips fail.
func (p *pace) wait() int64 { return min(p.patience*(p.resends+1), longestWait) }

func (p *pace) expire() {
	p.expired = p.wait()
	if p.expired < longestWait {
		p.resends++
	}
}

func (p *pace) confirmed() {
	if p.resends == 0 {
		p.patience -= p.patience / decay
	}
	p.resends = 0
}

func (p *pace) confirmedTwice() { p.patience = max(p.patience, min(2*p.expired, longestWait)) }
