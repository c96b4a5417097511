package main

import (
	"bytes"
	"image/color"
	"regexp"
	"slices"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"dq/report/simpage"
)

// This file typesets the report on A4. It knows only the Markdown that the template uses.

const (
	pageWidth, pageHeight vg.Length = 595, 842
	margin                vg.Length = 42
	textWidth                       = pageWidth - 2*margin
	bodySize, tableSize   vg.Length = 9, 7.5
	leading                         = 1.22
	cellPadding           vg.Length = 4
)

// A document is drawn from the top of its first page down.
type document struct {
	canvas *simpage.PDF
	top    vg.Length // of the room left on the page
	pages  int
	charts map[string]*simpage.Chart // by the path of the figure
	held   *simpage.Chart            // until another can stand beside it
}

var (
	comment = regexp.MustCompile(`(?s)<!--.*?-->\s*`)
	figure  = regexp.MustCompile(`!\[[^\]]*\]\(([^)]*)\)`)
	link    = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	token   = regexp.MustCompile("\\*\\*|[*`]|\\s+|[^*`\\s]+")
)

// typeset returns a PDF of some Markdown, and its number of pages.
func typeset(markdown string, charts map[string]*simpage.Chart) (pdf []byte, pages int, err error) {
	d := &document{canvas: simpage.NewPDF(pageWidth, pageHeight), top: pageHeight - margin, pages: 1, charts: charts}
	for block := range strings.SplitSeq(comment.ReplaceAllString(markdown, ""), "\n\n") {
		d.addBlock(strings.TrimSpace(figure.ReplaceAllString(block, "")))
		for _, match := range figure.FindAllStringSubmatch(block, -1) {
			d.addChart(d.charts[match[1]])
		}
	}
	if d.held != nil {
		d.addChart(nil)
	}
	var out bytes.Buffer
	_, err = d.canvas.WriteTo(&out)
	return out.Bytes(), d.pages, err
}

func (d *document) addBlock(block string) {
	switch marks, title, _ := strings.Cut(block, " "); {
	case block == "":
		return
	case marks[0] == '#':
		d.top -= 3
		d.makeRoom(60) // so that a heading is not the last on its page
		d.addLines(wrap("**"+title+"**", []vg.Length{16, 12, 10}[len(marks)-1], textWidth), margin)
	case marks == "|":
		d.addTable(strings.Split(block, "\n"))
	case marks == "-":
		for item := range strings.SplitSeq(title, "\n- ") {
			lines := wrap(item, bodySize, textWidth-10)
			lines[0].words = append(lines[0].words, word{"•", face("Sans", false, false, bodySize), -8})
			d.addLines(lines, margin+10)
		}
	default:
		if strings.HasSuffix(block, ":") { // it leads into a table
			d.makeRoom(140)
		}
		d.addLines(wrap(block, bodySize, textWidth), margin)
	}
	d.top -= 4
}

func (d *document) makeRoom(height vg.Length) {
	if d.top-height < margin {
		d.canvas.NextPage()
		d.top, d.pages = pageHeight-margin, d.pages+1
	}
}

func (d *document) addLines(lines []line, left vg.Length) {
	for _, l := range lines {
		d.makeRoom(l.height)
		d.drawLine(l, left, d.top)
		d.top -= l.height
	}
}

func (d *document) drawLine(l line, left, top vg.Length) {
	d.canvas.SetColor(color.Black)
	for _, w := range l.words {
		d.canvas.FillString(w.face, vg.Point{X: left + w.x, Y: top - 0.8*l.height}, w.text)
	}
}

