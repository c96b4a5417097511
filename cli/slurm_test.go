//go:build long && linux

package cli

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"dq/internal/testenv"
)

// It has no authentication, so it listens on loopback only.
const slurmConfig = `ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={dir}
SlurmdSpoolDir={dir}
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
`

// startSlurm runs a cluster of one node until the test ends.
func startSlurm(t *testing.T) {
	testenv.Need(t, "sbatch")
	freePort := func() string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	dir := t.TempDir()
	config := strings.NewReplacer("{host}", host, "{controller}", freePort(), "{node}", freePort(), "{user}", me.Username, "{dir}", dir).Replace(slurmConfig)
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	if err := os.WriteFile(os.Getenv("SLURM_CONF"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"slurmctld", "slurmd"} {
		var log strings.Builder
		daemon := exec.CommandContext(t.Context(), testenv.Need(t, name), "-D", "-c")
		daemon.Dir, daemon.Stderr, daemon.WaitDelay = dir, &log, 10*time.Second
		daemon.Cancel = func() error { return daemon.Process.Signal(syscall.SIGTERM) }
		if err := daemon.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = daemon.Wait()
			if t.Failed() {
				t.Logf("%s:\n%s", name, &log)
			}
		})
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if state, _ := exec.Command("sinfo", "-ho", "%t").Output(); string(state) == "idle\n" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the node is %q, not idle", state)
		}
	}
}

func TestSlurmArray(t *testing.T) {
	startSlurm(t)
	runScripts(t, "testdata/slurm")
}
