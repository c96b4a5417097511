package spec

import (
	"math"
	"slices"

	"go.starlark.net/starlark"

	"dq/model"
	"dq/spec/internal/script"
)

type ctx = model.Ctx[message]

// The limits on one step.
const (
	sendWork    = 16      // the operations that each message counts as
	maxOutcomes = 100_000 // of one choose
)

// A host is a running node of any template.
type host struct {
	system *system
	node   *node
	frame  script.Frame
	phase  model.Phase // its own copy, since a condition runs with no ctx
	ctx    *ctx

	steps []func(*ctx) // for each of its own rules
	peers script.Value // made on first use
	to    []int        // scratch

	// A host with no node evaluates formulas, or a property.
	watched []string       // what the property reads of each node
	viewed  starlark.Tuple // a view of each
	round   uint64         // counts the evaluations
}

func hostOf(frame *script.Frame) *host { return frame.Host.(*host) }

func (s *system) newHost(n *node) *host {
	h := &host{system: s, node: n}
	h.frame.Host = h
	if n != nil {
		h.frame.Variables = make([]script.Value, len(n.template.variables))
		h.load(n.state)
	}
	return h
}

func (h *host) Abilities() model.Ability { return h.node.template.abilities() }

func (h *host) AppendBinary(dst []byte) ([]byte, error) {
	phase := model.Idle
	if h.node.template.readsPhase {
		phase = h.phase
	}
	dst = append(dst, byte(phase))
	for _, v := range h.frame.Variables {
		dst = script.Append(dst, v)
	}
	return dst, nil
}

func (h *host) UnmarshalBinary(data []byte) error {
	h.load(string(data))
	return nil
}

func (h *host) load(state string) {
	h.phase = model.Phase(state[0])
	h.frame.Load(state[1:])
}

func (h *host) Variables() []model.Variable {
	variables := make([]model.Variable, len(h.frame.Variables))
	for i, v := range h.frame.Variables {
		variables[i] = model.Variable{Name: h.node.template.variables[i], Value: plain(script.Copy(v))}
	}
	return variables
}

func (h *host) allows(r *rule) bool {
	if r.guard == nil {
		return true
	}
	h.frame.Begin(&r.where, false)
	return r.guard(&h.frame)
}

func (h *host) run(c *ctx, r *rule) {
	frame := &h.frame
	h.ctx, h.phase, frame.Statements = c, c.Phase(), 0
	c.Label(r.label)
	frame.Begin(&r.where, true)
	for _, action := range r.actions {
		action(frame)
	}
	frame.Settle()
	c.Tick(frame.Statements)
	if r.cost != nil {
		c.Cost(r.cost.number(h, 0, math.MaxInt32))
	}
}

func (h *host) Start(c *ctx) { h.run(c, h.node.template.init) }

func (h *host) Ready() bool {
	return h.node.template.request != nil && h.allows(h.node.template.request)
}

func (h *host) Request(c *ctx) { h.run(c, h.node.template.request) }

func (h *host) Release(c *ctx) {
	if h.phase = model.Idle; h.node.template.release != nil {
		h.run(c, h.node.template.release)
	}
}

func (h *host) Timeout(c *ctx, timer int) {
	if r := h.node.template.timed[timer]; h.allows(r) {
		h.run(c, r)
	} else {
		c.Label(r.label + " (its condition is false)")
	}
}

func (h *host) Steps(s *model.Steps[message]) {
	for i, r := range h.node.template.own {
		if i == len(h.steps) {
			h.steps = append(h.steps, func(c *ctx) { h.run(c, r) })
		}
		switch {
		case !h.allows(r):
		case r.event:
			s.AddEvent(r.label, h.steps[i])
		default:
			s.Add(r.label, h.steps[i])
		}
	}
}

