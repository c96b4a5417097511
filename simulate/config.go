// Package simulate times a model. [Run] plays one run by the tick rules of
// docs/simulating.md, and the rest of the package builds statistics on it.
package simulate

import (
	"errors"
	"fmt"

	"dq/internal/engine"
	"dq/model"
)

// The limits of a run.
const (
	MaxTicks   = 1_000_000_000_000 // also of a gap, a hold and an event's tick
	MaxLatency = 1_000_000_000     // also of jitter
	MaxProbes  = 1 << 16
)

// AllHosts, as Config.Host, measures every host together.
const AllHosts = -1

// A Config says how to run a model. Start from [Defaults].
type Config struct {
	// Ticks is T: the run covers ticks 0 to T-1.
	Ticks int64
	// Seed and Replication decide everything that is drawn.
	Seed        uint64
	Replication int
	// Gap is the longest gap between a host's events.
	Gap int64
	// Script, if set, replaces the random events.
	Script *Script
	// Hold is the least time from the start of a transmission to its release.
	Hold int64

	// A message takes Latency ticks for each hop, and up to Jitter more.
	Latency, Jitter int64
	Topology        Topology
	// Unordered lets jitter reorder the messages of one channel.
	Unordered bool
	// Loss is the chance that a message never reaches one of its receivers.
	Loss float64
	Card engine.Card

	// Host is the host whose delays Result.Delay sums, or AllHosts.
	Host int
	// RunOn goes on beyond T, if Host has not transmitted by then, until it does.
	RunOn bool
	// Warmup leaves the ticks before it out of the counts of entries and messages.
	Warmup int64
	// Kinds counts messages by kind, which takes a little time.
	Kinds bool
	// Probes is how often Result.Backlog is taken, at most once a tick.
	Probes int
	// Observe, if set, gets every host's transmissions in the first T ticks,
	// ordered by Transmit and then by Host.
	// The sample is valid only during the call.
	Observe func(*Sample)
	// Progress, if set, is told the tick every few milliseconds, on the calling goroutine.
	Progress func(tick int64)
	// Memory is the budget of the whole process in bytes, or 0 for none.
	Memory int64
}

// Defaults is the configuration of dq-sim with no flags.
func Defaults(ticks int64) Config {
	return Config{Ticks: ticks, Seed: 1, Gap: 1000, Latency: 5, RunOn: true, Probes: 256}
}

// Check reports whether the configuration suits a model.
func (c *Config) Check(m *model.Model) error {
	for _, limit := range []struct {
		name               string
		value, least, most int64
	}{
		{"the number of ticks", c.Ticks, 1, MaxTicks},
		{"the warm-up", c.Warmup, 0, c.Ticks - 1},
		{"the gap", c.Gap, 1, MaxTicks},
		{"the hold", c.Hold, 0, MaxTicks},
		{"the latency", c.Latency, 1, MaxLatency},
		{"the jitter", c.Jitter, 0, MaxLatency},
		{"the number of probes", int64(c.Probes), 0, MaxProbes},
	} {
		if limit.value < limit.least || limit.value > limit.most {
			return fmt.Errorf("%s is %d, and must be from %d to %d", limit.name, limit.value, limit.least, limit.most)
		}
	}
	switch {
	case !(c.Loss >= 0 && c.Loss <= 1):
		return fmt.Errorf("the loss is %v, and must be from 0 to 1", c.Loss)
	case c.Host < AllHosts || c.Host >= m.Hosts:
		return fmt.Errorf("there is no host %d; the hosts are 0 to %d", c.Host, m.Hosts-1)
	case c.Topology > Star || c.Card > engine.UnicastCard:
		return errors.New("the topology or the network card is unknown")
	case c.Script != nil:
		return c.Script.check(m)
	}
	return nil
}

// A Topology says how many hops lie between two hosts.
type Topology uint8

// The topologies. A Grid is filled row by row and is as square as can be. Host 0
// is the centre of a Star.
const (
	Full Topology = iota
	Ring
	Line
	Grid
	Star
)

var (
	topologyNames = []string{"full", "ring", "line", "grid", "star"}
	cardNames     = []string{"multicast", "broadcast", "unicast"}
)

func (t Topology) String() string { return topologyNames[t] }

// CardName names a network card, as dq-sim --send does.
func CardName(c engine.Card) string { return cardNames[c] }
