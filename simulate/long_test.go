//go:build long

package simulate_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"dq/internal/testenv"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/reliable"
	"dq/simulate"
)

func TestKnownMeansOverTheirWholeLength(t *testing.T) { checkMeans(t, 1e8, 0.01) }

func TestAgreesWithTheTickLoopInC(t *testing.T) {
	dir := t.TempDir()
	tickloop, file := filepath.Join(dir, "tickloop"), filepath.Join(dir, "events.csv")
	if out, err := exec.Command(testenv.Need(t, "cc"), "-O1", "-o", tickloop, "../bench/baselines/tickloop.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		hosts, c := 2+r.IntN(1+r.IntN(100)), simulate.Defaults(500+r.Int64N(30_000))
		events, gap := "tick,host\n", 2+r.Int64N(400)
		for tick := r.Int64N(gap); tick < c.Ticks; tick += r.Int64N(gap) {
			events += fmt.Sprintf("%d,%d\n", tick, r.IntN(hosts))
		}
		if err := os.WriteFile(file, []byte(events), 0o600); err != nil {
			t.Fatal(err)
		}
		want, err := exec.Command(tickloop, strconv.Itoa(hosts), fmt.Sprint(c.Ticks), file).Output()
		if err != nil {
			t.Fatal(err)
		}
		if c.Script, err = simulate.ReadScript(strings.NewReader(events)); err != nil {
			t.Fatal(err)
		}
		c.RunOn = false
		_, samples := run(t, build(t, lamport.Protocol, hosts), c)
		got := "host,event,transmit\n"
		for _, s := range samples {
			got += fmt.Sprintf("%d,%d,%d\n", s.Host, s.Event, s.Transmit)
		}
		if got != string(want) {
			t.Fatalf("seed %d:\n%s\nwant\n%s", seed, got, want)
		}
	}
}

func TestEveryCorrectProtocolSurvives(t *testing.T) {
	for _, p := range simulate.Locks {
		for _, hosts := range []int{4, 12, 40} {
			plain := build(t, p, hosts)
			layered, err := reliable.Wrap(plain)
			if err != nil {
				t.Fatal(err)
			}
			for loss, m := range map[float64]*model.Model{0: plain, 0.05: layered} {
				c := simulate.Defaults(1e7)
				c.Loss = loss
				r, samples := run(t, m, c)
				if lost := float64(r.Lost) / float64(r.Messages); r.Failures != nil || lost < 0.9*loss || lost > 1.1*loss || samples[len(samples)-1].Transmit < 0.99e7 {
					t.Errorf("%s, N=%d, loss %v: %d entries, %v of the messages lost, failures %+v", p.Name, hosts, loss, r.Entries, lost, r.Failures)
				}
			}
		}
	}
}
