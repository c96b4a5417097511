package proof

import (
	"fmt"
	"runtime"
	"slices"

	"dq/proofs/internal/smt"
)

// An Instance is a system with a fixed number of hosts, whose steps can be run.
// It is not safe for concurrent use.
type Instance struct {
	*smt.Evaluator
	N int
	// Variables are all but the channels'.
	Variables []smt.Func

	system       *System
	length, slot smt.Func
	steps        []*runnable

	// What the declared functions and constants mean at the moment.
	state   State
	longest int // of state's channels
	running *runnable
	args    []smt.Value
}

type function = func(args ...smt.Value) smt.Value

// A runnable is a compiled step.
type runnable struct {
	step
	enabled, length, slot function
	variables             []function // nil for those that it leaves alone
}

// A Transition is a step that was taken.
type Transition struct {
	After State
	step  *runnable
	args  []smt.Value
}

// Step is the name of the step.
func (t Transition) Step() string { return t.step.name }

// Host is the host that took the step.
func (t Transition) Host() int { return int(t.args[0]) }

// TakesFrom reports whether the step received a message from a host.
func (t Transition) TakesFrom(host int) bool {
	i := slices.IndexFunc(t.step.params, func(p smt.Param) bool { return p.Name == sender })
	return i >= 0 && int(t.args[i]) == host
}

func (t Transition) String() string {
	text := t.Step()
	for i, p := range t.step.params {
		text += fmt.Sprintf(" %s=%d", p.Name, t.args[i])
	}
	return text
}

// catch turns the evaluator's panics into errors.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case runtime.Error:
		panic(r)
	case error:
		*err = r
	default:
		panic(r)
	}
}

// Instance returns the system with n hosts.
func (s *System) Instance(n int) (in *Instance, err error) {
	defer catch(&err)
	in = &Instance{N: n, system: s}
	in.Evaluator = smt.NewEvaluator(s.theory, (*meaning)(in))
	for _, v := range s.variables {
		switch {
		case v.Name == lengths:
			in.length = v
		case v.Name == slots:
			in.slot = v
		case len(v.Params) > 2 || slices.ContainsFunc(v.Params, func(p smt.Param) bool { return p.Sort != hostSort }):
			return nil, fmt.Errorf("variable %s must take one host or two", v.Name)
		default:
			in.Variables = append(in.Variables, v)
		}
	}
	for _, st := range s.steps {
		r := &runnable{step: st, enabled: in.Compile(st.theory, nil, st.guard)}
		r.length, r.slot = in.function(st.theory, next(lengths)), in.function(st.theory, next(slots))
		for _, v := range in.Variables {
			r.variables = append(r.variables, in.function(st.theory, next(v.Name)))
		}
		in.steps = append(in.steps, r)
	}
	return in, nil
}

// function compiles a definition, or returns nil if there is none.
func (in *Instance) function(t *smt.Theory, name string) function {
	if f, ok := t.Func(name); ok {
		return in.Compile(t, f.Params, *f.Body)
	}
	return nil
}

// Initial returns the first state. A variable that may start as anything takes
// its example, or is left out.
func (in *Instance) Initial() (s State, err error) {
	defer catch(&err)
	in.load(State{})
	for _, v := range in.Variables {
		f := in.function(in.system.theory, "initial."+v.Name)
		if f == nil {
			f = in.function(in.system.theory, "example."+v.Name)
		}
		s.Tables = append(s.Tables, in.table(v, f))
	}
	s.Channels = in.channels(in.function(in.system.theory, "initial."+lengths), in.function(in.system.theory, "initial."+slots))
	return s, nil
}

// Unconstrained reports whether the proof lets a variable start as anything that meets its assumptions.
func (in *Instance) Unconstrained(v smt.Func) bool {
	_, ok := in.system.theory.Func("initial." + v.Name)
	return !ok
}

// Assumed returns an error unless a state meets the proof's assumptions.
func (in *Instance) Assumed(s State) (err error) {
	defer catch(&err)
	for _, a := range in.system.assumptions {
		if !in.predicate(a)(s) {
			return fmt.Errorf("%s is false", a.Name)
		}
	}
	return nil
}

func (in *Instance) predicate(f smt.Func) func(State) bool {
	holds := in.Compile(in.system.theory, nil, everywhere(f)[0])
	return func(s State) bool {
		in.load(s)
		return holds() != 0
	}
}

// Transitions returns every transition out of a state.
func (in *Instance) Transitions(s State) ([]Transition, error) {
	return in.TransitionsOf(s, func(string, int) bool { return true })
}

