package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"dq/explore"
	"dq/trace"
)

// A checker runs dq-check, so that each result is that of a command which a reader can repeat.
type checker struct {
	ctx     context.Context
	program string
	scratch string
}

// newChecker builds dq-check in a folder.
func newChecker(ctx context.Context, scratch string) (checker, error) {
	c := checker{ctx, filepath.Join(scratch, "dq-check.exe"), scratch}
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", c.program, "dq/cmd/dq-check").CombinedOutput(); err != nil {
		return c, fmt.Errorf("building dq-check: %w\n%s", err, output)
	}
	return c, nil
}

// A result is what the table needs of dq-check --json.
type result struct {
	Verdict  explore.Verdict
	States   int64
	Property string
	Trace    []json.RawMessage
	Misfit   *trace.Misfit

	counterexample []byte
}

func (c checker) run(args ...string) (r result, err error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(c.ctx, c.program, append(args, "--json")...)
	command.Stderr = &stderr
	output, err := command.Output()
	if json.Unmarshal(output, &r) != nil || r.Verdict == explore.Incomplete {
		return r, fmt.Errorf("dq-check %s gave no verdict: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return r, nil // a violation's exit code is no failure here
}

// check searches the plain graph, whose size no change to the checker can alter.
func (c checker) check(args, property string) (result, error) {
	saved := filepath.Join(c.scratch, "trace.json")
	if err := os.RemoveAll(saved); err != nil {
		return result{}, err
	}
	all := append(strings.Fields(args), "--reduce=false", "--timeout", "5m", "--trace", saved)
	if property != "" {
		all = append(all, "--check", property)
	}
	r, err := c.run(all...)
	if err == nil && r.Verdict == explore.Violated {
		r.counterexample, err = os.ReadFile(saved)
	}
	return r, err
}

// row returns a result for each property. A search stops at its first violation, so
// only if there is one do the properties need a search each.
func (c checker) row(args string, properties []string) ([]result, error) {
	first, err := c.check(args, strings.Join(properties, ","))
	if len(properties) == 0 {
		return []result{first}, err
	}
	results := make([]result, len(properties))
	for i := 0; i < len(properties) && err == nil; i++ {
		results[i] = first
		if first.Verdict != explore.Holds && first.Property != properties[i] {
			results[i], err = c.check(args, properties[i])
		}
	}
	return results, err
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

func fileName(parts ...string) string {
	return strings.Trim(punctuation.ReplaceAllString(strings.Join(parts, " "), "-"), "-") + ".json"
}
