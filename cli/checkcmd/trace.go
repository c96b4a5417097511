package checkcmd

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"dq/cli/internal/command"
	"dq/report/checkpage"
	"dq/report/verdict"
	"dq/trace"
)

// traceFiles are the files of dq-check's --trace, --report and --replay.
type traceFiles struct {
	tracePaths, replayPaths []string
	reportPath              string

	traces []*command.OutputFile
	report *command.OutputFile
}

func (t *traceFiles) declare(f *command.FlagSet) {
	paths := func(p *[]string, form, about string) {
		f.Add(form, about, func(typed string) error {
			if *p = append(*p, typed); typed == "" {
				return errors.New(command.FlagName(form) + " needs a value")
			}
			return nil
		})
	}
	paths(&t.tracePaths, "--trace FILE", "save the counterexample: .json, .svg, .mmd, .md or .txt")
	f.Text(&t.reportPath, "--report FILE.html", "write a page with the verdict and a run to step through")
	paths(&t.replayPaths, "--replay FILE", "run a saved trace again, in place of a search")
}

// createFiles begins the outputs, so that a bad path is refused before the work.
func (c *check) createFiles() (err error) {
	for _, path := range c.saved.tracePaths {
		switch extension := strings.ToLower(filepath.Ext(path)); extension {
		case ".html", ".htm", ".png", ".jpg", ".jpeg", ".pdf":
			return fmt.Errorf("--trace cannot write %s; it draws a .svg, and --report writes a page", extension)
		}
		file, err := c.Create(path)
		if err != nil {
			return err
		}
		c.saved.traces = append(c.saved.traces, file)
	}
	if c.saved.reportPath != "" {
		c.saved.report, err = c.Create(c.saved.reportPath)
	}
	return err
}

// finish prints what a search or a replay gave, and saves it. A fault in the model
// is saved with the run that leads to it.
func (c *check) finish(report *verdict.Report, err error) error {
	if fault, ok := errors.AsType[*verdict.BugError](err); ok {
		return errors.Join(err, c.saveFiles(fault.Report()))
	} else if err != nil {
		return err
	}
	code := c.print(report)
	if err := c.saveFiles(report); err != nil {
		return err
	}
	return code
}

func (c *check) saveFiles(report *verdict.Report) error {
	var failures []error
	for _, file := range c.saved.traces {
		if t := report.Shown(); t == nil {
			c.Notef("there is no run to show, so %q was not written", file.Path)
		} else {
			failures = append(failures, file.Save(func(w io.Writer) error { return t.Write(w, trace.FormatOf(file.Path)) }))
		}
	}
	if file := c.saved.report; file != nil {
		failures = append(failures, file.Save(func(w io.Writer) error { return checkpage.Write(w, report) }))
	}
	return errors.Join(failures...)
}
