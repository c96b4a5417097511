// Package dqtest checks a protocol in go test.
//
//	func TestLock(t *testing.T) {
//		dqtest.Check(t, Lock, 3)
//		dqtest.Violates(t, "deadlock", Lock, 2, dqtest.Lose(1))
//		dqtest.Replay(t, Lock, "testdata/collision.json")
//	}
//
// A search that stops early fails the test, and so does a bug in the model.
package dqtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"dq/explore"
	"dq/internal/watchdog"
	"dq/model"
	"dq/report/verdict"
	"dq/trace"
)

// Check explores every order of the protocol's steps on so many hosts, or with 0 on
// those that it fixes. On a violation it fails the test with the counterexample,
// and saves that to replay. It returns the result, for a test that pins the counts.
func Check(t testing.TB, p *model.Protocol, hosts int, options ...Option) *explore.Result {
	t.Helper()
	r := search(t, p, hosts, options)
	if r.Verdict == explore.Violated {
		t.Fatalf("%s%s", r, save(r.Trace))
	}
	t.Log(r)
	return r.Result
}

// Violates is the twin of [Check]: it fails the test unless the property is
// violated. It checks no other, and returns the counterexample, or nil for a
// sometimes that is never reached.
func Violates(t testing.TB, property string, p *model.Protocol, hosts int, options ...Option) *trace.Trace {
	t.Helper()
	r := search(t, p, hosts, append(options[:len(options):len(options)], Only(property)))
	if r.Verdict != explore.Violated {
		t.Fatalf("want a violation of %s, and found none\n%s", property, r)
	}
	t.Log(r)
	return r.Trace
}

// Replay takes the steps of a saved trace on the protocol as it is now, and fails
// the test if they still lead to a violation or a bug. The trace sets the hosts,
// the scope and the parameters; of the options, only [Set] and [Reliable] apply.
//
// A step that no longer fits is usual after a fix, but also after a mere renaming.
// So Replay then searches the runs as long as the saved one, and fails the test if
// one violates the same property. Past about a million states it gives that up.
func Replay(t testing.TB, p *model.Protocol, path string, options ...Option) {
	t.Helper()
	saved, m, err := load(p, path, options)
	if err != nil {
		t.Fatalf("cannot replay %s: %v", path, err)
	}
	run, err := saved.Replay(m)
	_, misfit := errors.AsType[*trace.Misfit](err)
	switch {
	case err != nil && !misfit:
		t.Fatalf("cannot replay %s: %v", path, err)
	case run.Conclusion() != "":
		t.Fatalf("the run in %s still goes wrong:\n%s", path, run)
	case misfit:
		t.Logf("%s: %v", path, err)
		searchNear(t, saved, m, path)
	}
}

// nearStates bounds the search that stands in for a run that no longer fits.
const nearStates = 1 << 20

func searchNear(t testing.TB, saved *trace.File, m *model.Model, path string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeLeft(t))
	defer cancel()
	o := explore.Defaults()
	o.Scope, o.Properties, o.Depth = saved.Scope, saved.Properties, len(saved.Steps)
	o.Fixed = explore.Fixed{Requests: true, Early: true}
	if saved.Violation != nil {
		o.Properties = []string{saved.Violation.Property}
	}
	o.Progress = func(p explore.Progress) {
		if p.States > nearStates {
			cancel()
		}
	}
	if m.Hosts > explore.MaxHosts || saved.LeadIn != nil {
		t.Log("the saved run is too large for a search in its place")
	} else if r := check(ctx, t, m, o); r.Trace != nil {
		t.Fatalf("the run in %s no longer fits, but one like it goes wrong:\n%s%s", path, r, save(r.Trace))
	} else {
		t.Log(r)
	}
}

// load reads a trace, and builds the model to replay it on.
func load(p *model.Protocol, path string, options []Option) (*trace.File, *model.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	saved, err := trace.Read(file)
	if err != nil {
		return nil, nil, err
	}
	// No step of another protocol would fit, and the test would pass for nothing.
	if saved.Origin.Protocol != p.Name {
		return nil, nil, fmt.Errorf("it is a run of %q, not of %q", saved.Origin.Protocol, p.Name)
	}
	c := config{settings: model.Settings{}, reliable: saved.Origin.Layer != ""}
	maps.Copy(c.settings, saved.Origin.Settings)
	c.apply(options)
	m, err := c.build(p, saved.Origin.Hosts)
	return saved, m, err
}

// search returns only if it has a verdict.
func search(t testing.TB, p *model.Protocol, hosts int, options []Option) *verdict.Report {
	t.Helper()
	c := config{Options: explore.Defaults(), settings: model.Settings{}, timeout: timeLeft(t)}
	c.apply(options)
	m, err := c.build(p, hosts)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
	defer cancel()
	r := check(ctx, t, m, c.Options)
	if r.Verdict == explore.Incomplete {
		t.Fatal(r)
	}
	return r
}

// check fails the test on a bug in the model, or a step that never returns.
func check(ctx context.Context, t testing.TB, m *model.Model, o explore.Options) (r *verdict.Report) {
	t.Helper()
	err := watchdog.Run(ctx, o.Memory, func() (err error) {
		r, err = verdict.Check(ctx, m, o)
		return err
	})
	if stuck, ok := errors.AsType[*watchdog.StuckError](err); ok && stuck.Full && stuck.Function != "" {
		panic(stuck) // nothing else can stop that code from filling the machine's memory
	}
	if bug, ok := errors.AsType[*verdict.BugError](err); ok {
		t.Fatalf("%v\n%s", err, save(bug.Trace))
	} else if err != nil {
		t.Fatal(err)
	}
	return r
}

// timeLeft ends a search in time to say how far it came, before go test's own timeout panics.
func timeLeft(t testing.TB) time.Duration {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			return time.Until(deadline) / 20 * 19
		}
	}
	return math.MaxInt64
}

// save writes a trace to a file that outlives the test, and says how to use it.
func save(run *trace.Trace) string {
	if run == nil {
		return ""
	}
	file, err := os.CreateTemp("", "dqtest-*.json")
	if err == nil {
		err = errors.Join(run.WriteJSON(file), file.Close())
	}
	if err != nil {
		return fmt.Sprintf("\nThe run could not be saved: %v", err)
	}
	return fmt.Sprintf(`
To replay this run, in a program that calls cli.Main with the protocol:
  go run . check --replay %s
To keep it as a regression test, copy that file to testdata/ and call dqtest.Replay.`, shellescape.Quote(file.Name()))
}
