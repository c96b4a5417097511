package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestMain lets the tests run this program as a user would.
func TestMain(m *testing.M) {
	if os.Getenv("ETCD_RAFT_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// run logs what a command prints, and returns it.
func run(t *testing.T, arguments string, wantExit int, wantTexts ...string) string {
	t.Helper()
	command := exec.Command(os.Args[0], strings.Fields(arguments)...)
	command.Env = append(os.Environ(), "ETCD_RAFT_MAIN=1")
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	t.Logf("with raft %s\n$ etcd-raft %s\n%s", version, arguments, output)
	if exit := command.ProcessState.ExitCode(); exit != wantExit {
		t.Fatalf("exit status %d, want %d\n%s", exit, wantExit, &problems)
	}
	for _, want := range wantTexts {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
	return string(output)
}

func TestAVoteMustBeDurable(t *testing.T) {
	const election = "check 3 --network any --restart 1 --set terms=1 --set reads=0"
	run(t, election, 0, "Holds", "symmetry")
	run(t, election+" --set forget-vote=true", 1, "Violated: one-leader-per-term, in 8 steps", "{Type: MsgVote, To: 3, From: 2, Term: 1}")
}

const writing = " --set terms=1e6 --set reads=0 --set writes=1e9 --set patience=500 --json"

type writes struct {
	Operations struct {
		Write struct {
			Latency, Outage struct{ P50, P99 float64 }
			Abandoned       float64
		}
	}
}

func simulate(t *testing.T, arguments string) (w writes) {
	t.Helper()
	if err := json.Unmarshal([]byte(run(t, arguments+writing, 0)), &w); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestCommitLatency(t *testing.T) {
	// A write takes two hops of 100 ticks at the leader, and four at a follower, as most are.
	write := simulate(t, "sim 3 1e6 --gap 1e4 --latency 100").Operations.Write
	if write.Latency.P50 < 400 || write.Latency.P99 > 430 || write.Abandoned > 0 {
		t.Errorf("got %+v", write)
	}
}

func TestFailoverUnderLoss(t *testing.T) {
	// The first of two followers stands 1,000 to 2,000 ticks after the last heartbeat, and a client may then wait 500.
	write := simulate(t, "sim 3 2e4 --gap 200 --loss 1% --crash role=leader@1e4 --runs 100").Operations.Write
	if write.Outage.P50 < 1000 || write.Outage.P50 > 2000 {
		t.Errorf("got %+v", write)
	}
}
