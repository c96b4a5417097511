//go:build long

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"dq/model"
	"dq/trace"
)

// stale says how a folder differs from a fresh table. A stored counterexample may be
// another than the checker now finds, if it is in the same scope, as short, and still true.
func (c checker) stale(t *table, dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, tableFile))
	if err != nil {
		return err
	} else if string(text) != t.text {
		return fmt.Errorf("the table differs:\n%s", diff.Diff("stored", text, "fresh", []byte(t.text)))
	}
	dir = filepath.Join(dir, counterexamples)
	var problems []error
	for _, name := range t.unlinked(dir) {
		problems = append(problems, fmt.Errorf("nothing links to %s", name))
	}
	for name, fresh := range t.violations {
		if err := c.stillShows(filepath.Join(dir, name), fresh); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(problems...)
}

func (c checker) stillShows(name string, fresh result) error {
	stored, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	old, err1 := trace.Read(bytes.NewReader(stored))
	now, err2 := trace.Read(bytes.NewReader(fresh.counterexample))
	replayed, err3 := c.run("--replay", name)
	switch err := errors.Join(err1, err2, err3); {
	case err != nil:
		return err
	case !reflect.DeepEqual(old.Origin, now.Origin) || !reflect.DeepEqual(old.Scope, now.Scope):
		return errors.New("it is of another scope")
	case replayed.Misfit != nil:
		return fmt.Errorf("it no longer fits: %w", replayed.Misfit)
	case replayed.Property != fresh.Property:
		return fmt.Errorf("it does not violate %s", fresh.Property)
	case fresh.Property != model.Starvation && len(replayed.Trace) != len(fresh.Trace):
		return errors.New("it is not a shortest run")
	}
	return nil
}

func TestResults(t *testing.T) {
	must := func(t *testing.T, err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	c, err := newChecker(t.Context(), t.TempDir())
	must(t, err)

	t.Run("are current", func(t *testing.T) {
		fresh, err := c.table(sections)
		must(t, err)
		if err := c.stale(fresh, ".."); err != nil {
			t.Errorf("run `make results`: %v", err)
		}
	})

	small, err := c.table([]section{{"lamport", lockProperties, []string{"2 --requests 1", "2 --requests 1 --network unordered"}}})
	must(t, err)
	const collision = counterexamples + "/lamport-2-requests-1-network-unordered-mutual-exclusion.json"
	for name, edit := range map[string]struct{ from, to, old, new, want string }{
		"a count":      {tableFile, tableFile, "160 states", "161 states", "the table differs"},
		"a scope":      {collision, collision, `"lose":0`, `"lose":1`, "another scope"},
		"a step":       {collision, collision, `"message":"request(0)"`, `"message":"request(7)"`, "no longer fits"},
		"a stray file": {collision, counterexamples + "/old.json", "", "", "nothing links to"},
	} {
		t.Run("are stale after a change to "+name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, small.write(dir))
			text, err := os.ReadFile(filepath.Join(dir, edit.from))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(dir, edit.to), bytes.Replace(text, []byte(edit.old), []byte(edit.new), 1), 0o600))
			if err := c.stale(small, dir); err == nil || !strings.Contains(err.Error(), edit.want) {
				t.Errorf("got %v, want %q", err, edit.want)
			}
			must(t, small.write(dir))
			must(t, c.stale(small, dir))
		})
	}
}
