package cli

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestTheMemoryBudgetHolds(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector has memory of its own")
	}
	const budget = 200 << 20
	for _, line := range []string{"misleading check 2 -p hog", "misleading sim 2 1000 -p hog", "dq-check 256"} {
		args := append(strings.Fields(line), "--memory", "200MiB", "--timeout", "1m")
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "the memory budget") {
			t.Errorf("%s: %v\n%s", line, cmd.ProcessState, output)
		}
		// A step cannot be stopped, only seen to run over, and the peak counts the program's own code.
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
		t.Logf("%s: %d MiB", line, peak>>20)
		if peak > budget*5/4 {
			t.Errorf("%s used %d MiB", line, peak>>20)
		}
	}
}
