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
	search  int // 0 is exhaustive
	options hunt.Options
}

func (h *huntFlags) declare(f *command.FlagSet) {
	h.options = hunt.Defaults()
	o := &h.options
	command.ChoiceFlag(f, &h.search, "--search exhaustive|hunt", "hunt takes random walks, for a large N")
	command.IntFlag(f, &o.Walks, 1, math.MaxInt64, "--walks K", "walks of a hunt (default "+words.Commas(o.Walks)+", or until --timeout)")
	f.SeedFlag(&o.Seed)
	f.Add("--shard I/N", "take only share I, from 0, of a hunt's walks", func(typed string) (err error) {
		o.Shard, o.Shards, err = parse.Shard(typed)
		return err
	})
}

// searchAsked is the search that --search asks for.
func (c *check) searchAsked(m *model.Model) (*verdict.Report, error) {
	if c.hunt.search == 0 {
		for _, name := range []string{"walks", "seed", "shard"} {
			if c.Flags.Given(name) {
				return nil, fmt.Errorf("--%s needs --search hunt; an exhaustive search takes every run", name)
			}
		}
		return c.search(m)
	}
	o := c.hunt.options
	if o.Options = c.options; o.Depth > hunt.MaxDepth {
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
		return nil, verdict.Explain(m, c.options, err)
	}
	return verdict.New(m, c.options, result)
}
