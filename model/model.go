package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// MaxHosts is the most hosts that a model may have.
const MaxHosts = 10_000

// A Def defines a model whose messages have the type M. Name, Hosts and Host are required.
type Def[M any] struct {
	Name  string
	Hosts int
	// Host returns a new host in its first state, sharing nothing mutable with any other.
	Host func(id int) Host[M]
	// HostNames replace "host 0", "host 1" and so on.
	HostNames []string
	// Capacity is how many hosts may transmit at once; 0 means 1.
	Capacity int
	// Peers lists the hosts that id may send to, besides itself. Nil links every
	// pair. The fewer the links, the more orders of steps the checker can skip.
	Peers func(id int) []int
	// Queues are the named links that [Ctx.Put] sends to.
	Queues []Queue
	// KindOf names a message's kind. The default is its field Kind or Type, if it
	// has one, or else the name of its type.
	KindOf func(m M) string
	// Labels are the step labels that a thorough check should see: own steps' names,
	// those given to [Ctx.Label], and "receive KIND". The checker names any it missed.
	Labels []string
	// TimerNames name the timers by number.
	TimerNames []string
	// Properties are checked along with mutual exclusion, deadlock and starvation.
	Properties []Property
	// EntryPerSender promises that receiving a message changes [Poller].Blocks for
	// no host but its sender. The simulator then looks at no other entry again. The
	// checker verifies the promise at up to 8 hosts.
	EntryPerSender bool
	// Rank lets the checker forget old states.
	Rank *Rank[M]
}

// A Queue is a named link. It is FIFO from each writer to each reader, and each
// message goes to one reader. Queue i is port i+1; port 0 is the direct link.
type Queue struct {
	Name             string
	Writers, Readers []int
}

// A Rank declares that all paths to a state are equally long: Host summed over
// the hosts plus Message summed over the messages in flight rises by exactly 1
// in every step. The checker verifies that, and uses it only at step grain, with
// limited requests and no faults.
type Rank[M any] struct {
	Host    func(n *Node) int
	Message func(m M) int
}

// A Model is a protocol with its hosts and parameters fixed. It is immutable, and
// safe for concurrent use.
type Model struct {
	Name       string
	Hosts      int
	Capacity   int  // how many hosts may transmit at once
	Lock       bool // some host is a Locker
	Queues     []Queue
	Labels     []string
	Properties []Property
	Rank       *Rank[Message] // nil if none is declared
	Origin     Origin
	// Hermetic says that the hosts run in an interpreter that cannot answer one input in
	// two ways, so the checker need not run each step twice. Go code should leave it false.
	Hermetic bool

	hostNames  []string
	timerNames []string
	peers      [][]int  // sorted; nil if every pair is linked
	links      []uint64 // peers again, as a bit for each pair
	newHost    func(id int) (machine, error)
	messages   *messageFormat // of the protocol
	wire       *messageFormat // of the network: the layer's if there is one
	layer      *layerDef

	entryPerSender bool
}

// An Origin says how to build a model again, so that a trace can stand alone.
type Origin struct {
	Protocol string            `json:"protocol"`
	Hosts    int               `json:"hosts"`
	Settings map[string]string `json:"settings,omitempty"` // every parameter, defaults too
	Spec     string            `json:"spec,omitempty"`     // the YAML text, if that defines it
	Layer    string            `json:"layer,omitempty"`
}

// New checks a definition and returns its model.
func New[M any](d Def[M]) (*Model, error) {
	m, err := newModel(d)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", d.Name, err)
	}
	return m, nil
}

