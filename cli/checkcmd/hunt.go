package checkcmd

import (
	"fmt"
	"math"

	"dq/cli/internal/command"
	"dq/cli/internal/parse"
	"dq/explore"
	"dq/explore/hunt"
	"dq/internal/words"
	"dq/model"
	"dq/report/verdict"
)

// huntFlags are --search and the flags of a hunt.
type huntFlags struct {
	asked   bool // by --search
	options hunt.Options
}

func (h *huntFlags) declare(f *command.FlagSet) {
	h.options = hunt.Defaults()
	o := &h.options
	f.Add("--search exhaustive|hunt", "hunt takes random walks, for a large N", func(typed string) error {
		i, err := command.ParseChoice("--search", typed, "exhaustive", "hunt")
		h.asked = i == 1
		return err
	})
	command.IntFlag(f, &o.Walks, 1, math.MaxInt64, "--walks K", "walks of a hunt (default "+words.Commas(o.Walks)+", or until --timeout)")
	f.SeedFlag(&o.Seed)
	f.Add("--shard I/N", "take only share I, from 0, of a hunt's walks", func(typed string) (err error) {
		o.Shard, o.Shards, err = parse.Shard(typed)
		return err
	})
}

func (h *huntFlags) checkFlags(f *command.FlagSet) error {
	for _, name := range []string{"walks", "seed", "shard"} {
		if f.Given(name) && !h.asked {
			return fmt.Errorf("--%s needs --search hunt; an exhaustive search takes every run", name)
		}
	}
	return nil
}

// walk checks the model by random walks.
func (c *check) walk(m *model.Model, options explore.Options) (*verdict.Report, error) {
	if err := verdict.Decidable(m, options); err != nil {
		return nil, err
	}
	o := c.hunt.options
	o.Options = options
	if o.Depth > hunt.MaxDepth {
		return nil, fmt.Errorf("--depth can be at most %s in a hunt", words.Commas(hunt.MaxDepth))
	}
	if c.Flags.Given("timeout") && !c.Flags.Given("walks") {
		o.Walks = math.MaxInt64
	}
	o.Progress = func(p explore.Progress) {
		c.Progressf("%s: %s, %s", p.Stage, words.Count(p.Walks, "walk"), words.Count(p.States, "step"))
	}
	result, err := hunt.Check(c.Ctx, m, o)
	if err != nil {
		return nil, verdict.Explain(m, options, err)
	}
	return verdict.New(m, options, result)
}
