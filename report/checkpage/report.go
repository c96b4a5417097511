// Package checkpage writes a verdict as one self-contained HTML page, in which
// a counterexample can be stepped through.
package checkpage

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"dq/internal/words"
	"dq/report/verdict"
	"dq/trace"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// maxSteps keeps a page, at about a kilobyte a step, within what a browser can step through.
const maxSteps = 20_000

type page struct {
	Title, Verdict, Summary string
	Facts                   []verdict.Fact
	Style                   template.CSS
	Script                  template.JS

	// The rest is empty if there is no run to show.
	Diagram    template.HTML
	Conclusion string
	Text       string
	Run        *run
}

// Write writes the page. It shows the verdict, and [verdict.Report.Shown] if there is such a run.
func Write(w io.Writer, r *verdict.Report) error {
	p := page{Facts: r.Facts, Style: template.CSS(pageCSS), Script: template.JS(pageJS)}
	p.Verdict, p.Summary, _ = strings.Cut(words.Printable(r.Headline), ": ")
	p.Title = r.Model.Name + ": " + strings.ToLower(p.Verdict)
	if t := r.Shown(); t != nil {
		if err := p.show(t); err != nil {
			return err
		}
		if r.Trace == nil && len(r.Dropped) > 0 {
			p.Conclusion = r.Model.HostName(r.Dropped[0].Host) + " can drop " + r.Dropped[0].Message
		}
	}
	// Parsed here, so that no other command pays for it at start-up.
	return template.Must(template.New("page").Parse(pageHTML)).Execute(w, p)
}

func (p *page) show(t *trace.Trace) (err error) {
	if len(t.Steps) > maxSteps {
		return fmt.Errorf("a report shows at most %s, and this run has %s", words.Count(maxSteps, "step"), words.Count(len(t.Steps), "step"))
	}
	var diagram strings.Builder
	if err := t.WriteDiagram(&diagram); err != nil {
		return err
	}
	p.Diagram = template.HTML(diagram.String()) // package trace has escaped the model's text
	p.Conclusion, p.Text = words.Printable(t.Conclusion()), t.String()
	p.Run, err = newRun(t)
	return err
}
