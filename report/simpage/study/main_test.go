//go:build long

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestReportIsUpToDate(t *testing.T) {
	program, folder := filepath.Join(t.TempDir(), "dq-sim"), t.TempDir()
	if output, err := exec.Command("go", "build", "-o", program, "dq/cmd/dq-sim").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := write(program, folder); err != nil {
		t.Fatal(err)
	}
	figure := filepath.Join(t.TempDir(), "figure.svg")
	if err := exec.Command(program, "10..12", "1e7", "--chart", "backlog", "--report", figure).Run(); err != nil {
		t.Fatal(err)
	}
	direct, _ := os.ReadFile(figure)
	if drawn, err := fs.ReadFile(os.DirFS(folder), "figures/beeper-backlog.svg"); err != nil || string(drawn) != string(direct) {
		t.Errorf("a figure is not what its one command writes (%v)", err)
	}
	// The last digits of the figures' coordinates depend on the processor, so only the text is compared.
	fresh, _ := fs.ReadFile(os.DirFS(folder), "report.md")
	if saved, err := os.ReadFile("../../../docs/report.md"); err != nil || string(saved) != string(fresh) {
		t.Errorf("docs/report.md is out of date (%v); run make report", err)
	}
}
