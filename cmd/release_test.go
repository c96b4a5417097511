//go:build long

package cmd

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestTheCommandsRunWithoutTheCheckout(t *testing.T) {
	checkout, elsewhere := filepath.Join(t.TempDir(), "dq"), filepath.Join(t.TempDir(), "with space")
	run(t, ".", "git", "clone", "--quiet", "..", checkout)
	// GOFLAGS may have turned off the recording of the commit, which --version prints.
	run(t, checkout, "env", "GOFLAGS=-buildvcs=true", "make", "clean", "go", "dist", "install", "PREFIX="+elsewhere)
	run(t, checkout, filepath.Join(checkout, "dq-check"), "2")
	release := "dq-" + runtime.GOOS + "-" + runtime.GOARCH
	run(t, elsewhere, "tar", "-xzf", filepath.Join(checkout, "dist", release+".tar.gz"))
	if info, err := os.Stat(filepath.Join(checkout, "dq-check")); err != nil {
		t.Error(err)
	} else if info.Size() >= 15e6 {
		t.Errorf("dq-check has %d bytes, and should be under 15 MB", info.Size())
	}
	if said := run(t, checkout, "env", "DQ_AMQP_URL=", "make", "-s", "run", "CONF=examples/pingpong.yml"); !strings.Contains(said, "with no broker") {
		t.Errorf("make run says:\n%s", said)
	}
	run(t, checkout, "make", "clean")
	if left := run(t, checkout, "git", "status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("make clean leaves:\n%s", left)
	}
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}

	archive := filepath.Join(elsewhere, release)
	run(t, archive, "go", "test", "./cmd/doctest", "-run", "TestLinksResolve")
	notices, err := os.ReadFile(filepath.Join(archive, "NOTICES.txt"))
	if err != nil {
		t.Error(err)
	}
	wanted := []string{"==== Go: LICENSE", "SIL OPEN FONT LICENSE", "The FreeType Project LICENSE"}
	for _, command := range []string{"dq-check", "dq-sim", "dq-run"} {
		info, err := buildinfo.ReadFile(filepath.Join(archive, command))
		if err != nil {
			t.Fatal(err)
		}
		for _, module := range info.Deps {
			wanted = append(wanted, "==== "+module.Path+" "+module.Version)
		}
	}
	for _, want := range wanted {
		if !strings.Contains(string(notices), want) {
			t.Errorf("the notices lack %q", want)
		}
	}

	for _, folder := range []string{"bin", release} {
		for line, want := range map[string]string{
			"dq-check 2 --reduce=false --report check.html": "160 states",
			"dq-sim 2..3 1e5 --json --report sim.html":      `"hosts":3`,
			"dq-check --version":                            "dq-check v",
			"dq-run --example pingpong":                     "ping",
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

// The first release's tutorial is kept as it was, since users' programs were written from it.
func TestTheReleasedTutorialStillCompiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/released")); err != nil {
		t.Fatal(err)
	}
	makeModule(t, dir)
	run(t, dir, "go", "vet")
	run(t, dir, "go", "test", "-run", "TestKnockNeedsEveryMessage")
}

func TestAModuleThatOnlyTestsRequiresLittle(t *testing.T) {
	dir := t.TempDir()
	source := "package mine\nimport (\n_ \"dq/dqtest\"\n_ \"dq/model\"\n)\n"
	if err := os.WriteFile(filepath.Join(dir, "mine.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	makeModule(t, dir)
	required := run(t, dir, "go", "mod", "edit", "-print")
	if regexp.MustCompile(drawing + "|" + broker).MatchString(required) {
		t.Errorf("its go.mod is:\n%s", required)
	}
}

// makeModule makes a folder a user's module, on this checkout of dq.
func makeModule(t *testing.T, dir string) {
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	run(t, dir, "go", "mod", "init", "mine")
	run(t, dir, "go", "mod", "edit", "-replace", "dq="+checkout)
	run(t, dir, "go", "mod", "tidy")
}
