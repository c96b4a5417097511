package trace

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
)

// A Diagram is a run's space-time diagram in pieces of SVG, so that a page need draw
// only those in sight. Time runs down, and step n is in row n. All text is escaped.
// The pieces belong in an element of the class dq, styled by [PageStyle].
type Diagram struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Top is the middle of row 0, and the bottom of Heads.
	Top       int `json:"top"`
	RowHeight int `json:"rowHeight"`
	// Heads has the hosts' names, and the arrowheads that the parts refer to.
	Heads string `json:"heads"`
	// Lanes is the same for two diagrams of one model only if their lanes are in the same places.
	Lanes string `json:"lanes"`
	// Since is the first row that Parts covers; see [Trace.DiagramSince].
	Since int `json:"since"`
	// Parts are in the order of drawing. A step's has the attribute data-step, and a
	// message's has data-sent and data-ended, as in its [Flight].
	Parts []Part `json:"parts"`
	// Bars are the kinds of bar that are drawn. Each is a class, and also says what the bar means.
	Bars []string `json:"bars"`
}

// A Part is a piece of a diagram, which lies in the rows From to To. A higher layer is drawn over a lower one.
type Part struct {
	Layer int    `json:"layer"`
	From  int    `json:"from"`
	To    int    `json:"to"`
	SVG   string `json:"svg"`
}

// A drawing is a diagram in the making.
type drawing struct {
	Diagram
	layout *layout
	trace  *Trace
	layer  int // of the parts that are being added
}

// Diagram draws the run.
func (t *Trace) Diagram() *Diagram { return t.DiagramSince(0, "") }

// DiagramSince is for a page that has the diagram of a run with the same steps up to some row. If that
// has the same Lanes, the parts that end above the row are the same too, and are left out.
func (t *Trace) DiagramSince(row int, lanes string) *Diagram {
	l := t.layout()
	d := &drawing{Diagram{Width: l.right + margin, Height: l.y(l.rows + 1), Top: l.top, RowHeight: rowHeight, Bars: []string{}}, l, t, 0}
	d.Heads = arrowheads() + d.names()
	d.Lanes = fmt.Sprint(l.left, l.top, l.x, l.list)
	if d.Lanes == lanes && !t.Scope.Timed { // a later step can change the moment in any row
		d.Since = row
	}
	for layer, draw := range []func(){d.loop, d.lifelines, d.bars, d.splits, d.flights, d.steps, d.stillInFlight} {
		d.layer = layer
		draw()
	}
	return &d.Diagram
}

func (d *drawing) add(from, to int, format string, args ...any) {
	if to >= d.Since {
		d.Parts = append(d.Parts, Part{d.layer, from, to, fmt.Sprintf(format, args...)})
	}
}

// label is a line of text, with its middle at the height y.
func label(x, y int, class, text string) string {
	return fmt.Sprintf(`<text x="%d" y="%d" class="%s">%s</text>`, x, y+5, class, html.EscapeString(text))
}

func tooltip(lines ...string) string {
	for i := range lines {
		lines[i] = html.EscapeString(words.Printable(lines[i]))
	}
	return "<title>" + strings.TrimSpace(strings.Join(lines, "\n")) + "</title>"
}

func arrowheads() string {
	const arrowhead = `<marker id="dq-%s" viewBox="0 0 10 8" refX="10" refY="4" markerWidth="11" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto">` +
		`<path d="M0 0L10 4L0 8z"/></marker>`
	markers := fmt.Sprintf(arrowhead, "marked")
	for i := range colourCount {
		markers += fmt.Sprintf(arrowhead, colourClass(i))
	}
	return `<defs>` + markers + `<marker id="dq-cross" viewBox="0 0 14 14" refX="7" refY="7" markerWidth="16" markerHeight="16" markerUnits="userSpaceOnUse">` +
		`<path d="M2 2L12 12M12 2L2 12"/></marker></defs>`
}

func (d *drawing) names() string {
	var out strings.Builder
	l := d.layout
	for i, lane := range l.list {
		if first := l.first[lane.host]; i+1 == len(l.list) || l.list[i+1].host != lane.host {
			out.WriteString(label((l.x[first]+l.x[i])/2, nameY, "host", l.hostName(d.trace, lane.host)))
			if i > first {
				fmt.Fprintf(&out, `<path class="life" d="M%d %dH%d"/>`, l.x[first], nameY+12, l.x[i])
			}
		}
		if lane.name != "" {
			out.WriteString(label(l.x[i], nameY+23, "lane", Clip(lane.name, longestPill)))
		}
	}
	return out.String()
}

func (d *drawing) loop() {
	t, l := d.trace, d.layout
	if t.Loop == 0 {
		return
	}
	d.Width += 34
	first, last := len(t.Steps)-t.Loop+1, len(t.Steps)
	top, bottom, x := l.y(first)-rowHeight/2, l.y(last)+rowHeight/2, l.right+8
	d.add(first, last, `<rect class="loop" x="%d" y="%d" width="%d" height="%d" rx="8"/>`, margin/2, top, x-margin/2, bottom-top)
	d.add(first, last, `<path class="again k0" d="M%d %dh16V%dh-16" marker-end="url(#dq-k0)"/>`, x, bottom-6, top+6)
	d.add(first, last, `<text class="lane" transform="translate(%d %d) rotate(90)">%sfor ever</text>`, x+22, (top+bottom)/2, tooltip(t.loopTitle()))
}

