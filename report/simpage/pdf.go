package simpage

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"math"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A PDF is a canvas of one or more pages. Package plot has one too, but that takes
// no text beyond Windows-1252, and draws all of a document's fonts in one face.
type PDF struct {
	doc           *fpdf.Fpdf
	width, height vg.Length
	fonts         map[string]bool // those embedded
}

// NewPDF returns a document with one empty page.
func NewPDF(width, height vg.Length) *PDF {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetAutoPageBreak(false, 0)
	doc.AddPage()
	return &PDF{doc, width, height, map[string]bool{}}
}

// NextPage begins another page.
func (p *PDF) NextPage() { p.doc.AddPage() }

// WriteTo ends the document and writes it.
func (p *PDF) WriteTo(w io.Writer) (int64, error) {
	var out bytes.Buffer
	if err := p.doc.Output(&out); err != nil {
		return 0, err
	}
	return out.WriteTo(w)
}

// place turns a point, whose y grows upward, into the library's, whose y grows downward.
func (p *PDF) place(at vg.Point) (x, y float64) { return at.X.Points(), (p.height - at.Y).Points() }

// The methods below are those of vg.CanvasSizer.

func (p *PDF) Size() (width, height vg.Length) { return p.width, p.height }
func (p *PDF) SetLineWidth(width vg.Length)    { p.doc.SetLineWidth(width.Points()) }
func (p *PDF) Push()                           { p.doc.TransformBegin() }
func (p *PDF) Pop()                            { p.doc.TransformEnd() }
func (p *PDF) Scale(x, y float64)              { p.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }
func (p *PDF) Stroke(path vg.Path)             { p.drawPath(path, "D") }
func (p *PDF) Fill(path vg.Path)               { p.drawPath(path, "F") }

func (p *PDF) DrawImage(vg.Rectangle, image.Image) { p.doc.SetErrorf("a chart has no images") }

func (p *PDF) Translate(by vg.Point) {
	p.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (p *PDF) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	p.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (p *PDF) SetLineDash(pattern []vg.Length, offset vg.Length) {
	var points []float64
	for _, length := range pattern {
		points = append(points, length.Points())
	}
	p.doc.SetDashPattern(points, offset.Points())
}

func (p *PDF) SetColor(c color.Color) {
	if c == nil {
		c = color.Black
	}
	n := color.NRGBAModel.Convert(c).(color.NRGBA)
	r, g, b := int(n.R), int(n.G), int(n.B)
	p.doc.SetFillColor(r, g, b)
	p.doc.SetDrawColor(r, g, b)
	p.doc.SetTextColor(r, g, b)
	p.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (p *PDF) FillString(face font.Face, at vg.Point, text string) {
	name := face.Name()
	if !p.fonts[name] {
		var source bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &source)
		p.doc.SetError(err)
		p.doc.AddUTF8FontFromBytes(name, "", source.Bytes())
		p.fonts[name] = true
	}
	p.doc.SetFont(name, "", face.Font.Size.Points())
	runes := []rune(text)
	for i, r := range runes {
		if r > math.MaxUint16 { // beyond the library's tables, and the fonts
			runes[i] = '?'
		}
	}
	x, y := p.place(at)
	p.doc.Text(x, y, string(runes))
}

func (p *PDF) drawPath(path vg.Path, style string) {
	for _, part := range path {
		switch x, y := p.place(part.Pos); part.Type {
		case vg.MoveComp:
			p.doc.MoveTo(x, y)
		case vg.LineComp:
			p.doc.LineTo(x, y)
		case vg.ArcComp:
			const degrees = 180 / math.Pi
			p.doc.ArcTo(x, y, part.Radius.Points(), part.Radius.Points(), 0, part.Start*degrees, (part.Start+part.Angle)*degrees)
		case vg.CloseComp:
			p.doc.ClosePath()
		default:
			p.doc.SetErrorf("a chart has no Bézier curves")
		}
	}
	p.doc.DrawPath(style)
}
