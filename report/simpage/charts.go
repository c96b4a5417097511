package simpage

import (
	"cmp"
	"slices"

	"dq/simulate/stats"
	"dq/simulate/sweep"
)

// A layout puts one swept setting on the x axis, and has a curve for each
// combination of the others and the protocol.
type layout struct {
	x      *axis // nil if only the protocol varies
	names  []string
	curves [][]*sweep.Row
	// omitted counts the curves beyond MaxCurves.
	omitted int
}

func newLayout(rows []*sweep.Row) *layout {
	l, others := new(layout), swept(rows)
	if len(others) > 0 {
		values := func(a axis) int {
			seen := map[float64]bool{}
			for _, r := range rows {
				seen[a.value(r)] = true
			}
			return len(seen)
		}
		l.x = new(slices.MaxFunc(others, func(a, b axis) int { return values(a) - values(b) }))
		others = slices.DeleteFunc(others, func(a axis) bool { return a.name == l.x.name })
	}
	label, index := labeller(true, others), map[string]int{}
	for _, r := range rows {
		i, known := index[label(r)]
		if !known {
			i = len(index)
			index[label(r)], l.names, l.curves = i, append(l.names, label(r)), append(l.curves, nil)
		}
		l.curves[i] = append(l.curves[i], r)
	}
	l.omitted = max(0, len(l.curves)-MaxCurves)
	l.names, l.curves = l.names[:len(l.names)-l.omitted], l.curves[:len(l.curves)-l.omitted]
	for _, curve := range l.curves {
		if l.x != nil {
			slices.SortStableFunc(curve, func(a, b *sweep.Row) int { return cmp.Compare(l.x.value(a), l.x.value(b)) })
		}
	}
	return l
}

// A Figure picks what a chart shows of a row.
type Figure struct {
	Title, Unit string
	Of          func(*sweep.Row) stats.Summary
	// Unbounded says that under overload the figure only reflects the length of the run.
	Unbounded bool
}

// The figures of a lock.
var (
	Delay          = Figure{"Delay, from an event to its transmission", "mean delay (ticks)", delay, true}
	Responsiveness = Figure{"Responsiveness, from a request to its transmission", "mean responsiveness (ticks)", responsiveness, false}
	SyncDelay      = Figure{"Synchronization delay, from a release to the next transmission", "mean synchronization delay (ticks)", syncDelay, false}
	Messages       = Figure{"Messages an entry", "messages", func(r *sweep.Row) stats.Summary { return stats.Summary{Mean: r.MessagesPerEntry} }, false}
	Capacity       = Figure{"Capacity: the highest steady rate, with a bar up to overload", "events in 1,000 ticks, of all hosts", capacityBracket, false}
)

func capacityBracket(r *sweep.Row) (s stats.Summary) {
	if c := capacity(r); c.Rate != nil {
		s.Mean = new(*c.Rate * 1000)
		if c.OverloadRate != nil {
			s.Low, s.High = s.Mean, new(*c.OverloadRate*1000)
		}
	}
	return s
}

// Against charts a figure against the setting that has the most values in some rows.
func Against(rows []*sweep.Row, f Figure) *Chart { return newLayout(rows).chart(f) }

func (l *layout) chart(f Figure) *Chart {
	c := &Chart{Title: f.Title, YTitle: f.Unit, Names: l.names}
	if l.x != nil {
		c.XTitle, c.Names = l.x.title, nil
	}
	for i, rows := range l.curves {
		var curve Curve
		var last []Point // marks that do not break the line
		for _, r := range rows {
			p := Point{X: float64(i)}
			if l.x != nil {
				p.X, curve.Name = l.x.value(r), l.names[i]
			}
			s := f.Of(r)
			if s.Mean != nil && (!f.Unbounded || !r.Overloaded()) {
				if p.Y = *s.Mean; s.High != nil {
					p.Low, p.High = *s.Low, *s.High
				}
				curve.Points = append(curve.Points, p)
			}
			switch {
			case len(r.Failures) > 0 && r.Lock:
				curve.Points = append(curve.Points, Point{X: p.X, Mark: Failed})
			case len(r.Failures) > 0:
				last = append(last, Point{X: p.X, Mark: Failed})
			case r.Overloaded() && f.Unbounded:
				curve.Points = append(curve.Points, Point{X: p.X, Mark: Overloaded})
			case r.Overloaded():
				last = append(last, Point{X: p.X, Mark: Overloaded})
			case unsure(r):
				last = append(last, Point{X: p.X, Mark: Unsure})
			}
		}
		curve.Points = append(curve.Points, last...)
		c.Curves = append(c.Curves, curve)
	}
	return c
}

