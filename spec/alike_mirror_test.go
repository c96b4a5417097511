package spec_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"dq/internal/engine"
	"dq/model"
)

// errModelFails ends a walk in a model whose code has a mistake.
var errModelFails = errors.New("the model fails")

// mirror takes a random run, and beside it the run in which the like nodes have each other's
// numbers. It returns an error unless the second stays the first renamed, with the same properties true.
func mirror(m *model.Model, seed uint64, steps int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	to := identity(m.Nodes())
	for _, group := range m.Alike {
		for i, j := range random.Perm(len(group)) {
			to[group[i]] = group[j]
		}
	}
	scope := engine.Scope{Budgets: engine.Budgets{Early: engine.Unlimited, Restart: 1}}
	w, err := engine.Initial(m, scope, nil)
	if err != nil {
		return errModelFails
	}
	var image *engine.World
	find := func(candidate *engine.World) bool {
		if slices.Equal(renamed(w, to), renamed(candidate, identity(len(to)))) {
			image = candidate
		}
		return image == nil
	}
	err = engine.EachInitial(m, scope, func(candidate *engine.World, _ [][]int) bool { return find(candidate) })
	for step := 0; step < steps; step++ {
		if err != nil {
			return errModelFails
		} else if image == nil {
			return fmt.Errorf("after %d steps, no run is that one renamed by %v", step, to)
		}
		if err := compareProperties(w, image, to); err != nil {
			return err
		}
		moves, listing := w.Moves()
		if listing != nil {
			return errModelFails
		} else if len(moves) == 0 {
			break
		}
		move := moves[random.IntN(len(moves))]
		w.Effects.Choose = random.IntN
		if w.Apply(move) != nil {
			return errModelFails
		}
		move.Host = to[move.Host]
		if move.Kind.TakesMessage() {
			move.From = to[move.From]
		}
		before := image
		image = nil
		err = before.EachOutcome(move, func(_ engine.Move, next *engine.World) bool { return find(next) })
		if errors.Is(err, engine.ErrNotEnabled) {
			err = nil
		}
	}
	return nil
}

func identity(n int) []int {
	to := make([]int, n)
	for i := range to {
		to[i] = i
	}
	return to
}

// renamed lists the parts of a world. With the identity it does not use the code that renames.
func renamed(w *engine.World, to []int) (parts []string) {
	same := slices.IsSorted(to)
	for id, n := range w.Watched() {
		state := n.AppendState(nil)
		if !same {
			state = n.AppendRenamed(nil, to)
		}
		parts = append(parts, fmt.Sprintf("%d %q", to[id], state))
	}
	for _, c := range w.Channels() {
		for i, message := range w.Contents(c) {
			if !same {
				message = w.Model.RenameMessage(message, to)
			}
			parts = append(parts, fmt.Sprintf("%d %d %d %d %q", to[c.From], to[c.To], c.Port, i, message.Append(nil)))
		}
	}
	slices.Sort(parts)
	return parts
}

func compareProperties(w, image *engine.World, to []int) (err error) {
	defer func() {
		if recover() != nil {
			err = errModelFails
		}
	}()
	for _, p := range w.Model.Properties {
		if p.Condition.Holds(w.Watched()) != p.Condition.Holds(image.Watched()) {
			return fmt.Errorf("renaming by %v changes %s", to, p.Name)
		}
	}
	return nil
}
