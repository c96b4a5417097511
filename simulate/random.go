package simulate

import (
	"encoding/binary"
	"math"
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
	forFaults
)

type dice struct{ rand.PCG }

// newDice returns the dice of one host, or of one fault, for a purpose.
func newDice(c *Config, owner int, p purpose) dice {
	var seed [32]byte
	for i, word := range [...]uint64{c.Seed, uint64(c.Replication), uint64(owner), uint64(p)} {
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

// fraction draws from 0 up to, but not including, 1.
func (d *dice) fraction() float64 { return float64(d.Uint64()>>11) / (1 << 53) }

// exponential draws at most 37 times the mean, which keeps any sum of ticks below never.
func (d *dice) exponential(mean float64) float64 { return float64(-mean * math.Log(1-d.fraction())) }
