package model

// A protocol imports this package and not the engine. The compiler hands on the body of an
// engine function only if it has inlined that function here, and it inlines nothing into generic
// code until that is instantiated. Without this instance every Tick and Send would be a call,
// and dq-sim a fifth slower.
var _ = New[int64]
