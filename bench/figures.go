package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

const mib = 1 << 20

// A sample is what one run of a job took and did.
type sample struct {
	seconds, cpu float64
	bytes        float64 // of memory, at the peak
	work         float64 // in the case's own unit; 1 unless the job measures it
}

func (s sample) rate() float64 { return s.work / s.seconds }

func (s sample) String() string {
	return fmt.Sprintf("%8.3f s %8.3f s CPU %6.0f MiB", s.seconds, s.cpu, s.bytes/mib)
}

// median is the run with the median rate, and the median of the peaks of memory.
func median(samples []sample) sample {
	by := func(figure func(sample) float64) sample {
		sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(figure(a), figure(b)) })
		return sorted[(len(sorted)-1)/2]
	}
	s := by(sample.rate)
	s.bytes = by(func(s sample) float64 { return s.bytes }).bytes
	return s
}

// A target is a figure, with the worst value that will do and the value aimed for. Either may be 0, for none.
type target struct {
	unit        string
	floor, goal float64
	lessIsGood  bool
	figure      func(ours, peer sample) float64
}

// timesAsFast compares the work done per second with the peer's.
func timesAsFast(floor, goal float64) target {
	return target{"times as fast", floor, goal, false, func(ours, peer sample) float64 { return ours.rate() / peer.rate() }}
}

// shareOfPeer is our time as a fraction of the peer's, whatever work each does.
func shareOfPeer(floor, goal float64) target {
	return target{"of the peer's time", floor, goal, true, func(ours, peer sample) float64 { return ours.seconds / peer.seconds }}
}

// timesAsSmall compares the peaks of memory.
func timesAsSmall(floor, goal float64) target {
	return target{"times as small", floor, goal, false, func(ours, peer sample) float64 { return peer.bytes / ours.bytes }}
}

// perSecond is the work done per second, in a unit such as "messages".
func perSecond(unit string, floor, goal float64) target {
	return target{unit + " per second", floor, goal, false, func(ours, _ sample) float64 { return ours.rate() }}
}

// bytesEach is the peak of memory for each unit of work, such as "state".
func bytesEach(unit string, floor, goal float64) target {
	return target{"bytes per " + unit, floor, goal, true, func(ours, _ sample) float64 { return ours.bytes / ours.work }}
}

func withinSeconds(floor, goal float64) target {
	return target{"seconds", floor, goal, true, func(ours, _ sample) float64 { return ours.seconds }}
}

func withinMiB(floor, goal float64) target {
	return target{"MiB", floor, goal, true, func(ours, _ sample) float64 { return ours.bytes / mib }}
}

// judge puts the figure into words, and reports whether it meets the floor.
func (t target) judge(ours, peer sample) (line string, met bool) {
	value := t.figure(ours, peer)
	meets := func(bar float64) bool {
		return bar == 0 || !math.IsInf(value, 0) && (t.lessIsGood && value <= bar || !t.lessIsGood && value >= bar)
	}
	line = number(value) + " " + t.unit
	for i, bar := range []float64{t.floor, t.goal} {
		if bar != 0 {
			outcome := map[bool]string{true: "met", false: "missed"}[meets(bar)]
			line += fmt.Sprintf("; %s %s %s", []string{"floor", "goal"}[i], number(bar), outcome)
		}
	}
	return line, meets(t.floor)
}

func number(x float64) string {
	if x >= 100 {
		return humanize.Commaf(math.Round(x))
	}
	return fmt.Sprintf("%.3g", x)
}
