package runcmd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"dq/cli/internal/command"
	"dq/internal/words"
	"dq/live"
)

// A runLog writes dq-run's log to standard error, and to the file of --logs.
type runLog struct {
	app     *command.App
	colored bool
	// screenLevel is the least that standard error shows.
	screenLevel live.Level

	mutex  sync.Mutex
	screen []byte // not yet shown
	shown  time.Time
	path   string
	file   *os.File
	buffer *bufio.Writer // of the file; it keeps the first error
}

// openLog adds to a file and does not replace it, so that it can be followed, and outlives a crash.
func (r *realRun) openLog() (*runLog, error) {
	l := &runLog{app: r.App, colored: command.Colored(r.Stderr), path: r.logPath}
	if l.path == "" {
		return l, nil
	}
	if !r.Terminal {
		l.screenLevel = live.Warning
	}
	var err error
	l.file, err = r.Append(l.path)
	if err != nil {
		return nil, l.failure(err)
	}
	l.buffer = bufio.NewWriterSize(l.file, 64<<10)
	return l, nil
}

func (l *runLog) failure(err error) error {
	return fmt.Errorf("cannot write %q: %w", l.path, command.Reason(err))
}

func logLine(e live.Entry) string {
	return fmt.Sprintf("%-8s %s: %s", e.Level, words.Printable(cmp.Or(e.Node, "dq-run")), words.Printable(e.Text))
}

// logColor is as in the lab: blue informs, green is an action, yellow warns.
func logColor(e live.Entry) string {
	if e.Action {
		return "32"
	}
	return [...]string{live.Debug: "2", live.Info: "34", live.Warning: "33", live.Error: "31", live.Critical: "1;31"}[e.Level]
}

func (l *runLog) add(e live.Entry) {
	line := logLine(e)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now := time.Now()
	l.addToFile(now, line)
	if e.Level < l.screenLevel {
		return
	}
	if l.colored {
		line = "\x1b[" + logColor(e) + "m" + line + "\x1b[0m"
	}
	l.screen = append(append(now.AppendFormat(l.screen, "15:04:05.000 "), line...), '\n')
	if len(l.screen) > 32<<10 || l.shown.IsZero() || e.Node == "" {
		l.show()
	}
}

func (l *runLog) addToFile(now time.Time, line string) {
	if l.file != nil {
		_, _ = fmt.Fprintln(l.buffer, now.Format("2006-01-02 15:04:05.000"), line) // flush has the error
	}
}

func (l *runLog) show() {
	if len(l.screen) > 0 {
		_ = l.app.Flush() // erases the progress line; the console keeps the error
		if _, err := l.app.Stderr.Write(l.screen); err != nil {
			l.app.Cancel(fmt.Errorf("cannot write the log: %w", command.Reason(err)))
		}
		l.screen, l.shown = l.screen[:0], time.Now()
	}
}

// flush reports whether the screen has shown entries of late. It stops the run if the file fails.
func (l *runLog) flush() (lively bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.show()
	if l.file != nil {
		if err := l.buffer.Flush(); err != nil {
			l.app.Cancel(l.failure(err))
		}
	}
	return time.Since(l.shown) < time.Second
}

// close ends the file with the command's error, which standard error gets anyway.
func (l *runLog) close(outcome error) error {
	if l.file == nil {
		return nil
	}
	if code, _ := errors.AsType[command.ExitCode](outcome); outcome != nil && outcome.Error() != code.Error() {
		l.addToFile(time.Now(), logLine(live.Entry{Level: live.Critical, Text: outcome.Error()}))
	}
	if err := cmp.Or(l.buffer.Flush(), l.file.Close()); err != nil {
		return l.failure(err)
	}
	return nil
}