// TransitionsOf returns the transitions of the wanted steps and hosts.
func (in *Instance) TransitionsOf(s State, wanted func(step string, host int) bool) (transitions []Transition, err error) {
	defer catch(&err)
	in.load(s)
	var choose func(param int)
	choose = func(param int) {
		if r := in.running; param < len(r.params) {
			first, last := in.values(r.params[param].Sort)
			for v := first; v <= last; v++ {
				in.args = append(in.args[:param], v)
				choose(param + 1)
			}
		} else if r.enabled() != 0 {
			transitions = append(transitions, Transition{in.after(r), r, slices.Clone(in.args)})
		}
	}
	for _, in.running = range in.steps {
		for host := range in.N {
			if wanted(in.running.name, host) {
				in.args = append(in.args[:0], smt.Value(host))
				choose(1)
			}
		}
	}
	return transitions, nil
}

// values are all the hosts, or every position in use and one more at each end.
func (in *Instance) values(sort string) (first, last smt.Value) {
	switch sort {
	case hostSort:
		return 0, smt.Value(in.N - 1)
	case positionSort:
		return -1, smt.Value(in.longest)
	}
	panic(fmt.Errorf("cannot list the values of %s", sort))
}

func (in *Instance) load(s State) {
	in.state, in.longest, in.running = s, 0, nil
	for _, contents := range s.Channels {
		in.longest = max(in.longest, len(contents))
	}
}

func (in *Instance) after(r *runnable) State {
	s := State{slices.Clone(in.state.Tables), in.channels(r.length, r.slot)}
	for i, f := range r.variables {
		if f != nil && s.Tables[i] != nil {
			s.Tables[i] = in.table(in.Variables[i], f)
		}
	}
	return s
}

func (in *Instance) table(v smt.Func, f function) []smt.Value {
	if f == nil {
		return nil
	}
	cells := make([]smt.Value, []int{in.N, in.N * in.N}[len(v.Params)-1])
	var hosts [2]smt.Value
	for i := range cells {
		hosts = [2]smt.Value{smt.Value(i / in.N), smt.Value(i % in.N)}
		cells[i] = f(hosts[2-len(v.Params):]...)
	}
	return cells
}

func (in *Instance) channels(length, slot function) [][]smt.Value {
	channels := make([][]smt.Value, in.N*in.N)
	args := make([]smt.Value, 3)
	for c := range channels {
		args[0], args[1] = smt.Value(c/in.N), smt.Value(c%in.N)
		n := length(args[:2]...)
		if n < 0 || n > 0 && slot == nil {
			panic(fmt.Errorf("a channel has length %d and no such contents", n))
		}
		for args[2] = 0; args[2] < n; args[2]++ {
			channels[c] = append(channels[c], slot(args...))
		}
	}
	return channels
}

// meaning is an Instance as an smt.Model. To read what a state does not hold is an
// error, so no step can depend on a host beyond N or a slot beyond a channel's end.
type meaning Instance

// Range goes one past the hosts at each end, where a quantifier must not look.
func (m *meaning) Range(sort string) (first, last smt.Value) {
	if sort == hostSort {
		return -1, smt.Value(m.N)
	}
	return (*Instance)(m).values(sort)
}

func (m *meaning) Function(name string) func(args []smt.Value) smt.Value {
	switch name {
	case hostCount:
		return func([]smt.Value) smt.Value { return smt.Value(m.N) }
	case lengths:
		return func(args []smt.Value) smt.Value { return smt.Value(len(m.state.Channels[m.cell(name, args)])) }
	case slots:
		return func(args []smt.Value) smt.Value {
			contents := m.state.Channels[m.cell(name, args[:2])]
			if uint(args[2]) >= uint(len(contents)) {
				panic(fmt.Errorf("there is no slot %d", args))
			}
			return contents[args[2]]
		}
	}
	if i := slices.IndexFunc(m.Variables, func(v smt.Func) bool { return v.Name == name }); i >= 0 {
		return func(args []smt.Value) smt.Value {
			if i >= len(m.state.Tables) || m.state.Tables[i] == nil {
				panic(fmt.Errorf("%s has no value", name))
			}
			return m.state.Tables[i][m.cell(name, args)]
		}
	}
	return func([]smt.Value) smt.Value {
		for i := range m.running.params {
			if m.running.params[i].Name == name {
				return m.args[i]
			}
		}
		panic(fmt.Errorf("step %s uses %s, which its guard does not mention", m.running.name, name))
	}
}

func (m *meaning) cell(name string, hosts []smt.Value) int {
	cell := 0
	for _, h := range hosts {
		if uint(h) >= uint(m.N) {
			panic(fmt.Errorf("there is no %s %d", name, hosts))
		}
		cell = cell*m.N + int(h)
	}
	return cell
}
