package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"dq/simulate"
	"dq/simulate/sweep"
)

// minTicks is the least T.
const minTicks = 50

func simCommand() command {
	return command{
		about: "Times a protocol on N hosts for T ticks, and prints the mean delay from an event to its\n" +
			"transmission. For a model with no critical section it prints the tick at which it rests.",
		examples: []example{
			{"5 1e6", "one integer: the mean delay at host 0"},
			{"5 1e6 --precision 1%", "with its 95% interval"},
			{"2..12 1e6 -p lamport,maekawa --runs 10", "a table; add --report FILE.html for charts"},
			{"8 1e7 --capacity", "the highest rate of events that it sustains"},
			{"lock.yml 8 1e6 --loss 0.05 --reliable", "your own protocol, on a lossy network"},
		},
		usage: []string{
			"[FILE.yml] [N] T [FLAGS]",
			"--merge FILE... [--csv | --json] [--report FILE.html]\n\n" +
				"N and each LIST take values and ranges, such as 4,8,12 or 2..12 or 100..1000:100.\n" +
				"--protocol takes a list too. Every combination is run, up to " + commas(sweep.MaxPoints) + ".",
		},
		define: func(a *app) func([]string) error {
			s := &sim{app: a, config: simulate.Defaults(0)}
			s.declareFlags()
			return s.run
		},
	}
}

// A sim is one run of dq-sim.
type sim struct {
	*app
	sel    *selection
	config simulate.Config // but for what is swept
	plan   sweep.Plan

	gaps, holds, latencies []int64
	losses                 []float64
	listed                 bool // a list or range was typed, even if it has one value
	window                 *tickWindow

	json, csv, merge                               bool
	eventsPath, samplesPath, tracePath, reportPath string
}

func (s *sim) declareFlags() {
	f, c := s.flags, &s.config
	s.sel = s.modelFlags()
	s.gaps, s.holds, s.latencies, s.losses = []int64{c.Gap}, []int64{c.Hold}, []int64{c.Latency}, []float64{c.Loss}

	f.group("Load")
	s.ticksFlag(&s.gaps, 1, simulate.MaxTicks, "--gap LIST", "longest gap between a host's events")
	f.text(&s.eventsPath, "--events FILE", "take the events from a table of tick and host")
	s.ticksFlag(&s.holds, 0, simulate.MaxTicks, "--hold LIST", "ticks that a transmission lasts")
	f.seedFlag(&c.Seed)

	f.group("Network")
	s.ticksFlag(&s.latencies, 1, simulate.MaxLatency, "--latency LIST", "ticks that a message takes for each hop")
	intFlag(f, &c.Jitter, 0, simulate.MaxLatency, "--jitter J", "a message takes up to J ticks more")
	f.add("--loss LIST", "chance that a message is lost, such as 0.05", func(typed string) (err error) {
		s.losses, err = parseFractions("--loss", typed)
		s.listed = s.listed || isList(typed)
		return err
	})
	f.networkFlag(&c.Unordered)
	choiceFlag(f, &c.Topology, "--topology full|ring|line|grid|star", "how many hops lie between hosts (default full)")
	choiceFlag(f, &c.Card, "--send multicast|broadcast|unicast", "whom one tick's send can reach (default multicast)")

	f.group("Statistics")
	f.add("--host H|all", "whose transmissions are measured (default 0)", func(typed string) (err error) {
		if c.Host = simulate.AllHosts; !strings.EqualFold(typed, "all") {
			c.Host, err = parseInt("--host, unless it is all,", typed, 0, maxSimHosts-1)
		}
		return err
	})
	intFlag(f, &s.config.Warmup, 0, simulate.MaxTicks, "--warmup W", "leave out the events before tick W")
	intFlag(f, &s.plan.Runs, 1, sweep.MaxRuns, "--runs K", "independent runs of each point")
	intFlag(f, &c.Replication, 0, math.MaxInt32-sweep.MaxRuns, "--replication R", "begin with run R (default 0), to repeat it")
	about := fmt.Sprintf("add runs, up to %s, until the interval is within P", commas(sweep.MaxPrecisionRuns))
	f.add("--precision P", about, func(typed string) (err error) {
		p, err := parseFraction("--precision", typed)
		if s.plan.Precision = p; err != nil || p == 0 || p == 1 {
			return fmt.Errorf("--precision must be between 0 and 100%%, as in 1%% or 0.01, not %q", typed)
		}
		return nil
	})
	f.toggle(&s.plan.Capacity, "--capacity", "find the highest rate of events that is sustained")

	f.group("Output")
	f.jsonFlag(&s.json)
	f.toggle(&s.csv, "--csv", "print CSV, one row a point")
	f.text(&s.reportPath, "--report FILE.html", "write a page of charts")
	f.text(&s.samplesPath, "--samples FILE", "write every transmission as CSV")
	f.text(&s.tracePath, "--trace FILE", "write a window of the run: .json, .svg or .mmd")
	f.add("--window FROM..TO", "its ticks (default: the first 1000, or up to a failure)", func(typed string) (err error) {
		s.window, err = parseWindow(typed)
		return err
	})

	f.group("Resources")
	f.workersFlag(&s.plan.Workers)
	f.memoryFlag(&c.Memory)
	f.timeoutFlag()
	f.add("--shard I/N", "do share I, from 0, of N, and print it as JSON", func(typed string) (err error) {
		s.plan.Shard, s.plan.Shards, err = parseShard(typed)
		return err
	})
	f.toggle(&s.merge, "--merge", "join the shares in the FILEs")
}

func (s *sim) ticksFlag(p *[]int64, least, most int64, form, about string) {
	s.flags.add(form, fmt.Sprintf("%s (default %d)", about, (*p)[0]), func(typed string) (err error) {
		*p, err = parseInts(flagName(form), typed, least, most)
		s.listed = s.listed || isList(typed)
		return err
	})
}

// checkFlags refuses the flags that cannot go together.
func (s *sim) checkFlags() error {
	on := map[string]bool{"json": s.json, "csv": s.csv, "capacity": s.plan.Capacity}
	given := func(name string) bool {
		value, isToggle := on[name]
		return value || !isToggle && s.flags.given(name)
	}
	for _, clash := range [][3]string{
		{"json", "csv", "choose one"},
		{"events", "gap", "the file replaces the random events"},
		{"capacity", "events", "the search sets the rate of events"},
		{"capacity", "gap", "the search sets the gap"},
		{"capacity", "precision", "a longer T narrows the capacity"},
		{"shard", "csv", "give --csv to --merge"},
		{"shard", "report", "give --report to --merge"},
	} {
		if given(clash[0]) && given(clash[1]) {
			return fmt.Errorf("--%s and --%s cannot go together: %s", clash[0], clash[1], clash[2])
		}
	}
	// Elsewhere the last value counts, which here would drop a part of a sweep in silence.
	seen := map[string]string{}
	for _, t := range s.flags.typed {
		name := t.flag.Name
		if earlier, ok := seen[name]; ok && slices.Contains([]string{"protocol", "gap", "hold", "latency", "loss"}, name) {
			return fmt.Errorf("--%s is given twice; to run both, give it the one list %q", name, earlier+","+t.value)
		}
		seen[name] = t.value
	}
	if s.window != nil && s.tracePath == "" {
		return errors.New("--window needs --trace FILE")
	}
	return nil
}
