package examples_test

import (
	"slices"
	"strings"
	"testing"

	"dq/simulate"
)

func TestServicesHold(t *testing.T) {
	verify(t, map[string]claim{
		"the store, in one term":    {instance{"kv", 3, "terms=1"}, []option{anyNetwork}, "holds"},
		"the store, with a restart": {instance{"kv", 3, "ops=1"}, []option{restarts(1)}, "holds"},
		"abd":                       {instance{"abd", 3, ""}, []option{anyNetwork}, "holds"},
	})
}

func TestTheCheckerNamesTheAnswerThatNoOrderExplains(t *testing.T) {
	for in, want := range map[instance]string{
		{"kv", 3, "local_reads=true"}:  "the answer none to client3's get(key=0), which could only be 1",
		{"kv", 3, "sessions=false"}:    "the answer false to client3's cas(key=0, new=1, old=none), which could only be true",
		{"abd", 3, "write_back=false"}: "the answer none to reader3's get(), which could only be 1",
	} {
		if v := check(t, in.build(t), anyNetwork).Violation; v == nil || v.History == nil || !strings.HasSuffix(v.Text, want) {
			t.Errorf("%v: got %+v, want %s", in, v, want)
		}
	}
}

const endless = "ops=1e9 terms=1e9 "

// run returns the latencies of the answered operations, in order of length.
func run(t *testing.T, in instance, c simulate.Config) (latencies []int64, r *simulate.Result) {
	t.Helper()
	c.Cost = simulate.Steps
	c.ObserveOperation = func(op *simulate.Operation) {
		if op.End != simulate.None && !op.Abandoned {
			latencies = append(latencies, op.End-op.Call)
		}
	}
	r, err := simulate.Run(t.Context(), in.build(t), c)
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(latencies)
	return latencies, r
}

// A commit is four messages in a row: request, append, have and reply. Each takes a tick to send, and then the latency.
func TestCommitLatencyIsAsWorkedOutByHand(t *testing.T) {
	for _, latency := range []int64{1, 5, 12} {
		c := simulate.Defaults(20_000)
		c.Latency = latency
		all, _ := run(t, instance{"kv", 3, endless}, c)
		if want := 4 * (1 + latency); all[0] != want || all[len(all)/2] != want {
			t.Errorf("latency %d: the least is %d and the median %d, want %d", latency, all[0], all[len(all)/2], want)
		}
	}
}

func TestSimulatedHistoriesUnderFaults(t *testing.T) {
	cutOffLeader := simulate.Fault{Kind: simulate.Partition, Target: simulate.Target{Variable: "role", Value: "leader"}, Mean: 1500, Lasts: 600}
	restartAny := simulate.Fault{Kind: simulate.Restart, Target: simulate.Target{Any: true}, Mean: 1500, Lasts: 200}
	for in, linearizable := range map[instance]bool{
		{"kv", 3, endless + "clients=4"}:                 true,
		{"kv", 5, endless + "clients=4 keys=3"}:          true,
		{"kv", 3, endless + "clients=4 sessions=false"}:  false,
		{"abd", 3, "ops=1e9 readers=8"}:                  true,
		{"abd", 3, "ops=1e9 readers=8 write_back=false"}: false,
	} {
		c := simulate.Defaults(15_000)
		c.Gap, c.Loss, c.Jitter, c.Unordered, c.Faults = 150, 0.1, 20, true, []simulate.Fault{cutOffLeader, restartAny}
		if in.name == "abd" {
			c.Faults = c.Faults[1:]
		}
		answered, r := run(t, in, c)
		if (len(r.Failures) == 0) != linearizable || len(r.Undecided) > 0 || linearizable && len(answered) < 200 {
			t.Errorf("%v: %d answers, failures %+v, undecided %q", in, len(answered), r.Failures, r.Undecided)
		}
	}
}
