package family

import (
	"math/rand/v2"
	"slices"
	"testing"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
	"dq/protocols/maekawa"
	"dq/protocols/ricart"
)

// walk takes random moves until none is left, and returns the last state.
func walk(t *testing.T, tr trial, r *rand.Rand, visit func(w *engine.World, m engine.Move)) *engine.World {
	t.Helper()
	w, err := engine.Initial(tr.model(t), tr.options().Scope, nil)
	for err == nil {
		var moves []engine.Move
		if moves, err = w.Moves(); len(moves) == 0 {
			break
		}
		move := moves[r.IntN(len(moves))]
		if err = w.Apply(move); err == nil {
			visit(w, move)
		}
	}
	if err != nil {
		t.Fatalf("%v: %v", tr, err)
	}
	return w
}

func largerTrials() []trial {
	trials := []trial{
		{protocol: ricart.Protocol, hosts: 6, set: "k=3"},
		{protocol: maekawa.Protocol, hosts: 11, set: "quorum=grid"},
		{protocol: maekawa.Protocol, hosts: 13},
	}
	for _, p := range correct {
		trials = append(trials, trial{protocol: p, hosts: 9})
	}
	for i := range trials {
		trials[i].requests = []int{3}
	}
	return trials
}

// Beyond the checker's reach, random orders of steps must still be safe and serve everyone.
func TestRandomRunsOfManyHosts(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	trials := largerTrials()
	for _, p := range correct {
		trials = append(trials, trial{
			protocol: p, hosts: 4, requests: []int{3},
			reliable: true, unordered: true, faults: model.Budgets{Lose: 30, Duplicate: 30},
		})
	}
	for _, tr := range trials {
		for range 5 {
			entries := 0
			walk(t, tr, r, func(w *engine.World, _ engine.Move) {
				if hosts := invariants.InPhase(w.Nodes, model.Transmitting); invariants.Collides(w.Model, len(hosts)) {
					t.Fatalf("%v: hosts %v transmit at once", tr, hosts)
				}
				if w.Effects.Entered {
					entries++
				}
			})
			if entries != 3*tr.hosts {
				t.Fatalf("%v: %d entries, want %d", tr, entries, 3*tr.hosts)
			}
		}
	}
}

// A twin that forgets after every step must send and enter just as the host does.
func TestCanonicalFormsChangeNoStep(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	sent := func(e *engine.Effects) []engine.Send {
		sends := slices.Clone(e.Sends)
		for i := range sends {
			sends[i].At = 0
		}
		slices.SortStableFunc(sends, func(a, b engine.Send) int { return int(a.To - b.To) })
		return sends
	}
	for _, tr := range largerTrials() {
		for range 3 {
			twin, err := engine.Initial(tr.model(t), tr.options().Scope, nil)
			if err != nil {
				t.Fatal(err)
			}
			walk(t, tr, r, func(w *engine.World, move engine.Move) {
				if err := twin.Apply(move); err != nil {
					t.Fatalf("%v: %+v: %v", tr, move, err)
				}
				if twin.Effects.Entered != w.Effects.Entered || !slices.Equal(sent(&twin.Effects), sent(&w.Effects)) {
					t.Fatalf("%v: %+v has other effects in the canonical form", tr, move)
				}
				twin.Nodes[move.Host].Canonical()
			})
		}
	}
}

func TestMessagesSurviveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, p := range correct {
		for _, layered := range []bool{false, true} {
			walk(t, trial{protocol: p, hosts: 4, requests: []int{2}, reliable: layered}, r, func(w *engine.World, _ engine.Move) {
				for _, s := range w.Effects.Sends {
					body, err := w.Model.MessageJSON(s.Message)
					if err != nil {
						t.Fatal(err)
					}
					if back, err := w.Model.ParseMessage(body); err != nil || back != s.Message {
						t.Fatalf("%s: %s comes back from %s as another message, or with the error %v", p.Name, w.Model.MessageText(s.Message), body, err)
					}
				}
			})
		}
	}
}
