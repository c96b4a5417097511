//go:build long

package proof

import (
	"math/rand/v2"
	"testing"
	"time"

	"dq/internal/testenv"
	"dq/proofs/internal/smt"
)

func solver(t *testing.T) smt.Solver {
	return smt.Solver{Path: testenv.Need(t, "z3"), Timeout: 2 * time.Minute}
}

func TestJoinedFilesAreValidSMTLIB(t *testing.T) {
	for _, p := range All {
		text, err := p.Text(files)
		if err == nil {
			err = solver(t).Expect(t.Context(), text+"(check-sat)", smt.Sat)
		}
		if err != nil {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}

// The comparison with the code runs on the evaluator and the proofs on Z3, so the
// two must read the steps alike.
func TestZ3ConfirmsTheEvaluator(t *testing.T) {
	const hosts, eachStep, limit = 3, 3, 20_000
	z3 := solver(t)
	for _, p := range All {
		t.Run(p.Name, func(t *testing.T) {
			must := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			s, err := p.Load(files)
			must(err)
			in, err := s.Instance(hosts)
			must(err)
			state, err := in.Initial()
			must(err)
			random, confirmed, total := rand.New(rand.NewPCG(1, 2)), map[string]int{}, 0
			for i := 0; total < eachStep*len(s.steps); i++ {
				transitions, err := in.Transitions(state)
				must(err)
				if i == limit || len(transitions) == 0 {
					t.Fatalf("after %d steps only these were seen: %v", i, confirmed)
				}
				taken := transitions[random.IntN(len(transitions))]
				if confirmed[taken.Step()] < eachStep && i > 10 {
					claim := in.Confirmation(state, taken)
					if err := z3.Expect(t.Context(), claim.Script, claim.Want); err != nil {
						t.Fatalf("%s from\n%s%v", claim.Name, in.Describe(state), err)
					}
					confirmed[taken.Step()]++
					total++
				}
				state = taken.After
			}
		})
	}
}
