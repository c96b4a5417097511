//go:build long

package playground

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dq/internal/testenv"
	"dq/internal/testenv/browser"
)

// buildSite does what `make playground` does, in a folder of the test's.
func buildSite(t testing.TB) (site string) {
	if _, err := os.Stat("../tools/web/node_modules"); err != nil {
		testenv.Missing(t, "tools/web/node_modules, which `make lint-web` fetches,")
	}
	editor, site := t.TempDir(), t.TempDir()
	for _, words := range [][]string{
		{testenv.Need(t, "npm"), "--prefix", "tools/web", "run", "bundle", "--", editor},
		{"go", "run", "./playground/build", editor, filepath.Join(site, "course", "dq")},
	} {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = ".."
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return site
}

// TestInChromium follows an instructor who makes a link, and a student who opens it.
func TestInChromium(t *testing.T) {
	var mutex sync.Mutex
	var asked []string
	files := http.FileServer(http.Dir(buildSite(t)))
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		asked = append(asked, r.Method+" "+r.RequestURI)
		mutex.Unlock()
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(host.Close)
	page := host.URL + "/course/dq/"
	u := browser.NewUser(t, page)

	checkAndSimulate(u)
	link := findABugAndShareIt(u)
	u.Opens(link)
	u.Reads(".cm-editor", "self.awaited = N - 2")
	u.Reads(".banner", "3 hosts")
	u.Sees(".conclusion", "transmit at once")
	stopLongWork(u)
	openOddLinks(u, page, link)

	mutex.Lock()
	defer mutex.Unlock()
	slices.Sort(asked)
	if want := []string{"GET /course/dq/", "GET /course/dq/dq.wasm.gz", "GET /course/dq/worker.js"}; !slices.Equal(slices.Compact(asked), want) {
		t.Errorf("the web host was asked %q, and should only be asked %q", asked, want)
	}
}

func checkAndSimulate(u *browser.User) {
	u.Reads(".cm-editor", "Ricart and Agrawala's lock")
	u.Clicks(".choice", "peer1 requests")
	u.Reads(".acting", "peer1 waiting")
	u.Clicks("button", "Check")
	u.Reads("h1", "Holds")
	u.Reads(".notice", "This is a run that reaches")
	u.Photographs("playground")
	u.Clicks("button", "Simulate")
	u.Reads(".figures", "delay")
	u.Photographs("playground-figures")

	u.Replaces("[name=requests]", "0")
	u.Reads(".notice", "step 1 no longer fits")
	u.Misses("h1, .figures", "")
	u.Replaces("[name=requests]", "1")
	u.Reads(".choice", "peer0 requests")
}

// openSite serves the site, and opens it when the example is ready.
func openSite(b *testing.B) *browser.User {
	host := httptest.NewServer(http.FileServer(http.Dir(buildSite(b))))
	b.Cleanup(host.Close)
	u := browser.NewUser(b, host.URL+"/course/dq/")
	u.Reads(".choice", "peer0 requests")
	return u
}

// BenchmarkCheck times the first Check of the first example, from the click to the verdict. Run it with -benchtime 1x.
func BenchmarkCheck(b *testing.B) {
	u := openSite(b)
	time.Sleep(5 * time.Second) // in which a user looks at the page, and the page warms up
	b.ReportMetric(browser.Eval[float64](u.Ctx, b, `new Promise((timed) => {
		const began = performance.now();
		new MutationObserver(() => document.querySelector("h1") && timed(performance.now() - began)).observe(document.body, {childList: true, subtree: true});
		document.querySelector(".primary").click();
	})`), "ms")
}

// BenchmarkStep times a step after 500. Run it with -benchtime 1x.
func BenchmarkStep(b *testing.B) {
	u := openSite(b)
	u.Replaces("[name=requests]", "unlimited")
	u.Reads(".banner", "unlimited requests")
	b.ReportMetric(u.TimesSteps(), "ms")
}

func findABugAndShareIt(u *browser.User) (link string) {
	source := exampleSetup("ricart-agrawala.yml", nil).Source
	mistaken := strings.Replace(source, "self.clock += 1", "self.clok += 1", 1)
	u.Replaces(".cm-line", mistaken)
	u.Reads(".problem", "clok")
	u.Finds("the mistake is marked in its line", `document.querySelector(".cm-scroller").scrollTo(0, 0) ??
		document.querySelector(".cm-lintRange-error")?.closest(".cm-line").textContent.includes("self.clok")`)
	u.Photographs("playground-mistake")

	edited := strings.Replace(source, "N - 1", "N - 2", 1)
	u.Replaces(".cm-line", edited)
	u.Misses(".problem", "")
	u.Clicks("button", "Check")
	u.Reads("h1", "Violated")
	u.Sees(".conclusion", "transmit at once")
	if saved := u.Downloads("ricart-agrawala.yml", func() { u.Clicks("button", "Download") }); string(saved) != edited {
		u.T.Errorf("the downloaded file is %s", saved)
	}
	u.Clicks("button", "Copy link")
	u.Reads(".notice", "It holds the file, the scope and the run")
	browser.Dark(u.Ctx, u.T, true)
	browser.Resize(u.Ctx, u.T, 1920, 950)
	u.Photographs("playground-dark")
	browser.Dark(u.Ctx, u.T, false)
	browser.Resize(u.Ctx, u.T, 390, 780)
	u.Finds("the page fits a phone", `document.documentElement.scrollWidth <= innerWidth`)
	browser.Screenshot(u.Ctx, u.T, "playground-phone")
	browser.Resize(u.Ctx, u.T, 1280, 720)
	u.Finds("the address has the whole run", `location.hash.endsWith("step=6")`)
	return u.Address()
}

func stopLongWork(u *browser.User) {
	u.Clicks(".menu summary", "Examples")
	u.Clicks(".menu button", "ricart-agrawala.yml")
	u.Reads(".position", "step 0 of 0")
	u.Replaces("[name=hosts]", "7")
	u.Reads(".banner", "7 hosts")
	u.Clicks("button", "Check")
	u.Reads(".notice", "states")
	u.Clicks(".choice", "peer1 requests") // the page still answers
	u.Reads(".position", "step 1 of 1")
	u.Clicks("button", "Stop")
	u.Reads(".notice", "Stopped, with no result")

	u.Replaces("[name=hosts]", "2")
	u.Clicks("button", "Check") // at once, before the page has loaded that
	u.Reads("h1", "Holds")
	u.Reads(".banner", "2 hosts")
}

func openOddLinks(u *browser.User, page, link string) {
	u.Opens(link[:len(page)+200])
	u.Reads(".notice", "This link is damaged")
	u.Reads(".choice", "peer0 requests")

	const markup = "<b id=added>x</b>"
	file := browser.Eval[string](u.Ctx, u.T, `import("dq/explorer/link.js").then(({pack}) => pack({name: "`+markup+`", source: "`+markup+`: 1", values: {Scope: {hosts: "`+markup+`"}}}))`)
	u.Opens(page + "#file=" + file)
	u.Reads(".workbench h2", markup)
	u.Reads(".problem", markup)
	u.Finds("no element was added", `document.getElementById("added") === null`)
}
