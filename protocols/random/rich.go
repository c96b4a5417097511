package random

import (
	"math/rand/v2"
	"slices"

	"dq/model"
)

// Rich is New with all the rest: restarts, partitions, any network, time, monitors and whenever.
func Rich(seed uint64) Case {
	dice := rand.New(rand.NewPCG(seed, 1))
	oneIn := func(n int) bool { return dice.IntN(n) == 0 }
	c := newCase(seed, func(b *blueprint, d *model.Def[int]) {
		b.longest, b.watched, b.rank, d.Rank = 1+dice.IntN(3), oneIn(4), false, nil
		if oneIn(3) {
			b.able |= model.SetsTimers
		}
		if b.watched {
			d.Monitors = []model.MonitorDef[int]{{Name: "last", New: func() model.Monitor[int] { return new(lastEmitter) }}}
		}
		if oneIn(3) {
			p := randomProperty(dice, b, model.Eventually)
			who, value := dice.IntN(b.hosts), dice.IntN(b.values)
			p.Name, p.Whenever = "whenever", model.OnViews(
				func(n *model.Node) bool { return n.ID == who && n.Host().(valued).shown() == value },
				func(views []bool) bool { return views[who] })
			d.Properties = append(d.Properties, p)
		}
	})
	drawFaults(dice, &c.Scope)
	return c
}

func drawFaults(dice *rand.Rand, s *model.Scope) {
	budget := func() int { return []int{0, 0, 0, 0, 1, 1, model.Unlimited}[dice.IntN(7)] }
	s.Restart, s.Partition = budget(), budget()
	if dice.IntN(4) == 0 {
		s.Timed, s.Drift, s.Pause = true, float64(dice.IntN(3))/4, budget()
	}
	if dice.IntN(4) == 0 {
		s.Any, s.Unordered, s.Budgets = true, false, model.Budgets{Restart: s.Restart, Pause: s.Pause}
	}
}

// A Bystander is a kind of host that never talks to a model's own.
type Bystander uint8

// A Toggler flips a bit for ever, a Clicker does so at an event, a Beater has a
// heartbeat timer, and two Batters pass a message to and fro.
const (
	Toggler Bystander = iota
	Clicker
	Beater
	Batters
	Bystanders = iota
)

type bystander struct {
	kind    Bystander `dq:"-"`
	partner int       `dq:"-"`
	bit     bool
}

func (h *bystander) shown() int                        { return -1 }
func (h *bystander) Receive(c *randomCtx, from, m int) { c.Send(from, m) }
func (h *bystander) Timeout(c *randomCtx, _ int)       { h.Start(c) }

func (h *bystander) Start(c *randomCtx) {
	if h.kind == Beater {
		c.SetTimer(0, 1)
	} else if h.kind == Batters && c.ID() < h.partner {
		c.Send(h.partner, 0)
	}
}

func (h *bystander) Steps(s *model.Steps[int]) {
	flip := func(*randomCtx) { h.bit = !h.bit }
	switch h.kind {
	case Toggler:
		s.Add("toggle", flip)
	case Clicker:
		s.AddEvent("click", flip)
	}
}

// Beside returns a case of New with bystanders added. Its scope must have step grain and no faults.
func (c Case) Beside(kind Bystander) Case {
	d, own := c.def, c.def.Hosts
	d.Hosts, d.Rank = own+1, nil
	if kind == Batters {
		d.Hosts++
	}
	partner := func(id int) int { return own + d.Hosts - 1 - id }
	d.Host = func(id int) model.Host[int] {
		if id < own {
			return c.def.Host(id)
		}
		return &bystander{kind: kind, partner: partner(id)}
	}
	d.Peers = func(id int) []int {
		if id >= own {
			return []int{partner(id)}
		} else if c.def.Peers != nil {
			return c.def.Peers(id)
		}
		return []int{0, 1, own - 1}
	}
	requests := make([]int, d.Hosts)
	for id := range own {
		requests[id] = c.Scope.RequestsOf(id)
	}
	c.Model, c.Scope.Requests = must(model.New(d)), slices.Clip(requests)
	c.Model.Hermetic = true
	return c
}
