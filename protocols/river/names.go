package river

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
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

// A lookupSet holds lookup services.
type lookupSet uint64

const (
	maxLookups  = 64
	maxServices = 255
)

func (s lookupSet) has(l lookup) bool { return s>>l&1 != 0 }
func (s *lookupSet) add(l lookup)     { *s |= 1 << l }
func (s *lookupSet) remove(l lookup)  { *s &^= 1 << l }

func (s lookupSet) all() iter.Seq[lookup] {
	return func(yield func(lookup) bool) {
		for rest := uint64(s); rest != 0 && yield(lookup(bits.TrailingZeros64(rest))); {
			rest &= rest - 1
		}
	}
}

func (s lookupSet) String() string { return braced(slices.Collect(s.all())) }

func braced[T fmt.Stringer](members []T) string {
	var names []string
	for _, member := range members {
		names = append(names, member.String())
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// A revision counts how often a service has changed its attributes, and its version.
type revision struct{ Attributes, Version uint16 }

// String is empty for a service as it first was, and otherwise like " v1 a2".
func (r revision) String() (text string) {
	if r.Version > 0 {
		text += " v" + strconv.Itoa(int(r.Version))
	}
	if r.Attributes > 0 {
		text += " a" + strconv.Itoa(int(r.Attributes))
	}
	return text
}

// An item is what a lookup service says of one service.
type item struct {
	Service  service
	Revision revision
}

func (i item) String() string { return i.Service.String() + i.Revision.String() }

type msgKind uint8

// Two remote calls, each with its reply, and three events.
const (
	subscribeCall msgKind = iota
	subscribeReply
	snapshotCall
	snapshotReply
	registeredEvent
	removedEvent
	changedEvent
)

func (k msgKind) String() string {
	return [...]string{"subscribe", "subscribed", "lookup", "snapshot", "registered", "left", "changed"}[k]
}

type msg struct {
	Kind   msgKind
	Item   item   // of an event
	Seq    uint16 // of an event, or of the last one before a subscription
	Caller taskID // of a call, and of its reply
	Items  []item // of a snapshot
}

func (m msg) String() string {
	switch m.Kind {
	case snapshotReply:
		return "snapshot" + braced(m.Items)
	case registeredEvent, removedEvent, changedEvent:
		return fmt.Sprintf("event %d (%s %s)", m.Seq, m.Item, m.Kind)
	}
	return m.Kind.String()
}

type ctx = model.Ctx[msg]
