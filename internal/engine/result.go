package engine

import (
	"slices"
	"unsafe"
)

// A Result is what a move did to its host and sent. It lets a driver take the same
// move from the same state of that host again without running the host's code.
type Result struct {
	state            string
	sends            []Send
	entered, dropped bool
	label            string
}

// Result returns that of the last move. It panics on state that cannot be captured.
func (w *World) Result() Result {
	e := &w.Effects
	return Result{string(e.node.AppendState(nil)), slices.Clone(e.Sends), e.Entered, e.Dropped, e.Label}
}

// State is the host's state after the move, as [Node.AppendState] gives it.
func (r *Result) State() string { return r.state }

// Size is about how many bytes the result refers to.
func (r *Result) Size() int {
	size := len(r.state)
	for _, s := range r.sends {
		size += int(unsafe.Sizeof(s)) + len(s.Message.rest)
	}
	return size
}

// ApplyResult is Apply for an enabled move whose result is known. Of the Effects it
// sets only Sends, Entered, Dropped and Label.
func (w *World) ApplyResult(m Move, r *Result) {
	n, e := w.Nodes[m.Host], &w.Effects
	w.Taken = w.MessageOf(m)
	w.Left, _ = w.Left.Spend(m.Kind, w.Early(m))
	n.LoadState(r.state, false)
	e.begin(n)
	e.mark()
	e.Sends, e.Entered, e.Dropped, e.Label = append(e.Sends, r.sends...), r.entered, r.dropped, r.label
	w.carry(m)
}
