// Package watchdog gives up on work that is stuck in a model's own code, which no context can stop.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	"dq/internal/memory"
)

const (
	interval = 100 * time.Millisecond
	// A call is stuck once so many looks in a row have found it running, after the
	// context has ended or while the memory is over its budget.
	looksWhenStopped, looksWhenFull = 10, 3
)

// A StuckError says where the model's code was when the work was given up.
type StuckError struct {
	Why, Function, Place string
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("%s while the model's code was still running, perhaps for ever, in %s at %s", e.Why, e.Function, e.Place)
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
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var looks map[call]int
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		why, enough := "stopped", looksWhenStopped
		if heapBytes() > memory.Budget(budget) {
			why, enough = "the memory budget ran out", looksWhenFull
		} else if ctx.Err() == nil {
			looks = nil
			continue
		}
		earlier := looks
		looks = map[call]int{}
		for c, place := range modelCalls() {
			if looks[c] = earlier[c] + 1; looks[c] >= enough {
				return &StuckError{why, c.function, place}
			}
		}
	}
}

func heapBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}

// A call is a function of a model that some goroutine is in.
type call struct{ goroutine, function string }

// modelCalls returns the calls now running, each with its file and line.
func modelCalls() map[call]string {
	dump := make([]byte, 4<<20)
	calls := map[call]string{}
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		// A heading, then a line for each function and one for its place, innermost first.
		lines := strings.Split(stack, "\n")
		goroutine, _, _ := strings.Cut(lines[0], " [")
		for i := 1; i+2 < len(lines); i++ {
			if callsModel(lines[i+2]) && !library(lines[i]) {
				place, _, _ := strings.Cut(path.Base(lines[i+1]), " +0x")
				function := lines[i][:max(strings.LastIndex(lines[i], "("), 0)]
				calls[call{goroutine, function}] = place
				break
			}
		}
	}
	return calls
}

func callsModel(function string) bool {
	return strings.HasPrefix(function, "dq/model.") || strings.HasPrefix(function, "dq/explore.(*judge).evaluate(") ||
		strings.HasPrefix(function, "dq/explore.(*runner).viewsOf(")
}

func library(function string) bool {
	pkg, _, _ := strings.Cut(function, ".")
	return strings.HasPrefix(pkg, "dq/") && !strings.HasSuffix(pkg, "_test") || pkg == "runtime" || pkg == "slices" || pkg == "maps"
}
