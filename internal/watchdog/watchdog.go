// Package watchdog gives up on work that is stuck in a model's own code, which no context can stop.
package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"dq/internal/memory"
)

const (
	// A look holds up a worker, so the next comes only when a step that fills so many
	// bytes per millisecond could have reached the budget, within these bounds.
	fastestFill                       = 4 << 20
	shortestInterval, longestInterval = 2 * time.Millisecond, 500 * time.Millisecond
	// A call is stuck once it has been found running at every look for so long after the context ended.
	patience = time.Second
	// A driver stops by itself at the memory budget. So a call is blamed only if the heap
	// grew by 1/share of the budget while it ran. The looks begin twice that far below the budget.
	share = 16
	// If no such call is found, the work is given up when the heap has grown by a further
	// quarter of the budget, or by leastRunaway if that is more.
	leastRunaway = 32 << 20
)

// interval is the time until the next look, with so many bytes left in the budget.
func interval(left int64) time.Duration {
	return min(max(time.Duration(left/fastestFill)*time.Millisecond, shortestInterval), longestInterval)
}

// A StuckError says where the model's code was when the work was given up.
type StuckError struct {
	Function, Place string // empty if it was not found
	// Full says that the memory budget ran out. Otherwise the context ended.
	Full bool
}

func (e *StuckError) Error() string {
	why := "stopped"
	if e.Full {
		why = "the memory budget ran out"
	}
	if e.Function == "" {
		return why + ", and the work did not stop"
	}
	return fmt.Sprintf("%s while the model's code was still running, perhaps for ever, in %s at %s", why, e.Function, e.Place)
}

// Run returns the result of work, or a *StuckError if that should have stopped and
// cannot. The work then runs on in the background. budget is as for [memory.Budget].
func Run(ctx context.Context, budget int64, work func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the model's code ended its goroutine, as t.Fatal does")
		defer func() {
			if r := recover(); r != nil {
				panic(r) // so that the caller cannot exit before the stack is shown
			}
			done <- err
		}()
		err = work()
	}()
	budget = memory.Budget(budget)
	ticker := time.NewTicker(interval(budget))
	defer ticker.Stop()
	var seen map[call]sighting
	var heapWhenFull int64 // at the first of the present series of looks over the budget
	dump := sync.OnceValue(func() []byte { return make([]byte, 1<<20) })
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		used, stopped := memory.InUse(), ctx.Err() != nil
		full := used > budget
		ticker.Reset(interval(budget - used))
		if !full {
			heapWhenFull = 0
		}
		if used < budget-2*(budget/share) && !stopped {
			seen = nil
			continue
		}
		earlier, now := seen, sighting{time.Now(), memory.Heap()}
		seen = map[call]sighting{}
		for c, place := range modelCalls(dump()) {
			first := cmp.Or(earlier[c], now)
			seen[c] = first
			if full && now.heap-first.heap > budget/share || (full || stopped) && now.time.Sub(first.time) > patience {
				return &StuckError{c.function, place, full}
			}
		}
		if full {
			heapWhenFull = cmp.Or(heapWhenFull, now.heap)
			if now.heap-heapWhenFull > max(budget/4, leastRunaway) {
				return &StuckError{Full: true}
			}
		}
	}
}

// A sighting is the first of an unbroken series of looks that found a call running.
type sighting struct {
	time time.Time
	heap int64
}

// A call is a function of a model that some goroutine is in.
type call struct{ goroutine, function string }

// modelCalls returns the calls now running, each with its file and line. Dump is room for the stacks.
func modelCalls(dump []byte) map[call]string {
	calls := map[call]string{}
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		// A heading, then a line for each function and one for its place, innermost first.
		lines := strings.Split(stack, "\n")
		goroutine, _, _ := strings.Cut(lines[0], " [")
		for i := 1; i+2 < len(lines); i++ {
			if callsModel(lines[i+2]) && (!library(lines[i]) || strings.Contains(lines[i+1], "_test.go:")) {
				place, _, _ := strings.Cut(path.Base(lines[i+1]), " +0x")
				function := lines[i][:max(strings.LastIndex(lines[i], "("), 0)]
				calls[call{goroutine, function}] = place
				break
			}
		}
	}
	return calls
}

// callsModel reports whether a function is in one of the packages that call a model's code.
func callsModel(function string) bool {
	pkg, _, _ := strings.Cut(function, ".")
	return slices.Contains([]string{"dq/internal/engine", "dq/model", "dq/invariants", "dq/explore", "dq/wrap"}, pkg)
}

// library reports whether a function is dq's own, or one that those packages call in Go's library.
func library(function string) bool {
	pkg, _, _ := strings.Cut(function, ".")
	top, _, _ := strings.Cut(pkg, "/")
	return top == "dq" || slices.Contains(standard, top)
}

var standard = strings.Fields("bytes cmp context encoding errors fmt hash internal iter maps math reflect runtime slices sort strconv strings sync time")
