package hunt

import (
	"math/bits"
	"math/rand/v2"

	"dq/internal/engine"
)

// A style is one walk's way of scheduling. No one style finds every bug: even
// delays rarely keep one message back while many others pass, and priorities rarely
// interleave two hosts closely.
type style struct {
	// Either each thread has a random priority, and the running one drops to the lowest
	// once in changeEvery steps; or, if that is 0, each step has a random delay, and a
	// thread is up to 2^spread times as slow as another.
	changeEvery, spread int
	byHost              bool // a host's threads share a priority or speed
	salt                uint64
	// cast, in 65536ths, is the share of hosts whose requests are prompt. The others
	// wait until nothing else can happen, which keeps a bug among a few hosts visible.
	cast uint64
	// castOnly ends the walk there.
	castOnly bool
	// audience, unless it is 0, makes the run go in bursts. It is the eighths of the hosts that hear each.
	audience uint64
	// If it has starters, those two hosts begin nearly all of its bursts.
	hasStarters bool
	starters    [2]int
	// eager requests come before all else; a lingering transmitter releases after all else.
	eager, lingering bool
	// A message overtakes others, a fault of each kind strikes, and a timer fires
	// early, once in so many chances, or never if 0.
	overtake int
	rates    [engine.Kinds]int
}

// calm finishes what has begun, and begins nothing.
var calm = style{lingering: true, castOnly: true}

var budgetedKinds = engine.KindsThat(func(r *engine.Rule) bool { return r.Budget != nil })

// randomStyle draws a style, which goes in bursts so many times in 4.
func randomStyle(r *rand.Rand, hosts, burstsIn4 int) style {
	// Rates are spread evenly over the powers of two up to a walk's likely length.
	rate := func() int { return 2 << r.IntN(bits.Len(uint(4*hosts*hosts))) }
	s := style{
		byHost: r.IntN(3) == 0, salt: r.Uint64(), cast: 1 << 16, eager: r.IntN(2) == 0, lingering: r.IntN(2) == 0,
		overtake: 1 << r.IntN(5),
	}
	for _, kind := range budgetedKinds {
		s.rates[kind] = rate()
	}
	switch r.IntN(4) {
	case 0, 1:
		s.changeEvery = rate()
	case 2:
		s.spread = 2 + r.IntN(8)
	}
	if r.IntN(2) == 0 {
		s.cast, s.castOnly = uint64(2+r.IntN(3))<<16/uint64(hosts), r.IntN(4) > 0
	}
	if r.IntN(4) < burstsIn4 {
		s.audience = 4 + r.Uint64N(3)
		s.hasStarters, s.starters = r.IntN(8) > 0, [2]int{r.IntN(hosts), r.IntN(hosts)}
		// Those who do not hear a burst are loss enough.
		s.rates[engine.LoseMove] *= 8
		s.rates[engine.DuplicateMove] *= 8
	}
	return s
}

// evenhanded returns a style that neglects no thread for long, in which a loop is likely to be fair.
func (s style) evenhanded() style {
	s.changeEvery, s.spread, s.audience, s.lingering = 0, 0, 0, false
	return s
}
