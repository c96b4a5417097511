package simreport_test

import (
	"encoding/csv"
	"encoding/xml"
	"io"
	"math"
	"strings"
	"testing"

	"dq/internal/simreport"
	"dq/model"
	"dq/model/lamport"
	"dq/model/maekawa"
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
	if err := simreport.WriteCSV(&out, sampleRows(t)); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(lines) != 9 || lines[5][0] != "'"+awkward {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestOverloadedDelayIsMarkedAndNotPlotted(t *testing.T) {
	chart := simreport.Against(sampleRows(t), simreport.Delay)
	points := chart.Curves[0].Points
	if len(points) != 4 || points[2].High <= points[2].Y || points[3] != (simreport.Point{X: 14, Mark: simreport.Overloaded}) {
		t.Errorf("lamport's points are %+v", points)
	}
	if p := chart.Curves[1].Points[0]; p.Mark != simreport.Failed {
		t.Errorf("a deadlock is drawn as %+v", p)
	}
}

func TestPointThatIsTooShortToTellIsMarked(t *testing.T) {
	rows := sampleRows(t)[:2]
	rows[1].Steady = nil
	points := simreport.Against(rows, simreport.Delay).Curves[0].Points
	if len(points) != 3 || points[2] != (simreport.Point{X: 6, Mark: simreport.Unsure}) {
		t.Errorf("lamport's points are %+v", points)
	}
}

func TestAnyValuesGiveWellFormedSVG(t *testing.T) {
	for _, values := range [][]float64{{}, {0}, {7}, {7, 7}, {0, 1e12}, {1e-9, 1}, {1, 1e16}, {1e12, 1e12 + 1}} {
		curve := simreport.Curve{Name: awkward}
		for _, v := range values {
			curve.Points = append(curve.Points, simreport.Point{X: v, Y: v, High: math.Sqrt(v) + v})
		}
		for _, names := range [][]string{nil, {awkward}} {
			svg := (&simreport.Chart{XTitle: awkward, Names: names, Curves: []simreport.Curve{curve}}).SVG()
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
