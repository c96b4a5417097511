package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"dq/report/simpage"
	"dq/simulate"
	"dq/simulate/sweep"
)

// simFiles are the outputs that were asked for; the others are nil.
type simFiles struct{ samples, trace, report *outputFile }

func (s *sim) createFiles() (files simFiles, err error) {
	create := func(path string) (o *outputFile) {
		if path != "" && err == nil {
			o, err = s.create(path)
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
		if s.flags.given(name) && !s.isOneRun(points) {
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
	err = s.plan.Run(s.ctx, func(point int, o *sweep.Outcome) {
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
		s.notef("the first %s ticks leave out %s of the %s events in %q",
			commas(s.config.Ticks), commas(script.From(s.config.Ticks)), commas(script.From(0)), s.eventsPath)
	}
	rows = slices.DeleteFunc(rows, func(r *sweep.Row) bool { return r == nil })
	command := s.repeat(args, simOutputFlags)

	switch {
	case s.plan.Shards > 0:
		return s.printShare(rows, &sweep.Share{
			Shard: s.plan.Shard, Shards: s.plan.Shards, Command: command, Sweep: s.digest(st), Points: points, Outcomes: outcomes,
		})
	case len(rows) == 0:
		return withCode(exitStopped, fmt.Errorf("stopped before any run began: %w", context.Cause(s.ctx)))
	case files.samples != nil && files.samples.Flush() != nil:
		return files.samples.commit()
	}
	var verdict error
	if s.printsInteger(points) {
		verdict = s.printInteger(outcomes[0], rows[0])
	} else {
		verdict = s.printRows(rows, points)
	}
	if err := s.saveFiles(files, rows, command); err != nil {
		return err
	}
	return verdict
}

// saveFiles leaves the old files alone if the work was stopped.
func (s *sim) saveFiles(files simFiles, rows []*sweep.Row, command string) error {
	if s.ctx.Err() != nil || len(rows) == 1 && rows[0].Stopped != "" {
		for _, o := range []*outputFile{files.samples, files.trace, files.report} {
			if o != nil {
				s.notef("%q was not written", o.path)
			}
		}
		return nil
	}
	var errs []error
	if files.samples != nil {
		errs = append(errs, files.samples.commit())
	}
	if files.report != nil {
		errs = append(errs, files.report.save(func(w io.Writer) error { return simpage.WriteHTML(w, command, rows) }))
	}
	if files.trace != nil {
		errs = append(errs, s.saveTrace(files.trace, rows[0]))
	}
	return errors.Join(errs...)
}

// sampleWriter returns the observer for --samples. A failure to write stops the run.
func (s *sim) sampleWriter(o *outputFile) func(*simulate.Sample) {
	_, _ = o.WriteString("host,event,transmit\n") // the buffer keeps any error
	var line []byte
	return func(sample *simulate.Sample) {
		line = append(strconv.AppendInt(line[:0], int64(sample.Host), 10), ',')
		line = append(strconv.AppendInt(line, sample.Event, 10), ',')
		line = append(strconv.AppendInt(line, sample.Transmit, 10), '\n')
		if _, err := o.Write(line); err != nil {
			s.cancel(err)
		}
	}
}

func (s *sim) showProgress(p sweep.Progress) {
	switch points := len(s.plan.Points); {
	case points > 1:
		s.progressf("%d of %d points done, in %d runs", p.Points, points, p.Runs)
	case !s.isOneRun(points):
		s.progressf("%d runs done", p.Runs)
	case p.Tick > s.config.Ticks:
		s.progressf("tick %s, running on past T", commas(p.Tick))
	default:
		s.progressf("tick %s of %s (%d%%)", commas(p.Tick), commas(s.config.Ticks), 100*p.Tick/s.config.Ticks)
	}
}

// printShare prints nothing if it was stopped, so that an unfinished share cannot be merged.
func (s *sim) printShare(rows []*sweep.Row, share *sweep.Share) error {
	if s.ctx.Err() != nil {
		return withCode(exitStopped, fmt.Errorf("share %d/%d was not finished: %w", share.Shard, share.Shards, context.Cause(s.ctx)))
	}
	if err := share.Write(s); err != nil {
		return err
	}
	return s.noteTrouble(rows, len(rows))
}

func (s *sim) mergeShares(paths []string) error {
	allowed := []string{"merge", "json", "csv", "report"}
	for _, t := range s.flags.typed {
		if !slices.Contains(allowed, t.flag.Name) {
			return fmt.Errorf("--merge takes only --json, --csv and --report, not --%s", t.flag.Name)
		}
	}
	if len(paths) == 0 {
		return errors.New("--merge needs the files of the shares")
	}
	var merger sweep.Merger
	for _, path := range paths {
		file, err := s.open(path)
		if err != nil {
			return err
		}
		err = merger.Read(path, file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	rows, command, err := merger.Rows()
	if err != nil {
		return err
	}
	files, err := s.createFiles()
	if err != nil {
		return err
	}
	verdict := s.printRows(rows, len(rows))
	if err := s.saveFiles(files, rows, command); err != nil {
		return err
	}
	return verdict
}
