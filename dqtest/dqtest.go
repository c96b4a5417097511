// Package dqtest checks a protocol in go test.
//
//	func TestLock(t *testing.T) {
//		dqtest.Check(t, Lock, 3)
//		dqtest.Violates(t, "deadlock", Lock, 2, dqtest.Lose(1))
//		dqtest.Replay(t, Lock, "testdata/collision.json")
//	}
//
// A search that stops early fails the test, and so does a fault in the model.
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
	"dq/internal/verdict"
	"dq/model"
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
// the test if they still lead to a violation or a fault. A step that no longer
// fits, as is usual after a fix, is logged. The trace sets the hosts, the scope and
// the parameters; of the options, only [Set] and [Reliable] apply.
func Replay(t testing.TB, p *model.Protocol, path string, options ...Option) {
	t.Helper()
	run, err := replay(p, path, options)
	_, misfit := errors.AsType[*trace.Misfit](err)
	switch {
	case err != nil && !misfit:
		t.Fatalf("cannot replay %s: %v", path, err)
	case run.Conclusion() != "":
		t.Fatalf("the run in %s still goes wrong:\n%s", path, run)
	case misfit:
		t.Logf("%s: %v", path, err)
	}
}

func replay(p *model.Protocol, path string, options []Option) (*trace.Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := trace.Read(file)
	if err != nil {
		return nil, err
	}
	// No step of another protocol would fit, and the test would pass for nothing.
	if saved.Origin.Protocol != p.Name {
		return nil, fmt.Errorf("it is a run of %q, not of %q", saved.Origin.Protocol, p.Name)
	}
	c := config{settings: model.Settings{}, reliable: saved.Origin.Layer != ""}
	maps.Copy(c.settings, saved.Origin.Settings)
	c.apply(options)
	m, err := c.build(p, saved.Origin.Hosts)
	if err != nil {
		return nil, err
	}
	return saved.Replay(m)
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
	r, err := verdict.Check(ctx, m, c.Options)
	if fault, ok := errors.AsType[*verdict.FaultError](err); ok {
		t.Fatalf("%v\n%s", err, save(fault.Trace))
	} else if err != nil {
		t.Fatal(err)
	} else if r.Verdict == explore.Incomplete {
		t.Fatal(r)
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
