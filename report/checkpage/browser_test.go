//go:build long

package checkpage

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"dq/internal/testenv/browser"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/river"
)

// A visit is a look at pages in one window.
type visit struct {
	*testing.T
	ctx context.Context
}

func (v *visit) open(name string, m *model.Model, scope model.Scope) {
	v.Helper()
	path := filepath.Join(v.TempDir(), name+".html")
	must(0, os.WriteFile(path, []byte(pageOf(v.T, m, scope)), 0o644))
	if v.ctx == nil {
		v.ctx = browser.Open(v.T, path)
	} else {
		browser.Show(v.ctx, v.T, path)
	}
	browser.Screenshot(v.ctx, v.T, "check-"+name)
	v.holds("the page fits its window", `document.documentElement.scrollWidth <= innerWidth`)
	v.holds("each pill holds its text", `[...document.querySelectorAll(".pill")].every(p => p.nextSibling.getBBox().width < p.getBBox().width)`)
}

func (v *visit) press(keys ...string) {
	v.Helper()
	browser.Do(v.ctx, v.T, chromedp.KeyEvent(strings.Join(keys, "")))
}

func (v *visit) holds(what, expression string) {
	v.Helper()
	if !browser.Eval[bool](v.ctx, v.T, expression) {
		v.Errorf("it is false that %s", what)
	}
}

// shows checks that an element is rendered with some text, or not rendered if that is empty.
func (v *visit) shows(selector, want string) {
	v.Helper()
	got := browser.Eval[string](v.ctx, v.T, `(e => e?.checkVisibility() ? e.innerText ?? e.textContent : "")(document.querySelector('`+selector+`'))`)
	if got = strings.Join(strings.Fields(got), " "); !strings.Contains(got, want) || want == "" && got != "" {
		v.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

const currentIsInSight = `(p => p.top > pane.offsetTop && p.bottom <= innerHeight && document.elementFromPoint(p.x + 6, p.y + p.height / 2).closest(".current") !== null)(
	document.querySelector(".current .pill").getBoundingClientRect())`

func TestInChromium(t *testing.T) {
	v, two := &visit{T: t}, must(lamport.Protocol.New(2, nil))
	v.open("overtaking", two, model.Scope{Unordered: true})
	v.shows("h1", "Violated mutual exclusion, in 6 steps")
	v.shows("#conclusion", "host 0 and host 1 transmit at once")
	v.holds("both hosts are marked", `document.querySelectorAll(".violator .transmitting").length == 2`)
	v.press(kb.Home, kb.ArrowLeft)
	v.shows("#position", "step 0 of 6")
	v.shows("#conclusion", "")
	v.shows("#channels", "nothing")
	v.press(kb.ArrowRight, " ", kb.ArrowDown, kb.PageDown)
	v.shows("#action", "host 0 receives request(0) from host 1")
	v.shows("#changes", "ticket: 1 → 2")
	v.shows(".acting", "host 0 transmitting ticket 2 msgq [request(0), request(0)]")
	v.shows("#channels", "host 0 → host 1 request(0)ack(2)")
	v.holds("later steps are faint", `document.querySelectorAll("[data-step].later").length == 2`)
	browser.Screenshot(v.ctx, t, "check-stepping")
	browser.Do(v.ctx, t, chromedp.Click(chromedp.CSS(`[data-step="5"] .pill`)))
	v.shows("#action", "OVERTAKING request(0)")
	browser.Do(v.ctx, t, chromedp.Click(chromedp.CSS("#back")))
	v.shows("#position", "step 4 of 6")

	v.open("loop", example("unfair-token.yml", 3), model.DefaultScope())
	v.press(kb.ArrowRight)
	v.shows("#position", "step 2 of 7, in the loop")

	v.open("crash", example("two-phase-commit.yml", 3), model.Scope{Budgets: model.Budgets{Crash: 1}})
	v.shows(".acting", "coordinator crashed")

	v.open("lanes", must(river.Protocol.New(0, model.Settings{"scenario": "orphan", "lookup-order": "false"})), model.Scope{})
	v.shows("svg.heads", "NotifyEvent(s0,L0)")
	v.holds("the last step is in sight", currentIsInSight)
	v.press(kb.Home, kb.ArrowRight)
	v.holds("the first step is in sight", currentIsInSight)

	v.open("markup", echoes(), model.Scope{})
	for _, selector := range []string{"h1", "#action", "#hosts", "#conclusion", "svg.heads", "pre"} {
		v.shows(selector, markup)
	}
	v.holds("no element was added", `document.getElementById("added") === null`)

	v.open("holds", two, model.DefaultScope())
	v.shows(".facts", "every host transmitted")
}
