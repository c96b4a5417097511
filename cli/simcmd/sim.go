// Package simcmd is the command line of dq-sim.
package simcmd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"dq/cli/internal/command"
	"dq/cli/internal/parse"
	"dq/internal/words"
	"dq/model"
	"dq/simulate"
	"dq/simulate/sweep"
)

// minTicks is the least T.
const minTicks = 50

// Main is the whole of dq-sim. The first protocol is the default, and the built-in
// ones come after the last. It does not return.
func Main(protocols ...*model.Protocol) { Command().Main(protocols) }

// Command is for package cli, which makes it a subcommand.
func Command() command.Definition {
	return command.Definition{
		About: "Times a protocol on N hosts for T ticks, and prints the mean delay from an event to its\n" +
			"transmission. For a model with no critical section it prints the tick at which it rests.",
		Examples: []command.Example{
			{Args: "5 1e6", About: "one integer: the mean delay at host 0"},
			{Args: "5 1e6 --precision 1%", About: "with its 95% interval"},
			{Args: "2..12 1e6 -p lamport,maekawa --runs 10", About: "a table; add --report FILE.html for charts"},
			{Args: "8 1e7 --capacity", About: "the highest rate of events that it sustains"},
			{Args: "lock.yml 8 1e6 --loss 0.05 --reliable", About: "your own protocol, on a lossy network"},
		},
		Usage: []string{
			"[FILE.yml] [N] T [FLAGS]",
			"--merge FILE... [--csv | --json] [--report FILE.html]\n\n" +
				"N and each LIST take values and ranges, such as 4,8,12 or 2..12 or 100..1000:100.\n" +
				"--protocol takes a list too. Every combination is run, up to " + words.Commas(sweep.MaxPoints) + ".",
		},
		Define: func(a *command.App) func([]string) error {
			s := &sim{App: a, config: simulate.Defaults(0)}
			s.declareFlags()
			return s.run
		},
	}
}

// A sim is one run of dq-sim.
type sim struct {
	*command.App
	sel    *command.Selection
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
	f, c := s.Flags, &s.config
	s.sel = s.ModelFlags()
	s.gaps, s.holds, s.latencies, s.losses = []int64{c.Gap}, []int64{c.Hold}, []int64{c.Latency}, []float64{c.Loss}

	f.Group("Load")
	s.ticksFlag(&s.gaps, 1, simulate.MaxTicks, "--gap LIST", "longest gap between a host's events")
	f.Text(&s.eventsPath, "--events FILE", "take the events from a table of tick and host")
	s.ticksFlag(&s.holds, 0, simulate.MaxTicks, "--hold LIST", "ticks that a transmission lasts")
	f.SeedFlag(&c.Seed)

	f.Group("Network")
	s.ticksFlag(&s.latencies, 1, simulate.MaxLatency, "--latency LIST", "ticks that a message takes for each hop")
	command.IntFlag(f, &c.Jitter, 0, simulate.MaxLatency, "--jitter J", "a message takes up to J ticks more")
	f.Add("--loss LIST", "chance that a message is lost, such as 0.05", func(typed string) (err error) {
		s.losses, err = parseFractions("--loss", typed)
		s.listed = s.listed || isList(typed)
		return err
	})
	f.NetworkFlag(&c.Unordered)
	command.ChoiceFlag(f, &c.Topology, "--topology full|ring|line|grid|star", "how many hops lie between hosts (default full)")
	command.ChoiceFlag(f, &c.Card, "--send multicast|broadcast|unicast", "whom one tick's send can reach (default multicast)")

	f.Group("Statistics")
	f.Add("--host H|all", "whose transmissions are measured (default 0)", func(typed string) (err error) {
		if c.Host = simulate.AllHosts; !strings.EqualFold(typed, "all") {
			c.Host, err = parse.Int("--host, unless it is all,", typed, 0, maxSimHosts-1)
		}
		return err
	})
	command.IntFlag(f, &s.config.Warmup, 0, simulate.MaxTicks, "--warmup W", "leave out the events before tick W")
	command.IntFlag(f, &s.plan.Runs, 1, sweep.MaxRuns, "--runs K", "independent runs of each point")
	command.IntFlag(f, &c.Replication, 0, math.MaxInt32-sweep.MaxRuns, "--replication R", "begin with run R (default 0), to repeat it")
	about := fmt.Sprintf("add runs, up to %s, until the interval is within P", words.Commas(sweep.MaxPrecisionRuns))
	f.Add("--precision P", about, func(typed string) (err error) {
		p, err := parse.Fraction("--precision", typed)
		if s.plan.Precision = p; err != nil || p == 0 || p == 1 {
			return fmt.Errorf("--precision must be between 0 and 100%%, as in 1%% or 0.01, not %q", typed)
		}
		return nil
	})
	f.Toggle(&s.plan.Capacity, "--capacity", "find the highest rate of events that is sustained")

	f.Group("Output")
	f.JSONFlag(&s.json)
	f.Toggle(&s.csv, "--csv", "print CSV, one row a point")
	f.Text(&s.reportPath, "--report FILE.html", "write a page of charts")
	f.Text(&s.samplesPath, "--samples FILE", "write every transmission as CSV")
	f.Text(&s.tracePath, "--trace FILE", "write a window of the run: .json, .svg or .mmd")
	f.Add("--window FROM..TO", "its ticks (default: the first 1000, or up to a failure)", func(typed string) (err error) {
		s.window, err = parseWindow(typed)
		return err
	})

	f.Group("Resources")
	f.WorkersFlag(&s.plan.Workers)
	f.MemoryFlag(&c.Memory)
	f.TimeoutFlag()
	f.Add("--shard I/N", "do share I, from 0, of N, and print it as JSON", func(typed string) (err error) {
		s.plan.Shard, s.plan.Shards, err = parse.Shard(typed)
		return err
	})
	f.Toggle(&s.merge, "--merge", "join the shares in the FILEs")
}

func (s *sim) ticksFlag(p *[]int64, least, most int64, form, about string) {
	s.Flags.Add(form, fmt.Sprintf("%s (default %d)", about, (*p)[0]), func(typed string) (err error) {
		*p, err = parseInts(command.FlagName(form), typed, least, most)
		s.listed = s.listed || isList(typed)
		return err
	})
}

// checkFlags refuses the flags that cannot go together.
func (s *sim) checkFlags() error {
	on := map[string]bool{"json": s.json, "csv": s.csv, "capacity": s.plan.Capacity}
	given := func(name string) bool {
		value, isToggle := on[name]
		return value || !isToggle && s.Flags.Given(name)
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
	for _, t := range s.Flags.Typed {
		name := t.Flag.Name
		if earlier, ok := seen[name]; ok && slices.Contains([]string{"protocol", "gap", "hold", "latency", "loss"}, name) {
			return fmt.Errorf("--%s is given twice; to run both, give it the one list %q", name, earlier+","+t.Value)
		}
		seen[name] = t.Value
	}
	if s.window != nil && s.tracePath == "" {
		return errors.New("--window needs --trace FILE")
	}
	return nil
}
