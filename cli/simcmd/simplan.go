package simcmd

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"dq/cli/internal/command"
	"dq/cli/internal/parse"
	"dq/internal/engine"
	"dq/internal/memory"
	"dq/internal/words"
	"dq/model"
	"dq/simulate"
	"dq/simulate/sweep"
)

const (
	maxSimHosts = engine.MaxHosts
	// capacityTicks is T if a search for the capacity leaves it out.
	capacityTicks = 10_000_000
)

// A study is what the arguments ask for, beyond the plan.
type study struct {
	protocols []*model.Protocol
	names     map[*model.Protocol]string // as typed
	hosts     []int64
	byPoint   []*model.Protocol
	// inputs are the models and files that the results depend on.
	inputs []any
}

// readArguments reads [FILE] [N] T, and fills in the plan.
func (s *sim) readArguments(args []string) (*study, error) {
	protocols, rest, err := s.sel.Protocols(args)
	if err != nil {
		return nil, err
	}
	st := &study{names: map[*model.Protocol]string{}}
	for i, p := range protocols {
		if _, repeated := st.names[p]; repeated {
			continue
		}
		st.protocols, st.names[p] = append(st.protocols, p), s.sel.Typed
		if len(rest) < len(args) {
			st.names[p] = args[0]
		} else if len(protocols) > 1 {
			st.names[p] = strings.Split(s.sel.Typed, ",")[i]
		}
	}
	if slices.ContainsFunc(protocols, func(p *model.Protocol) bool { return !p.FixedHosts }) {
		if len(rest) == 0 {
			return nil, errors.New("the numbers of hosts and of ticks, N and T, are missing; --help has examples")
		}
		if st.hosts, err = parseInts("N, the number of hosts,", rest[0], command.MinHosts, maxSimHosts); err != nil {
			if len(rest) == 1 && !s.plan.Capacity {
				err = fmt.Errorf("%w; give both N and T, as in 5 1e6", err)
			}
			return nil, err
		}
		s.listed, rest = s.listed || isList(rest[0]), rest[1:]
	} else if len(rest) == 2 {
		return nil, fmt.Errorf("%s fixes its own hosts, so leave out %q", protocols[0].Name, rest[0])
	}
	switch {
	case len(rest) == 0 && s.plan.Capacity:
		s.config.Ticks = capacityTicks
	case len(rest) == 0:
		return nil, errors.New("the number of ticks, T, is missing; --help has examples")
	case len(rest) > 1:
		return nil, fmt.Errorf("unexpected argument %q after T; --help has examples", rest[1])
	default:
		if s.config.Ticks, err = parse.Int[int64]("T, the number of ticks,", rest[0], minTicks, simulate.MaxTicks); err != nil {
			return nil, err
		}
	}
	if s.config.Warmup >= s.config.Ticks {
		return nil, fmt.Errorf("--warmup must be less than T, which is %s", words.Commas(s.config.Ticks))
	}
	if err := s.readEvents(st); err != nil {
		return nil, err
	}
	return st, s.addPoints(st)
}

func (s *sim) readEvents(st *study) error {
	if s.eventsPath == "" {
		return nil
	}
	file, err := s.Open(s.eventsPath)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if s.config.Script, err = simulate.ReadScript(io.TeeReader(file, hash)); err != nil {
		return fmt.Errorf("%q: %w", s.eventsPath, err)
	}
	st.inputs = append(st.inputs, hash.Sum(nil))
	return nil
}

func (st *study) hostsOf(p *model.Protocol) []int64 {
	if p.FixedHosts {
		return []int64{0}
	}
	return st.hosts
}

