// Command bench times dq beside its baselines, and holds the figures against their
// floors and goals. Each area registers its cases in a file of its own.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A benchmark is one job of ours, and perhaps a peer's beside it.
type benchmark struct {
	name       string // "area/case"
	ours, peer job
	targets    []target
	runs       int  // of each job; 0 means 5
	long       bool // only for make bench-long
	// setup, if set, starts what the jobs need, and may fill them in.
	setup func(b *benchmark) (stop func(), err error)
}

var benchmarks []benchmark

// register is called from init functions.
func register(cases ...benchmark) { benchmarks = append(benchmarks, cases...) }

var (
	only    = flag.String("only", "", "run the cases whose names match this `regexp`")
	long    = flag.Bool("long", false, "run the long cases in place of the usual ones")
	list    = flag.Bool("list", false, "name the cases, and run none")
	runs    = flag.Int("runs", 0, "runs of each job (default: the case's own number)")
	cpuTime = flag.Bool("cpu", false, "compare processor time, which a busy machine disturbs less")
)

func main() {
	flag.Parse()
	if err := runAll(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAll() error {
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	cases := slices.DeleteFunc(benchmarks, func(b benchmark) bool { return b.long != *long || !pattern.MatchString(b.name) })
	if len(cases) == 0 {
		return fmt.Errorf("no case matches %q", *only)
	}
	if *list {
		for _, b := range cases {
			fmt.Println(b.name)
		}
		return nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "dq-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w := newWorkshop(ctx, ".", dir)

	fmt.Printf("%s/%s, %d cores, %s; medians of interleaved runs\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var failed []string
	for _, b := range cases {
		fmt.Printf("\n%s\n", b.name)
		if err := b.run(w); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			fmt.Printf("  FAILED: %v\n", err)
			failed = append(failed, b.name)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d cases failed: %s", len(failed), len(cases), strings.Join(failed, ", "))
	}
	return nil
}

func (b benchmark) run(w *workshop) error {
	if b.setup != nil {
		stop, err := b.setup(&b)
		if err != nil {
			return err
		}
		defer stop()
	}
	jobs := []job{b.ours}
	if b.peer.program.name != "" {
		jobs = append(jobs, b.peer)
	}
	var samples [2][]sample
	for range cmp.Or(*runs, b.runs, 5) {
		for i, j := range jobs {
			s, err := j.run(w)
			if err != nil {
				return fmt.Errorf("%s: %w", j, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	var medians [2]sample
	for i, j := range jobs {
		medians[i] = median(samples[i])
		fmt.Printf("  %s  %s\n", medians[i], j)
	}
	var err error
	for _, t := range b.targets {
		line, met := t.judge(medians[0], medians[1])
		fmt.Printf("  => %s\n", line)
		if !met {
			err = errors.New("the floor is not met")
		}
	}
	return err
}
