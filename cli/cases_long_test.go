//go:build long

package cli

import (
	"slices"
	"testing"

	"dq/dqtest"
	"dq/model"
)

func TestAConditionSeesNothingButItsViews(t *testing.T) {
	if run := dqtest.Violates(t, "avoids-one-state", wideViews, 7); len(run.Steps) != 27 {
		t.Errorf("the counterexample has %d steps, want 27", len(run.Steps))
	}
}

// A loner counts to 6 and sends nothing, so that most orders of steps can be skipped.
type loner struct{ n int }

func (h *loner) Receive(*model.Ctx[int], int, int) {}

func (h *loner) Steps(s *model.Steps[int]) {
	if h.n < 6 {
		s.Add("count", func(*model.Ctx[int]) { h.n++ })
	}
}

// wideViews is violated in one state of 7 loners, which a wrong claim about what its condition reads would skip.
var wideViews = &model.Protocol{Name: "wide", Build: func(n int, _ model.Settings) (*model.Model, error) {
	condition := model.OnViews(
		func(node *model.Node) int { return node.Host().(*loner).n },
		func(counts []int) bool { return !slices.Equal(counts, []int{1, 6, 3, 5, 6, 4, 2}) })
	return model.New(model.Def[int]{
		Name: "wide", Hosts: n, Host: func(int) model.Host[int] { return new(loner) }, Peers: func(int) []int { return nil },
		Properties: []model.Property{{Name: "avoids-one-state", Kind: model.Always, Condition: condition}},
	})
}}