// addTable draws a header, the line that aligns its columns, and rows.
func (d *document) addTable(source []string) {
	var rows [][]string
	for _, text := range source {
		rows = append(rows, strings.Split(strings.Trim(text, "|"), "|"))
	}
	alignment := rows[1]
	rows = slices.Delete(rows, 1, 2)
	for i, title := range rows[0] {
		rows[0][i] = "**" + strings.TrimSpace(title) + "**"
	}
	widths := columnWidths(rows)
	d.makeRoom(vg.Length(min(len(rows), 12)) * (tableSize*leading + 2))
	for _, row := range rows {
		var cells [][]line
		for i, text := range row {
			cells = append(cells, wrap(text, tableSize, widths[i]))
		}
		height := vg.Length(len(slices.MaxFunc(cells, func(a, b []line) int { return len(a) - len(b) })))*tableSize*leading + 2
		d.makeRoom(height)
		left := margin
		for i, lines := range cells {
			for k, l := range lines {
				indent := cellPadding
				if strings.HasSuffix(alignment[i], ":") {
					indent += widths[i] - l.width
				}
				d.drawLine(l, left+indent, d.top-1-vg.Length(k)*l.height)
			}
			left += widths[i] + 2*cellPadding
		}
		d.top -= height
		canvas := draw.Canvas{Canvas: d.canvas}
		canvas.StrokeLine2(draw.LineStyle{Color: color.Gray{200}, Width: 0.4}, margin, d.top, left, d.top)
	}
	d.top -= 2
}

// columnWidths are those of the longest cells, with the widest columns narrowed until the table fits.
func columnWidths(rows [][]string) []vg.Length {
	widths, total := make([]vg.Length, len(rows[0])), vg.Length(0)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], wrap(row[i], tableSize, 2*textWidth)[0].width+1)
		}
		total += widths[i] + 2*cellPadding
	}
	for ; total > textWidth; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

// addChart draws the charts in pairs.
func (d *document) addChart(c *simpage.Chart) {
	if d.held == nil {
		d.held = c
		return
	}
	const scale = textWidth / 2 / simpage.ChartWidth
	pair := slices.DeleteFunc([]*simpage.Chart{d.held, c}, func(c *simpage.Chart) bool { return c == nil })
	d.held = nil
	height := scale*max(pair[0].Height(), pair[len(pair)-1].Height()) + 14
	d.makeRoom(height)
	for i, c := range pair {
		left := margin + vg.Length(i)*textWidth/2
		d.drawLine(wrap("**"+c.Title+"**", tableSize, textWidth)[0], left+4, d.top-2)
		d.canvas.Push()
		d.canvas.Translate(vg.Point{X: left, Y: d.top - 12 - scale*c.Height()})
		d.canvas.Scale(float64(scale), float64(scale))
		c.Draw(d.canvas, vg.Point{})
		d.canvas.Pop()
	}
	d.top -= height + 2
}

type line struct {
	words         []word
	width, height vg.Length
}

type word struct {
	text string
	face font.Face
	x    vg.Length
}

// wrap breaks text with bold, italics, code and links into lines, at its spaces.
func wrap(text string, size, width vg.Length) []line {
	lines := []line{{height: size * leading}}
	var bold, italic, code bool
	var space vg.Length // owed before the next word
	for _, t := range token.FindAllString(strings.TrimSpace(link.ReplaceAllString(text, "$1")), -1) {
		f := face("Sans", bold, italic, size)
		if code {
			f = face("Mono", false, false, 0.92*size)
		}
		switch l := &lines[len(lines)-1]; {
		case t == "`":
			code = !code
		case t == "**":
			bold = !bold
		case t == "*":
			italic = !italic
		case strings.TrimSpace(t) == "":
			space = f.Width(" ")
		case space > 0 && l.width+space+widthOf(f, t) > width:
			lines, space = append(lines, line{[]word{{t, f, 0}}, widthOf(f, t), l.height}), 0
		default:
			l.words = append(l.words, word{t, f, l.width + space})
			l.width, space = l.width+space+widthOf(f, t), 0
		}
	}
	return lines
}

// widthOf leaves out kerning, as the PDF does.
func widthOf(f font.Face, text string) (width vg.Length) {
	for _, r := range text {
		width += f.Width(string(r))
	}
	return width
}

func face(variant font.Variant, bold, italic bool, size vg.Length) font.Face {
	wanted := font.Font{Typeface: "Liberation", Variant: variant}
	if bold {
		wanted.Weight = xfont.WeightBold
	} else if italic {
		wanted.Style = xfont.StyleItalic
	}
	return font.DefaultCache.Lookup(wanted, size)
}
