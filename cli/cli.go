// Package cli is the command lines of dq-check, dq-sim and dq-run. A program of
// your own gets all three for its protocols by calling [Main].
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"dq/internal/watchdog"
	"dq/model"
)

// Main is a whole program with the subcommands check, sim and run. It does not
// return. The first protocol is the default, and the built-in ones come after the last.
func Main(protocols ...*model.Protocol) {
	commands := map[string]command{"check": checkCommand(), "sim": simCommand(), "run": runCommand()}
	program, word := filepath.Base(os.Args[0]), ""
	if len(os.Args) > 1 {
		word = os.Args[1]
	}
	if c, ok := commands[word]; ok {
		c.main([]string{program, word}, os.Args[2:], protocols)
	}
	menu := command{
		usage: []string{"check|sim|run ARGUMENTS"},
		about: "check explores every order of a protocol's steps, sim times it, and run runs it.\nEach has its own --help.",
		define: func(*app) func([]string) error {
			return func([]string) error { return errors.New("the first argument must be check, sim or run") }
		},
	}
	menu.main([]string{program}, os.Args[1:min(2, len(os.Args))], protocols)
}

// Check is the whole of dq-check, with protocols as in [Main]. It does not return.
func Check(protocols ...*model.Protocol) { checkCommand().alone(protocols) }

// Sim is the whole of dq-sim, with protocols as in [Main]. It does not return.
func Sim(protocols ...*model.Protocol) { simCommand().alone(protocols) }

// Run is the whole of dq-run, with protocols as in [Main]. It does not return.
func Run(protocols ...*model.Protocol) { runCommand().alone(protocols) }

// A command is one of the command lines.
type command struct {
	usage    []string // the forms of its arguments
	about    string
	examples []example
	// define declares the flags. It returns the work, which gets the other arguments.
	define func(a *app) func(args []string) error
}

type example struct{ args, about string }

// An exitCode is an error that ends a command with no further message. Any other
// error is printed, and is exitBadInput unless it wraps an exitCode.
type exitCode int

const (
	exitViolated exitCode = 1
	exitBadInput exitCode = 2
	exitStopped  exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// withCode returns an error that is printed as err, and ends the command with c.
func withCode(c exitCode, err error) error { return codedError{err, c} }

type codedError struct {
	error
	code exitCode
}

func (e codedError) Unwrap() []error { return []error{e.error, e.code} }

// The causes with which an app's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errTimeout     = error(timeLimit{})
)

// timeLimit is a context.DeadlineExceeded in the user's words.
type timeLimit struct{}

func (timeLimit) Error() string { return "the time limit was reached" }
func (timeLimit) Unwrap() error { return context.DeadlineExceeded }

// An app is one run of a command.
type app struct {
	*console
	// ctx ends at Ctrl-C, at --timeout, or when standard output fails.
	ctx       context.Context
	cancel    context.CancelCauseFunc
	program   []string // the words that start this command
	flags     *flagSet
	protocols []*model.Protocol // the first is the default
	files     files
}

func newApp(program []string, own []*model.Protocol, stdout, stderr io.Writer) *app {
	a := &app{program: program, flags: newFlagSet(), protocols: slices.Concat(own, builtIn)}
	a.ctx, a.cancel = context.WithCancelCause(context.Background())
	a.console = newConsole(strings.Join(program, " "), stdout, stderr, a.cancel)
	return a
}

func (c command) alone(own []*model.Protocol) {
	c.main([]string{strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")}, os.Args[1:], own)
}

func (c command) main(program, args []string, own []*model.Protocol) {
	a := newApp(program, own, os.Stdout, os.Stderr)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error like any other
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		a.cancel(errInterrupted)
		// timeout(1) signals the process and then its group, which is one request.
		for first := time.Now(); time.Since(first) < 100*time.Millisecond; {
			<-signals // a later one says that the user will not wait for a summary
		}
		a.files.discard()
		os.Exit(int(exitStopped))
	}()
	os.Exit(a.execute(c, args))
}

// execute runs a command and returns its exit code.
func (a *app) execute(c command, args []string) int {
	defer a.cancel(nil)
	defer a.files.discard()
	work := c.define(a)
	err := a.flags.parse(args)
	switch {
	case err != nil:
	case a.flags.help:
		a.printHelp(c)
	case a.flags.list:
		err = a.flags.lister(a.flags.set.Args())
	default:
		defer a.startTimeout()()
		err = watchdog.Run(a.ctx, a.flags.memory, func() error { return work(a.flags.set.Args()) })
		if stuck, ok := errors.AsType[*watchdog.StuckError](err); ok {
			err = withCode(exitStopped, stuck)
		}
	}
	if outErr := a.flush(); outErr != nil {
		err = fmt.Errorf("cannot write the output: %w", reason(outErr))
	}
	if err == nil {
		return 0
	}
	code := exitBadInput
	if !errors.As(err, &code) || err.Error() != code.Error() {
		a.notef("%s", withoutPasswords(err.Error(), args))
	}
	return int(code)
}

// withoutPasswords hides the password of any URL among the arguments, since an
// error quotes an argument that is mistyped or out of place.
func withoutPasswords(text string, args []string) string {
	for _, arg := range args {
		_, rest, _ := strings.Cut(arg, "://")
		if _, rest, _ = strings.Cut(cmp.Or(rest, arg), ":"); strings.Contains(rest, "@") {
			password := ":" + rest[:strings.LastIndex(rest, "@")+1]
			text = strings.NewReplacer(password, ":***@", strings.Trim(strconv.Quote(password), `"`), ":***@").Replace(text)
		}
	}
	return text
}
