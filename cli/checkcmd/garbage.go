package checkcmd

import (
	"os"
	"runtime/debug"

	"dq/internal/memory"
)

// A search makes little garbage. So once its heap is large, collecting that sooner
// saves about a quarter of the memory, for a few percent of the time.
const (
	largeHeap      = 32 << 20
	thriftyPercent = 25
)

// A thriftyGC makes that change for the length of one search, unless the user has set GOGC.
type thriftyGC struct {
	on     bool
	before int // percent
}

func (g *thriftyGC) adjust() {
	if !g.on && memory.Heap() > largeHeap && os.Getenv("GOGC") == "" {
		g.on, g.before = true, debug.SetGCPercent(thriftyPercent)
	}
}

func (g *thriftyGC) restore() {
	if g.on {
		debug.SetGCPercent(g.before)
	}
}
