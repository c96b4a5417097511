// Package conform shows that a proof's steps and a Go model allow the same
// transitions. At each state that it visits, it lists what each side can do next,
// and the two lists must be equal.
package conform

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"dq/internal/engine"
	"dq/model"
	"dq/proofs/internal/proof"
)

// ErrDiffer is the cause when the two sides disagree.
var ErrDiffer = errors.New("the proof and the code differ")

// Coverage is what a comparison saw.
type Coverage struct {
	// Exhausted is the number of states of 2 hosts with 2 requests each.
	Exhausted int
	// Steps counts the transitions compared, by the proof's name for the step.
	Steps map[string]int
}

// sampled are the sizes of the random runs. At 5, some of Maekawa's hosts are outside their own quorums.
var sampled = []int{1, 3, 4, 5}

// Check compares a system with a protocol on every state of 2 hosts with 2 requests
// each, and along so many rounds of random runs at each of the other sizes.
func Check(mirror Mirror, s *proof.System, protocol *model.Protocol, settings model.Settings, rounds int) (Coverage, error) {
	seen := Coverage{Steps: map[string]int{}}
	for _, hosts := range append([]int{2}, sampled...) {
		m, err := protocol.New(hosts, settings)
		if err != nil {
			return seen, err
		}
		in, err := s.Instance(hosts)
		if err != nil {
			return seen, err
		}
		if p := (pair{mirror, m, in, seen.Steps}); hosts == 2 {
			seen.Exhausted, err = p.exhaust(2)
		} else {
			err = p.sample(rounds)
		}
		if err != nil {
			return seen, fmt.Errorf("with %d hosts: %w", hosts, err)
		}
	}
	return seen, nil
}

// A pair is a proof and a model of the same hosts.
type pair struct {
	mirror Mirror
	model  *model.Model
	smt    *proof.Instance
	steps  map[string]int
}

// exhaust compares every state that is reachable with so many requests a host,
// and returns how many there are.
func (p *pair) exhaust(requests int) (states int, err error) {
	// The proof never runs out of requests. So each host has a spare one, which is
	// compared wherever it is enabled but never followed.
	first, err := p.start(requests + 1)
	if err != nil {
		return 0, err
	}
	spent := func(n *engine.Node) bool { return n.Left == 0 }
	seen := map[string]bool{}
	for queue := []*visit{first}; len(queue) > 0; queue = queue[1:] {
		successors, err := p.compare(queue[0])
		if err != nil {
			return states, err
		}
		queue[0] = nil
		states++
		for _, v := range successors {
			key, err := v.world.Key()
			if err != nil {
				return states, err
			}
			if !seen[key] && !slices.ContainsFunc(v.world.Nodes, spent) {
				queue, seen[key] = append(queue, v), true
			}
		}
	}
	return states, nil
}

// sample compares the states along random runs with no limit on requests. A round
// is one long run, for large tickets, and several short ones, in which first requests
// tie and arrive in every order.
func (p *pair) sample(rounds int) error {
	n := p.model.Hosts
	random := rand.New(rand.NewPCG(uint64(n), 0))
	for range rounds {
		for _, steps := range [...]int{30 * n, 4 * n, 4 * n, 4 * n, 4 * n, 4 * n, 4 * n} {
			if err := p.walk(random, steps); err != nil {
				return err
			}
		}
	}
	return nil
}

// walk gives each run its own slow hosts and channels, so that messages pile up and cross.
func (p *pair) walk(random *rand.Rand, steps int) error {
	v, err := p.start(engine.Unlimited)
	speeds := map[engine.Action]float64{}
	for ; steps > 0 && err == nil; steps-- {
		var successors []*visit
		successors, err = p.compare(v)
		total := 0.0
		for _, next := range successors {
			action := next.world.Scope.Action(next.move, engine.Message{})
			if speeds[action] == 0 {
				speeds[action] = 0.05 + random.ExpFloat64()
				if next.move.Kind == engine.RequestMove {
					speeds[action] *= float64(p.model.Hosts)
				}
			}
			total += speeds[action]
			if random.Float64()*total < speeds[action] {
				v = next
			}
		}
	}
	return err
}

// A visit is a state of the model, and the same state as the proof sees it.
type visit struct {
	world *engine.World
	state proof.State
	move  engine.Move // that led here
}

