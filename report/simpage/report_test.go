package simpage_test

import (
	"encoding/csv"
	"encoding/xml"
	"io"
	"math"
	"strings"
	"testing"

	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/report/simpage"
	"dq/simulate"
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
			c.Kinds = true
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

func TestNamesStayTextInCSV(t *testing.T) {
	var out strings.Builder
	if err := simpage.WriteCSV(&out, sampleRows(t)); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(lines) != 9 || lines[5][0] != "'"+awkward {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestOverloadedDelayIsMarkedAndNotPlotted(t *testing.T) {
	chart := simpage.Against(sampleRows(t), simpage.Delay)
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
	points := simpage.Against(rows, simpage.Delay).Curves[0].Points
	if len(points) != 3 || points[2] != (simpage.Point{X: 6, Mark: simpage.Unsure}) {
		t.Errorf("lamport's points are %+v", points)
	}
}

func TestAnyValuesGiveWellFormedSVG(t *testing.T) {
	for _, values := range [][]float64{{}, {0}, {7}, {7, 7}, {0, 1e12}, {1e-9, 1}, {1, 1e16}, {1e12, 1e12 + 1}} {
		curve := simpage.Curve{Name: awkward}
		for _, v := range values {
			curve.Points = append(curve.Points, simpage.Point{X: v, Y: v, High: math.Sqrt(v) + v})
		}
		for _, names := range [][]string{nil, {awkward}} {
			svg := (&simpage.Chart{XTitle: awkward, Names: names, Curves: []simpage.Curve{curve}}).SVG()
			var err error
			for decoder := xml.NewDecoder(strings.NewReader(svg)); err == nil; {
				_, err = decoder.Token()
			}
			if err != io.EOF || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || strings.Contains(svg, "<b ") { //nolint:errorlint // Token returns it bare
				t.Errorf("%v: %v in\n%s", values, err, svg)
			}
		}
	}
}
