// Results writes proofs/results.md and its counterexamples. Run it from the root of the checkout.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/words"
)

const (
	tableFile       = "results.md"
	counterexamples = "counterexamples"
)

const preface = "# Checked results\n\n" +
	"`make results` writes this file, and CI fails if it is stale.\n\n" +
	"Each cell is the verdict of `dq-check -p PROTOCOL SCOPE --reduce=false --check PROPERTY`. A scope begins with the\n" +
	"number of hosts. Unless it says otherwise, channels are FIFO, nothing fails, and the wait loop is one step.\n" +
	"A fault's number is its budget for the whole run.\n\n" +
	"\"Holds\" means that every state in that scope was seen, and says nothing of a larger one: [README.md](README.md)\n" +
	"has what is proved for every N. A violation links to its run, which `dq-check --replay FILE` prints.\n" +
	"\nStarvation needs an endless run, so it may hold where there is a deadlock. Only `--requests unlimited` shows whether\n" +
	"the requests of others can starve a host. It is used for `raymond` and `central`. In the other locks, and under\n" +
	"`--reliable`, a counter grows with each request, so that graph has no end and the question is left open.\n"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := regenerate(ctx, "proofs")
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "results:", err)
		os.Exit(1)
	}
}

func regenerate(ctx context.Context, dir string) error {
	scratch, err := os.MkdirTemp("", "dq-results")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	c, err := newChecker(ctx, scratch)
	if err != nil {
		return err
	}
	t, err := c.table(sections)
	if err != nil {
		return err
	}
	return t.write(dir)
}

// A table is the text of results.md, and the violations that it links to, by file name.
type table struct {
	text       string
	violations map[string]result
}

func (c checker) table(sections []section) (*table, error) {
	t := &table{preface, map[string]result{}}
	for _, s := range sections {
		columns := s.properties
		if len(columns) == 0 {
			columns = []string{"all its properties"}
		}
		t.text += fmt.Sprintf("\n## %s\n\n| Scope | %s |\n|---|%s\n", s.protocol, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
		for _, scope := range s.scopes {
			results, err := c.row("-p "+s.protocol+" "+scope, s.properties)
			if err != nil {
				return nil, err
			}
			t.text += fmt.Sprintf("| `%s` |", scope)
			for _, r := range results {
				t.text += " " + t.cell(s, scope, r) + " |"
			}
			t.text += "\n"
		}
	}
	return t, nil
}

func (t *table) cell(s section, scope string, r result) string {
	if r.Verdict != explore.Violated {
		return fmt.Sprintf("%s, %s", r.Verdict, words.Count(r.States, "state"))
	}
	name, text := fileName(s.protocol, scope, r.Property), "violated"
	t.violations[name] = r
	if len(s.properties) == 0 {
		text = r.Property + " " + text
	}
	// A starving run's loop need not be shortest, so its length is no fact about the protocol.
	if r.Property != engine.Starvation {
		text += " in " + words.Count(len(r.Trace), "step")
	}
	return fmt.Sprintf("[%s](%s)", text, path.Join(counterexamples, name))
}

func (t *table) write(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, tableFile), []byte(t.text), 0o666); err != nil {
		return err
	}
	dir = filepath.Join(dir, counterexamples)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, r := range t.violations {
		if err := os.WriteFile(filepath.Join(dir, name), r.counterexample, 0o666); err != nil {
			return err
		}
	}
	for _, name := range t.unlinked(dir) {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// unlinked lists the counterexamples in a folder that the table does not link to.
func (t *table) unlinked(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read shows when its files are needed
	for _, entry := range entries {
		if _, linked := t.violations[entry.Name()]; !linked && filepath.Ext(entry.Name()) == ".json" {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}
