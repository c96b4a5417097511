package dqtest

import (
	"fmt"
	"time"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/protocols/reliable"
)

// An Option changes what is checked, as the flag of dq-check with its name does.
// Any number of requests or of faults may be [model.Unlimited].
type Option func(*config)

type config struct {
	explore.Options
	settings model.Settings
	reliable bool
	timeout  time.Duration
}

func (c *config) apply(options []Option) {
	for _, option := range options {
		option(c)
	}
}

func (c *config) build(p *model.Protocol, hosts int) (*model.Model, error) {
	m, err := p.New(hosts, c.settings)
	if err != nil || !c.reliable {
		return m, err
	}
	return reliable.Wrap(m)
}

// Set sets a parameter of the protocol to a number, a bool or a word.
func Set(name string, value any) Option {
	return func(c *config) { c.settings[name] = fmt.Sprint(value) }
}

// Reliable runs the protocol over a layer that retransmits lost messages.
func Reliable() Option { return func(c *config) { c.reliable = true } }

// Requests is how many each host may make: one number for all, or one per host. Without
// this option each makes 1, and the check then looks a little further, with more.
func Requests(counts ...int) Option {
	return func(c *config) { c.Scope.Requests, c.Fixed.Requests = counts, true }
}

// Depth checks only the runs of up to so many steps.
func Depth(steps int) Option { return func(c *config) { c.Depth = steps } }

// Only checks just the named properties, as --check does.
func Only(properties ...string) Option { return func(c *config) { c.Properties = properties } }

// Unordered lets messages overtake each other.
func Unordered() Option { return func(c *config) { c.Scope.Unordered = true } }

// Lose lets up to k messages of a run be lost.
func Lose(k int) Option { return func(c *config) { c.Scope.Lose = k } }

// Duplicate lets up to k messages of a run arrive twice.
func Duplicate(k int) Option { return func(c *config) { c.Scope.Duplicate = k } }

// Crash lets up to k hosts stop for good.
func Crash(k int) Option { return func(c *config) { c.Scope.Crash = k } }

// Restart lets hosts reboot up to k times in a run. A host keeps only its durable fields.
func Restart(k int) Option { return func(c *config) { c.Scope.Restart = k } }

// Partition lets the network split in two, and heal, up to k times in a run.
func Partition(k int) Option { return func(c *config) { c.Scope.Partition = k } }

// AnyNetwork lets each message arrive any number of times, in any order, or never, as
// --network any does. Only safety is then checked.
func AnyNetwork() Option { return func(c *config) { c.Scope.Any = true } }

// Drift keeps time, with timers that are off by up to a fraction, such as 0.1. It may be 0.
func Drift(fraction float64) Option {
	return func(c *config) { c.Scope.Timed, c.Scope.Drift = true, fraction }
}

// Pause lets hosts stall up to k times in a run, so that their timers fire late. It needs [Drift].
func Pause(k int) Option { return func(c *config) { c.Scope.Pause = k } }

// Early lets up to k timers of a run fire while a message is in flight. Without this
// option 1 may, and the check then looks a little further, with more.
func Early(k int) Option { return func(c *config) { c.Scope.Early, c.Fixed.Early = k, true } }

// StatementGrain makes each statement of a wait loop a step.
func StatementGrain() Option { return func(c *config) { c.Scope.Grain = engine.StatementGrain } }

// Memory is the search's budget in bytes. The default follows the machine or container.
func Memory(bytes int64) Option { return func(c *config) { c.Memory = bytes } }

// Timeout ends the search, and so fails the test. By default it ends shortly before go test would.
func Timeout(d time.Duration) Option { return func(c *config) { c.timeout = d } }
