package model

import "dq/internal/engine"

// A Monitor holds what no host knows, such as history. Like a [Host] it is a pointer to
// a plain struct. It cannot send, takes no ticks, and no fault touches it. A property
// finds the monitors after the hosts, in the order of [Def].Monitors.
type Monitor[M any] interface {
	// Observe is given each message that a host emits, within that host's step.
	Observe(from int, m M)
}

// A MonitorDef names a monitor, and makes it in its first state.
type MonitorDef[M any] struct {
	Name string
	New  func() Monitor[M]
}

// Emit hands m to every monitor.
func (c *Ctx[M]) Emit(m M) { engine.Emit(&c.e, m) }

func (d MonitorDef[M]) compile(m *Model) engine.Monitor {
	return engine.Monitor{Name: d.Name, New: func() (any, func(int, *engine.Notice)) {
		monitor := d.New()
		return monitor, func(from int, n *engine.Notice) {
			if n.Kind == engine.Emitted {
				monitor.Observe(from, engine.Emission[M](m, n))
			}
		}
	}}
}
