//go:build long

package simpage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"dq/internal/testenv/browser"
	"dq/simulate/sweep"
)

const all = `[...document.querySelectorAll`

func open(t *testing.T, rows []*sweep.Row) *browser.User {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, written(t, rows, ".html"), 0o644); err != nil {
		t.Fatal(err)
	}
	return browser.NewUser(t, path)
}

func expect(t *testing.T, u *browser.User, expression, want string) {
	t.Helper()
	if got := browser.Eval[string](u.Ctx, t, expression); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// expectLegible checks that no label of a chart reaches outside it or overlaps another, and that the page fits its window.
func expectLegible(t *testing.T, u *browser.User) {
	t.Helper()
	expect(t, u, all+`("figure svg")].flatMap(svg => {
		const chart = svg.getBoundingClientRect()
		const labels = [...svg.querySelectorAll(":not(.spot) > text")].filter(t => t.textContent.trim()).map(t => [t.textContent, t.getBoundingClientRect()])
		const outside = a => a.left < chart.left - 1 || a.right > chart.right + 1 || a.top < chart.top - 1 || a.bottom > chart.bottom + 1
		const overlap = (a, b) => a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1
		return labels.filter(([, a]) => outside(a) || labels.some(([, b]) => overlap(a, b))).map(([text]) => text)
	}).join()`, "")
	expect(t, u, `String(document.documentElement.scrollWidth <= window.innerWidth)`, "true")
}

func TestPageInChromium(t *testing.T) {
	u := open(t, sampleRows(t))
	u.Photographs("sweep")
	expect(t, u, `document.querySelector("#command").textContent`, "dq-sim 3,6,9,14 1e5 -p '<i>.yml'")
	expect(t, u, `document.querySelector("h1").textContent`, "lamport and "+awkward)
	expect(t, u, all+`("b, i, script")].join()`, "")
	expect(t, u, all+`("tr.overloaded")].map(r => r.cells[1].textContent).join()`, "14")
	expect(t, u, all+`("tr.failed")].map(r => r.cells[1].textContent).join()`, "3,6,9,14")
	expect(t, u, all+`("figure")].map(f => f.id).join()`, "delay,distribution,backlog,messages,responsiveness,sync")
	for _, want := range []string{"lamport", awkward, "overloaded", "a property failed"} {
		u.Reads("#delay svg", want)
	}

	u.Misses("#messages .spot text", "")
	u.Clicks("#messages .spot circle", "") // which leaves the pointer over it
	u.Reads("#messages .spot text", "lamport at 3: 6")
	data := u.Downloads("messages.csv", func() { u.Clicks("#messages a", "data") })
	if !strings.Contains(string(data), "\nlamport,9,24,,,\n") || !strings.Contains(string(data), `"'=1+1`) {
		t.Errorf("the chart's data are\n%s", data)
	}
	if chart := u.Downloads("messages.svg", func() { u.Clicks("#messages a", "chart") }); !strings.Contains(string(chart), "Messages per entry") {
		t.Errorf("the chart is\n%s", chart)
	}
	for _, size := range [][2]int64{{1920, 950}, {390, 800}, {1280, 720}} {
		browser.Resize(u.Ctx, t, size[0], size[1])
		expectLegible(t, u)
	}

	browser.Dark(u.Ctx, t, true)
	u.Photographs("sweep-dark")
	const brightness = `(colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + +part, 0) > 384 ? "light" : "dark")`
	expect(t, u, brightness+`(getComputedStyle(document.documentElement).backgroundColor)`, "dark")
	expect(t, u, `[...new Set(`+all+`("svg text")].map(t => `+brightness+`(getComputedStyle(t).fill)))].join()`, "light")
}

func TestManyProtocolsAndRowsInChromium(t *testing.T) {
	var rows []*sweep.Row
	sample := sampleRows(t)
	for i := range 60 {
		r := *sample[i%4]
		r.Protocol, r.Hosts = "students/a-rather-long-name-of-a-lock-"+strings.Repeat("I", i%10)+string(rune('a'+i/10))+".yml", 9
		rows = append(rows, &r)
	}
	u := open(t, rows)
	u.Photographs("protocols")
	expectLegible(t, u)

	u.Clicks("tbody tr:last-child td", "")
	u.Sees("th", "protocol")

	// A4 within its margins.
	browser.Resize(u.Ctx, t, 700, 1000)
	if _, err := chromedp.Call(u.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	u.Photographs("print")
	expect(t, u, `String(document.querySelector("table").getBoundingClientRect().right <= 700)`, "true")
}