// upright draws a line from one row down to another, or with toEnd to the diagram's end.
func (d *drawing) upright(class string, x, from, to int) {
	l := d.layout
	bottom := l.y(to)
	if to == toEnd {
		to, bottom = l.rows, l.y(l.rows)+rowHeight/2
	}
	d.add(from, to, `<path class="%s" d="M%d %dV%d"/>`, class, x, l.y(from), bottom)
}

const toEnd = -1

func (d *drawing) lifelines() {
	for _, x := range d.layout.x {
		d.upright("life", x, 0, toEnd)
	}
}

// bar draws a stretch of a host's lifeline, unless the host is idle in it.
func (d *drawing) bar(kind string, host, from, to int) {
	if lane, own := d.layout.first[host]; own && kind != engine.Idle.String() {
		d.upright(kind, d.layout.x[lane], from, to)
		d.explain(kind)
	}
}

func (d *drawing) explain(bar string) {
	if !slices.Contains(d.Bars, bar) {
		d.Bars = append(d.Bars, bar)
	}
}

// bars draws each host's phases, and over them the violation.
func (d *drawing) bars() {
	t := d.trace
	phases, since := make([]string, t.model.Hosts), make([]int, t.model.Hosts)
	for host, phase := range t.opening.phases {
		phases[host] = phase.String()
	}
	for i := range t.Steps {
		if s := &t.Steps[i]; s.Phase != "" {
			d.bar(phases[s.Host], s.Host, since[s.Host], i+1)
			phases[s.Host], since[s.Host] = s.Phase, i+1
		}
	}
	for host, phase := range phases {
		d.bar(phase, host, since[host], toEnd)
	}
	for _, v := range t.Violations() {
		for _, host := range v.Hosts {
			switch v.Property {
			case engine.MutualExclusion:
				d.bar("collides", host, len(t.Steps), toEnd)
			case engine.Starvation:
				d.bar("starves", host, len(t.Steps)-t.Loop, toEnd)
			}
		}
	}
}

// splits draws a wall between neighbouring lanes for as long as their hosts are on different sides.
func (d *drawing) splits() {
	l := d.layout
	side, since := d.trace.opening.side, 0
	walls := func(until int) {
		for i := 1; i < len(l.list); i++ {
			if slices.Contains(side, l.list[i-1].host) != slices.Contains(side, l.list[i].host) {
				d.upright("split", (l.x[i-1]+l.x[i])/2, since, until)
				d.explain("split")
			}
		}
	}
	for i := range d.trace.Steps {
		if s := &d.trace.Steps[i]; s.Kind.Rule().Needs == engine.NeedsNetwork {
			walls(i + 1)
			side, since = s.Side, i+1
		}
	}
	walls(toEnd)
}

func (d *drawing) flights() {
	l := d.layout
	for i, f := range d.trace.flights {
		end := l.ends[i]
		if end == nil || end.row < d.Since {
			continue
		}
		class := colourClass(l.colours[i])
		if f.Fate == Overtakes || f.Fate == Lost {
			class = "marked"
		}
		marker, short := class, 0
		if f.Fate == Lost || f.Fate == Vanishes {
			marker, short = "cross", 14
		}
		if f.Copied > 0 || f.Fate == InFlight || f.Fate == Vanishes {
			class += " faint"
		}
		d.add(f.Sent, end.row, `<path class="flight %s" data-sent="%d" data-ended="%d" d="%s" marker-end="url(#dq-%s)">%s</path>`,
			class, f.Sent, f.Ended, l.route(l.origin(f), *end, short), marker, tooltip(f.Message+": "+d.trace.model.ChannelName(f.Channel)))
	}
}

// route is the path from the side of one pill to a little short of the side of another.
func (l *layout) route(from, to pill, short int) string {
	side := cmp.Compare(to.lane, from.lane)
	x1, y1, y2 := l.x[from.lane]+cmp.Or(side, 1)*from.halfWidth, l.y(from.row), l.y(to.row)
	x2 := l.x[to.lane] - cmp.Or(side, -1)*(to.halfWidth+short)
	if side != 0 {
		return fmt.Sprintf("M%d %dL%d %d", x1, y1, x2, y2)
	}
	bulge := max(x1, x2) + selfBulge
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, bulge, y1, bulge, y2, x2, y2)
}

// steps draws nothing of each but its number and its pill, so that no arrow lies under its tooltip.
func (d *drawing) steps() {
	for number := max(d.Since, 1); number <= len(d.trace.Steps); number++ {
		s, l := &d.trace.Steps[number-1], d.layout
		d.add(number, number, `<g data-step="%d">%s%s%s</g>`, number, tooltip(s.Actor(d.trace.model)+" "+s.Text, s.Outcome()),
			label(l.left-12, l.y(number), "row", rowName(number, s)), l.draw(l.steps[number]))
	}
}

func (l *layout) draw(p pill) string {
	return fmt.Sprintf(`<rect class="pill %s" x="%d" y="%d" width="%d" height="%d" rx="12"/>%s`,
		p.class, l.x[p.lane]-p.halfWidth, l.y(p.row)-pillHeight/2, 2*p.halfWidth, pillHeight, label(l.x[p.lane], l.y(p.row), "", p.text))
}

func (d *drawing) stillInFlight() {
	l := d.layout
	if len(l.pending) > 0 {
		d.add(l.pendingRow, l.pendingRow, "%s", label(l.left-12, l.y(l.pendingRow), "row", "in flight"))
	}
	for _, p := range l.pending {
		d.add(p.row, p.row, "%s", l.draw(p))
	}
}
