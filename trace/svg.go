package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
)

// The colours of the kinds of message. Red is kept for what goes wrong.
var inks = [colourCount]string{"#1d63c4", "#8a3fb5", "#087f75", "#a85f00", "#5c6b0f", "#4a5568"}

const (
	alarmInk = "#c81e1e"
	svgStyle = `.dq{font:14px Helvetica,Arial,"Liberation Sans",sans-serif}` +
		`.dq text{fill:#1a202c;text-anchor:middle}.dq .host{font-weight:700;font-size:15px}` +
		`.dq .row{text-anchor:end;fill:#64707f}.dq .note{text-anchor:start;fill:#4a5568;font-size:13px}.dq .lane{fill:#64707f;font-size:13px}` +
		`.dq .title,.dq .conclusion{text-anchor:start;font-weight:700}.dq .title{font-size:16px}.dq .conclusion{fill:` + alarmInk + `}` +
		`.dq .life{stroke:#c3cad4;stroke-width:2}.dq .crashed{stroke:#fff;stroke-width:4;stroke-dasharray:5 3}` +
		`.dq .waiting{stroke:#f5c85c;stroke-width:8}.dq .transmitting{stroke:#2f9e5b;stroke-width:12}` +
		`.dq .collides{stroke:` + alarmInk + `;stroke-width:12}` +
		`.dq .pill{fill:#fff;stroke-width:1.5}.dq .pill.own{fill:#eef1f5;stroke:#8793a3}.dq .pill.enters{fill:#d5f2df;stroke:#2f9e5b}` +
		`.dq .pill.marked{fill:#fde3e3}.dq .marked{stroke:` + alarmInk + `}` +
		`.dq .flight{fill:none;stroke-width:1.7}.dq .flight.marked{stroke-width:2.4}.dq .pending,.dq .faint{stroke-dasharray:5 4}` +
		`.dq .band{fill:transparent}.dq .loop{fill:#eef4ff;stroke:#9db8e8}.dq .again{fill:none;stroke-width:2}`
)

// A drawing writes one diagram. Its writer keeps the first error.
type drawing struct {
	*layout
	t     *Trace
	out   *bufio.Writer
	width int
}

func (d *drawing) printf(format string, args ...any) { fmt.Fprintf(d.out, format, args...) }

func (d *drawing) text(x, y int, class, text string) {
	if class != "" {
		class = ` class="` + class + `"`
	}
	d.printf(`<text x="%d" y="%d"%s>%s</text>`, x, y+5, class, html.EscapeString(text))
}

func (t *Trace) writeSVG(w io.Writer, alone bool) error {
	top, title := margin+24, ""
	if alone {
		top, title = top+34, t.title()
	}
	d := &drawing{layout: t.layout(top), t: t, out: bufio.NewWriter(w)}
	if slices.ContainsFunc(d.list, func(l lane) bool { return l.name != "" }) {
		d.top += 18
	}
	d.width = d.right + margin
	if t.Loop > 0 {
		d.width += 34
	}
	noteX, height := d.width, d.y(d.rows+1)
	var conclusion []string
	if alone {
		for i := range t.Steps {
			d.width = max(d.width, noteX+textWidth(clip(t.Steps[i].Outcome(), longestNote))+margin)
		}
		if t.model.Lock {
			d.width = max(d.width, noteX+legendWidth)
		}
		d.width = max(d.width, textWidth(title)*5/4+2*margin)
		conclusion = wrap(t.Conclusion(), (d.width-2*margin)*9/10)
		height += 20*len(conclusion) + margin
	}
	d.begin(height)
	if alone {
		d.text(margin, margin+6, "title", title)
		d.legend(noteX, top-18)
	}
	d.loop()
	d.lifelines(top - 18)
	d.flights()
	for i := range t.Steps {
		d.step(i + 1)
		if note := t.Steps[i].Outcome(); alone && note != "" {
			d.text(noteX, d.y(i+1), "note", clip(note, longestNote))
		}
	}
	d.stillInFlight()
	for i, line := range conclusion {
		d.text(margin, d.y(d.rows+1)+10+20*i, "conclusion", line)
	}
	d.printf("</svg>\n")
	return d.out.Flush()
}

