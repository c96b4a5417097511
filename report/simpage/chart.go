package simpage

import (
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"dq/internal/words"
)

// A Chart is some curves on common axes.
type Chart struct {
	Title, XTitle, YTitle string
	// Names, if set, label the x values 0, 1 and so on, and the points are drawn as bars.
	Names []string
	// Smooth leaves out the dots, for curves with many points.
	Smooth bool
	Curves []Curve
}

// A Curve is a named list of points, in the order in which they are joined.
type Curve struct {
	Name   string
	Points []Point
}

// A Point is a value, with an interval if High is above Low, or else a Mark.
type Point struct {
	X, Y, Low, High float64
	Mark            Mark
}

// A Mark stands above a chart for a point that has no figure to trust.
type Mark uint8

// The marks. The zero Mark is none.
const (
	Overloaded Mark = iota + 1
	Failed
	Unsure
)

func (m Mark) glyph() draw.GlyphDrawer {
	return map[Mark]draw.GlyphDrawer{Overloaded: draw.PyramidGlyph{}, Failed: cross{}, Unsure: draw.TriangleGlyph{}}[m]
}

// cross is bolder than the library's.
type cross struct{}

func (cross) DrawGlyph(canvas *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	line, r := draw.LineStyle{Color: style.Color, Width: 1.5}, style.Radius*0.8
	canvas.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	canvas.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}

// palette is Okabe and Ito's, which readers with any colour vision can tell apart, less its yellow.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {40, 40, 40, 255},
}

// MaxCurves is the most curves that a chart can tell apart: each colour solid and dashed.
const MaxCurves = 14

const (
	chartWidth, chartHeight vg.Length = 460, 270
	lineHeight              vg.Length = 14
	markHeight              vg.Length = 7
)

func lineStyle(curve int) draw.LineStyle {
	style := draw.LineStyle{Color: palette[curve%len(palette)], Width: 1.4}
	if curve >= len(palette) {
		style.Dashes = []vg.Length{4, 2}
	}
	return style
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// SVG draws the chart as an svg element.
func (c *Chart) SVG() string {
	p := plot.New()
	var xs, ys []float64
	for _, curve := range c.Curves {
		for _, point := range curve.Points {
			if xs = append(xs, point.X); point.Mark == 0 {
				ys = append(ys, point.Y, max(point.High, point.Y))
			}
		}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{215}
	p.Add(grid, curves{c})
	setAxis(&p.X, c.XTitle, xs, false)
	setAxis(&p.Y, c.YTitle, ys, true)
	if c.Names != nil {
		var ticks plot.ConstantTicks
		for i, name := range c.Names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(name, max(8, 80/len(c.Names)))})
		}
		p.X.Min, p.X.Max, p.X.Tick.Marker, p.X.Scale = -0.5, float64(len(c.Names))-0.5, ticks, plot.LinearScale{}
	}

	label := p.X.Tick.Label
	label.XAlign, label.YAlign = text.XLeft, text.YCenter
	legend, lines := c.layOutLegend(label)
	above := vg.Length(c.markedCurves())*markHeight + 8
	height := chartHeight + above + vg.Length(lines)*lineHeight + 6
	svg := vgsvg.New(chartWidth, height)
	canvas := draw.New(svg)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	p.Draw(draw.Crop(canvas, 4, -14, height-above-chartHeight, -above))
	for _, entry := range legend {
		at := vg.Point{X: entry.x, Y: (vg.Length(lines-entry.line) - 0.4) * lineHeight}
		entry.swatch(canvas, at)
		canvas.FillText(label, at.Add(vg.Point{X: 20}), entry.name)
	}

	var out strings.Builder
	_, _ = svg.WriteTo(&out) // a Builder does not fail
	element := out.String()[strings.Index(out.String(), "<svg"):]
	// Arial has the same widths, and is on the systems that lack Liberation.
	return strings.ReplaceAll(element, "font-family:Liberation Sans;", "font-family:Liberation Sans,Arial,sans-serif;")
}

func shorten(name string, most int) string {
	if runes := []rune(words.Printable(name)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return words.Printable(name)
}

// setAxis fits an axis to some values. It is logarithmic if they are positive and far apart.
func setAxis(a *plot.Axis, title string, values []float64, fromZero bool) {
	a.Label.Text, a.Label.TextStyle.Font, a.Tick.Label.Font = title, sans(10.5), sans(9.5)
	a.Label.Padding, a.Padding, a.Tick.Length = 4, 6, 4
	a.Color, a.Tick.Color = color.Gray{110}, color.Gray{110}
	if len(values) == 0 {
		values = []float64{0, 1}
	}
	a.Min, a.Max = slices.Min(values), slices.Max(values)
	a.Tick.Marker = roundTicks{whole: !fromZero && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })}
	switch {
	case a.Min > 0 && a.Max > 99*a.Min && (fromZero || len(values) < 50):
		a.Scale, a.Tick.Marker = plot.LogScale{}, roundTicks{log: true}
		a.Label.Text += ", log scale"
	case fromZero || a.Min == a.Max:
		a.Min = 0
	}
	if a.Min == a.Max {
		a.Max = 1
	} else if fromZero {
		a.Max *= 1.06
	}
}

// roundTicks labels multiples of 1, 2 or 5 times a power of ten.
type roundTicks struct{ whole, log bool }

