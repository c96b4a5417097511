package simpage

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Chart is some curves on common axes.
type Chart struct {
	Name                  string // as --chart takes it
	Title, XTitle, YTitle string
	// Bars draws each curve's one point as a bar along the Y axis, which then lies flat, beside the curve's name.
	Bars bool
	// Smooth leaves out the dots, for curves with many points.
	Smooth bool
	Curves []Curve
	// Faults are the X values at which to draw a line.
	Faults []float64
}

// A Curve is a named list of points, in the order in which they are joined.
type Curve struct {
	Name string
	// Colour means the same in all the charts of a report. Dashes tells apart the curves of one colour.
	Colour, Dashes int
	Points         []Point
}

// A Point is a value, with an interval if High is above Low, or else a Mark.
type Point struct {
	X, Y, Low, High float64
	Mark            Mark
	Apart           bool // it is not joined to the one before
}

// A Mark stands beside a chart for a point that has no figure to trust.
type Mark uint8

// The marks. The zero Mark is none.
const (
	Overloaded Mark = iota + 1
	Failed
	Unsure
)

func (m Mark) String() string {
	return [...]string{Overloaded: "overloaded", Failed: "a property failed", Unsure: "too short to tell"}[m]
}

// ChartWidth is the width at which a chart is drawn.
const ChartWidth vg.Length = 460

const (
	plotHeight vg.Length = 270
	barHeight  vg.Length = 22
	lineHeight vg.Length = 14
	markHeight vg.Length = 7
)

// A spot is where a point was drawn, and what the page says when the pointer is over it.
type spot struct {
	at   vg.Point
	text string
}

// Height is that of the chart with its legend.
func (c *Chart) Height() vg.Length {
	_, lines := c.layOutLegend()
	return c.marksHeight() + c.plotHeight() + vg.Length(lines)*lineHeight + 6
}

func (c *Chart) plotHeight() vg.Length {
	if c.Bars {
		return 44 + barHeight*vg.Length(len(c.Curves))
	}
	return plotHeight
}

// marksHeight is the room above the plot, where each curve's marks have a line of their own.
func (c *Chart) marksHeight() vg.Length {
	height := vg.Length(8)
	for _, curve := range c.Curves {
		if curve.marked() && !c.Bars {
			height += markHeight
		}
	}
	return height
}

func (c Curve) marked() bool {
	return slices.ContainsFunc(c.Points, func(p Point) bool { return p.Mark != 0 })
}

// Draw draws the chart without its title, with its lower left corner at a point.
func (c *Chart) Draw(on vg.Canvas, corner vg.Point) { c.draw(on, corner) }

func (c *Chart) draw(on vg.Canvas, corner vg.Point) []spot {
	var xs, ys []float64
	for _, curve := range c.Curves {
		for _, point := range curve.Points {
			xs = append(xs, point.X)
			if point.Mark == 0 {
				ys = append(ys, point.Y, max(point.High, point.Y))
			}
		}
	}
	p, grid, data := plot.New(), plotter.NewGrid(), &plotted{Chart: c}
	p.BackgroundColor = nil
	p.Add(grid, data)
	if c.Bars {
		grid.Vertical.Color, grid.Horizontal.Color = gridColour, nil
		setAxis(&p.X, c.YTitle, ys, true)
		setBarAxis(&p.Y, c.Curves)
	} else {
		grid.Vertical.Color, grid.Horizontal.Color = nil, gridColour
		setAxis(&p.X, c.XTitle, xs, false)
		setAxis(&p.Y, c.YTitle, ys, true)
	}
	height := c.Height()
	canvas := draw.Canvas{Canvas: on, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: ChartWidth, Y: height})}}
	right := vg.Length(-14)
	if c.Bars {
		right = -56 // for the values
	}
	p.Draw(draw.Crop(canvas, 4, right, height-c.marksHeight()-c.plotHeight(), -c.marksHeight()))
	legend, lines := c.layOutLegend()
	for _, entry := range legend {
		at := corner.Add(vg.Point{X: entry.x, Y: (vg.Length(lines-entry.line) - 0.4) * lineHeight})
		entry.swatch(canvas, at)
		canvas.FillText(labelStyle(), at.Add(vg.Point{X: swatchWidth + 4}), entry.name)
	}
	return data.spots
}

// plotted is a chart's data, as package plot draws it.
type plotted struct {
	*Chart
	spots []spot
}

func (c *plotted) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	if c.Bars {
		for i, curve := range c.Curves {
			c.plotBar(canvas, curve, y(barPlace(c.Curves, i)), func(value float64) vg.Length { return x(max(value, p.X.Min)) })
		}
		return
	}
	for _, tick := range c.Faults {
		if tick >= p.X.Min && tick <= p.X.Max {
			canvas.StrokeLine2(faultStyle, x(tick), canvas.Min.Y, x(tick), canvas.Max.Y)
		}
	}
	markY := canvas.Max.Y + 1
	for _, curve := range c.Curves {
		if curve.marked() {
			markY += markHeight
		}
		c.plotCurve(canvas, curve, markY, x, func(value float64) vg.Length { return y(max(value, p.Y.Min)) })
	}
}