// pick returns the rows for a chart that has a whole curve for each. Of too many
// it takes, from each curve of the layout, some that are evenly spaced and the most loaded.
func (l *layout) pick(suits func(*sweep.Row) bool) (picked []*sweep.Row) {
	each := max(1, len(palette)/len(l.curves))
	for _, curve := range l.curves {
		rows := slices.DeleteFunc(slices.Clone(curve), func(r *sweep.Row) bool { return !suits(r) })
		if l.x != nil && l.x.name == "gap" {
			slices.Reverse(rows)
		}
		n := min(each, len(rows))
		for i := range n {
			picked = append(picked, rows[len(rows)-1-(n-1-i)*(len(rows)-1)/max(n-1, 1)])
		}
	}
	return picked
}

func rowCurves(all, picked []*sweep.Row, points func(*sweep.Row) []Point) (curves []Curve) {
	label := Labeller(all)
	for _, r := range picked {
		name := cmp.Or(label(r), r.Protocol)
		if r.Overloaded() {
			name += " (overloaded)"
		}
		curves = append(curves, Curve{name, points(r)})
	}
	return curves
}

func (l *layout) distribution(rows []*sweep.Row, title, unit string) *Chart {
	// The long tail of a point that may be overloaded would squeeze the others against the axis.
	picked := l.pick(func(r *sweep.Row) bool { return r.Percentiles != nil && !r.Overloaded() && !unsure(r) })
	if len(picked) == 0 {
		picked = l.pick(func(r *sweep.Row) bool { return r.Percentiles != nil })
	}
	return &Chart{Title: title, XTitle: unit, YTitle: "share at or below (%)", Smooth: true,
		Curves: rowCurves(rows, picked, func(r *sweep.Row) (points []Point) {
			for p, ticks := range r.Percentiles[:100] {
				points = append(points, Point{X: ticks, Y: float64(p)})
			}
			return points
		})}
}

// Backlog charts the backlog over time of some rows.
func Backlog(rows []*sweep.Row) *Chart {
	picked := newLayout(rows).pick(func(r *sweep.Row) bool { return r.BacklogOverTime != nil })
	return &Chart{Title: "Backlog over time", XTitle: "tick", YTitle: "events that await a transmission", Smooth: true,
		Curves: rowCurves(rows, picked, func(r *sweep.Row) []Point {
			points := []Point{{}}
			for i, backlog := range r.BacklogOverTime {
				points = append(points, Point{X: float64(r.Ticks) * float64(i+1) / float64(len(r.BacklogOverTime)), Y: backlog})
			}
			return points
		})}
}

// charts returns those of a page, less any with nothing to show.
func (l *layout) charts(rows []*sweep.Row) (charts []*Chart) {
	if rows[0].Capacity != nil {
		charts = append(charts, l.chart(Capacity))
	}
	if slices.ContainsFunc(rows, isLock) {
		charts = append(charts, l.chart(Delay), l.distribution(rows, "Delay distribution, up to the 99th percentile", "delay (ticks)"),
			Backlog(rows), l.chart(Messages), l.chart(Responsiveness), l.chart(SyncDelay))
	} else {
		messages := func(r *sweep.Row) stats.Summary { return stats.Summary{Mean: messagesPerRun(r)} }
		charts = append(charts, l.chart(Figure{Title: "Time to come to rest", Unit: "mean tick", Of: rest}),
			l.distribution(rows, "Distribution of the tick of rest, up to the 99th percentile", "tick"),
			l.chart(Figure{Title: "Messages a run", Unit: "messages", Of: messages}))
	}
	return slices.DeleteFunc(charts, func(c *Chart) bool {
		return !slices.ContainsFunc(c.Curves, func(curve Curve) bool { return len(curve.Points) > 0 })
	})
}
