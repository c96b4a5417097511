// Package simulate times a model. [Run] plays one run by the tick rules of
// docs/simulating.md. Package sweep repeats runs, and builds statistics on them.
//
// To read the code, begin with the test file plain_test.go, which has those rules with
// every host looked at in every tick. The player, in player.go, gives the same results
// while it visits only the ticks in which something happens.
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
	MaxInbox   = 1_000_000_000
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
	Cost        Cost

	// A host's events are Gap/2 ticks apart on average. Arrivals says how the gaps vary.
	Gap      int64
	Arrivals Arrivals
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
	Card Card
	// Inbox is how many messages can wait at a host, or 0 for any number. The rest are lost.
	Inbox  int64
	Faults []Fault

	// Host is the host whose delays Result.Delay sums, or AllHosts.
	Host int
	// RunOn goes on beyond T, if Host has not transmitted by then, until it does.
	RunOn bool
	// Warmup leaves the ticks before it out of the counts and of the backlog.
	Warmup int64
	// Kinds counts messages by kind, and Settle fills in Result.Settled. Each takes a little time.
	Kinds, Settle bool
	// Probes is how often Result.Backlog is taken, at most once a tick.
	Probes int
	// Observe, if set, gets every host's transmissions in the first T ticks, ordered
	// by Transmit and then by Host. The sample is valid only during the call.
	Observe func(*Sample)
	// ObserveOperation, if set, gets each operation when it is called and again when
	// it ends, in the first T ticks and in order. It too is valid only during the call.
	ObserveOperation func(*Operation)
	// Progress, if set, is told the tick every few milliseconds, on the calling goroutine.
	Progress func(tick int64)
	// Memory is the budget of the whole process in bytes, or 0 for none.
	Memory int64
}

// Defaults is the configuration of dq-sim with no flags.
func Defaults(ticks int64) Config {
	return Config{Ticks: ticks, Seed: 1, Gap: 1000, Latency: 5, Host: AllHosts, RunOn: true, Probes: 256}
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
		{"the size of an inbox", c.Inbox, 0, MaxInbox},
		{"the number of probes", int64(c.Probes), 0, MaxProbes},
	} {
		if limit.value < limit.least || limit.value > limit.most {
			return fmt.Errorf("%s is %d, and must be from %d to %d", limit.name, limit.value, limit.least, limit.most)
		}
	}
	for _, f := range c.Faults {
		if err := f.check(m); err != nil {
			return fmt.Errorf("%s: %w", f, err)
		}
	}
	switch {
	case !(c.Loss >= 0 && c.Loss <= 1):
		return fmt.Errorf("the loss is %v, and must be from 0 to 1", c.Loss)
	case c.Host < AllHosts || c.Host >= m.Hosts:
		return noSuchHost(m, c.Host)
	case c.Topology > Star || c.Card > Unicast || c.Arrivals > Poisson || c.Cost > Steps:
		return errors.New("the topology, the network card, the arrivals or the cost is unknown")
	case c.Script != nil:
		return c.Script.check(m)
	}
	return nil
}

func noSuchHost(m *model.Model, id int) error {
	return fmt.Errorf("there is no host %d; the hosts are 0 to %d", id, m.Hosts-1)
}

// A Cost says how many ticks a step takes.
type Cost uint8

const (
	// Statements takes the model's word: a tick per statement, as its author or its language counts them.
	Statements Cost = iota
	// Steps depends on no language: a tick per step, and one per send. The wait loop is one step.
	Steps
)

func (c Cost) String() string { return [...]string{"statements", "steps"}[c] }

// Arrivals says how the gaps between a host's events vary. All have the same mean, Gap/2.
type Arrivals uint8

// Uniform gaps are drawn evenly from 0 to Gap, Periodic ones are equal, and Poisson ones exponential.
const (
	Uniform Arrivals = iota
	Periodic
	Poisson
)

func (a Arrivals) String() string { return [...]string{"uniform", "periodic", "poisson"}[a] }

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

func (t Topology) String() string { return [...]string{"full", "ring", "line", "grid", "star"}[t] }

// A Card says whom a host's network card reaches in one tick. A send to any other set takes a tick per host.
type Card uint8

// A Multicast card reaches any set of hosts, a Broadcast card everyone or one, and a Unicast card one.
const (
	Multicast Card = iota
	Broadcast
	Unicast
)

func (c Card) String() string { return [...]string{"multicast", "broadcast", "unicast"}[c] }

func (c Card) inEngine() engine.Card {
	return [...]engine.Card{Multicast: engine.MulticastCard, Broadcast: engine.BroadcastCard, Unicast: engine.UnicastCard}[c]
}
