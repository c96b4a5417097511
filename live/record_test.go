//go:build long

package live_test

import (
	"bytes"
	"errors"
	"testing"

	"dq/live"
	"dq/trace"
)

func TestAFullTraceStopsTheRunAndStaysWhole(t *testing.T) {
	var lines lineCounter
	o := live.Defaults()
	o.Trace = &lines
	r := must(live.Run(bounded(t), scripted(t, nil, bouncer(1), bouncer(0)), o))(t)
	if !errors.Is(r.Stopped, live.ErrTraceFull) || lines.receipts != trace.MaxSteps || !bytes.HasSuffix(lines.last, []byte("]}\n")) {
		t.Errorf("stopped by %v with %d steps recorded", r.Stopped, lines.receipts)
	}
}

type lineCounter struct {
	receipts int
	last     []byte
}

func (c *lineCounter) Write(p []byte) (int, error) {
	const mark = `"receive"`
	c.last = append(c.last[max(len(c.last)-len(mark)+1, 0):], p...)
	c.receipts += bytes.Count(c.last, []byte(mark))
	return len(p), nil
}
