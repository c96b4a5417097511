package simcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"dq/cli/internal/command"
	"dq/internal/words"
	"dq/report/simpage"
	"dq/simulate"
	"dq/simulate/sweep"
)

// simFiles are the outputs that were asked for; the others are nil.
type simFiles struct{ samples, trace, report *command.OutputFile }

func (s *sim) createFiles() (files simFiles, err error) {
	create := func(path string) (o *command.OutputFile) {
		if path != "" && err == nil {
			o, err = s.Create(path)
		}
		return o
	}
	files = simFiles{create(s.samplesPath), create(s.tracePath), create(s.reportPath)}
	return files, err
}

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
	points := len(s.plan.Points)
	for _, name := range []string{"samples", "trace"} {
		if s.Flags.Given(name) && !s.isOneRun(points) {
			return fmt.Errorf("--%s describes one run; give one value of each list, and pick a run with --replication", name)
		}
	}
	files, err := s.createFiles()
	if err != nil {
		return err
	}
	if files.samples != nil {
		s.plan.Points[0].Config.Observe = s.sampleWriter(files.samples)
	}
	s.plan.Progress = s.showProgress

	// Only a share or a single run needs an outcome, which is far larger than its row.
	var mutex sync.Mutex
	rows, outcomes := make([]*sweep.Row, points), map[int]*sweep.Outcome{}
	err = s.plan.Run(s.Ctx, func(point int, o *sweep.Outcome) {
		for i := range o.Failures {
			setting := o.Setting
			setting.Replication = o.Failures[i].Replication
			o.Failures[i].Repeat = s.repeatRun(st, point, setting)
		}
		if rows[point] = o.Row(); points == 1 || s.plan.Shards > 0 {
			mutex.Lock()
			defer mutex.Unlock()
			outcomes[point] = o
		}
	})
	if e, ok := errors.AsType[*sweep.RunError](err); ok && !s.isOneRun(points) {
		return fmt.Errorf("%w; to repeat it: %s", err, s.repeatRun(st, e.Point, e.Setting))
	} else if err != nil {
		return err
	}
	if script := s.config.Script; script != nil && script.From(s.config.Ticks) > 0 {
		s.Notef("the first %s ticks leave out %s of the %s events in %q",
			words.Commas(s.config.Ticks), words.Commas(script.From(s.config.Ticks)), words.Commas(script.From(0)), s.eventsPath)
	}
	rows = slices.DeleteFunc(rows, func(r *sweep.Row) bool { return r == nil })
	commandLine := s.Repeat(args, simOutputFlags)

	switch {
	case s.plan.Shards > 0:
		return s.printShare(rows, &sweep.Share{
			Shard: s.plan.Shard, Shards: s.plan.Shards, Command: commandLine, Sweep: s.digest(st), Points: points, Outcomes: outcomes,
		})
	case len(rows) == 0:
		return command.WithCode(command.ExitStopped, fmt.Errorf("stopped before any run began: %w", context.Cause(s.Ctx)))
	case files.samples != nil && files.samples.Flush() != nil:
		return files.samples.Commit()
	}
	var verdict error
	if s.printsInteger(points) {
		verdict = s.printInteger(outcomes[0], rows[0])
	} else {
		verdict = s.printRows(rows, points)
	}
	if err := s.saveFiles(files, rows, commandLine); err != nil {
		return err
	}
	return verdict
}

// saveFiles leaves the old files alone if the work was stopped.
func (s *sim) saveFiles(files simFiles, rows []*sweep.Row, commandLine string) error {
	if s.Ctx.Err() != nil || len(rows) == 1 && rows[0].Stopped != "" {
		for _, o := range []*command.OutputFile{files.samples, files.trace, files.report} {
			if o != nil {
				s.Notef("%q was not written", o.Path)
			}
		}
		return nil
	}
	var errs []error
	if files.samples != nil {
		errs = append(errs, files.samples.Commit())
	}
	if files.report != nil {
		errs = append(errs, files.report.Save(func(w io.Writer) error { return simpage.WriteHTML(w, commandLine, rows) }))
	}
	if files.trace != nil {
		errs = append(errs, s.saveTrace(files.trace, rows[0]))
	}
	return errors.Join(errs...)
}

// sampleWriter returns the observer for --samples. A failure to write stops the run.
func (s *sim) sampleWriter(o *command.OutputFile) func(*simulate.Sample) {
	_, _ = o.WriteString("host,event,transmit\n") // the buffer keeps any error
	var line []byte
	return func(sample *simulate.Sample) {
		line = append(strconv.AppendInt(line[:0], int64(sample.Host), 10), ',')
		line = append(strconv.AppendInt(line, sample.Event, 10), ',')
		line = append(strconv.AppendInt(line, sample.Transmit, 10), '\n')
		if _, err := o.Write(line); err != nil {
			s.Cancel(err)
		}
	}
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

// printShare prints nothing if it was stopped, so that an unfinished share cannot be merged.
func (s *sim) printShare(rows []*sweep.Row, share *sweep.Share) error {
	if s.Ctx.Err() != nil {
		return command.WithCode(command.ExitStopped, fmt.Errorf("share %d/%d was not finished: %w", share.Shard, share.Shards, context.Cause(s.Ctx)))
	}
	if err := share.Write(s); err != nil {
		return err
	}
	return s.noteTrouble(rows, len(rows))
}

func (s *sim) mergeShares(paths []string) error {
	allowed := []string{"merge", "json", "csv", "report"}
	for _, t := range s.Flags.Typed {
		if !slices.Contains(allowed, t.Flag.Name) {
			return fmt.Errorf("--merge takes only --json, --csv and --report, not --%s", t.Flag.Name)
		}
	}
	if len(paths) == 0 {
		return errors.New("--merge needs the files of the shares")
	}
	var merger sweep.Merger
	for _, path := range paths {
		file, err := s.Open(path)
		if err != nil {
			return err
		}
		err = merger.Read(path, file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	rows, commandLine, err := merger.Rows()
	if err != nil {
		return err
	}
	files, err := s.createFiles()
	if err != nil {
		return err
	}
	verdict := s.printRows(rows, len(rows))
	if err := s.saveFiles(files, rows, commandLine); err != nil {
		return err
	}
	return verdict
}
