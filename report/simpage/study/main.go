// Command study writes docs/report.md, its figures and the same as a PDF, from report.md.tmpl. The
// template runs its own experiments, and fails if a claim in its text is not true.
//
// Usage: study DQ-SIM FOLDER
package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"

	"dq/protocols/quorum"
	"dq/report/simpage"
	"dq/simulate/sweep"
)

//go:embed report.md.tmpl
var reportTemplate string

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: study DQ-SIM FOLDER")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// An experiment is one sweep.
type experiment struct {
	Command string // empty for a part of a sweep, which no command gives
	Rows    []*sweep.Row
}

// run takes a sweep as a single share, which unlike --json has the backlog over time.
func run(program, args string) (*experiment, error) {
	log.Println("dq-sim", args)
	cmd := exec.Command(program, append(strings.Fields(args), "--shard", "0/1")...)
	share, err := cmd.Output()
	if cmd.ProcessState.ExitCode() == 1 { // a deadlock is a result
		err = nil
	}
	var merger sweep.Merger
	if err == nil {
		err = merger.Read(args, bytes.NewReader(share))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%w: %s", err, exit.Stderr)
	} else if err != nil {
		return nil, err
	}
	rows, _, err := merger.Rows()
	return &experiment{"dq-sim " + args, rows}, err
}

// Of keeps the rows of some protocols.
func (e *experiment) Of(protocols ...string) *experiment {
	return e.where(func(r *sweep.Row) bool { return slices.Contains(protocols, r.Protocol) })
}

// N keeps the rows with some numbers of hosts.
func (e *experiment) N(hosts ...int) *experiment {
	return e.where(func(r *sweep.Row) bool { return slices.Contains(hosts, r.Hosts) })
}

func (e *experiment) where(keep func(*sweep.Row) bool) *experiment {
	return &experiment{"", slices.DeleteFunc(slices.Clone(e.Rows), func(r *sweep.Row) bool { return !keep(r) })}
}

// At is the first row of a protocol and a number of hosts.
func (e *experiment) At(protocol string, hosts int) *sweep.Row {
	return e.Of(protocol).N(hosts).Rows[0]
}

// Gap is the first row with a gap.
func (e *experiment) Gap(gap int64) *sweep.Row {
	return e.where(func(r *sweep.Row) bool { return r.Gap == gap }).Rows[0]
}

// Steady reports whether every row is.
func (e *experiment) Steady() bool {
	return !slices.ContainsFunc(e.Rows, func(r *sweep.Row) bool { return r.Steady == nil || !*r.Steady })
}

// Survives reports whether no row has a failure.
func (e *experiment) Survives() bool {
	return len(e.where(func(r *sweep.Row) bool { return r.Failures != nil }).Rows) == 0
}

// Sending keeps the rows with a network card.
func (e *experiment) Sending(card string) *experiment {
	return e.where(func(r *sweep.Row) bool { return r.Send == card })
}

// Arriving is the first row with some arrivals.
func (e *experiment) Arriving(arrivals string) *sweep.Row {
	return e.where(func(r *sweep.Row) bool { return r.Arrivals == arrivals }).Rows[0]
}

// FirstFailure is the first row with one.
func (e *experiment) FirstFailure() *sweep.Row {
	return e.where(func(r *sweep.Row) bool { return r.Failures != nil }).Rows[0]
}

// FirstLoss is the first row in which a message is lost.
func (e *experiment) FirstLoss() *sweep.Row {
	return e.where(func(r *sweep.Row) bool { return r.Lost > 0 }).Rows[0]
}

// draw returns what the experiment's command writes with --chart and an SVG file for --report, and that chart.
func (e *experiment) draw(chart string) ([]byte, *simpage.Chart, error) {
	if e.Command == "" {
		return nil, nil, errors.New("a figure must come from one whole command")
	}
	report := simpage.Report{Command: e.Command, Rows: e.Rows, Only: []string{chart}}
	charts, err := report.Charts()
	if err != nil {
		return nil, nil, err
	}
	var svg bytes.Buffer
	err = report.Write(&svg, ".svg")
	return svg.Bytes(), charts[0], err
}

func quorumSize(hosts int) (size int) {
	for host := range hosts {
		size = max(size, len(quorum.Billiard(host, hosts)))
	}
	return size
}

// write changes nothing in the folder unless the whole report could be made.
func write(program, folder string) error {
	files, charts := map[string][]byte{}, map[string]*simpage.Chart{}
	report, err := template.New("report").Funcs(template.FuncMap{
		"run": func(args string) (*experiment, error) { return run(program, args) },
		"figure": func(name, description string, e *experiment, chart string) (link string, err error) {
			path := "figures/" + name + ".svg"
			files[path], charts[path], err = e.draw(chart)
			if err == nil {
				charts[path].Title = description
			}
			return fmt.Sprintf("![%s](%s)", description, path), err
		},
		"claim": func(what string, truths ...bool) (string, error) {
			if slices.Contains(truths, false) {
				return "", fmt.Errorf("it is no longer true that %s", what)
			}
			return "", nil
		},
		"quorum":  quorumSize,
		"below":   func(a, b float64) bool { return a < b },
		"whole":   func(x float64) string { return humanize.Comma(int64(x + 0.5)) },
		"tenths":  func(x float64) string { return fmt.Sprintf("%.1f", x) },
		"percent": func(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) },
		"lost":    func(r *sweep.Row) float64 { return float64(r.Lost) / float64(r.Messages) },
		"minus":   func(a, b float64) float64 { return a - b },
		"over":    func(a, b float64) float64 { return a / b },
		"times":   func(a, b float64) float64 { return a * b },
		// busy is the share of the time that hand-overs would take, if every entry needed one.
		"busy": func(r *sweep.Row) float64 { return *r.SyncDelay.Mean * float64(2*r.Hosts) / float64(r.Gap) },
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := report.Execute(&text, nil); err != nil {
		return err
	}
	pdf, pages, err := typeset(text.String(), charts)
	if err != nil {
		return err
	} else if pages < 3 || pages > 4 {
		return fmt.Errorf("the PDF has %d pages, and the assignment asks for three or four", pages)
	}
	files["report.md"], files["report.pdf"] = text.Bytes(), pdf
	if err := os.MkdirAll(filepath.Join(folder, "figures"), 0o777); err != nil {
		return err
	}
	for path, content := range files {
		if err := os.WriteFile(filepath.Join(folder, path), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
