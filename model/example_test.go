package model_test

import (
	"fmt"
	"log"

	"dq/internal/engine"
	"dq/model"
)

// A player returns the ball until it has been hit three times.
type player struct{ hits int }

func (p *player) Start(c *model.Ctx[int]) {
	if c.ID() == 0 {
		p.Receive(c, 1, 0)
	}
}

func (p *player) Receive(c *model.Ctx[int], from int, count int) {
	if count < 3 {
		p.hits++
		c.Send(from, count+1)
	}
}

// A World steps a model by hand. The checker takes every move where this takes the first.
func Example() {
	m, err := model.New(model.Def[int]{
		Name: "ping-pong", Hosts: 2,
		Host: func(int) model.Host[int] { return &player{} },
	})
	if err != nil {
		log.Fatal(err)
	}
	w, err := engine.Initial(m, model.DefaultScope(), nil)
	for err == nil && w.InFlight() {
		moves, _ := w.Moves()
		err = w.Apply(moves[0])
		fmt.Println(m.StepName(moves[0], w.Taken), w.Nodes[moves[0].Host].Variables())
	}
	// Output:
	// host 1, step 'receive 1 from host 0' [{hits 1}]
	// host 0, step 'receive 2 from host 1' [{hits 2}]
	// host 1, step 'receive 3 from host 0' [{hits 1}]
}

func ExampleProtocol_New() {
	p := &model.Protocol{
		Name:   "ping-pong",
		Params: []model.Param{model.IntParam("hits", "each player's hits so far", 0, 0, 9)},
		Build: func(n int, s model.Settings) (*model.Model, error) {
			return model.New(model.Def[int]{
				Name: "ping-pong", Hosts: n,
				Host: func(int) model.Host[int] { return &player{hits: s.Int("hits")} },
			})
		},
	}
	_, err := p.New(2, model.Settings{"hits": "10"})
	fmt.Println(err)
	// Output: hits cannot be "10"; it takes 0 to 9
}