func (r roundTicks) Ticks(least, most float64) (ticks []plot.Tick) {
	add := func(value float64) {
		if value >= least && value <= most {
			label := strconv.FormatFloat(value, 'g', 6, 64)
			if most >= 1e4 && value >= 1 {
				scaled, prefix := humanize.ComputeSI(value)
				label = strconv.FormatFloat(scaled, 'g', 6, 64) + prefix
			}
			ticks = append(ticks, plot.Tick{Value: value, Label: label + " "})
		}
	}
	if r.log {
		for power := math.Floor(math.Log10(least)); power <= math.Log10(most)+1; power++ {
			add(math.Pow(10, power))
		}
		return ticks
	}
	step := math.Pow(10, math.Floor(math.Log10((most-least)/10)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (most-least)/step > 10 {
			step *= factor
		}
	}
	if r.whole {
		step = max(step, 1)
	}
	for i := range 12 {
		add((math.Ceil(least/step) + float64(i)) * step)
	}
	return ticks
}

func (c Curve) marked() bool {
	return slices.ContainsFunc(c.Points, func(p Point) bool { return p.Mark != 0 })
}

func (c *Chart) markedCurves() (n int) {
	for _, curve := range c.Curves {
		if curve.marked() {
			n++
		}
	}
	return n
}

// curves plots a chart's data. Each curve's marks have a line of their own above the plot.
type curves struct{ *Chart }

func (c curves) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	markY := canvas.Max.Y + 1
	for i, curve := range c.Curves {
		line := lineStyle(i)
		bar := draw.LineStyle{Color: line.Color, Width: 0.9}
		if curve.marked() {
			markY += markHeight
		}
		stretches := [][]vg.Point{nil}
		for _, point := range curve.Points {
			if point.Mark != 0 {
				style := draw.GlyphStyle{Color: line.Color, Radius: 3.2, Shape: point.Mark.glyph()}
				canvas.DrawGlyphNoClip(style, vg.Point{X: x(point.X), Y: markY})
				stretches = append(stretches, nil)
				continue
			}
			at := vg.Point{X: x(point.X), Y: y(point.Y)}
			stretches[len(stretches)-1] = append(stretches[len(stretches)-1], at)
			if c.Names != nil {
				drawBar(canvas, at, min(30, (x(1)-x(0))/3), point.Y, palette[i%len(palette)], p.X.Tick.Label)
			}
			if point.High > point.Low {
				low, high := y(max(point.Low, p.Y.Min)), y(point.High)
				canvas.StrokeLine2(bar, at.X, low, at.X, high)
				canvas.StrokeLine2(bar, at.X-3, low, at.X+3, low)
				canvas.StrokeLine2(bar, at.X-3, high, at.X+3, high)
			}
			if !c.Smooth {
				canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: line.Color, Radius: 2, Shape: draw.CircleGlyph{}}, at)
			}
		}
		if c.Names == nil {
			canvas.StrokeLines(line, stretches...)
		}
	}
}

func drawBar(canvas draw.Canvas, top vg.Point, halfWidth vg.Length, value float64, c color.RGBA, label text.Style) {
	box := vg.Rectangle{Min: vg.Point{X: top.X - halfWidth, Y: canvas.Min.Y}, Max: vg.Point{X: top.X + halfWidth, Y: top.Y}}
	canvas.SetColor(color.NRGBA{c.R, c.G, c.B, 70})
	canvas.Fill(box.Path())
	label.XAlign, label.YAlign = text.XLeft, text.YBottom
	canvas.FillText(label, top.Add(vg.Point{X: 6, Y: 2}), strconv.FormatFloat(value, 'f', 1, 64))
}

type legendEntry struct {
	name   string
	swatch func(canvas draw.Canvas, at vg.Point)
	x      vg.Length
	line   int
}

// layOutLegend flows the legend into lines under the plot, where it can hide no data.
func (c *Chart) layOutLegend(label text.Style) (entries []legendEntry, lines int) {
	const margin = 16
	x := chartWidth
	add := func(name string, swatch func(draw.Canvas, vg.Point)) {
		name = shorten(name, 70)
		width := label.Width(name)*1.15 + 30 // a reader's font may be wider
		if x+width > chartWidth {
			x, lines = margin, lines+1
		}
		entries, x = append(entries, legendEntry{name, swatch, x, lines - 1}), x+width
	}
	marks := map[Mark]bool{}
	for i, curve := range c.Curves {
		if curve.Name != "" {
			add(curve.Name, func(canvas draw.Canvas, at vg.Point) { canvas.StrokeLine2(lineStyle(i), at.X, at.Y, at.X+16, at.Y) })
		}
		for _, point := range curve.Points {
			marks[point.Mark] = true
		}
	}
	for mark, name := range []string{Overloaded: "overloaded", Failed: "a property failed", Unsure: "too short to tell"} {
		if name != "" && marks[Mark(mark)] {
			add(name, func(canvas draw.Canvas, at vg.Point) {
				style := draw.GlyphStyle{Color: color.Gray{90}, Radius: 3.2, Shape: Mark(mark).glyph()}
				canvas.DrawGlyphNoClip(style, at.Add(vg.Point{X: 11}))
			})
		}
	}
	return entries, lines
}