func (c *plotted) plotCurve(canvas draw.Canvas, curve Curve, markY vg.Length, x, y func(float64) vg.Length) {
	line := curve.style()
	stretches := [][]vg.Point{nil}
	for _, point := range curve.Points {
		at := vg.Point{X: x(point.X), Y: markY}
		if point.Mark != 0 || point.Apart {
			stretches = append(stretches, nil)
		}
		if point.Mark != 0 {
			drawMark(canvas, point.Mark, line.Color, at)
		} else {
			at.Y = y(point.Y)
			stretches[len(stretches)-1] = append(stretches[len(stretches)-1], at)
			if point.High > point.Low {
				drawInterval(canvas, line.Color, vg.Point{X: at.X, Y: y(point.Low)}, vg.Point{X: at.X, Y: y(point.High)}, vg.Point{X: 3})
			}
			if !c.Smooth || point.Apart {
				canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: line.Color, Radius: 2, Shape: draw.CircleGlyph{}}, at)
			}
		}
		c.spots = append(c.spots, spot{at, fmt.Sprintf("%s at %s: %s", shorten(curve.Name, 40), number(point.X), point)})
	}
	canvas.StrokeLines(line, stretches...)
}

// plotBar draws a curve's value as a bar, and writes it and any mark at the bar's end.
func (c *plotted) plotBar(canvas draw.Canvas, curve Curve, y vg.Length, x func(float64) vg.Length) {
	colour, end := palette[curve.Colour].light, vg.Point{X: canvas.Min.X, Y: y}
	for _, point := range curve.Points {
		if point.Mark != 0 {
			end.X += 8
			drawMark(canvas, point.Mark, colour, end)
			c.spots = append(c.spots, spot{end, point.String()})
			continue
		}
		box := vg.Rectangle{Min: vg.Point{X: end.X, Y: y - barHeight/3}, Max: vg.Point{X: x(point.Y), Y: y + barHeight/3}}
		canvas.SetColor(color.NRGBA{colour.R, colour.G, colour.B, 130})
		canvas.Fill(box.Path())
		if point.High > point.Low {
			drawInterval(canvas, colour, vg.Point{X: x(point.Low), Y: y}, vg.Point{X: x(point.High), Y: y}, vg.Point{Y: 3})
		}
		c.spots = append(c.spots, spot{vg.Point{X: box.Max.X, Y: y}, shorten(curve.Name, 40) + ": " + point.String()})
		end.X = x(max(point.Y, point.High)) + 4
		canvas.FillText(labelStyle(), end, number(point.Y))
		end.X += labelStyle().Width(number(point.Y))
	}
}

func (p Point) String() string {
	switch {
	case p.Mark != 0:
		return p.Mark.String()
	case p.High > p.Low:
		return fmt.Sprintf("%s (%s to %s)", number(p.Y), number(p.Low), number(p.High))
	}
	return number(p.Y)
}

// drawInterval draws a line with a crossbar at each end, which reaches so far to either side.
func drawInterval(canvas draw.Canvas, colour color.Color, low, high, side vg.Point) {
	canvas.StrokeLines(draw.LineStyle{Color: colour, Width: 0.9},
		[]vg.Point{low, high}, []vg.Point{low.Sub(side), low.Add(side)}, []vg.Point{high.Sub(side), high.Add(side)})
}

func drawMark(canvas draw.Canvas, m Mark, colour color.Color, at vg.Point) {
	const r = 2.6
	switch m {
	case Failed: // bolder than the library's cross
		canvas.StrokeLine2(draw.LineStyle{Color: colour, Width: 1.5}, at.X-r, at.Y-r, at.X+r, at.Y+r)
		canvas.StrokeLine2(draw.LineStyle{Color: colour, Width: 1.5}, at.X-r, at.Y+r, at.X+r, at.Y-r)
	case Overloaded:
		canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: 3.2, Shape: draw.PyramidGlyph{}}, at)
	default:
		canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: 3.2, Shape: draw.TriangleGlyph{}}, at)
	}
}

const swatchWidth = 20

type legendEntry struct {
	name   string
	swatch func(canvas draw.Canvas, at vg.Point)
	x      vg.Length
	line   int
}

// layOutLegend flows the legend into lines under the plot, where it can hide no data.
func (c *Chart) layOutLegend() (entries []legendEntry, lines int) {
	const margin = 16
	x := ChartWidth
	add := func(name string, swatch func(draw.Canvas, vg.Point)) {
		name = shorten(name, 70)
		width := labelStyle().Width(name)*1.15 + swatchWidth + 14 // a reader's font may be wider
		if x+width > ChartWidth {
			x, lines = margin, lines+1
		}
		entries, x = append(entries, legendEntry{name, swatch, x, lines - 1}), x+width
	}
	addLine := func(name string, style draw.LineStyle) {
		add(name, func(canvas draw.Canvas, at vg.Point) { canvas.StrokeLine2(style, at.X, at.Y, at.X+swatchWidth, at.Y) })
	}
	var marks []Mark
	for _, curve := range c.Curves {
		if !c.Bars {
			addLine(curve.Name, curve.style())
		}
		for _, point := range curve.Points {
			if point.Mark != 0 && !slices.Contains(marks, point.Mark) {
				marks = append(marks, point.Mark)
			}
		}
	}
	slices.Sort(marks)
	for _, mark := range marks {
		add(mark.String(), func(canvas draw.Canvas, at vg.Point) { drawMark(canvas, mark, axisColour, at.Add(vg.Point{X: 14})) })
	}
	if c.Faults != nil {
		addLine("a fault is due", faultStyle)
	}
	return entries, lines
}

func labelStyle() text.Style {
	return text.Style{Color: color.Black, Font: sans(9.5), YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
}
