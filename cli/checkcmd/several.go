package checkcmd

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"dq/cli/internal/command"
	"dq/explore"
	"dq/internal/watchdog"
	"dq/internal/words"
	"dq/report/verdict"
)

// fromBestToWorst orders the outcomes of several checks. Exit 3 says that no violation was found, so it yields to 1.
var fromBestToWorst = []error{nil, command.ExitStopped, command.ExitViolated, command.ExitBadInput}

// checkEach gives one line for each protocol, and ends as the worst of them would. Rest are the arguments that follow them.
func (c *check) checkEach(picks []command.Pick, rest []string) error {
	for _, name := range []string{"trace", "report", "explore"} {
		if c.Flags.Given(name) {
			return fmt.Errorf("--%s is for one protocol, and there are %d", name, len(picks))
		}
	}
	hosts := 0
	if len(rest) > 0 || slices.ContainsFunc(picks, func(p command.Pick) bool { return p.Err == nil && !p.Protocol.FixedHosts }) {
		var err error
		if hosts, err = command.ParseHosts(rest, explore.MaxHosts); err != nil {
			return err
		}
	}
	width := 0
	for _, pick := range picks {
		width = max(width, utf8.RuneCountInString(words.Printable(pick.Name)))
	}
	worst := 0
	for i, pick := range picks {
		if c.Abandoned() {
			c.Notef("%d of the %d protocols were not checked", len(picks)-i, len(picks))
			return fromBestToWorst[max(worst, 1)]
		}
		picks[i] = command.Pick{} // a protocol keeps what its search has worked out
		report, err := c.checkPick(pick, hosts)
		if _, stuck := errors.AsType[*watchdog.StuckError](err); stuck {
			return fmt.Errorf("%s: %w", pick.Name, err) // its code runs on, and would spoil the other checks
		}
		outcome, err := c.printLine(pick, width, report, err)
		if err != nil {
			return err
		}
		worst = max(worst, slices.Index(fromBestToWorst, outcome))
	}
	return fromBestToWorst[worst]
}

// checkPick gives a protocol a --timeout and a --memory of its own, so that no other can use them up.
func (c *check) checkPick(pick command.Pick, hosts int) (*verdict.Report, error) {
	if pick.Err != nil {
		return nil, pick.Err
	}
	debug.FreeOSMemory()
	var report *verdict.Report
	err := c.Limit(func() error {
		m, err := c.build(pick.Protocol, hosts)
		if err != nil {
			return err
		}
		if c.Flags.Given("require") && pick.Protocol.FixedHosts && hosts > 0 && m.Hosts != hosts {
			return fmt.Errorf("%s fixes its own %s, and N is %d", pick.Name, words.Count(m.Hosts, "host"), hosts)
		}
		report, err = c.search(m, c.showProgress)
		return err
	})
	if err != nil {
		return nil, err
	}
	report.File = fileOf(pick)
	return report, nil
}

// printLine shows the report on a protocol, or else its failure, and returns its exit code.
func (c *check) printLine(pick command.Pick, width int, report *verdict.Report, failure error) (outcome, err error) {
	var word, text string
	var object any
	if failure != nil {
		outcome, word, object = command.ExitBadInput, verdict.Error, verdict.ErrorJSON(fileOf(pick), failure)
		text, _, _ = strings.Cut(failure.Error(), "\n")
	} else {
		outcome, word, object = exitCode(report.Verdict), string(report.Verdict), report.JSON()
		text = report.Line()
	}
	if c.json {
		err = c.PrintJSON(object)
	} else {
		c.Printf("%-*s  %-10s  %s\n", width, words.Printable(pick.Name), word, words.Printable(text))
	}
	_ = c.Flush() // the console keeps the error
	return outcome, err
}

// failed returns the error of a single protocol. With --json a file gets its object
// too, so that a script need not care how many files its pattern matched.
func (c *check) failed(pick command.Pick, err error) error {
	if file := fileOf(pick); c.json && file != "" {
		return errors.Join(err, c.PrintJSON(verdict.ErrorJSON(file, err)))
	}
	return err
}

// fileOf is empty for a protocol of the program's own.
func fileOf(pick command.Pick) string {
	if pick.File {
		return pick.Name
	}
	return ""
}
