package spec_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
)

func TestOneNodeHasThePublishedStatesOfTwoPhaseCommit(t *testing.T) {
	for managers, want := range map[string]int64{"3": 288, "5": 8832} {
		m := build(t, read(t, "testdata/two-phase-one-node.yml"), 0, model.Settings{"K": managers})
		for _, workers := range []int{1, 3} {
			if r := check(t, m, unreduced, func(o *explore.Options) { o.Workers = workers }); r.States != want || r.NeverRan != nil {
				t.Errorf("K=%s on %d workers: %s; never ran %v", managers, workers, counts(r), r.NeverRan)
			}
		}
	}
}

// randomLargeNode has rules whose reads, choices and effects depend on the values that they meet.
func randomLargeNode(r *rand.Rand) string {
	pick := func(options ...string) string {
		text := options[r.IntN(len(options))]
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", "self."+string(rune('a'+r.IntN(3))), 1)
		}
		return text
	}
	text := "templates:\n  t:\n    variables: {a: [0, 0], b: [0, 1], c: [1, 2]}\n    rules:\n      hear: {do: self.a.reverse()}\n"
	for i := range 4 {
		text += fmt.Sprintf("      r%d:\n        when: %s\n        do: |\n", i, pick("true", "@[0] < 2", "@[0] or @[1]", "@ != @ and @[1] != 1"))
		for range 2 {
			text += "          " + pick("@[choose(2)] = choose(3)", "@ = @", "@[0] = (@[1] + 1) % 3", "if @[0]: @[1] = choose(1 + @[1])",
				"if choose(2): @.reverse()", "if @ == @: send(n)", "if @[1]: return") + "\n"
		}
	}
	return text + "matrix: {n: {template: t}}\n"
}

// One node is loaded again and again, as in a search, and so remembers. The other never is.
func TestARememberedStepIsTheStepItself(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		file := randomLargeNode(r)
		m := build(t, file, 0, nil)
		inPlace, _ := m.NewNode(0, 0)
		loaded, _ := m.NewNode(0, 0)
		for range 500 {
			before := string(inPlace.AppendState(nil))
			loaded.LoadState(before, false)
			moves, _ := inPlace.Moves(nil, model.StepGrain)
			if offered, _ := loaded.Moves(nil, model.StepGrain); fmt.Sprint(offered) != fmt.Sprint(moves) {
				t.Fatalf("it offers %v, not %v, in\n%s", offered, moves, file)
			}
			moves = append(moves, engine.Move{Kind: engine.ReceiveMove})
			move, choices := moves[r.IntN(len(moves))], r.Uint64()
			var outcomes []string
			for _, n := range []*engine.Node{inPlace, loaded} {
				e := engine.Effects{Choose: rand.New(rand.NewPCG(choices, 0)).IntN}
				err := n.Do(&e, move, engine.Message{}, model.StepGrain)
				outcomes = append(outcomes, fmt.Sprint(n.Variables(), hex.EncodeToString(n.AppendState(nil)), e.Ticks, e.Label, e.Choices, len(e.Sends), err))
			}
			if len(slices.Compact(outcomes)) != 1 {
				t.Fatalf("%v gives %q in\n%s", move, outcomes, file)
			}
		}
	}
}

// Its values are too large for all to get a token.
func TestALargeNodeIsExactOnceItsTablesAreFull(t *testing.T) {
	const rules = `up: {when: self.a < 99, do: ["self.a += 1", "self.b = str(self.a) + 'x' * 900000"]}, flip: {when: true, do: self.c = 1 - self.c}`
	if r := check(t, build(t, solo("pass", rules), 0, nil), unreduced); r.States != 200 {
		t.Error(counts(r))
	}
}
