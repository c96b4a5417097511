package river

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"dq/model"
)

const cacheHost = 0

// A service and a lookup service are numbered from 0, as s0 and L0.
type (
	service uint8
	lookup  uint8
)

func (s service) String() string { return "s" + strconv.Itoa(int(s)) }
func (l lookup) String() string  { return "L" + strconv.Itoa(int(l)) }
func (l lookup) host() int       { return int(l) + 1 }
func lookupAt(host int) lookup   { return lookup(host - 1) }

// A set holds services, or lookup services.
type set[T ~uint8] uint64

const setSize = 64

func firstOf[T ~uint8](n int) set[T] { return 1<<n - 1 }

func (s set[T]) has(item T) bool { return s>>item&1 != 0 }
func (s *set[T]) add(item T)     { *s |= 1 << item }
func (s *set[T]) remove(item T)  { *s &^= 1 << item }

func (s set[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for rest := uint64(s); rest != 0 && yield(T(bits.TrailingZeros64(rest))); {
			rest &= rest - 1
		}
	}
}

func (s set[T]) String() string {
	var names []string
	for item := range s.all() {
		names = append(names, fmt.Sprint(item))
	}
	return "{" + strings.Join(names, ", ") + "}"
}

type msgKind uint8

// Two remote calls, each with its reply, and two events.
const (
	subscribeCall msgKind = iota
	subscribeReply
	snapshotCall
	snapshotReply
	registeredEvent
	removedEvent
)

func (k msgKind) String() string {
	return [...]string{"subscribe", "subscribed", "lookup", "snapshot", "registered", "left"}[k]
}

type msg struct {
	Kind     msgKind
	Service  service      // of an event
	Seq      uint16       // of an event, or of the last one before a subscription
	Caller   taskID       // of a call, and of its reply
	Services set[service] // of a snapshot
}

func (m msg) String() string {
	switch m.Kind {
	case snapshotReply:
		return "snapshot" + m.Services.String()
	case registeredEvent, removedEvent:
		return fmt.Sprintf("event %d (%s %s)", m.Seq, m.Service, m.Kind)
	}
	return m.Kind.String()
}

type ctx = model.Ctx[msg]
