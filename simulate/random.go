package simulate

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// A purpose keeps one kind of draw from disturbing another: a host's events are
// the same under any protocol and any network.
type purpose uint8

const (
	forEvents purpose = iota
	forSteps
	forNetwork
)

type dice struct{ rand.PCG }

func newDice(c *Config, host int, p purpose) dice {
	var seed [32]byte
	for i, word := range [...]uint64{c.Seed, uint64(c.Replication), uint64(host), uint64(p)} {
		binary.LittleEndian.PutUint64(seed[8*i:], word)
	}
	mixer := rand.NewChaCha8(seed)
	return dice{*rand.NewPCG(mixer.Uint64(), mixer.Uint64())}
}

// upTo draws from 0 to most inclusive. At MaxTicks its bias is one part in ten million.
func (d *dice) upTo(most int64) int64 { return scale(d.Uint64(), most) }

func scale(random uint64, most int64) int64 {
	n, _ := bits.Mul64(random, uint64(most)+1)
	return int64(n)
}

func (d *dice) below(k int) int { return int(d.upTo(int64(k) - 1)) }

func (d *dice) chance(p float64) bool { return float64(d.Uint64()>>11) < p*(1<<53) }

// A source yields one host's events in order. A copy goes on by itself.
type source struct {
	next  int64 // the tick of the next event, or never
	taken int64 // how many came before it
	gap   int64 // 0 if the events are scripted
	dice  dice
	later []int64 // the script after next
}

func newSource(c *Config, host int) source {
	s := source{taken: -1}
	if c.Script != nil {
		s.later = c.Script.ticks[host]
	} else {
		s.gap, s.dice = c.Gap, newDice(c, host, forEvents)
	}
	s.take()
	return s
}

func (s *source) take() (tick int64) {
	tick = s.next
	s.taken++
	switch {
	case s.gap > 0:
		s.next += scale(s.dice.Uint64(), s.gap)
	case len(s.later) > 0:
		s.next, s.later = s.later[0], s.later[1:]
	default:
		s.next = never
	}
	return tick
}