func (t *Trace) title() string {
	title := fmt.Sprintf("%s, %d hosts", clip(t.model.Name, longestNote), t.model.Hosts)
	if hidden := t.model.Hosts - len(t.DrawnHosts()); hidden > 0 {
		title += fmt.Sprintf(" (not drawn: %d with no part in this)", hidden)
	}
	if t.LeadIn != nil {
		title += fmt.Sprintf(", after %d earlier steps", t.LeadIn.Steps)
	}
	return title
}

func (d *drawing) begin(height int) {
	d.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="dq" role="img" aria-label="%s" width="%d" height="%d" viewBox="0 0 %[2]d %[3]d">`+"\n<style>%s",
		html.EscapeString(words.Printable(cmp.Or(d.t.Conclusion(), "a run of "+d.t.model.Name))), d.width, height, svgStyle)
	for i, ink := range inks {
		d.printf(".dq .k%d{stroke:%s}", i, ink)
	}
	d.printf("</style>\n<defs>")
	head := func(class, ink string) {
		d.printf(`<marker id="dq-%s" viewBox="0 0 10 8" refX="10" refY="4" markerWidth="11" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto">`+
			`<path d="M0 0L10 4L0 8z" fill="%s"/></marker>`, class, ink)
	}
	for i, ink := range inks {
		head(fmt.Sprint("k", i), ink)
	}
	head("marked", alarmInk)
	d.printf(`<marker id="dq-cross" viewBox="0 0 14 14" refX="7" refY="7" markerWidth="16" markerHeight="16" markerUnits="userSpaceOnUse">`+
		`<path d="M2 2L12 12M12 2L2 12" stroke="%s" stroke-width="2.5"/></marker></defs>`+"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", alarmInk)
}

const legendWidth = 220

func (d *drawing) legend(x, y int) {
	if !d.t.model.Lock {
		return
	}
	for i, phase := range []engine.Phase{engine.Waiting, engine.Transmitting} {
		d.printf(`<path class="%s" d="M%d %dv16"/>`, phase, x+5+90*i, y-8)
		d.text(x+16+90*i, y, "note", phase.String())
	}
}

func (d *drawing) loop() {
	if d.t.Loop == 0 {
		return
	}
	last := len(d.t.Steps)
	from, to, x := d.y(last-d.t.Loop+1)-rowHeight/2, d.y(last)+rowHeight/2, d.right+8
	d.printf(`<g><title>%s</title><rect class="loop" x="%d" y="%d" width="%d" height="%d" rx="8"/>`, d.t.loopTitle(), margin/2, from, x-margin/2, to-from)
	d.printf(`<path class="again k0" d="M%d %dh16V%dh-16" marker-end="url(#dq-k0)"/>`, x, to-6, from+6)
	d.printf(`<text class="lane" transform="translate(%d %d) rotate(90)">for ever</text></g>`+"\n", x+22, (from+to)/2)
}

