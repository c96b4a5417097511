//go:build long && unix

package runcmd

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dq/internal/engine"
	"dq/internal/testenv"
	"dq/live/rabbit"
	"dq/live/replay"
	"dq/spec"
	"dq/trace"
)

// asCommand, in the environment, makes the tests' program dq-run.
const asCommand = "DQ_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		Main()
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A victim is one process of a run, which is killed and started again.
type victim struct {
	t    *testing.T
	dir  string
	args []string
	cmd  *exec.Cmd
}

func (v *victim) start() {
	log, err := os.Create(filepath.Join(v.dir, "log"))
	check(v.t, err)
	defer log.Close()
	v.cmd = exec.CommandContext(v.t.Context(), os.Args[0], v.args...)
	v.cmd.Env, v.cmd.Stderr = append(os.Environ(), asCommand+"=1"), log
	check(v.t, v.cmd.Start())
}

func (v *victim) log() []byte {
	log, err := os.ReadFile(filepath.Join(v.dir, "log"))
	check(v.t, err)
	return log
}

func (v *victim) awaitConnection() {
	for began := time.Now(); !bytes.Contains(v.log(), []byte("connected to")); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			v.t.Fatalf("%v has not connected:\n%s", v.args, v.log())
		}
	}
}

// end sends a signal, and checks that nothing else has ended the process.
func (v *victim) end(signal os.Signal, wantCode int) {
	check(v.t, v.cmd.Process.Signal(signal))
	_ = v.cmd.Wait() // the code tells
	if code := v.cmd.ProcessState.ExitCode(); code != wantCode {
		log := v.log()
		v.t.Fatalf("%v ended with the code %d:\n%s", v.args, code, log[max(len(log)-2000, 0):])
	}
}

// killAtRandom runs each node in a process of its own, kills those 100 times, and returns the replay of the run.
func killAtRandom(t *testing.T, url, file string, nodes []string, args ...string) *trace.Trace {
	const kills, killedBySignal, interrupted = 100, -1, 3
	var victims []*victim
	for _, node := range nodes {
		v := &victim{t: t, dir: t.TempDir()}
		v.args = append([]string{
			file, "--amqp", url, "--run", filepath.Base(file), "--node", node,
			"--state", filepath.Join(v.dir, "state"), "--trace", filepath.Join(v.dir, "trace.json"),
		}, args...)
		v.start()
		victims = append(victims, v)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range kills {
		v := victims[random.IntN(len(victims))]
		if i%5 != 0 { // the rest may strike while it starts
			v.awaitConnection()
		}
		time.Sleep(time.Duration(random.IntN(120)) * time.Millisecond)
		v.end(os.Kill, killedBySignal)
		v.start()
	}
	for _, v := range victims {
		v.awaitConnection()
	}
	time.Sleep(time.Second)
	var files []*trace.File
	for _, v := range victims {
		v.end(os.Interrupt, interrupted)
		text, err := os.ReadFile(filepath.Join(v.dir, "trace.json"))
		check(t, err)
		part, err := trace.Read(bytes.NewReader(text))
		check(t, err)
		files = append(files, part)
	}
	origin := files[0].Origin
	protocol, err := spec.Load(file, []byte(origin.Spec))
	check(t, err)
	m, err := protocol.New(origin.Hosts, origin.Settings)
	check(t, err)
	replayed, err := replay.Check(m, files, nil)
	check(t, err)
	if replayed.Violation != nil || replayed.Fault != "" {
		t.Fatalf("the replay has the violation %+v and the fault %q", replayed.Violation, replayed.Fault)
	}
	if restarts := replayed.Scope.Restart; restarts < kills/2 || restarts > kills {
		t.Errorf("the replay has %d restarts, for %d kills", restarts, kills)
	}
	t.Logf("%d restarts in %d steps", replayed.Scope.Restart, len(replayed.Steps))
	return replayed
}

// changesAfterRestart counts the steps whose changes, as printed, have some text, from the run's tenth restart on.
func changesAfterRestart(run *trace.Trace, text string) (changes int) {
	restarts := 0
	for _, s := range run.Steps {
		if s.Kind == engine.UpMove {
			restarts++
		}
		if restarts >= 10 && s.Kind != engine.DownMove && strings.Contains(fmt.Sprint(s.Changes), text) {
			changes++
		}
	}
	return changes
}

func TestKilledProcessesRejoin(t *testing.T) {
	broker, err := rabbit.Start(t.Context(), 0)
	if errors.Is(err, rabbit.ErrNotInstalled) {
		testenv.Missing(t, "rabbitmq-server")
	}
	check(t, err)
	defer broker.Stop()

	t.Run("raft", func(t *testing.T) {
		servers := []string{"server0", "server1", "server2"}
		run := killAtRandom(t, broker.URL(), "../../examples/raft.yml", servers, "3", "--set", "terms=1e9", "--set", "entries=20", "--set", "patience=40")
		if terms, leaders := changesAfterRestart(run, "{term "), changesAfterRestart(run, `"leader"}`); terms < 10 || leaders == 0 {
			t.Errorf("a term changed only %d times, and %d leaders were elected", terms, leaders)
		}
	})
	// Its property is false as soon as one message is lost, repeated or out of order.
	t.Run("ring", func(t *testing.T) {
		run := killAtRandom(t, broker.URL(), "testdata/counting-ring.yml", []string{"peer0", "peer1", "peer2"})
		if n := changesAfterRestart(run, "{received "); n < 200 {
			t.Errorf("only %d messages got through", n)
		}
	})
}
