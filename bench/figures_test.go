package main

import "testing"

func TestMedianIgnoresOutliers(t *testing.T) {
	got := median([]sample{{seconds: 9, work: 1, bytes: 2}, {seconds: 1, work: 1, bytes: 1}, {seconds: 2, work: 1, bytes: 70}})
	if got.seconds != 2 || got.bytes != 2 {
		t.Errorf("the median is %+v", got)
	}
}

func TestTargetsJudgeTheRightWayRound(t *testing.T) {
	ours, peer := sample{seconds: 2, work: 4000, bytes: 100 * mib}, sample{seconds: 4, work: 2000, bytes: 250 * mib}
	for _, c := range []struct {
		target target
		line   string
		met    bool
	}{
		{timesAsFast(3, 6), "4 times as fast; floor 3 met; goal 6 missed", true},
		{timesAsSmall(3, 0), "2.5 times as small; floor 3 missed", false},
		{perSecond("messages", 1e3, 0), "2,000 messages per second; floor 1,000 met", true},
		{withinSeconds(1, 0), "2 seconds; floor 1 missed", false},
		{withinMiB(512, 0), "100 MiB; floor 512 met", true},
	} {
		if line, met := c.target.judge(ours, peer); line != c.line || met != c.met {
			t.Errorf("got %q, %v; want %q, %v", line, met, c.line, c.met)
		}
	}
}
