package proof

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"dq/proofs/internal/smt"
)

// A State gives values to an [Instance]'s variables. It is immutable.
type State struct {
	// Tables has a table for each of Instance.Variables, by host and then by second
	// host. It is nil for a variable that the state leaves out.
	Tables [][]smt.Value
	// Channels has the channel from i to j at i*N + j.
	Channels [][]smt.Value
}

// Key returns text that only an equal state of the same instance shares.
func (s State) Key() string {
	key := make([]byte, 0, 128)
	for _, rows := range [...][][]smt.Value{s.Tables, s.Channels} {
		for _, row := range rows {
			key = binary.AppendVarint(key, int64(len(row)))
			for _, v := range row {
				key = binary.AppendVarint(key, int64(v))
			}
		}
	}
	return string(key)
}

// Describe shows a state, a variable a line.
func (in *Instance) Describe(s State) string {
	var text strings.Builder
	line := func(name string, row []smt.Value, sort string) {
		if len(row) > 0 {
			fmt.Fprintf(&text, "    %s: %s\n", name, smt.Expr{List: in.terms(row, sort)})
		}
	}
	for i, v := range in.Variables {
		line(v.Name, s.Tables[i], v.Sort)
	}
	for c, contents := range s.Channels {
		line(fmt.Sprintf("%d to %d", c/in.N, c%in.N), contents, in.slot.Sort)
	}
	return text.String()
}

func (in *Instance) terms(row []smt.Value, sort string) []smt.Expr {
	terms := make([]smt.Expr, len(row))
	for i, v := range row {
		terms[i] = in.Term(v, sort)
	}
	return terms
}

// pin returns definitions that fix N and every variable as in a state.
func (in *Instance) pin(s State) []smt.Func {
	pins := []smt.Func{smt.Func{Sort: "Int"}.Define(hostCount, smt.Int(in.N))}
	var counts, contents []smt.Expr
	for _, row := range s.Channels {
		counts = append(counts, smt.Int(len(row)))
		contents = append(contents, lookup(in.slot.Args()[2], append(in.terms(row, in.slot.Sort), smt.Atom("Nothing"))))
	}
	table := func(v smt.Func, cells []smt.Expr) {
		args := v.Args()
		if len(args) > 1 {
			var rows []smt.Expr
			for row := range slices.Chunk(cells, in.N) {
				rows = append(rows, lookup(args[1], row))
			}
			cells = rows
		}
		pins = append(pins, v.Define(v.Name, lookup(args[0], cells)))
	}
	table(in.length, counts)
	table(in.slot, contents)
	for i, v := range in.Variables {
		table(v, in.terms(s.Tables[i], v.Sort))
	}
	return pins
}

// lookup returns the cell at an index, or the last cell for any other index.
func lookup(index smt.Expr, cells []smt.Expr) smt.Expr {
	e := cells[len(cells)-1]
	for i, cell := range slices.Backward(cells[:len(cells)-1]) {
		e = smt.Apply("ite", smt.Apply("=", index, smt.Int(i)), cell, e)
	}
	return e
}

// pinMove returns definitions that fix the state before a transition, and its step's parameters.
func (in *Instance) pinMove(before State, t Transition) []smt.Func {
	pins := in.pin(before)
	for i, p := range t.step.params {
		pins = append(pins, smt.Func{Sort: p.Sort}.Define(p.Name, smt.Int(int(t.args[i]))))
	}
	return pins
}

// Confirmation returns a claim that the solver reads a transition as the evaluator
// did: its guard holds, and each variable is as computed.
func (in *Instance) Confirmation(before State, t Transition) Claim {
	theory := t.step.theory.With(in.pinMove(before, t)...)
	facts := []smt.Expr{t.step.guard}
	fact := func(v smt.Func, value smt.Value, indices ...int) {
		name := next(v.Name)
		if _, ok := theory.Func(name); !ok {
			name = v.Name
		}
		var args []smt.Expr
		for _, i := range indices {
			args = append(args, smt.Int(i))
		}
		facts = append(facts, smt.Apply("=", smt.Apply(name, args...), in.Term(value, v.Sort)))
	}
	for i, v := range in.Variables {
		for cell, value := range t.After.Tables[i] {
			fact(v, value, []int{cell / in.N, cell % in.N}[2-len(v.Params):]...)
		}
	}
	for c, contents := range t.After.Channels {
		fact(in.length, smt.Value(len(contents)), c/in.N, c%in.N)
		for k, value := range contents {
			fact(in.slot, value, c/in.N, c%in.N, k)
		}
	}
	return Claim{Name: t.String(), Script: sequent{theory: theory, goal: smt.And(facts...)}.script(), Want: smt.Unsat}
}