func newModel[M any](d Def[M]) (*Model, error) {
	switch {
	case d.Name == "" || d.Host == nil:
		return nil, errors.New("a Def needs a Name and a Host function")
	case d.Hosts < 1 || d.Hosts > MaxHosts:
		return nil, fmt.Errorf("it has %d hosts, and may have 1 to %d", d.Hosts, MaxHosts)
	case d.Rank != nil && (d.Rank.Host == nil || d.Rank.Message == nil):
		return nil, errors.New("a Rank needs both a Host and a Message function")
	case d.HostNames != nil && len(d.HostNames) != d.Hosts:
		return nil, fmt.Errorf("it has %d hosts but %d host names", d.Hosts, len(d.HostNames))
	}
	format, err := newMessageFormat(d.KindOf)
	if err != nil {
		return nil, err
	}
	m := &Model{
		Name: d.Name, Hosts: d.Hosts, Capacity: max(d.Capacity, 1),
		Queues: d.Queues, Labels: d.Labels, Properties: d.Properties,
		Origin:    Origin{Protocol: d.Name, Hosts: d.Hosts},
		hostNames: d.HostNames, timerNames: d.TimerNames, messages: format, wire: format,
		entryPerSender: d.EntryPerSender,
		newHost:        func(id int) (machine, error) { return newMachine(d.Host(id)) },
	}
	if r := d.Rank; r != nil {
		m.Rank = &Rank[Message]{r.Host, func(msg Message) int { return r.Message(unpack[M](format, msg)) }}
	}
	if err := errors.Join(m.link(d.Peers), checkProperties(d.Properties)); err != nil {
		return nil, err
	}
	for id := 0; id < m.Hosts && !m.Lock; id++ {
		n, err := m.NewNode(id, 0)
		if err != nil {
			return nil, err
		}
		m.Lock = n.Can(Locks)
	}
	return m, nil
}

func (m *Model) link(peers func(id int) []int) error {
	unknown := func(id int) bool { return id < 0 || id >= m.Hosts }
	for _, q := range m.Queues {
		if slices.ContainsFunc(q.Readers, unknown) || slices.ContainsFunc(q.Writers, unknown) {
			return fmt.Errorf("queue %s names a host that does not exist", q.Name)
		}
	}
	if peers == nil {
		return nil
	}
	m.peers, m.links = make([][]int, m.Hosts), make([]uint64, (m.Hosts*m.Hosts+63)/64)
	for id := range m.peers {
		others := slices.DeleteFunc(slices.Sorted(slices.Values(peers(id))), func(p int) bool { return p == id })
		if slices.ContainsFunc(others, unknown) {
			return fmt.Errorf("%s has a peer that does not exist", m.HostName(id))
		}
		m.peers[id] = slices.Compact(others)
		for _, peer := range m.peers[id] {
			bit := id*m.Hosts + peer
			m.links[bit/64] |= 1 << (bit % 64)
		}
	}
	return nil
}

// Linked reports whether a message may ever travel on a channel.
func (m *Model) Linked(c Channel) bool {
	if c.Port > 0 {
		q := m.Queues[c.Port-1]
		return slices.Contains(q.Writers, c.From) && slices.Contains(q.Readers, c.To)
	}
	if m.peers == nil || c.From == c.To {
		return uint(c.To) < uint(m.Hosts)
	}
	return m.hasPeer(c.From, c.To)
}

func (m *Model) hasPeer(id, other int) bool {
	bit := uint(id*m.Hosts + other)
	return uint(other) < uint(m.Hosts) && bit/64 < uint(len(m.links)) && m.links[bit/64]>>(bit%64)&1 != 0
}

// HostName is what a host is called in output.
func (m *Model) HostName(id int) string {
	if id == Outside {
		return "an outside client"
	}
	if m.hostNames != nil {
		return m.hostNames[id]
	}
	return "host " + strconv.Itoa(id)
}

// TimerName is what a timer is called in output.
func (m *Model) TimerName(timer int) string {
	switch {
	case timer < 0 && m.layer != nil:
		return m.layer.name + " timer " + strconv.Itoa(^timer)
	case uint(timer) < uint(len(m.timerNames)):
		return m.timerNames[timer]
	}
	return "timer " + strconv.Itoa(timer)
}
