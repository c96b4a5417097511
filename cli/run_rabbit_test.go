//go:build long && unix

package cli

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dq/internal/testenv"
)

// makeRabbit runs make rabbit on a free port until the test ends, and returns the URL that it prints.
func makeRabbit(t *testing.T) string {
	cmd := exec.Command(testenv.Need(t, "make"), "-s", "-C", "..", "rabbit", "PORT=0")
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // make passes it on
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "export DQ_AMQP_URL="); ok {
			return url
		}
	}
	t.Fatal("make rabbit printed no URL")
	return ""
}

func TestRunOnRabbit(t *testing.T) {
	testenv.Need(t, "rabbitmq-server")
	if exec.Command(testenv.Need(t, "/usr/bin/python3"), "-c", "import pika").Run() != nil {
		testenv.Missing(t, "python3-pika")
	}
	url, dir := makeRabbit(t), t.TempDir()

	log := filepath.Join(dir, "a log")
	run := exec.Command("make", "-s", "-C", "..", "run", "CONF=examples/election.yml", "N=4", "LOGS="+log, "VERB=INFO")
	run.Env = append(os.Environ(), "DQ_AMQP_URL="+url)
	output, err := run.CombinedOutput()
	logged, _ := os.ReadFile(log)
	if err != nil || !strings.HasPrefix(string(output), "make run: over the RabbitMQ broker of DQ_AMQP_URL\nAt rest after 14 deliveries.") || !strings.Contains(string(logged), "connected to "+url) {
		t.Errorf("make run: %v\n%s\nlog:\n%s", err, output, logged)
	}

	scripts, _ := filepath.Glob("testdata/rabbit/*.txtar")
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		if err == nil {
			setup := "env DQ_AMQP_URL=" + url + " ADDRESS=" + strings.TrimPrefix(url, "amqp://") + "\n"
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), append([]byte(setup), script...), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, dir)
}
