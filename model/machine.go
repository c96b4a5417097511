package model

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"dq/internal/codec"
)

// A machine is a Host with its message type hidden from the drivers.
type machine interface {
	abilities() Ability
	state() *hostState
	start(e *Effects)
	request(e *Effects)
	release(e *Effects)
	receive(e *Effects, from int, m Message)
	// receiver returns the whole of Node.Receive, for a node with no layer.
	receiver(n *Node) receiveFunc
	timeout(e *Effects, timer int)
	// offers appends the own steps enabled now; take runs one, if it is enabled.
	offers(dst []Move, host int) []Move
	take(e *Effects, step Move) bool
}

type receiveFunc func(e *Effects, from int, port int32, m Message)

// hostState is the struct behind a Host, with the means to capture it.
type hostState struct {
	value   any
	address unsafe.Pointer
	codec   *codec.Codec
}

func newHostState(host any) (hostState, error) {
	v := reflect.ValueOf(host)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return hostState{}, fmt.Errorf("a host must be a pointer to its state, not %T", host)
	}
	c, err := codec.For(v.Type().Elem())
	return hostState{host, v.UnsafePointer(), c}, err
}

func (s *hostState) variables() []Variable {
	if d, ok := s.value.(Describer); ok {
		return d.Variables()
	}
	v := reflect.ValueOf(s.value).Elem()
	if v.Kind() == reflect.Struct {
		return fieldsOf(v)
	}
	return []Variable{{"state", plain(v)}}
}

type typedMachine[M any] struct {
	host    Host[M]
	locker  Locker[M]
	stepper Stepper[M]
	timed   Timed[M]
	able    Ability
	steps   Steps[M]
	hostState
}

func newMachine[M any](host Host[M]) (machine, error) {
	state, err := newHostState(host)
	if err != nil {
		return nil, err
	}
	t := &typedMachine[M]{host: host, hostState: state}
	t.locker = ability[Locker[M]](host, Locks, &t.able)
	t.stepper = ability[Stepper[M]](host, TakesSteps, &t.able)
	t.timed = ability[Timed[M]](host, SetsTimers, &t.able)
	ability[Poller](host, Polls, &t.able)
	if r, ok := host.(Restricted); ok {
		t.able &= r.Abilities()
	}
	return t, checkMethods[M](host)
}

func ability[I any](host any, a Ability, set *Ability) I {
	i, ok := host.(I)
	if ok {
		*set |= a
	}
	return i
}

// checkMethods refuses a method that looks like an ability but is none. Ignoring
// it would check a model that does nothing, and say that it holds.
func checkMethods[M any](host any) error {
	t := reflect.TypeOf(host)
	if _, ok := checkedHosts.Load(t); ok {
		return nil
	}
	for _, want := range []reflect.Type{
		reflect.TypeFor[Starter[M]](), reflect.TypeFor[Locker[M]](), reflect.TypeFor[Stepper[M]](), reflect.TypeFor[Timed[M]](),
	} {
		if t.Implements(want) {
			continue
		}
		for _, name := range methodNames(host) {
			if _, ok := want.MethodByName(name); ok {
				return fmt.Errorf("%T has a %s method but is not a %s; see that interface for the methods and their parameters", host, name, want)
			}
		}
	}
	checkedHosts.Store(t, nil)
	return nil
}

// checkedHosts has the types that passed checkMethods, which costs more than all else in making a host.
var checkedHosts sync.Map

// methodNames looks each name up as a constant, which lets the linker drop the
// methods that a program never calls.
func methodNames(host any) (names []string) {
	t := reflect.TypeOf(host)
	add := func(m reflect.Method, ok bool) {
		if ok {
			names = append(names, m.Name)
		}
	}
	add(t.MethodByName("Start"))
	add(t.MethodByName("Request"))
	add(t.MethodByName("Release"))
	add(t.MethodByName("Steps"))
	add(t.MethodByName("Timeout"))
	return names
}

func (t *typedMachine[M]) abilities() Ability { return t.able }
func (t *typedMachine[M]) state() *hostState  { return &t.hostState }
func (t *typedMachine[M]) request(e *Effects) { t.locker.Request(ctxOf[M](e)) }
func (t *typedMachine[M]) release(e *Effects) { t.locker.Release(ctxOf[M](e)) }

func (t *typedMachine[M]) timeout(e *Effects, timer int) { t.timed.Timeout(ctxOf[M](e), timer) }

func (t *typedMachine[M]) start(e *Effects) {
	if s, ok := t.host.(Starter[M]); ok {
		s.Start(ctxOf[M](e))
	}
}

func (t *typedMachine[M]) receive(e *Effects, from int, m Message) {
	t.host.Receive(ctxOf[M](e), from, unpack[M](e.format, m))
}

// receiver saves the most frequent step of all three calls on its way to the host.
// Were it inlined, the compiler would inline nothing into its result.
//
//go:noinline
func (t *typedMachine[M]) receiver(n *Node) receiveFunc {
	general := func(e *Effects, from int, port int32, m Message) {
		e.begin(n)
		if port != 0 {
			e.mark().port = port
		}
		t.receive(e, from, m)
		e.Ticks = max(e.Ticks, 1)
	}
	host, inline := t.host, n.model.messages.inline
	if unsafe.Sizeof(*new(M)) > inlineBytes || !inline && !n.model.messages.text {
		return general
	}
	return func(e *Effects, from int, port int32, m Message) {
		if !e.suits(n) || port != 0 {
			general(e, from, port, m)
			return
		}
		e.Sends, e.Ticks = e.Sends[:0], 0
		if inline {
			host.Receive(ctxOf[M](e), from, unpackInline[M](m))
		} else {
			host.Receive(ctxOf[M](e), from, unpackText[M](m))
		}
		if e.Ticks == 0 {
			e.Ticks = 1
		}
	}
}

func (t *typedMachine[M]) list() []offer[M] {
	t.steps.offers = t.steps.offers[:0]
	if t.able&TakesSteps != 0 {
		t.stepper.Steps(&t.steps)
	}
	return t.steps.offers
}

func (t *typedMachine[M]) offers(dst []Move, host int) []Move {
	offers := t.list()
	for i, o := range offers {
		move := Move{Kind: o.kind, Host: host, Name: o.name}
		for _, earlier := range offers[:i] {
			if earlier.name == o.name && earlier.kind == o.kind {
				move.Index++
			}
		}
		dst = append(dst, move)
	}
	return dst
}

func (t *typedMachine[M]) take(e *Effects, step Move) bool {
	for _, o := range t.list() {
		if o.name == step.Name && o.kind == step.Kind {
			if step.Index == 0 {
				o.run(ctxOf[M](e))
				return true
			}
			step.Index--
		}
	}
	return false
}
