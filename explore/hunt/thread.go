package hunt

import (
	"github.com/cespare/xxhash/v2"

	"dq/internal/engine"
)

// A class is a kind of thread.
type class uint8

const (
	ownClass class = iota
	environmentClass
	releaseClass // ends a transmission or a fault
	timerClass
	channelClass
	networkClass
)

func classOf(kind engine.MoveKind) class {
	switch {
	case kind.Class() == engine.EnvironmentClass:
		return environmentClass
	case kind.Class() == engine.TimerClass:
		return timerClass
	case kind.Class() == engine.RecoveryClass || kind == engine.ReleaseMove:
		return releaseClass
	}
	return ownClass
}

// A thread is what the scheduler picks: a host's steps of one class and name, a
// channel, or the network's recovery. It packs the class, the name's slot, the host, the sender and the port.
type thread uint64

// slots is how many threads of one class a host has. Which names share one varies from walk to walk.
const slots = 16

const networkThread = thread(networkClass) * slots

func hostThread(host int, c class) thread { return thread(c)*slots | thread(host)<<8 }

func (s *scheduler) threadOf(m *engine.Move) thread {
	t := hostThread(m.Host, classOf(m.Kind))
	if m.Name != "" || m.Timer != 0 {
		t |= thread(mix(s.salt+nameHash(m)+uint64(m.Index)) % slots)
	}
	return t
}

func nameHash(m *engine.Move) uint64 { return xxhash.Sum64String(m.Name) + uint64(m.Timer) }

// bit is a host's thread's place in scheduler.awake.
func (t thread) bit() uint64 { return 1 << uint8(t) }

func channelThread(c engine.Channel) thread {
	return hostThread(c.To, channelClass) | thread(c.From)<<24 | thread(c.Port)<<40
}

func (t thread) class() class { return class(t) / slots }
func (t thread) host() int    { return int(uint16(t >> 8)) }

func (t thread) channel() engine.Channel {
	return engine.Channel{From: int(uint16(t >> 24)), To: t.host(), Port: int(t >> 40)}
}