func (h *host) Receive(c *ctx, from int, m message) {
	h.frame.Message = script.Message{Fields: string(m), Sender: from}
	receivers := h.node.template.receivers
	var taker *rule
	if queue := c.Queue(); queue < 0 {
		taker = h.match(receivers[0], nil)
	} else {
		for pipe, q := range h.node.queues {
			if q == queue {
				taker = h.match(receivers[1+pipe], taker)
			}
		}
	}
	if taker == nil {
		c.Drop()
		return
	}
	h.run(c, taker)
}

// match returns the one rule that takes the message, which may be one found earlier.
func (h *host) match(rules []*rule, taker *rule) *rule {
	for _, r := range rules {
		if !h.allows(r) {
			continue
		}
		if taker != nil {
			r.at.Failf("the message matches both rule %s and rule %s; make their conditions exclude each other", taker.name, r.name)
		}
		taker = r
	}
	return taker
}

// act brings the step's clock up to now, less the ticks that the effect will charge itself.
func (h *host) act(at *script.Site, charged int) *ctx {
	h.frame.Act(at)
	h.frame.Spend(at, sendWork)
	h.ctx.Tick(max(h.frame.Statements-charged, 0))
	h.frame.Statements = 0
	return h.ctx
}

// numbers appends the node, or the nodes, that a value names.
func (h *host) numbers(at *script.Site, v script.Value, dst []int) []int {
	switch v.(type) {
	case starlark.Tuple, *starlark.List, *starlark.Set, *starlark.Dict:
	default:
		if v.Type() != "range" {
			return append(dst, h.number(at, v))
		}
	}
	items := h.frame.Sequence(at, v)
	for i := range items.Len() {
		h.frame.Spend(at, sendWork)
		dst = append(dst, h.number(at, items.Index(i)))
	}
	return dst
}

func (h *host) number(at *script.Site, v script.Value) int {
	if i, ok := v.(starlark.Int); ok {
		if n, _ := i.Int64(); n >= 0 && n < int64(len(h.system.nodes)) {
			return int(n)
		}
	}
	h.frame.Failf(at, "%s is not the number of a node; they are 0 to %d", script.Show(v), len(h.system.nodes)-1)
	return 0
}

func (h *host) send(at *script.Site, to script.Value, m message) {
	h.to = h.numbers(at, to, h.to[:0])
	for _, number := range h.to {
		if other := h.system.nodes[number]; other.template.oneShot {
			h.frame.Failf(at, "%s is one_shot, and receives nothing", other.name)
		} else if !h.node.reaches(other) {
			h.frame.Failf(at, "%s has no link to %s; see links in the matrix", h.node.name, other.name)
		}
	}
	if c := h.act(at, min(len(h.to), 1)); len(h.to) == 1 {
		c.Send(h.to[0], m)
	} else {
		c.Multicast(h.to, m)
	}
}

func (h *host) broadcast(at *script.Site, m message) {
	if s := h.system; h.node.shape == "all" && s.allReceive {
		h.frame.Spend(at, sendWork*len(s.nodes))
		h.act(at, 1).Broadcast(m)
	} else {
		h.send(at, selfFacts["peers"](&h.frame), m)
	}
}

func (h *host) enter(at *script.Site) {
	c := h.act(at, 0)
	if c.Phase() != model.Waiting {
		h.frame.Failf(at, "enter() needs a request that is waiting, and %s is %s", h.node.name, c.Phase())
	}
	c.Enter()
	h.phase = model.Transmitting
}

func (h *host) choose(at *script.Site, among script.Value) script.Value {
	h.frame.Act(at)
	h.frame.Spend(at, sendWork)
	var items starlark.Indexable
	var k int
	if slices.Contains([]string{"int", "bool", "float"}, among.Type()) {
		k = h.frame.Int(at, among)
	} else {
		items = h.frame.Sequence(at, among)
		k = items.Len()
	}
	if k < 1 || k > maxOutcomes {
		h.frame.Failf(at, "choose needs 1 to %d outcomes, and has %d", maxOutcomes, k)
	}
	if items == nil {
		return starlark.MakeInt(h.ctx.Choose(k))
	}
	return items.Index(h.ctx.Choose(k))
}
