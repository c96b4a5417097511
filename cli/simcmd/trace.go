package simcmd

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"dq/cli/internal/command"
	"dq/cli/internal/parse"
	"dq/internal/words"
	"dq/simulate"
	"dq/simulate/sweep"
	"dq/trace"
)

// defaultWindow is how many ticks a trace covers, unless --window says.
const defaultWindow = 1000

// A tickWindow includes both its ends.
type tickWindow struct{ from, to int64 }

func parseWindow(typed string) (w *tickWindow, err error) {
	from, to, ok := strings.Cut(typed, "..")
	if !ok {
		return nil, fmt.Errorf("--window must have the form FROM..TO, such as 5000..5200, not %q", typed)
	}
	w = new(tickWindow)
	if w.from, err = parse.Int[int64]("the start of --window", from, 0, simulate.MaxTicks); err == nil {
		w.to, err = parse.Int("the end of --window", to, w.from, simulate.MaxTicks)
	}
	return w, err
}

// saveTrace plays the one run again, since the default window depends on how it ended.
func (s *sim) saveTrace(o *command.OutputFile, r *sweep.Row) error {
	w, point := s.output.window, s.plan.Points[0]
	if w == nil && len(r.Failures) > 0 {
		w = &tickWindow{max(0, r.Failures[0].Tick-defaultWindow), r.Failures[0].Tick}
	} else if w == nil {
		w = &tickWindow{0, min(defaultWindow, r.Ticks) - 1}
	}
	m, err := point.Build()
	if err != nil {
		return err
	}
	point.Config.Progress = func(tick int64) { s.Progressf("tracing: tick %s of %s", words.Commas(tick), words.Commas(w.to)) }
	t, err := simulate.Trace(s.Ctx, m, point.Config, w.from, w.to)
	if err != nil && (s.Ctx.Err() != nil || errors.Is(err, simulate.ErrMemory)) {
		return command.WithCode(command.ExitStopped, o.Failure(err))
	} else if err != nil {
		return o.Failure(err)
	}
	if len(t.Steps) == 0 && w.from >= r.Ticks {
		s.Notef("the ticks %d..%d lie beyond T, so the trace is empty", w.from, w.to)
	} else if len(t.Steps) == 0 {
		s.Notef("no step begins in the ticks %d..%d; --window picks others", w.from, w.to)
	}
	if v := t.Violation; v != nil && len(r.Failures) == 0 {
		s.Notef("the trace ends in a violation of %s, which the run's timing hides and dq-check finds: %s", v.Property, v.Text)
	}
	return o.Save(func(out io.Writer) error { return t.Write(out, trace.FormatOf(o.Path)) })
}