func (s *sim) addPoints(st *study) error {
	points := 0.0 // the product may be beyond any integer
	for _, p := range st.protocols {
		points += float64(len(st.hostsOf(p)))
	}
	for _, n := range []int{len(s.gaps), len(s.holds), len(s.latencies), len(s.losses)} {
		points *= float64(n)
	}
	if points > sweep.MaxPoints {
		return fmt.Errorf("the sweep has %.0f points, and may have at most %s", points, words.Commas(sweep.MaxPoints))
	}
	s.config.Memory = memory.Budget(s.config.Memory)
	s.config.RunOn = s.printsInteger(int(points))
	s.config.Kinds = s.json || s.csv || s.reportPath != "" || s.plan.Shards > 0
	s.plan.MeanOnly = s.config.RunOn && s.reportPath == ""

	configs := []simulate.Config{s.config}
	configs = vary(configs, s.gaps, func(c *simulate.Config, gap int64) { c.Gap = gap })
	configs = vary(configs, s.holds, func(c *simulate.Config, hold int64) { c.Hold = hold })
	configs = vary(configs, s.latencies, func(c *simulate.Config, latency int64) { c.Latency = latency })
	configs = vary(configs, s.losses, func(c *simulate.Config, loss float64) { c.Loss = loss })
	locks := false
	for _, p := range st.protocols {
		// Most mistakes show with the fewest hosts, and are so refused before any work.
		fewest := slices.Min(st.hostsOf(p))
		smallest, err := s.sel.Build(p, int(fewest))
		if err != nil {
			return err
		}
		if err := s.config.Check(smallest); err != nil {
			return err
		}
		st.inputs, locks = append(st.inputs, smallest.Origin), locks || smallest.Lock
		for _, hosts := range st.hostsOf(p) {
			build := func() (*model.Model, error) {
				if hosts == fewest {
					return smallest, nil
				}
				return s.sel.Build(p, int(hosts))
			}
			for _, c := range configs {
				s.plan.Points = append(s.plan.Points, sweep.Point{Build: build, Config: c, Size: int(hosts)})
				st.byPoint = append(st.byPoint, p)
			}
		}
	}
	for _, name := range []string{"hold", "host", "warmup", "samples"} {
		if !locks && s.Flags.Given(name) {
			return fmt.Errorf("--%s is about transmissions, and %s has no critical section", name, st.protocols[0].Name)
		}
	}
	return nil
}

func vary[T any](configs []simulate.Config, values []T, set func(*simulate.Config, T)) (varied []simulate.Config) {
	for _, c := range configs {
		for _, value := range values {
			set(&c, value)
			varied = append(varied, c)
		}
	}
	return varied
}

// printsInteger reports whether the answer is the one integer.
func (s *sim) printsInteger(points int) bool {
	return s.isOneRun(points) && !s.listed && !s.json && !s.csv && !s.Flags.Given("runs")
}

func (s *sim) isOneRun(points int) bool {
	return points == 1 && s.plan.Runs <= 1 && s.plan.Precision == 0 && !s.plan.Capacity && s.plan.Shards == 0
}

// digest stands for all that decides a sweep's results, however it was typed.
func (s *sim) digest(st *study) string {
	build, c := "", &s.config
	if info, ok := debug.ReadBuildInfo(); ok {
		build = info.Main.Version
	}
	return sweep.Digest([]any{
		build, st.inputs, st.hosts, s.gaps, s.holds, s.latencies, s.losses,
		c.Ticks, c.Seed, c.Replication, c.Jitter, c.Topology, c.Unordered, c.Card, c.Host,
		max(s.plan.Runs, 1), s.config.Warmup, s.plan.Precision, s.plan.Capacity,
	})
}

// simOutputFlags have no bearing on the results.
var simOutputFlags = []string{"json", "csv", "report", "samples", "trace", "window", "workers", "timeout", "memory", "shard"}

// repeatRun returns the command that plays one run of a point.
func (s *sim) repeatRun(st *study, point int, setting sweep.Setting) string {
	p := st.byPoint[point]
	var args, extra []string
	if !p.FixedHosts {
		args = append(args, strconv.Itoa(setting.Hosts))
	}
	args = append(args, strconv.FormatInt(setting.Ticks, 10))
	if name := st.names[p]; name != "" {
		args = append(args, "-p", name)
	}
	for _, key := range slices.Sorted(maps.Keys(s.sel.Settings)) {
		if value, has := setting.Settings[key]; has {
			args = append(args, "--set", key+"="+value)
		}
	}
	defaults := simulate.Defaults(0)
	for _, flag := range []struct {
		name           string
		value, initial any
	}{
		{"--gap", setting.Gap, defaults.Gap},
		{"--hold", setting.Hold, defaults.Hold},
		{"--latency", setting.Latency, defaults.Latency},
		{"--loss", setting.Loss, defaults.Loss},
		{"--replication", setting.Replication, defaults.Replication},
	} {
		if flag.value != flag.initial {
			extra = append(extra, flag.name, fmt.Sprint(flag.value))
		}
	}
	omit := []string{"protocol", "set", "gap", "hold", "latency", "loss", "replication", "runs", "precision", "capacity"}
	return s.Repeat(args, append(omit, simOutputFlags...), extra...)
}
