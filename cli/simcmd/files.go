package simcmd

import (
	"encoding/csv"
	"errors"
	"io"
	"strconv"

	"dq/cli/internal/command"
	"dq/report/simpage"
	"dq/report/simpage/simtext"
	"dq/simulate"
	"dq/simulate/sweep"
	"dq/trace"
)

// files are the outputs that were asked for; the others are nil.
type files struct{ samples, trace, report *command.OutputFile }

func (s *sim) createFiles() (created files, err error) {
	create := func(flag, path string, extensions ...string) (o *command.OutputFile) {
		if path != "" && err == nil {
			o, err = s.CreateAs(flag, path, extensions...)
		}
		return o
	}
	created.samples = create("--samples", s.output.samples, ".csv", ".txt")
	created.trace = create("--trace", s.output.trace, trace.Extensions...)
	created.report = create("--report", s.output.report, simpage.Extensions...)
	return created, err
}

// saveFiles leaves the old files alone if the work was stopped. Line is the command that made the rows.
func (s *sim) saveFiles(f files, rows []*sweep.Row, line string) error {
	if s.Ctx.Err() != nil || len(rows) == 1 && rows[0].Stopped != "" {
		for _, o := range []*command.OutputFile{f.samples, f.trace, f.report} {
			if o != nil {
				s.Notef("%q was not written", o.Path)
			}
		}
		return nil
	}
	var errs []error
	if f.samples != nil {
		errs = append(errs, f.samples.Commit())
	}
	if f.report != nil {
		report := simpage.Report{Command: line, Rows: rows, Only: s.output.charts}
		errs = append(errs, f.report.Save(func(w io.Writer) error { return report.Write(w, f.report.Extension) }))
	}
	if f.trace != nil {
		errs = append(errs, s.saveTrace(f.trace, rows[0]))
	}
	return errors.Join(errs...)
}

// writeTransmissions returns the observer for a lock's --samples. A failure to write stops the run.
func (s *sim) writeTransmissions(o *command.OutputFile) func(*simulate.Sample) {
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

// writeOperations is writeTransmissions for the operations that end.
func (s *sim) writeOperations(o *command.OutputFile) func(*simulate.Operation) {
	table := csv.NewWriter(o.Writer) // which uses that very buffer
	write := func(cells ...string) {
		if err := table.Write(cells); err != nil {
			s.Cancel(err)
		}
	}
	write("host", "operation", "event", "call", "end", "abandoned")
	return func(op *simulate.Operation) {
		if op.End != simulate.None {
			write(strconv.Itoa(op.Host), simtext.Inert(op.Name), strconv.FormatInt(op.Event, 10), strconv.FormatInt(op.Call, 10),
				strconv.FormatInt(op.End, 10), strconv.FormatBool(op.Abandoned))
		}
	}
}
