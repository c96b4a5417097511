// Command study writes docs/report.md and its figures, from report.md.tmpl. The
// template runs its own experiments, and fails if a claim in its text is not true.
//
// Usage: study DQ-SIM FOLDER
package main

import (
	"bytes"
	_ "embed"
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
	Command string
	Rows    []*sweep.Row
}

// run takes a sweep as a single share, which unlike --json has the backlog over time.
func run(program, args string) (*experiment, error) {
	log.Println("dq-sim", args)
	cmd := exec.Command(program, append(strings.Fields(args), "--shard", "0/1")...)
	cmd.Stderr = os.Stderr
	share, err := cmd.Output()
	var merger sweep.Merger
	if err == nil {
		err = merger.Read(args, bytes.NewReader(share))
	}
	if err != nil {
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
	return &experiment{e.Command, slices.DeleteFunc(slices.Clone(e.Rows), func(r *sweep.Row) bool { return !keep(r) })}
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

var figures = map[string]simpage.Figure{
	"delay": simpage.Delay, "responsiveness": simpage.Responsiveness, "messages": simpage.Messages,
}

// Chart plots a figure against what was swept.
func (e *experiment) Chart(figure string) *simpage.Chart {
	return simpage.Against(e.Rows, figures[figure])
}

// Backlog plots the backlog over time.
func (e *experiment) Backlog() *simpage.Chart { return simpage.Backlog(e.Rows) }

// Cards joins experiments, and names each protocol with its network card.
func (e *experiment) Cards(others ...*experiment) *experiment {
	joined := new(experiment)
	for _, part := range append([]*experiment{e}, others...) {
		for _, r := range part.Rows {
			named := *r
			named.Protocol += ", " + r.Send
			joined.Rows = append(joined.Rows, &named)
		}
	}
	return joined
}

// ByQuorum plots delay and messages against the size of a quorum.
func (e *experiment) ByQuorum() *simpage.Chart {
	delay, messages := simpage.Curve{Name: "mean delay (ticks)"}, simpage.Curve{Name: "messages an entry"}
	for _, r := range e.Rows {
		size := float64(quorumSize(r.Hosts))
		delay.Points = append(delay.Points, simpage.Point{X: size, Y: *r.Delay.Mean, Low: *r.Delay.Low, High: *r.Delay.High})
		messages.Points = append(messages.Points, simpage.Point{X: size, Y: *r.MessagesPerEntry})
	}
	return &simpage.Chart{XTitle: "hosts in a quorum", YTitle: "ticks, or messages", Curves: []simpage.Curve{delay, messages}}
}

func quorumSize(hosts int) (size int) {
	for host := range hosts {
		size = max(size, len(quorum.Billiard(host, hosts)))
	}
	return size
}

// write changes nothing in the folder unless the whole report could be made.
func write(program, folder string) error {
	files := map[string][]byte{}
	report, err := template.New("report").Funcs(template.FuncMap{
		"run": func(args string) (*experiment, error) { return run(program, args) },
		"figure": func(name, description string, c *simpage.Chart) string {
			path := "figures/" + name + ".svg"
			files[path] = []byte(c.SVG())
			return fmt.Sprintf("![%s](%s)", description, path)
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
	files["report.md"] = text.Bytes()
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
