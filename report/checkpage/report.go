// Package checkpage writes a verdict as one self-contained HTML page, in which
// a run can be stepped through.
package checkpage

import (
	"embed"
	"html"
	"io"
	"strings"

	"dq/report/verdict"
	"dq/report/viewer"
	"dq/trace"
)

//go:embed web
var web embed.FS

// data is what web/report.js shows.
type data struct {
	Verdict *viewer.Verdict `json:"verdict"`
	// The rest is empty if there is no run to show.
	Run   *viewer.Run `json:"run,omitempty"`
	About string      `json:"about,omitempty"`
	Text  string      `json:"text,omitempty"`
}

// Write writes the page. It shows the verdict, and the run of [viewer.Shown] if there is one.
func Write(w io.Writer, r *verdict.Report) (err error) {
	t, about := viewer.Shown(r)
	d := data{Verdict: viewer.VerdictOf(r), About: about}
	if t != nil {
		if d.Run, err = viewer.RunOf(t); err != nil {
			return err
		}
		d.Text = t.String()
	}
	return viewer.Page{
		Title:          r.Model.Name + ": " + strings.ToLower(d.Verdict.Word),
		Folders:        []viewer.Folder{{Name: "checkpage", Files: web}},
		Main:           "dq/checkpage/report.js",
		Data:           d,
		WithoutScripts: withoutScripts(r, t),
	}.Write(w)
}

// withoutScripts is for where a report is often first seen: a mail's preview, or a build server.
func withoutScripts(r *verdict.Report, t *trace.Trace) string {
	const longestPicture = 200 // steps
	var out strings.Builder
	out.WriteString("<pre>" + html.EscapeString(r.String()) + "</pre>")
	if t != nil && len(t.Steps) <= longestPicture {
		_ = t.Write(&out, trace.SVG) // a Builder cannot fail, and package trace escapes the model's text
	}
	return out.String()
}
