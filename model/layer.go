package model

import "dq/internal/engine"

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
type Payload = engine.Payload

// A LayerDef defines a layer. Every field is required.
type LayerDef[F any] struct {
	Name  string
	Layer func(id int) Layer[F]
	// KindOf and Text name and show a frame. Inner does so for the protocol's messages.
	KindOf, Text func(inner *Model, frame F) string
}

// Wrap returns the model of inner running over a layer.
func Wrap[F any](inner *Model, d LayerDef[F]) (*Model, error) {
	return engine.Wrap(inner, d.Name, func(id int) engine.Layer[F, Ctx[F]] { return d.Layer(id) }, d.KindOf, d.Text)
}
