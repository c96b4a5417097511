package smt

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// An Answer is a definite reply to check-sat.
type Answer string

// The answers.
const (
	Sat   Answer = "sat"
	Unsat Answer = "unsat"
)

// A Solver is a Z3 program.
type Solver struct {
	Path    string
	Timeout time.Duration // for each script
}

// Expect runs a script, and fails unless the solver prints that answer and nothing
// else. Z3 goes on after a command that it cannot read, so its last line is not enough.
func (s Solver) Expect(ctx context.Context, script string, want Answer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("no answer within %v", s.Timeout))
	defer cancel()
	// -T ends the solver even if this process is killed first.
	z3 := exec.CommandContext(ctx, s.Path, "-smt2", "-in", fmt.Sprintf("-T:%.0f", s.Timeout.Seconds()+2))
	z3.Stdin = strings.NewReader(script)
	output, err := z3.CombinedOutput()
	got := strings.TrimSpace(string(output))
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%s: %w %s", s.Path, err, got)
	case got != string(want):
		return fmt.Errorf("the answer is %q, not %s", got, want)
	}
	return nil
}
