package sweep_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"dq/protocols/lamport"
	"dq/report/simpage"
	"dq/simulate"
	"dq/simulate/sweep"
)

func shareOf(t testing.TB, plan sweep.Plan, shard, shards int) []byte {
	t.Helper()
	plan.Shard, plan.Shards = shard, shards
	share := sweep.Share{Shard: shard, Shards: shards, Points: len(plan.Points), Outcomes: map[int]*sweep.Outcome{}}
	var mutex sync.Mutex
	var text bytes.Buffer
	err := plan.Run(t.Context(), func(point int, o *sweep.Outcome) {
		mutex.Lock()
		defer mutex.Unlock()
		share.Outcomes[point] = o
	})
	if err == nil {
		err = share.Write(&text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestSharesMergeToTheRowsOfOneMachine(t *testing.T) {
	precise, capacity := mixed(), mixed()
	precise.Precision, capacity.Capacity, capacity.Runs = 0.02, true, 1
	for name, plan := range map[string]sweep.Plan{"runs": mixed(), "precision": precise, "capacity": capacity} {
		want := asJSON(t, rowsOf(t, plan))
		for _, shards := range []int{2, 17} {
			var merger sweep.Merger
			for shard := shards - 1; shard >= 0; shard-- {
				if err := merger.Read(fmt.Sprint(shard), bytes.NewReader(shareOf(t, plan, shard, shards))); err != nil {
					t.Fatal(err)
				}
			}
			rows, _, err := merger.Rows()
			if got := asJSON(t, rows); err != nil || got != want {
				t.Errorf("%s in %d shares: got %v\n%s\nwant\n%s", name, shards, err, got, want)
			}
		}
	}
}

func smallShare(t testing.TB) []byte {
	return shareOf(t, seeds(1, point(lamport.Protocol, 2, simulate.Defaults(2000))), 0, 1)
}

func TestEveryTruncationAndChangedDigitIsRefused(t *testing.T) {
	share := bytes.TrimSpace(smallShare(t))
	for i, b := range share {
		if err := new(sweep.Merger).Read("cut", bytes.NewReader(share[:i])); err == nil || i > 0 && !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("cut at %d: got %v", i, err)
		}
		if b >= '0' && b <= '9' {
			changed := bytes.Clone(share)
			changed[i] ^= 1
			if new(sweep.Merger).Read("changed", bytes.NewReader(changed)) == nil {
				t.Fatalf("a change after %s was not noticed", share[:i])
			}
		}
	}
}

// FuzzMerge signs what it can, so as to get past the checksum.
func FuzzMerge(f *testing.F) {
	f.Add(smallShare(f))
	f.Add(shareOf(f, sweep.Plan{Points: mixed().Points[2:], Capacity: true}, 0, 1))
	f.Fuzz(func(t *testing.T, text []byte) {
		var share sweep.Share
		if len(text) < 1<<16 && json.Unmarshal(text, &share) == nil {
			var signed bytes.Buffer
			if err := share.Write(&signed); err != nil {
				t.Fatal(err)
			}
			text = signed.Bytes()
		}
		var merger sweep.Merger
		if merger.Read("share", bytes.NewReader(text)) != nil {
			return
		}
		if rows, command, err := merger.Rows(); err == nil {
			asJSON(t, rows)
			if err := (&simpage.Report{Command: command, Rows: rows}).Write(io.Discard, ".html"); err != nil {
				t.Fatal(err)
			}
		}
	})
}