func (p *pair) start(requests int) (*visit, error) {
	scope := model.Scope{Requests: []int{requests}, Grain: p.mirror.Grain, Unordered: p.mirror.Unordered}
	w, err := engine.Initial(p.model, scope, nil)
	if err != nil {
		return nil, err
	}
	want, err := p.smt.Initial()
	if err != nil {
		return nil, err
	}
	got, err := p.view(w, nil)
	if err != nil {
		return nil, err
	}
	for i, v := range p.smt.Variables {
		if proof.IsGhost(v) || p.smt.Unconstrained(v) {
			want.Tables[i] = got.Tables[i]
		}
	}
	if got.Key() != want.Key() {
		return nil, fmt.Errorf("%w: the code starts in\n%sand the proof in\n%s", ErrDiffer, p.smt.Describe(got), p.smt.Describe(want))
	}
	if err := p.smt.Assumed(got); err != nil {
		return nil, fmt.Errorf("%w: %w of\n%s", ErrDiffer, err, p.smt.Describe(got))
	}
	return &visit{world: w, state: got}, nil
}

// An outcome is a host that takes a step, and the key of the state after it.
type outcome struct {
	host  int
	state string
}

// compare returns a state's successors if the two sides agree on them.
func (p *pair) compare(v *visit) ([]*visit, error) {
	differ := func(side string, step any, after proof.State) error {
		return fmt.Errorf("%w: only the %s allows %v, from\n%sto\n%s", ErrDiffer, side, step, p.smt.Describe(v.state), p.smt.Describe(after))
	}
	var allowed map[outcome]proof.Transition
	transitions, err := p.smt.Transitions(v.state)
	if err == nil {
		allowed, err = p.settle(transitions)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w, in\n%s", ErrDiffer, err, p.smt.Describe(v.state))
	}
	successors, err := p.successors(v)
	if err != nil {
		return nil, err
	}
	unmatched := maps.Clone(allowed)
	for _, next := range successors {
		o := p.outcome(next.move.Host, next.state)
		if _, ok := allowed[o]; !ok {
			return nil, differ("code", p.model.StepName(next.move, next.world.Taken), next.state)
		}
		delete(unmatched, o)
	}
	for _, t := range unmatched {
		return nil, differ("proof", t, t.After)
	}
	return successors, nil
}

func (p *pair) outcome(host int, s proof.State) outcome {
	if p.mirror.Unordered {
		s.Channels = slices.Clone(s.Channels)
		for c, contents := range s.Channels {
			s.Channels[c] = slices.Sorted(slices.Values(contents))
		}
	}
	return outcome{host, s.Key()}
}

func (p *pair) successors(v *visit) ([]*visit, error) {
	moves, err := v.world.Moves()
	var successors []*visit
	for i := 0; i < len(moves) && err == nil; i++ {
		err = v.world.EachOutcome(moves[i], func(m engine.Move, next *engine.World) bool {
			successors = append(successors, &visit{world: next, move: m})
			return true
		})
	}
	for i := 0; i < len(successors) && err == nil; i++ {
		successors[i].state, err = p.view(successors[i].world, v)
	}
	return successors, err
}

// settle follows each of the proof's transitions for as long as the code stays
// within one step: while its host has a message to itself, or else can take the
// mirror's inner step.
func (p *pair) settle(transitions []proof.Transition) (map[outcome]proof.Transition, error) {
	settled, seen := map[outcome]proof.Transition{}, map[outcome]bool{}
	for i := 0; i < len(transitions); i++ {
		t, host := transitions[i], transitions[i].Host()
		o := p.outcome(host, t.After)
		if seen[o] {
			continue
		}
		seen[o] = true
		if len(seen) > maxOutcomes {
			return nil, fmt.Errorf("%s never ends", t)
		}
		toItself := len(t.After.Channels[host*p.smt.N+host]) > 0
		rest, err := p.smt.TransitionsOf(t.After, func(step string, h int) bool { return h == host && (toItself || step == p.mirror.inner) })
		if err != nil {
			return nil, err
		}
		if toItself {
			rest = slices.DeleteFunc(rest, func(r proof.Transition) bool { return !r.TakesFrom(host) })
		}
		if len(rest) == 0 {
			settled[o] = t
		}
		p.steps[t.Step()]++
		transitions = append(transitions, rest...)
	}
	return settled, nil
}

// maxOutcomes is far above what any state has, and stops a wrong proof whose host talks to itself for ever.
const maxOutcomes = 10_000
