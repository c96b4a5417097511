package model

import "dq/internal/engine"

// A Scope is what may happen in a run besides the protocol's own steps. Its fields
// are named after the flags of dq-check: Requests, Grain, Unordered, Any,
// Drift (with Timed), and the [Budgets].
type Scope = engine.Scope

// Budgets say how often, in a whole run, each fault may happen: Lose, Duplicate,
// Crash, Restart, Partition, Pause, and Early for timers.
type Budgets = engine.Budgets

// DefaultScope has one request a host, FIFO channels, no faults and one early timer.
func DefaultScope() Scope { return engine.DefaultScope() }

// Unlimited is a number of requests, or a budget, that never runs out.
const Unlimited = engine.Unlimited

// At StepGrain a host enters in one step, once nothing blocks it. At StatementGrain
// each statement of the wait loop is a step.
const (
	StepGrain      = engine.StepGrain
	StatementGrain = engine.StatementGrain
)
