package model

import "errors"

// A Layer stands between one host and the network, under any protocol. Like a
// [Host], it is a pointer to a plain struct. F is the type of its frames, which
// carry the protocol's messages. Its timers are separate from the host's.
// The fastest frame is a struct of 16 bytes of numbers and then a [Payload].
type Layer[F any] interface {
	// Frame returns the frame for a message that the host is sending. It may set
	// timers but not send, and costs a tick for each send statement of the host.
	Frame(c *Ctx[F], to int, p Payload) F
	// Receive handles a frame, and calls deliver for each message that is due to the host.
	Receive(c *Ctx[F], from int, frame F, deliver func(Payload))
	Timeout(c *Ctx[F], timer int)
}

// A Payload is a message of the protocol, in a layer's care.
type Payload struct {
	Message Message
	Port    int32
}

// A LayerDef defines a layer. Every field is required.
type LayerDef[F any] struct {
	Name  string
	Layer func(id int) Layer[F]
	// KindOf and Text name and show a frame. Inner does so for the protocol's messages.
	KindOf, Text func(inner *Model, frame F) string
}

// Wrap returns the model of inner running over a layer.
func Wrap[F any](inner *Model, d LayerDef[F]) (*Model, error) {
	if inner.layer != nil {
		return nil, errors.New("a model can have only one layer")
	}
	wire, err := newMessageFormat(func(f F) string { return d.KindOf(inner, f) })
	if err != nil {
		return nil, err
	}
	m := *inner
	m.wire, m.Rank, m.Hermetic, m.Origin.Layer = wire, nil, false, d.Name
	m.layer = &layerDef{
		name: d.Name,
		text: func(msg Message) string { return d.Text(inner, unpack[F](wire, msg)) },
		newLayer: func(id int) (layerMachine, error) {
			layer := d.Layer(id)
			state, err := newHostState(layer)
			return &typedLayer[F]{layer, state}, err
		},
	}
	_, err = m.NewNode(0, 0)
	return &m, err
}

// Layered reports whether the model runs over a [Layer]. All its frames then
// travel on port 0, and both ways along each link.
func (m *Model) Layered() bool { return m.layer != nil }

type layerDef struct {
	name     string
	text     func(Message) string
	newLayer func(id int) (layerMachine, error)
}

type layerMachine interface {
	state() *hostState
	frame(e *Effects, to int, p Payload) Message
	receive(e *Effects, from int, m Message, deliver func(Payload))
	timeout(e *Effects, timer int)
}

type typedLayer[F any] struct {
	layer Layer[F]
	hostState
}

func (t *typedLayer[F]) state() *hostState             { return &t.hostState }
func (t *typedLayer[F]) timeout(e *Effects, timer int) { t.layer.Timeout(ctxOf[F](e), timer) }

func (t *typedLayer[F]) frame(e *Effects, to int, p Payload) Message {
	return pack(e.format, t.layer.Frame(ctxOf[F](e), to, p))
}

func (t *typedLayer[F]) receive(e *Effects, from int, m Message, deliver func(Payload)) {
	t.layer.Receive(ctxOf[F](e), from, unpack[F](e.format, m), deliver)
}

func (n *Node) inLayer(e *Effects, run func()) {
	// Should run panic, the next step must set the format anew.
	e.mark().inLayer, e.format = true, n.model.wire
	run()
	e.inLayer, e.format = false, n.model.messages
}

// A delivery is the frame that a layer is handling. It is kept with the node, so
// that a receipt allocates nothing.
type delivery struct {
	effects *Effects
	from    int
	deliver func(Payload) // the node's method
}

func (n *Node) receiveThroughLayer(e *Effects, from int, _ int32, m Message) {
	e.begin(n)
	if n.delivery == nil {
		n.delivery = &delivery{deliver: n.deliver}
	}
	n.delivery.effects, n.delivery.from = e, from
	n.inLayer(e, func() { n.layer.receive(e, from, m, n.delivery.deliver) })
	e.Ticks = max(e.Ticks, 1)
}

func (n *Node) deliver(p Payload) {
	e := n.delivery.effects
	e.inLayer, e.format, e.port = false, n.model.messages, p.Port
	first := len(e.Sends)
	n.host.receive(e, n.delivery.from, p.Message)
	n.frame(e, first)
	e.inLayer, e.format = true, n.model.wire
}

// frame replaces the host's sends, from first on, with the layer's frames.
func (n *Node) frame(e *Effects, first int) {
	if first == len(e.Sends) {
		return
	}
	e.unframed = append(e.unframed[:0], e.Sends[first:]...)
	sends := e.unframed
	e.Sends = e.Sends[:first]
	enteredAt, statements := e.EnteredAt, int64(0)
	n.inLayer(e, func() {
		for i, s := range sends {
			if i == 0 || s.At != sends[i-1].At {
				statements++
				if s.At < enteredAt {
					e.EnteredAt++
				}
			}
			for to, last := e.receivers(s); to <= last; to++ {
				if s.To != Everyone || to != n.ID {
					frame := n.layer.frame(e, to, Payload{s.Message, s.Port})
					e.Sends = append(e.Sends, Send{Message: frame, To: int32(to), At: s.At + statements})
				}
			}
		}
	})
	e.Ticks += statements
}
