package simcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"dq/cli/internal/command"
	"dq/internal/words"
	"dq/report/simpage/simtext"
	"dq/simulate/sweep"
)

func (s *sim) run(args []string) error {
	if err := s.checkFlags(); err != nil {
		return err
	} else if s.merge {
		return s.mergeShares(args)
	}
	st, err := s.readArguments(args)
	if err != nil {
		return err
	}
	points, line := len(s.plan.Points), s.Repeat(args, outputFlags)
	for _, name := range []string{"samples", "trace"} {
		if s.Flags.Given(name) && !s.isOneRun(points) {
			return fmt.Errorf("--%s describes one run; give one value of each list, and pick a run with --replication", name)
		}
	}
	files, err := s.createFiles()
	if err != nil {
		return err
	}
	if c := &s.plan.Points[0].Config; files.samples != nil && st.subjects[0].smallest.Lock {
		c.Observe = s.writeTransmissions(files.samples)
	} else if files.samples != nil {
		c.ObserveOperation = s.writeOperations(files.samples)
	}
	var share *sweep.Share
	if s.plan.Shards > 0 {
		if share, err = s.newShare(st, line); err != nil {
			return err
		}
	}
	rows, err := s.runPlan(st, share)
	switch {
	case err != nil:
		return err
	case share != nil:
		return s.printShare(rows, share)
	case len(rows) == 0:
		return command.WithCode(command.ExitStopped, fmt.Errorf("stopped before any run began: %w", context.Cause(s.Ctx)))
	case files.samples != nil && files.samples.Flush() != nil:
		return files.samples.Commit()
	}
	var verdict error
	if s.printsInteger(points) && (rows[0].Lock || !simtext.IsService(rows[0])) {
		verdict = s.printInteger(rows[0])
	} else {
		verdict = s.printRows(rows, points)
	}
	return cmp.Or(s.saveFiles(files, rows, line), verdict)
}

// runPlan returns the rows of the points that were begun, and puts their outcomes in the share if there is one.
func (s *sim) runPlan(st *study, share *sweep.Share) ([]*sweep.Row, error) {
	// A run's heap is tiny, so a protocol that allocates would be collected many times a second.
	// The collector counts this block, which is never touched and so takes no memory itself.
	const ballast = 16 << 20
	if s.config.Memory > 64*ballast {
		defer runtime.KeepAlive(make([]byte, ballast))
	}
	var mutex sync.Mutex
	rows := make([]*sweep.Row, len(s.plan.Points))
	s.plan.Progress = s.showProgress
	err := s.plan.Run(s.Ctx, func(point int, o *sweep.Outcome) {
		for i := range o.Failures {
			o.Failures[i].Repeat = s.repeatRun(st, point, o.Setting.Gap, o.Failures[i].Replication)
		}
		if m := o.Mistake; m != nil && m.Replication >= 0 {
			m.Repeat = s.repeatRun(st, point, o.Setting.Gap, m.Replication)
		}
		rows[point] = o.Row()
		if share != nil {
			mutex.Lock()
			defer mutex.Unlock()
			share.Outcomes[point] = o
		}
	})
	// Among several points an error is a row like any other.
	if err != nil && len(rows) == 1 {
		if _, inRun := errors.AsType[*sweep.RunError](err); inRun && !s.isOneRun(1) {
			err = fmt.Errorf("%w; to repeat it: %s", err, rows[0].Error.Repeat)
		}
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(r *sweep.Row) bool { return r == nil })
	return rows, s.checkMeasured(rows)
}

// checkMeasured refuses the flags that had nothing to act on. Only a run shows whether a model calls operations.
func (s *sim) checkMeasured(rows []*sweep.Row) error {
	if len(rows) == 0 || worst(rows, len(rows)) != nil || slices.ContainsFunc(rows, simtext.IsLock) || slices.ContainsFunc(rows, simtext.IsService) {
		return nil
	}
	for _, name := range []string{"host", "warmup", "samples"} {
		if s.Flags.Given(name) {
			return fmt.Errorf("--%s is about transmissions and operations, and %s has no critical section and called no operation", name, rows[0].Protocol)
		}
	}
	return nil
}

func (s *sim) showProgress(p sweep.Progress) {
	switch points := len(s.plan.Points); {
	case points > 1:
		s.Progressf("%d of %d points done, in %d runs", p.Points, points, p.Runs)
	case !s.isOneRun(points):
		s.Progressf("%d runs done", p.Runs)
	case p.Tick > s.config.Ticks:
		s.Progressf("tick %s, running on past T", words.Commas(p.Tick))
	default:
		s.Progressf("tick %s of %s (%d%%)", words.Commas(p.Tick), words.Commas(s.config.Ticks), 100*p.Tick/s.config.Ticks)
	}
}
