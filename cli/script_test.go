package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// programs are those that a script can run.
var programs = map[string]func(){
	"dq-check": func() { Check() },
	"dq-sim":   func() { Sim() },
	"dq-run":   func() { Run() },
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

// runScripts runs each .txtar file of a folder. $ROOT is the repository, $EXAMPLES
// its examples, $CASES the models that once misled a command, and
// `exits CODE PROGRAM ARGS...` is exec with an exact exit code.
func runScripts(t *testing.T, dir string) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           dir,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("EXAMPLES", filepath.Join(root, "examples"))
			env.Setenv("CASES", filepath.Join(root, "cli", "testdata", "cases"))
			env.Setenv("CI", os.Getenv("CI"))
			env.Setenv("SLURM_CONF", os.Getenv("SLURM_CONF"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}
