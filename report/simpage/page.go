package simpage

import (
	_ "embed"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"html"
	"html/template"
	"image/color"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"

	"dq/report/simpage/simtext"
	"dq/simulate/sweep"
)

//go:embed page.html
var pageHTML string

// shownNotes is how many notes stand open on the page.
const shownNotes = 8

// A page has no script: its tips are CSS, and its downloads are data URLs.
type page struct {
	Title, Command, Scope   string
	LightShades, DarkShades template.CSS
	Notes, MoreNotes        []simtext.Note
	Charts                  []drawnChart
	Locks, Services         bool
	Titles                  []string
	Lines                   []tableLine
	Data                    template.URL
}

type drawnChart struct {
	Name, Title string
	SVG         template.HTML
	File, Data  template.URL
}

type tableLine struct {
	Class, Kinds string
	Cells        []string
}

func (r *Report) writePage(w io.Writer, charts []*Chart) error {
	notes := r.notes()
	lines, cells := simtext.Table(r.Rows)
	var data strings.Builder
	_ = simtext.WriteCSV(&data, r.Rows) // a Builder does not fail
	p := page{
		Title: r.title(), Command: r.Command, Scope: simtext.Scope(r.Rows), Titles: cells[0], Data: dataURL("text/csv", data.String()),
		Notes: notes[:min(len(notes), shownNotes)], MoreNotes: notes[min(len(notes), shownNotes):],
		Locks: slices.ContainsFunc(r.Rows, simtext.IsLock), Services: slices.ContainsFunc(r.Rows, simtext.IsService),
	}
	for i, s := range shades {
		p.LightShades += template.CSS(fmt.Sprintf("--shade%d: %s; ", i, hex(s.light)))
		p.DarkShades += template.CSS(fmt.Sprintf("--shade%d: %s; ", i, hex(s.dark)))
	}
	for _, c := range charts {
		s := r.newSheet([]*Chart{c})
		file := dataURL("image/svg+xml", svgOf(s.width(), s.height(), s.draw))
		p.Charts = append(p.Charts, drawnChart{c.Name, c.Title, c.inline(), file, dataURL("text/csv", c.csv())})
	}
	for i, l := range lines {
		p.Lines = append(p.Lines, tableLine{classOf(l.Row), simtext.Kinds(l.Row, 2), cells[i+1]})
	}
	return template.Must(template.New("").Parse(pageHTML)).Execute(w, p)
}

func classOf(r *sweep.Row) string {
	switch {
	case len(r.Failures) > 0 || r.Error != nil:
		return "failed"
	case r.Overloaded():
		return "overloaded"
	}
	return ""
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02X%02X%02X", c.R, c.G, c.B) }

func dataURL(mediaType, content string) template.URL {
	return template.URL("data:" + mediaType + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(content)))
}

// styleAttribute cannot match a model's text, in which the SVG writer escapes quotes.
var styleAttribute = regexp.MustCompile(`style="[^"]*"`)

// inline draws the chart for the page: in the page's colours, and with a tip for each point.
func (c *Chart) inline() template.HTML {
	var spots []spot
	svg := svgOf(ChartWidth, c.Height(), func(on vg.CanvasSizer) { spots = c.draw(on, vg.Point{}) })
	var pairs []string
	for i, s := range shades {
		pairs = append(pairs, hex(s.light), fmt.Sprintf("var(--shade%d)", i))
	}
	var out strings.Builder
	out.WriteString(styleAttribute.ReplaceAllStringFunc(svg[:strings.LastIndex(svg, "</svg>")], strings.NewReplacer(pairs...).Replace))
	tip := labelStyle()
	tip.Font.Size = 11
	for _, s := range spots {
		x, y := s.at.X, c.Height()-s.at.Y
		half, above := tip.Width(s.text)*0.55+4, y-12
		if above < 12 {
			above = y + 20
		}
		fmt.Fprintf(&out, `<g class="spot"><circle cx="%.1f" cy="%.1f" r="6"/><text x="%.1f" y="%.1f">%s</text></g>`+"\n",
			x, y, min(max(x, half), ChartWidth-half), above, html.EscapeString(s.text))
	}
	return template.HTML(out.String() + "</svg>")
}

// csv returns the chart's points.
func (c *Chart) csv() string {
	digits := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	lines := [][]string{{"curve", simtext.Inert(c.XTitle), c.YTitle, "low", "high", "mark"}}
	for _, curve := range c.Curves {
		for _, p := range curve.Points {
			line := []string{simtext.Inert(curve.Name), digits(p.X), "", "", "", p.Mark.String()}
			if p.Mark == 0 {
				line[2] = digits(p.Y)
			}
			if p.High > p.Low {
				line[3], line[4] = digits(p.Low), digits(p.High)
			}
			lines = append(lines, line)
		}
	}
	for i := range lines {
		if c.Bars {
			lines[i] = slices.Delete(lines[i], 1, 2)
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(lines) // a Builder does not fail
	return out.String()
}
