package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/live"
	"dq/model"
	"dq/trace"
)

const brokerVariable = "DQ_AMQP_URL"

func runCommand() command {
	return command{
		about: "Runs a protocol for real, in one process or over RabbitMQ, until it is at rest.",
		usage: []string{"FILE.yml [N] [FLAGS]", "[-p NAME] N [FLAGS]"},
		examples: []example{
			{"election.yml 5", "five nodes in this process"},
			{"-p maekawa 4 --requests 100", "a built-in lock"},
			{"election.yml 5 --amqp amqp://localhost", "over RabbitMQ"},
			{"3 --amqp URL --run demo --node 0,1", "some nodes; the rest elsewhere"},
			{"3 --trace run.json", "for dq-check --replay run.json"},
		},
		define: func(a *app) func([]string) error {
			r := &realRun{app: a, selection: a.modelFlags(), options: live.Defaults()}
			r.declareFlags()
			return r.run
		},
	}
}

// A realRun is one call of dq-run.
type realRun struct {
	*app
	selection          *selection
	options            live.Options
	nodes              []string
	logPath, tracePath string
	json               bool
}

func (r *realRun) declareFlags() {
	f, o := r.flags, &r.options
	f.add("--requests R", "for each host: 2, a list 2,1,0, or unlimited (default 1)", func(typed string) (err error) {
		o.Requests, err = parseRequests(typed)
		return err
	})
	intFlag(f, &o.Hold, 0, math.MaxInt32, "--hold H", "ticks that a transmission lasts (default 0)")
	f.add("--tick TIME", fmt.Sprintf("real time of a tick, for timers and --hold (default %v)", o.Tick), func(typed string) (err error) {
		o.Tick, err = parseDuration("--tick", typed)
		return err
	})
	f.seedFlag(&o.Seed)

	f.group("RabbitMQ")
	f.text(&o.Broker, "--amqp URL", "the broker (default: $"+brokerVariable+", or else none)")
	f.add("--node NAME", "run only these nodes; a list, and may be repeated", func(typed string) error {
		r.nodes = append(r.nodes, typed)
		return nil
	})
	f.text(&o.Name, "--run NAME", "the name that the processes of one run share")

	f.group("Limits")
	f.timeoutFlag()
	intFlag(f, &o.Deliveries, 1, math.MaxInt64, "--deliveries K", "stop after this many messages")
	intFlag(f, &o.Backlog, live.MinBacklog, math.MaxInt32, "--backlog K", fmt.Sprintf("give up once this many wait (default %s)", commas(o.Backlog)))

	f.group("Output")
	f.add("-v, --verbose LEVEL", "DEBUG, INFO (default), WARNING, ERROR or CRITICAL", func(typed string) error {
		var names []string
		for level := range live.Critical + 1 {
			names = append(names, level.String())
		}
		level, err := parseChoice("--verbose", typed, names...)
		o.Level = live.Level(level)
		return err
	})
	f.text(&r.logPath, "-l, --logs FILE", "add the log to this file")
	f.text(&r.tracePath, "--trace FILE", "record the run as JSON, for dq-check --replay")
	f.jsonFlag(&r.json)
}

func (r *realRun) run(args []string) error {
	m, err := r.model(args)
	if err != nil {
		return err
	}
	log, err := r.openLog()
	if err != nil {
		return err
	}
	r.options.Log = log.add
	result, err := r.record(m, log)
	if err == nil {
		err = r.print(m, result)
	} else if errors.Is(err, errInterrupted) {
		err = withCode(exitStopped, err)
	}
	if logErr := log.close(err); logErr != nil {
		return logErr
	}
	return err
}

// model builds the model, and checks the flags against it.
func (r *realRun) model(args []string) (*model.Model, error) {
	o := &r.options
	// An error about such an argument would quote its password.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "://") }) {
		return nil, errors.New("an argument is a URL; give the broker's with --amqp URL")
	}
	m, err := r.selection.model(args, engine.MaxHosts)
	if err != nil {
		return nil, err
	}
	if o.Broker == "" {
		o.Broker = os.Getenv(brokerVariable)
	}
	if o.Nodes, err = findNodes(m, r.nodes); err != nil {
		return nil, err
	}
	switch some := len(o.Nodes) > 0 && len(o.Nodes) < m.Hosts; {
	case o.Broker == "" && (some || o.Name != ""):
		return nil, fmt.Errorf("--node and --run need a broker: give --amqp URL, or set %s", brokerVariable)
	case some && o.Name == "":
		return nil, errors.New("--node needs --run NAME, with the same name for each process of the run")
	case trace.FormatOf(r.tracePath) != trace.JSON:
		return nil, errors.New("--trace records JSON here; to draw the run, give that file to dq-check --replay with --trace")
	case !m.Lock && r.flags.given("hold"):
		return nil, fmt.Errorf("--hold does not apply to %s, which has no critical section", m.Name)
	}
	return m, r.checkRequests(m, o.Requests)
}

// findNodes takes each host's name, or for "host 2" its number.
func findNodes(m *model.Model, lists []string) (ids []int, err error) {
	names := make([]string, m.Hosts)
	for id := range names {
		names[id] = m.HostName(id)
	}
	for _, list := range lists {
		typed := []string{list}
		if !slices.Contains(names, list) {
			typed = strings.Split(list, ",")
		}
		for _, name := range typed {
			name = strings.TrimSpace(name)
			id := slices.Index(names, name)
			if id < 0 {
				id = slices.Index(names, "host "+strings.TrimPrefix(name, "host"))
			}
			if id < 0 {
				return nil, unknownNode(m, name, names)
			}
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func unknownNode(m *model.Model, name string, names []string) error {
	if len(names) > 10 {
		if near := words.Nearest(name, names); near != "" {
			return fmt.Errorf("%s has no node %q; did you mean %s?", m.Name, name, near)
		}
		names = append(names[:9:9], strconv.Itoa(len(names)-9)+" more")
	}
	return fmt.Errorf("%s has no node %q; it has %s", m.Name, name, words.And(names))
}

// record runs the model, and keeps the trace of any run that began, even if the model then fails.
func (r *realRun) record(m *model.Model, log *runLog) (*live.Result, error) {
	o := r.options
	var file *outputFile
	if r.tracePath != "" {
		var err error
		if file, err = r.create(r.tracePath); err != nil {
			return nil, err
		}
		o.Trace = file
	}
	o.Progress = func(deliveries int64) {
		if !log.flush() {
			r.progressf("%s so far", countDeliveries(deliveries))
		}
	}
	result, err := live.Run(r.ctx, m, o)
	log.flush()
	if _, isFault := errors.AsType[*engine.Bug](err); file != nil && (err == nil || isFault) {
		err = errors.Join(err, file.commit())
	}
	return result, err
}

func countDeliveries(n int64) string {
	if n == 1 {
		return "1 delivery"
	}
	return commas(n) + " deliveries"
}
