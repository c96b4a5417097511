package simpage_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"html"
	"image/png"
	"io"
	"math"
	"strings"
	"testing"

	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/report/simpage"
	"dq/report/simpage/simtext"
	"dq/simulate"
	"dq/simulate/stats"
	"dq/simulate/sweep"
)

// awkward is a name that means something to HTML, SVG and spreadsheets.
const awkward = `=1+1 </text></svg><b id="bold">&amp;"'`

// sampleRows has steady, overloaded and deadlocked points of two protocols.
func sampleRows(t *testing.T) []*sweep.Row {
	plan := sweep.Plan{Runs: 2}
	for _, p := range []*model.Protocol{lamport.Protocol, maekawa.Basic} {
		for _, hosts := range []int{3, 6, 9, 14} {
			c := simulate.Defaults(100_000)
			c.Kinds, c.RunOn = true, false
			plan.Points = append(plan.Points, sweep.Point{Config: c, Build: func() (*model.Model, error) { return p.New(hosts, nil) }})
		}
	}
	rows, err := plan.Rows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rows[4:] {
		r.Protocol = awkward
	}
	return rows
}

func chartOf(t *testing.T, rows []*sweep.Row, name string) *simpage.Chart {
	t.Helper()
	charts, err := (&simpage.Report{Rows: rows, Only: []string{name}}).Charts()
	if err != nil {
		t.Fatal(err)
	}
	return charts[0]
}

func written(t *testing.T, rows []*sweep.Row, extension string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := (&simpage.Report{Command: "dq-sim 3,6,9,14 1e5 -p '<i>.yml'", Rows: rows}).Write(&out, extension); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestAColourMeansOneProtocolInEveryChart(t *testing.T) {
	rows := sampleRows(t)
	// The first protocol now has fewer curves in some charts, and none in others.
	rows = append(rows[4:], rows[:4]...)
	charts, err := (&simpage.Report{Rows: rows}).Charts()
	if err != nil || len(charts) != 6 {
		t.Fatalf("got %d charts, and %v", len(charts), err)
	}
	for _, chart := range charts {
		styles := map[[2]int]bool{}
		for _, curve := range chart.Curves {
			style := [2]int{curve.Colour, curve.Dashes}
			if (curve.Colour == 1) != strings.HasPrefix(curve.Name, "lamport") || styles[style] {
				t.Errorf("in the chart %s, %s has the colour and dashes %v", chart.Name, curve.Name, style)
			}
			styles[style] = true
		}
	}
}

func TestPageHasEveryNoteOfTheTerminal(t *testing.T) {
	rows := sampleRows(t)
	rows[0].Precision, rows[1].Unreached = 1e-9, map[string]int64{"rare": 2}
	page, notes := html.UnescapeString(string(written(t, rows, ".html"))), simtext.Notes(rows)
	if len(notes) != 7 {
		t.Errorf("the notes are %q", notes)
	}
	for _, note := range notes {
		if !strings.Contains(page, note.Text) {
			t.Errorf("the page lacks %q", note.Text)
		}
	}
}

func TestSheetsAreOfTheirFormat(t *testing.T) {
	rows := sampleRows(t)[3:5]
	if size, err := png.DecodeConfig(bytes.NewReader(written(t, rows, ".png"))); err != nil || size.Width < 1500 {
		t.Errorf("the PNG is %+v, %v", size, err)
	}
	if pdf := written(t, rows, ".pdf"); !bytes.HasPrefix(pdf, []byte("%PDF-")) || !bytes.Contains(pdf, []byte("%%EOF")) {
		t.Errorf("the PDF begins %.20q", pdf)
	}
}

func TestNamesStayTextInCSV(t *testing.T) {
	var out strings.Builder
	if err := simtext.WriteCSV(&out, sampleRows(t)); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(lines) != 9 || lines[5][0] != "'"+awkward {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestOverloadedDelayIsMarkedAndNotPlotted(t *testing.T) {
	chart := chartOf(t, sampleRows(t), "delay")
	points := chart.Curves[0].Points
	if len(points) != 4 || points[2].High <= points[2].Y || points[3] != (simpage.Point{X: 14, Mark: simpage.Overloaded}) {
		t.Errorf("lamport's points are %+v", points)
	}
	if p := chart.Curves[1].Points[0]; p.Mark != simpage.Failed {
		t.Errorf("a deadlock is drawn as %+v", p)
	}
}

func TestPointThatIsTooShortToTellIsMarked(t *testing.T) {
	rows := sampleRows(t)[:2]
	rows[1].Steady = nil
	points := chartOf(t, rows, "delay").Curves[0].Points
	if len(points) != 3 || points[2] != (simpage.Point{X: 6, Mark: simpage.Unsure}) {
		t.Errorf("lamport's points are %+v", points)
	}
}

func TestAnyValuesGiveWellFormedSVG(t *testing.T) {
	for _, values := range [][]float64{{}, {0}, {7}, {7, 7}, {0, 1e12}, {1e-9, 1}, {1, 1e16}, {1e12, 1e12 + 1}} {
		rows := []*sweep.Row{{}}
		for i, v := range values {
			rows = append(rows[:i], &sweep.Row{
				Setting: sweep.Setting{Protocol: awkward, Lock: true, Hosts: 2, Gap: int64(v)},
				Delay:   stats.Summary{Mean: &v, Low: new(0.0), High: new(math.Sqrt(v) + v)},
			})
		}
		if len(values) == 0 {
			rows[0].Lock, rows[0].Failures = true, []sweep.Failure{{}}
		}
		svg := string(written(t, rows, ".svg"))
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || strings.Contains(svg, "<b ") {
			t.Errorf("%v: %v in\n%s", values, err, svg)
		}
	}
}
