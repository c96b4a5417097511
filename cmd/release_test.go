//go:build long

package cmd

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"dq/internal/testenv"
)

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Need(t, program), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func TestTheCommandsRunWithoutTheCheckout(t *testing.T) {
	checkout, elsewhere := filepath.Join(t.TempDir(), "dq"), filepath.Join(t.TempDir(), "with space")
	run(t, ".", "git", "clone", "--quiet", "..", checkout)
	run(t, checkout, "make", "clean", "go", "dist", "install", "PREFIX="+elsewhere)
	run(t, checkout, filepath.Join(checkout, "dq-check"), "2")
	release := "dq-" + runtime.GOOS + "-" + runtime.GOARCH
	run(t, elsewhere, "tar", "-xzf", filepath.Join(checkout, "dist", release+".tar.gz"))
	run(t, checkout, "make", "clean")
	if left := run(t, checkout, "git", "status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("make clean leaves:\n%s", left)
	}
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}

	for _, folder := range []string{"bin", release} {
		for line, want := range map[string]string{
			"dq-check 2 --reduce=false --report check.html": "160 states",
			"dq-sim 2..3 1e5 --json --report sim.html":      `"hosts":3`,
			"dq-run 2 --requests 1 --json":                  `"deliveries":6`,
		} {
			args := strings.Fields(line)
			program := filepath.Join(elsewhere, folder, args[0])
			if output := run(t, elsewhere, program, args[1:]...); !strings.Contains(output, want) {
				t.Errorf("%s/%s prints no %s:\n%s", folder, line, want, output)
			}
			if binary, err := elf.Open(program); err == nil {
				if libraries, _ := binary.ImportedLibraries(); len(libraries) > 0 {
					t.Errorf("%s needs %v", program, libraries)
				}
				binary.Close()
			}
		}
	}
}
