package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/memory"
	"dq/internal/words"
	"dq/invariants"
	"dq/model"
	"dq/report/verdict"
)

// The most that dq-check's flags take.
const (
	maxDepth    = 1_000_000_000
	maxRequests = 1_000_000
	maxBudget   = 1_000
)

func checkCommand() command {
	return command{
		about: "Explore every order of a protocol's steps, and print a verdict or a shortest counterexample.",
		examples: []example{
			{"3", "Lamport's protocol on 3 hosts"},
			{"5 --depth 10", "every run of up to 10 steps"},
			{"2 --network unordered", "a collision, step by step"},
			{"2 -p ricart-agrawala --lose 1", "one lost message: a deadlock"},
			{"lock.yml 3 --report lock.html", "your protocol, and a diagram"},
		},
		usage: []string{"N [flags]", "FILE.yml [N] [flags]", "--replay FILE [flags]"},
		define: func(a *app) func([]string) error {
			c := &check{app: a, selection: a.modelFlags(), options: explore.Defaults()}
			c.declareFlags()
			return c.run
		},
	}
}

// A check is one run of dq-check.
type check struct {
	*app
	selection *selection
	options   explore.Options
	json      bool
	saved     traceFiles
	hunt      huntFlags
}

func (c *check) declareFlags() {
	f, o := c.flags, &c.options
	f.group("Scope")
	intFlag(f, &o.Depth, 0, maxDepth, "--depth D", "only runs of up to D steps (default: all runs)")
	f.add("--requests R", "for each host: 2, a list 2,1,0, or unlimited (default 1)", func(typed string) (err error) {
		o.Scope.Requests, err = parseRequests(typed)
		return err
	})
	f.add("--check LIST", "only these properties (default: all)", func(typed string) error {
		for name := range strings.SplitSeq(typed, ",") {
			o.Properties = append(o.Properties, strings.TrimSpace(name))
		}
		return nil
	})
	choiceFlag(f, &o.Scope.Grain, "--grain step|statement", "how much of the wait loop is one step (default step)")

	f.group("Faults, each with a budget for the whole run")
	f.networkFlag(&o.Scope.Unordered)
	intFlag(f, &o.Scope.Lose, 0, maxBudget, "--lose K", "messages that may be lost")
	intFlag(f, &o.Scope.Duplicate, 0, maxBudget, "--duplicate K", "messages that may arrive twice")
	intFlag(f, &o.Scope.Crash, 0, maxBudget, "--crash K", "hosts that may stop for good")
	intFlag(f, &o.Scope.Early, 0, maxBudget, "--early K", "timers that may fire with messages in flight (default 1)")

	f.group("Search")
	c.hunt.declare(f)
	f.toggle(&o.Reduce, "--reduce=false", "search the plain graph; the verdict is the same")
	f.workersFlag(&o.Workers)
	f.memoryFlag(&o.Memory)
	f.timeoutFlag()

	f.group("Output")
	f.jsonFlag(&c.json)
	c.saved.declare(f)
}

func parseRequests(typed string) ([]int, error) {
	var requests []int
	for item := range strings.SplitSeq(typed, ",") {
		n, err := parseInt("", item, 0, maxRequests)
		if strings.EqualFold(strings.TrimSpace(item), "unlimited") {
			n = engine.Unlimited
		} else if err != nil {
			return nil, fmt.Errorf("--requests must be a whole number from 0 to %s, unlimited, or a list with one for each host, not %q", commas(maxRequests), typed)
		}
		requests = append(requests, n)
	}
	return requests, nil
}

func (a *app) checkRequests(m *model.Model, requests []int) error {
	switch n := len(requests); {
	case !m.Lock && a.flags.given("requests"):
		return fmt.Errorf("--requests does not apply to %s, which has no critical section", m.Name)
	case n > 1 && n != m.Hosts:
		return fmt.Errorf("--requests lists %d numbers for %s; give one number, or one for each host", n, words.Count(m.Hosts, "host"))
	}
	return nil
}

func (c *check) run(args []string) error {
	if c.saved.replayPaths != nil {
		return c.replay(args)
	}
	if len(args) > 0 && c.isTrace(args[0]) {
		return fmt.Errorf("%q is a saved trace; to run it again, put --replay before it", args[0])
	}
	m, err := c.model(args)
	if err != nil {
		return err
	}
	if err := c.createFiles(); err != nil {
		return err
	}
	report, err := c.searchAsked(m)
	if err == nil {
		c.suggestHunt(report, args)
	}
	return c.finish(report, err)
}

// model builds the model, and refuses the options that do not suit it.
func (c *check) model(args []string) (*model.Model, error) {
	m, err := c.selection.model(args, explore.MaxHosts)
	if err != nil {
		return nil, err
	}
	o := &c.options
	if err := c.checkRequests(m, o.Scope.Requests); err != nil {
		return nil, err
	}
	if slices.Contains(o.Scope.Requests, engine.Unlimited) && o.Depth == explore.NoDepthLimit && c.hunt.search == 0 {
		return nil, errors.New("--requests unlimited needs --depth, or the search might never end")
	}
	o.Properties, err = spellProperties(m, o.Properties)
	return m, err
}

// spellProperties returns the model's names for properties typed in any letter case, or with _ or a space for -.
func spellProperties(m *model.Model, typed []string) ([]string, error) {
	all, err := invariants.Select(m, nil)
	if err != nil {
		return nil, err
	}
	names, spelled, dashes := all.Names(), slices.Clone(typed), strings.NewReplacer("_", "-", " ", "-")
	for i, word := range typed {
		like := func(name string) bool { return strings.EqualFold(dashes.Replace(name), dashes.Replace(word)) }
		if known := slices.IndexFunc(names, like); known >= 0 && !slices.Contains(names, word) {
			spelled[i] = names[known]
		}
	}
	_, err = invariants.Select(m, spelled)
	return spelled, err
}

// search checks the model exhaustively. A fault in the model is a *verdict.BugError.
func (c *check) search(m *model.Model) (*verdict.Report, error) {
	if budget := memory.Budget(c.options.Memory); budget < c.options.Memory {
		c.notef("there is less memory than --memory asks for; the budget is %s", size(budget))
	}
	c.options.Progress = c.showProgress
	return verdict.Check(c.ctx, m, c.options)
}

func (c *check) showProgress(p explore.Progress) {
	growing := ""
	if len(p.Growing) > 0 {
		growing = "; growing: " + words.Printable(p.Growing[0])
	}
	c.progressf("%s: depth %d, %s, %s%s", p.Stage, p.Depth, words.Count(p.States, "state"), size(p.Memory), growing)
}

// print shows a report, and returns its exit code.
func (c *check) print(r *verdict.Report) error {
	if !c.json {
		c.printf("%s", r.Text(colored(c.stdout)))
	} else if err := c.printJSON(r.JSON()); err != nil {
		return err
	}
	if c.terminal && r.Elapsed >= time.Second {
		c.notef("took %v", r.Elapsed.Round(100*time.Millisecond))
	}
	switch r.Verdict {
	case explore.Violated:
		return exitViolated
	case explore.Incomplete:
		return exitStopped
	}
	return nil
}

// suggestHunt adds the command that looks further to a search that ran out of room.
func (c *check) suggestHunt(r *verdict.Report, args []string) {
	if r.Verdict == explore.Incomplete && r.Hunt == nil && r.OutOfRoom() {
		hunt := c.repeat(args, []string{"search", "reduce", "memory"}, "--search", "hunt")
		r.Facts = append(r.Facts, verdict.Fact{Label: "next", Text: "narrow the scope, or try random runs: " + hunt})
	}
}
