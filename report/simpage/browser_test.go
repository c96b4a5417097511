//go:build long

package simpage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dq/internal/testenv/browser"
	"dq/report/simpage"
)

func TestPageInChromium(t *testing.T) {
	var page bytes.Buffer
	command := "dq-sim 3,6,9,14 1e5 -p '<i>.yml'"
	path := filepath.Join(t.TempDir(), "report.html")
	if err := (&simpage.Report{Command: command, Rows: sampleRows(t)}).Write(&page, ".html"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx := browser.Open(t, path)
	browser.Screenshot(ctx, t, "sweep")

	const all = `[...document.querySelectorAll`
	for expression, want := range map[string]string{
		`document.querySelector("#command").textContent`:                     command,
		`document.querySelector("h1").textContent`:                           "lamport and " + awkward,
		all + `("b, i, script")].join()`:                                     "",
		all + `("tr.overloaded")].map(r => r.cells[1].textContent).join()`:   "14",
		all + `("tr.failed")].map(r => r.cells[1].textContent).join()`:       "3,6,9,14",
		all + `("figure svg")].map(s => s.clientWidth > 400).join()`:         "true,true,true,true,true,true",
		all + `("figcaption")].map(c => c.textContent.split(",")[0]).join()`: "Delay,Delay distribution,Backlog over time,Messages an entry,Responsiveness,Synchronization delay",
		`String(document.documentElement.scrollWidth <= window.innerWidth)`:  "true",
		// No label reaches outside its chart.
		all + `("svg text")].filter(t => {
			const text = t.getBoundingClientRect(), chart = t.ownerSVGElement.getBoundingClientRect()
			return text.left < chart.left - 1 || text.right > chart.right + 1 || text.top < chart.top - 1 || text.bottom > chart.bottom + 1
		}).map(t => t.textContent).join()`: "",
	} {
		if got := browser.Eval[string](ctx, t, expression); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	legend := browser.Eval[string](ctx, t, `document.querySelector("figure svg").textContent`)
	for _, want := range []string{"lamport", awkward, "overloaded", "a property failed"} {
		if !strings.Contains(legend, want) {
			t.Errorf("the first chart does not say %q", want)
		}
	}
}
