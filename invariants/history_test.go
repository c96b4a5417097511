package invariants_test

import (
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A ticketTaker calls "take" at start-up and after each answer, and answers from its own count.
type ticketTaker struct{ taken int }

func (h *ticketTaker) Start(c *model.Ctx[int]) {
	c.Call("take", map[string]any{"count": 1})
	c.Emit(h.taken)
	c.Send(c.ID(), 0)
}

func (h *ticketTaker) Receive(c *model.Ctx[int], _, _ int) {
	h.taken++
	c.Answer(h.taken)
	h.Start(c)
}

type tally struct{ calls int }

func (t *tally) Observe(int, int) { t.calls++ }

func ticketModel(t *testing.T, hosts int, spec *model.Specification) (*model.Model, invariants.Set) {
	t.Helper()
	m, err := model.New(model.Def[int]{
		Name: "tickets", Hosts: hosts, Host: func(int) model.Host[int] { return &ticketTaker{} },
		Monitors: []model.MonitorDef[int]{{Name: "tally", New: func() model.Monitor[int] { return &tally{} }}},
		Properties: []model.Property{
			{Name: "one-roll", Linearizable: spec},
			{Name: "tally-is-last", Holds: func(nodes []*model.Node) bool { return nodes[len(nodes)-1].Host().(*tally).calls >= hosts }},
			{Name: "views-end-there-too", Condition: model.OnViews(func(n *model.Node) int { return n.ID }, func(ids []int) bool { return len(ids) == hosts+1 })},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	set, err := invariants.Select(m, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m, set
}

var roll = model.Sequential(int64(0), func(taken *int64, op model.Operation) any {
	*taken += op.Arg("count").(int64)
	return *taken
})

func answersOf(hosts ...int) (run engine.Run) {
	for _, host := range hosts {
		run.Moves = append(run.Moves, engine.Move{Kind: engine.ReceiveMove, Host: host, From: host})
	}
	return run
}

func TestReplayAndTheMonitorBlameTheSameAnswer(t *testing.T) {
	m, set := ticketModel(t, 2, roll)
	if v, _, err := set.Run(m, model.DefaultScope(), answersOf(0, 0)); v != nil || err != nil {
		t.Fatalf("one host's answers give %+v, %v", v, err)
	}
	run := answersOf(0, 0, 1)
	v, steps, err := set.Run(m, model.DefaultScope(), run)
	if err != nil || v == nil || steps != 3 || len(v.History.Spans) != 4 ||
		v.Text != "no order of the operations explains the answer 1 to host 1's take(count=1), which could only be 3 or 4" {
		t.Fatalf("%+v after %d steps, %v", v, steps, err)
	}
	w, err := engine.Initial(m, model.DefaultScope(), nil)
	for i, move := range run.Moves {
		if err == nil {
			err = w.Apply(move)
		}
		if holds, _ := m.Properties[0].Eval(w.Watched()); err != nil || holds != (i < 2) {
			t.Errorf("after step %d the condition is %v, %v", i+1, holds, err)
		}
	}
}

func TestAWideRunIsTooMuchForASearchButNotForReplay(t *testing.T) {
	m, set := ticketModel(t, 12, roll)
	w, err := engine.Initial(m, model.DefaultScope(), nil)
	if err == nil {
		_, err = m.Properties[0].Eval(w.Watched())
	}
	if err == nil || !strings.Contains(err.Error(), "use fewer clients") {
		t.Errorf("the condition gives %v", err)
	}
	if v, _, err := set.Run(m, model.DefaultScope(), answersOf(0, 0, 1)); err != nil || v == nil || v.Property != "one-roll" {
		t.Errorf("the replay gives %+v, %v", v, err)
	}
}

func TestAnOperationThatARegisterLacksIsABug(t *testing.T) {
	m, set := ticketModel(t, 1, model.GetPutCAS())
	if _, _, err := set.Run(m, model.DefaultScope(), engine.Run{}); err == nil || !strings.Contains(err.Error(), "a register has no operation take(count=1)") {
		t.Error(err)
	}
}
