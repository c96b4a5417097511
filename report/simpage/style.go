package simpage

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"dq/internal/words"
)

// A shade is a colour on a light ground, and the one that stands for it on a dark ground.
type shade struct{ light, dark color.RGBA }

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// palette begins with Okabe and Ito's, which readers with any colour vision can tell apart, less its yellow.
var palette = [...]shade{
	{rgb(0x0072B2), rgb(0x3D9BE0)}, {rgb(0xD55E00), rgb(0xF07A2E)}, {rgb(0x009E73), rgb(0x1FC496)}, {rgb(0xCC79A7), rgb(0xE092BE)},
	{rgb(0xE69F00), rgb(0xF2C037)}, {rgb(0x56B4E9), rgb(0xA3DBF7)}, {rgb(0x282828), rgb(0xE8E8E8)}, {rgb(0x6A3D9A), rgb(0xA98AF0)},
	{rgb(0x8C8C1A), rgb(0xBDBD45)}, {rgb(0xA50F2D), rgb(0xF2566F)}, {rgb(0x8C5A2B), rgb(0xBC8F66)}, {rgb(0x8A949E), rgb(0x8A949E)},
	{rgb(0x66B821), rgb(0x8FE04A)}, {rgb(0xE61FC2), rgb(0xFF5CE1)},
}

// dashes tell apart the curves of one colour.
var dashes = [...][]vg.Length{nil, {6, 2}, {1.5, 2}, {6, 2, 1.5, 2}}

var (
	gridColour = rgb(0xD7D7D7)
	axisColour = rgb(0x6E6E6E)
	faultStyle = draw.LineStyle{Color: axisColour, Width: 0.8, Dashes: []vg.Length{3, 3}}
)

// shades are all the colours of a chart but black.
var shades = append(palette[:], shade{gridColour, rgb(0x39424E)}, shade{axisColour, rgb(0x9AA5B1)})

func (c Curve) style() draw.LineStyle {
	return draw.LineStyle{Color: palette[c.Colour].light, Width: 1.4, Dashes: dashes[c.Dashes]}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// shorten cuts the middle out of a long name, since names mostly differ at their ends.
func shorten(name string, most int) string {
	runes := []rune(words.Printable(name))
	if len(runes) > most {
		return string(runes[:most/2]) + "…" + string(runes[len(runes)-(most-1)/2:])
	}
	return string(runes)
}

// number writes a value to about four digits, or to the unit if it has more.
func number(x float64) string {
	if math.Abs(x) >= 1000 {
		return humanize.Commaf(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

func styleAxis(a *plot.Axis, title string) {
	a.Label.Text, a.Label.TextStyle.Font, a.Tick.Label.Font = shorten(title, 80), sans(10.5), sans(9.5)
	a.Label.Padding, a.Padding, a.Tick.Length = 4, 6, 4
	a.Color, a.Tick.Color = axisColour, axisColour
}

// setAxis fits an axis to some values. It is logarithmic if they are positive and far apart.
func setAxis(a *plot.Axis, title string, values []float64, fromZero bool) {
	styleAxis(a, title)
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
		a.Min = min(a.Min, 0)
	}
	if a.Min == a.Max {
		a.Max = a.Min + 1
	} else if fromZero {
		a.Max *= 1.06
	}
}

// setBarAxis labels an upright axis with the curves' names, which then have room however many they are.
func setBarAxis(a *plot.Axis, curves []Curve) {
	styleAxis(a, "")
	var ticks plot.ConstantTicks
	for i, curve := range curves {
		ticks = append(ticks, plot.Tick{Value: barPlace(curves, i), Label: shorten(curve.Name, 36) + " "})
	}
	a.Min, a.Max, a.Tick.Marker, a.Tick.Length, a.Padding = 0.5, float64(len(curves))+0.5, ticks, 0, 0
	a.Label.Text, a.Label.Padding = " ", 8 // room for a reader's font that is wider
}

// barPlace puts the first curve at the top.
func barPlace(curves []Curve, i int) float64 { return float64(len(curves) - i) }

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
