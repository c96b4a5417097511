package simpage

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"dq/internal/words"
	"dq/report/simpage/simtext"
)

// A sheet is charts in two columns, each under its title, above a caption in small print.
type sheet struct {
	charts  []*Chart
	caption []string // by line
	columns int
}

const (
	sheetMargin   vg.Length = 8
	titleHeight   vg.Length = 22
	captionSize   vg.Length = 8
	captionHeight vg.Length = 10.5
	// sheetNotes is how many notes a caption has room for.
	sheetNotes = 6
	pngDPI     = 192
)

func (r *Report) newSheet(charts []*Chart) *sheet {
	s := &sheet{charts: charts, columns: min(len(charts), 2)}
	s.addCaption(simtext.Scope(r.Rows))
	notes := r.notes()
	for _, note := range notes[:min(len(notes), sheetNotes)] {
		s.addCaption("Note: " + shorten(note.Text, 400))
	}
	if more := len(notes) - sheetNotes; more > 0 {
		s.addCaption("The command prints " + words.Count(more, "more note") + ".")
	}
	s.addCaption(shorten(r.Command, 1000))
	return s
}

func (s *sheet) width() vg.Length { return vg.Length(s.columns)*ChartWidth + 2*sheetMargin }

func (s *sheet) addCaption(text string) {
	style, line := labelStyle(), ""
	style.Font.Size = captionSize
	for word := range strings.FieldsSeq(words.Printable(text)) {
		word = shorten(word, 90)
		if line != "" && style.Width(line+word)*1.05 > s.width()-4*sheetMargin {
			s.caption, line = append(s.caption, line), ""
		}
		line += word + " "
	}
	s.caption = append(s.caption, line)
}

func rowHeight(charts []*Chart) (height vg.Length) {
	for _, c := range charts {
		height = max(height, titleHeight+c.Height()+sheetMargin)
	}
	return height
}

func (s *sheet) height() vg.Length {
	height := 2*sheetMargin + vg.Length(len(s.caption))*captionHeight
	for row := range slices.Chunk(s.charts, s.columns) {
		height += rowHeight(row)
	}
	return height
}

func (s *sheet) draw(on vg.CanvasSizer) {
	canvas := draw.New(on)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	style, top := labelStyle(), s.height()-sheetMargin
	style.Font.Size = 12
	for row := range slices.Chunk(s.charts, s.columns) {
		for i, c := range row {
			left := sheetMargin + vg.Length(i)*ChartWidth
			canvas.FillText(style, vg.Point{X: left + sheetMargin, Y: top - titleHeight/2}, c.Title)
			c.Draw(on, vg.Point{X: left, Y: top - titleHeight - c.Height()})
		}
		top -= rowHeight(row)
	}
	style.Font.Size, style.Color = captionSize, axisColour
	for i, line := range s.caption {
		canvas.FillText(style, vg.Point{X: 2 * sheetMargin, Y: top - (vg.Length(i)+0.5)*captionHeight}, line)
	}
}

func (r *Report) writeSheet(w io.Writer, extension string, charts []*Chart) error {
	s := r.newSheet(charts)
	var canvas vg.CanvasWriterTo
	switch extension {
	case ".svg":
		_, err := io.WriteString(w, svgOf(s.width(), s.height(), s.draw))
		return err
	case ".png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(s.width(), s.height()), vgimg.UseDPI(pngDPI))}
	case ".pdf":
		canvas = NewPDF(s.width(), s.height())
	default:
		return fmt.Errorf("there is no report of the format %q", extension)
	}
	s.draw(canvas)
	_, err := canvas.WriteTo(w)
	return err
}

// svgOf returns an svg element with what paint draws.
func svgOf(width, height vg.Length, paint func(vg.CanvasSizer)) string {
	canvas := vgsvg.New(width, height)
	paint(canvas)
	var out strings.Builder
	_, _ = canvas.WriteTo(&out) // a Builder does not fail
	element := out.String()[strings.Index(out.String(), "<svg"):]
	// Arial has the same widths, and is on the systems that lack Liberation.
	return strings.ReplaceAll(element, "font-family:Liberation Sans;", "font-family:Liberation Sans,Arial,sans-serif;")
}
