package cli

import (
	"os"
	"sync"
	"time"

	"dq/model"
)

// The scripts' program "own" is a user's main, with models that reach each corner of a verdict.
func init() {
	programs["own"] = func() { Main(tokenRing, toy) }
	programs["own-check"] = func() { Check(toy) }
}

// tokenRing passes a token round for ever. Unless it is fair, host 1 never uses it.
var tokenRing = &model.Protocol{
	Name: "ring", About: "a token that never rests",
	Params: []model.Param{model.BoolParam("fair", "every host may use the token", true)},
	Build: func(n int, s model.Settings) (*model.Model, error) {
		return model.New(model.Def[string]{Name: "ring", Hosts: n, Host: func(id int) model.Host[string] {
			return &ringHost{passedOver: id == 1 && !s.Bool("fair")}
		}})
	},
}

type ringHost struct {
	passedOver bool `dq:"-"`
}

func (h *ringHost) Start(c *model.Ctx[string]) {
	if c.ID() == 0 {
		h.Release(c)
	}
}

func (h *ringHost) Request(*model.Ctx[string])   {}
func (h *ringHost) Release(c *model.Ctx[string]) { c.Send((c.ID()+1)%c.N(), "token") }

func (h *ringHost) Receive(c *model.Ctx[string], _ int, _ string) {
	if c.Phase() == model.Waiting && !h.passedOver {
		c.Enter()
	} else {
		h.Release(c)
	}
}

// toy counts the messages that its one host sends itself, and then does as it is set to.
var toy = &model.Protocol{
	Name: "toy", About: "a counter", FixedHosts: true,
	Params: []model.Param{
		model.ChoiceParam("then", "what follows", "stop", "drop", "panic", "waver", "grow", "interrupt"),
		model.ChoiceParam("small", "the kind of its property", "none", "constraint", "sometimes-not"),
	},
	Build: func(_ int, s model.Settings) (*model.Model, error) {
		d := model.Def[string]{Name: "toy", Hosts: 1, Host: func(int) model.Host[string] { return &toyHost{then: s["then"]} }}
		if s["small"] != "none" {
			bound := s["small"] == "constraint"
			d.Properties = []model.Property{{
				Name:  s["small"],
				Kind:  map[bool]model.PropertyKind{true: model.Constraint, false: model.Sometimes}[bound],
				Holds: func(nodes []*model.Node) bool { return nodes[0].Host().(*toyHost).count < 5 == bound },
			}}
		}
		return model.New(d)
	},
}

type toyHost struct {
	then  string `dq:"-"`
	count int
}

var wavering int

// interruptOnce is one request to stop, in two signals as timeout(1) sends it.
var interruptOnce = sync.OnceFunc(func() {
	self, _ := os.FindProcess(os.Getpid())
	for range 2 {
		_ = self.Signal(os.Interrupt)
		time.Sleep(5 * time.Millisecond)
	}
})

func (h *toyHost) Start(c *model.Ctx[string]) { c.Send(0, "next") }

func (h *toyHost) Receive(c *model.Ctx[string], _ int, m string) {
	h.count++
	switch {
	case h.count == 100 && h.then == "interrupt":
		interruptOnce()
		fallthrough
	case h.count < 2, h.then == "grow", h.then == "interrupt":
		c.Send(0, m)
	case h.then == "drop":
		c.Drop()
	case h.then == "panic":
		panic("out of ideas")
	case h.then == "waver":
		wavering++
		h.count += wavering
	}
}
