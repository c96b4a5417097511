package live

import (
	"slices"
	"sync"

	"dq/internal/engine"
	"dq/invariants"
	"dq/model"
)

// A referee feeds a run's steps to the judge, which reads the hosts in place.
//
// If the model has monitors, or a property that any step may settle, the hosts take
// turns, so that the judge sees whole states. Otherwise they step at once, and until
// the run ends the judge gets stand-ins that have only each host's phase.
type referee struct {
	model *model.Model
	set   invariants.Set
	judge *invariants.Judge

	hosts, monitors []*engine.Node
	standIns        []*engine.Node // nil if the hosts take turns
	turn            sync.Mutex

	started   bool // every host has run its start-up code
	violation *invariants.Violation
}

// newReferee takes each host's node, or nil for that of another process.
func newReferee(m *model.Model, hosts []*engine.Node, resumed bool) (*referee, error) {
	f := &referee{model: m, hosts: hosts}
	all, err := invariants.Select(m, nil)
	if err != nil {
		return nil, err
	}
	f.set = invariants.Set{MutualExclusion: all.MutualExclusion}
	if !slices.Contains(hosts, nil) {
		f.set.Deadlock = all.Deadlock
		f.set.Own = slices.DeleteFunc(all.Own, func(p *engine.Property) bool {
			// The monitors and the judge have forgotten all that came before a restart.
			needsThePast := len(m.Monitors) > 0 || p.Kind == engine.Eventually && p.Whenever == nil
			return p.Kind == engine.Sometimes || resumed && needsThePast
		})
		f.monitors, err = m.NewMonitors()
		if err != nil {
			return nil, err
		}
		f.judge = f.set.NewJudge(m, slices.Concat(hosts, f.monitors))
		if f.judge.Follows() || len(f.monitors) > 0 {
			return f, nil
		}
	}
	for id := range hosts {
		f.standIns = append(f.standIns, &engine.Node{ID: id})
	}
	f.judge = f.set.NewJudge(m, f.standIns)
	return f, nil
}

func (f *referee) takesTurns() bool { return f.standIns == nil }

// beginTurn and endTurn surround all that a host does with its node.
func (f *referee) beginTurn() {
	if f.takesTurns() {
		f.turn.Lock()
	}
}

func (f *referee) endTurn() {
	if f.takesTurns() {
		f.turn.Unlock()
	}
}

// see judges the state after a host's step. Unless the hosts take turns, it need
// only be told of the steps that change a phase.
func (f *referee) see(n *engine.Node, notices []engine.Notice) error {
	if !f.takesTurns() {
		f.standIns[n.ID].Phase = n.Phase
	}
	for _, monitor := range f.monitors {
		if err := monitor.Observe(n.ID, notices); err != nil {
			return err
		}
	}
	if !f.started {
		return nil
	}
	return f.keep(f.judge.Step(n.ID))
}

// seeStart judges the state after start-up.
func (f *referee) seeStart() error {
	f.started = true
	return f.keep(f.judge.Step())
}

// seeRest judges a run that has come to rest.
func (f *referee) seeRest() error {
	if !f.takesTurns() {
		f.judge = f.set.NewJudge(f.model, f.hosts)
		if err := f.seeStart(); err != nil {
			return err
		}
	}
	return f.keep(f.judge.Stop(func() (invariants.Activity, error) { return invariants.AtRest, nil }))
}

func (f *referee) keep(violations []*invariants.Violation, err error) error {
	if f.violation == nil {
		f.violation = f.set.First(violations)
	}
	return err
}

// unchecked names the model's own properties that a run could have violated unseen.
func (f *referee) unchecked(atRest bool) (names []string) {
	owed := f.judge.Owed()
	for i := range f.model.Properties {
		p := &f.model.Properties[i]
		if p.Kind == engine.Sometimes || p.Kind == engine.Constraint {
			continue
		}
		needsRest := p.Kind == engine.Finally || slices.Contains(owed, p)
		if !slices.Contains(f.set.Own, p) || needsRest && !atRest {
			names = append(names, p.Name)
		}
	}
	return names
}