// lifelines draws each host's name, its lanes, and a bar for each phase but idle.
func (d *drawing) lifelines(nameY int) {
	bottom := d.y(d.rows) + rowHeight/2
	d.printf(`<g class="heads">`)
	for i, l := range d.list {
		if first := d.first[l.host]; i+1 == len(d.list) || d.list[i+1].host != l.host {
			d.text((d.x[first]+d.x[i])/2, nameY, "host", clip(d.t.model.HostName(l.host), longestPill))
			if i > first {
				d.printf(`<path class="life" d="M%d %dH%d"/>`, d.x[first], nameY+12, d.x[i])
			}
		}
		if l.name != "" {
			d.text(d.x[i], nameY+23, "lane", clip(l.name, longestPill))
		}
	}
	d.printf("</g>\n")
	for _, x := range d.x {
		d.printf(`<path class="life" d="M%d %dV%d"/>`, x, d.top, bottom)
	}
	phases, since := make([]string, d.t.model.Hosts), make([]int, d.t.model.Hosts)
	for host, phase := range d.t.phases {
		phases[host] = phase.String()
	}
	bar := func(host, until int) {
		if phases[host] != engine.Idle.String() {
			d.printf(`<path class="%s" data-sent="%d" d="M%d %dV%d"/>`, phases[host], since[host], d.x[d.first[host]], d.y(since[host]), until)
		}
	}
	for i := range d.t.Steps {
		if s := &d.t.Steps[i]; s.Phase != "" {
			bar(s.Host, d.y(i+1))
			phases[s.Host], since[s.Host] = s.Phase, i+1
		}
	}
	for _, host := range d.t.DrawnHosts() {
		bar(host, bottom)
		if d.t.collides() && slices.Contains(d.t.Violation.Hosts, host) {
			phases[host], since[host] = "collides", len(d.t.Steps)
			bar(host, bottom)
		}
	}
	d.printf("\n")
}

func (d *drawing) flights() {
	for i, f := range d.t.flights {
		end := d.ends[i]
		if end == nil {
			continue
		}
		class := fmt.Sprint("k", d.colours[i])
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
		d.printf(`<path class="flight %s" data-sent="%d" data-ended="%d" d="%s" marker-end="url(#dq-%s)"><title>%s</title></path>`+"\n",
			class, f.Sent, f.Ended, d.route(d.origin(f), *end, short), marker,
			html.EscapeString(words.Printable(f.Message+": "+d.t.model.ChannelName(f.Channel))))
	}
}

// route is the path from the side of one pill to a little short of the side of another.
func (d *drawing) route(from, to pill, short int) string {
	side := cmp.Compare(to.lane, from.lane)
	x1, y1, y2 := d.x[from.lane], d.y(from.row), d.y(to.row)
	if from.row > 0 {
		x1 += cmp.Or(side, 1) * from.halfWidth()
	}
	x2 := d.x[to.lane] - cmp.Or(side, -1)*(to.halfWidth()+short)
	if side != 0 {
		return fmt.Sprintf("M%d %dL%d %d", x1, y1, x2, y2)
	}
	bulge := max(x1, x2) + selfBulge
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, bulge, y1, bulge, y2, x2, y2)
}

func (d *drawing) step(number int) {
	s, y := &d.t.Steps[number-1], d.y(number)
	tip := strings.TrimSpace(words.Printable(d.t.Actor(s)+" "+s.Text) + "\n" + words.Printable(s.Outcome()))
	d.printf(`<g data-step="%d"><title>%s</title><rect class="band" y="%d" width="%d" height="%d"/>`,
		number, html.EscapeString(tip), y-rowHeight/2, d.width, rowHeight)
	d.text(d.left-12, y, "row", rowName(number, s))
	d.pill(d.steps[number])
	d.printf("</g>\n")
}

func (d *drawing) pill(p pill) {
	d.printf(`<rect class="pill %s" x="%d" y="%d" width="%d" height="%d" rx="12"/>`,
		p.class, d.x[p.lane]-p.halfWidth(), d.y(p.row)-pillHeight/2, 2*p.halfWidth(), pillHeight)
	d.text(d.x[p.lane], d.y(p.row), "", p.text)
}

func (d *drawing) stillInFlight() {
	if len(d.pending) == 0 {
		return
	}
	d.printf(`<g data-sent="%d">`, len(d.t.Steps))
	d.text(d.left-12, d.y(d.pendingRow), "row", "in flight")
	for _, p := range d.pending {
		d.pill(p)
	}
	d.printf("</g>\n")
}
