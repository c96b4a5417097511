package wrap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"dq/internal/codec"
	"dq/internal/engine"
	"dq/model"
)

// A method is one of those through which an object takes an input.
type method uint8

const (
	unmarshalDurable method = iota
	start
	receive
	timeout
	ownStep
	request
	release
)

// An input is all that an object is told in one step. == compares two.
type input struct {
	method method
	number int    // the sender, the timer, or the place among the object's own steps
	data   string // the captured message, the durable values, or the own step's name
	// The rest is what the object can learn from its Ctx.
	port    int
	phase   model.Phase
	open    string // the name of its operation
	choices string // their outcomes, as uvarints
}

// A subject is an object, and how it failed if it has.
type subject[M any] struct {
	Object model.Host[M]
	Panic  string
}

// These two casts are the ones that package engine makes.
func effectsOf[M any](c *model.Ctx[M]) *engine.Effects { return (*engine.Effects)(unsafe.Pointer(c)) }

func offersOf[M any](s *model.Steps[M]) *engine.Offers[model.Ctx[M]] {
	return (*engine.Offers[model.Ctx[M]])(unsafe.Pointer(s))
}

// offers lists the object's own steps.
func (s *subject[M]) offers() *engine.Offers[model.Ctx[M]] {
	steps := new(model.Steps[M])
	if stepper, ok := s.Object.(model.Stepper[M]); ok && s.Panic == "" {
		stepper.Steps(steps)
	}
	return offersOf(steps)
}

// take gives the object an input, with m in place of a message's captured form. After a panic it takes no more.
func (s *subject[M]) take(c *model.Ctx[M], in input, m M) {
	if s.Panic != "" {
		return
	}
	defer s.notePanic()
	switch in.method {
	case unmarshalDurable:
		if err := s.Object.(model.Keeper).UnmarshalDurable([]byte(in.data)); err != nil {
			panic(err)
		}
	case start:
		if starter, ok := s.Object.(model.Starter[M]); ok {
			starter.Start(c)
		}
	case receive:
		s.Object.Receive(c, in.number, m)
	case timeout:
		s.Object.(model.Timed[M]).Timeout(c, in.number)
	case ownStep:
		s.takeOwn(c, in)
	case request:
		s.Object.(model.Locker[M]).Request(c)
	case release:
		s.Object.(model.Locker[M]).Release(c)
	}
}

func (s *subject[M]) takeOwn(c *model.Ctx[M], in input) {
	if offers := s.offers(); in.number < offers.Len() {
		if _, name, run := offers.At(in.number); name == in.data {
			run(c)
			return
		}
	}
	panic(fmt.Errorf("it offered the step %s, and then in the same state did not: %w", in.data, errUnlike))
}

// notePanic, when deferred, records a panic of the object's. One that dq itself
// raised is about a mistake in the model, and passes on.
func (s *subject[M]) notePanic() {
	cause := recover()
	if cause == nil {
		return
	}
	if err, ok := cause.(error); ok && raisedByDq() {
		panic(err)
	}
	// As text, so that even an error is told with its place.
	s.Panic = engine.NewBug("", fmt.Sprint(cause)).Cause.Error()
}

// raisedByDq reports whether the panic under way began in package engine, codec or wrap.
func raisedByDq() bool {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for panicked, more := false, true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if panicked {
			return strings.HasPrefix(f.Function, "dq/internal/") || strings.HasPrefix(f.Function, "dq/wrap.")
		}
		panicked = f.Function == "runtime.gopanic"
	}
	return false
}

// A stage is where an object takes an input again, with effects that go nowhere.
type stage[M any] struct {
	*wrapping[M]
	id      int
	node    *engine.Node // of a standIn
	effects engine.Effects
}

// A standIn is the host of a stage. It lends its Ctx to whatever is to run.
type standIn[M any] struct {
	run func(*model.Ctx[M]) `dq:"-"`
}

func (s *standIn[M]) Receive(c *model.Ctx[M], _ int, _ M) {}
func (s *standIn[M]) Start(c *model.Ctx[M])               { s.run(c) }
func (s *standIn[M]) Timeout(*model.Ctx[M], int)          {}

// replay gives a subject an input that it, or one like it, has had before. It leaves the effects in s.effects.
func (s *stage[M]) replay(subject *subject[M], in input) {
	if s.node == nil {
		node, err := s.stage.NewNode(s.id, 0)
		if err != nil {
			panic(err)
		}
		s.node = node
	}
	var m M
	if in.method == receive {
		m = s.message(in.data)
	}
	choices := []byte(in.choices)
	s.effects.Choose = func(k int) int {
		choice, size := binary.Uvarint(choices)
		choices = choices[size:]
		return min(int(choice), k-1)
	}
	s.node.Phase, s.node.Open = in.phase, in.open
	s.node.Host().(*standIn[M]).run = func(c *model.Ctx[M]) {
		s.effects.SetPort(in.port)
		subject.take(c, in, m)
	}
	s.node.Start(&s.effects)
}

// message returns a new copy of a captured one, which the object may keep or change.
func (w *wrapping[M]) message(data string) (m M) {
	w.messages.Load(new(codec.Decoder), data, unsafe.Pointer(&m))
	return m
}

// describe names an input in an error.
func (s *stage[M]) describe(in input) string {
	switch in.method {
	case receive:
		return "receiving " + model.Format(model.Plain(s.message(in.data)))
	case ownStep:
		return "the step " + in.data
	case timeout:
		return fmt.Sprint("the firing of timer ", in.number)
	}
	return map[method]string{unmarshalDurable: "UnmarshalDurable", start: "Start", request: "Request", release: "Release"}[in.method]
}

// effectsText captures what a step did outside its host, for comparing. Ticks do not count.
func effectsText(e *engine.Effects) string {
	var text []byte
	for _, send := range e.Sends {
		text = send.Message.Append(binary.AppendVarint(binary.AppendVarint(text, int64(send.To)), int64(send.Port)))
	}
	if len(e.Timers) > 0 || len(e.Notices) > 0 || len(e.Choices) > 0 || e.Entered || e.Dropped {
		for _, t := range e.Timers {
			text = fmt.Append(text, ";", t.Timer, t.Due < 0)
		}
		text = fmt.Append(text, e.Notices, e.Choices, e.Entered, e.Dropped)
	}
	return string(text)
}

var errUnlike = errors.New("likely causes are a clock, random numbers, a goroutine, ranging over a map, " +
	"and state that dq does not read: a global, a closure's variable or an ignored field")
