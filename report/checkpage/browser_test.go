//go:build long

package checkpage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"dq/explore"
	"dq/internal/engine"
	"dq/internal/testenv/browser"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/river"
	"dq/report/verdict"
	"dq/spec"
	"dq/trace"
)

// A reader looks at reports in one window.
type reader struct{ *browser.User }

func (r reader) open(name, page string) {
	r.T.Helper()
	path := filepath.Join(r.T.TempDir(), name+".html")
	must(0, os.WriteFile(path, []byte(page), 0o644))
	r.Opens(path)
	r.Reads("h1", "")
	r.Photographs("report-" + name)
	r.fits()
}

func (r reader) fits() {
	r.T.Helper()
	r.Finds("the page fits its window", `document.documentElement.scrollWidth <= innerWidth`)
	r.Finds("each pill holds its text", `[...document.querySelectorAll(".pill")].every(p => p.nextSibling.getBBox().width < p.getBBox().width)`)
	r.Finds("each card holds its values", `[...document.querySelectorAll(".card")].every(card => card.scrollWidth <= card.clientWidth)`)
}

// TestInChromium starts one browser for all the jobs.
func TestInChromium(t *testing.T) {
	window := browser.Open(t, "about:blank")
	for name, job := range map[string]func(*testing.T, reader){
		"step through a collision":  stepThroughACollision,
		"follow a loop":             followALoop,
		"follow many hosts":         followManyHosts,
		"read long names":           readLongNames,
		"read the operations":       readTheOperations,
		"read a bug":                readABug,
		"see only text from models": seeOnlyText,
		"read a verdict that holds": readAVerdictThatHolds,
	} {
		t.Run(name, func(t *testing.T) {
			browser.Resize(window, t, 1280, 720)
			job(t, reader{&browser.User{T: t, Ctx: window}})
		})
	}
}

func stepThroughACollision(t *testing.T, r reader) {
	r.open("collision", pageOf(t, must(lamport.Protocol.New(2, nil)), model.Scope{Unordered: true}))
	r.Reads("h1", "Violated mutual exclusion, in 6 steps")
	r.Sees(".ending:not(.later)", "host 0 and host 1 transmit at once")
	r.Sees(".properties .violated", "mutual-exclusion capacity 1 2 transmitting: violated")
	r.Sees(".legend", "waiting transmitting collides")
	r.Finds("both hosts are marked", `document.querySelectorAll(".violator .transmitting").length == 2`)
	r.Finds("each arrow has its own tooltip", `[...document.querySelectorAll(".flight")].every(arrow => {
		const at = arrow.getPointAtLength(arrow.getTotalLength() * .8).matrixTransform(arrow.getScreenCTM());
		return document.elementFromPoint(at.x, at.y + 2).querySelector(":scope > title")?.textContent === arrow.textContent;
	})`)
	r.Presses(kb.Home, kb.ArrowLeft)
	r.Reads(".position", "step 0 of 6")
	r.Misses(".violator, .violated", "")
	r.Reads(".channels", "nothing")
	r.Presses(kb.ArrowRight, " ", kb.ArrowDown, kb.PageDown)
	r.Reads(".step", "host 0 receives request(0) from host 1, sends ack(2) to host 1 ticket: 1 → 2")
	r.Reads(".acting", "host 0 transmitting ticket 2 msgq [request(0), request(0)]")
	r.Reads(".channels", "host 0 → host 1 request(0)ack(2)")

	r.Finds("the step has an address", `location.hash == "#step=4"`)
	r.Reloads()
	r.Reads(".position", "step 4 of 6")
	browser.Eval[string](r.Ctx, t, `location.hash = "step=2"`)
	r.Reads(".position", "step 2 of 6")
	r.Clicks(`[data-step="5"] .pill`, "")
	r.Reads(".action", "OVERTAKING request(0)")
	r.Clicks(".back", "")
	r.Reads(".position", "step 4 of 6")

	browser.Dark(r.Ctx, t, true)
	defer browser.Dark(r.Ctx, t, false)
	r.Photographs("report-dark")
	r.Finds("the hosts' names are light on dark", `(red => red(getComputedStyle(document.querySelector(".heads .host")).fill) > 200 &&
		red(getComputedStyle(document.querySelector(".heads")).backgroundColor) < 50)(colour => Number(colour.match(/\d+/)))`)
}

func followALoop(t *testing.T, r reader) {
	r.open("loop", pageOf(t, example("unfair-token.yml", 3), model.DefaultScope()))
	for step := 2; step <= 7; step++ {
		r.Presses(kb.ArrowRight)
		r.Reads(".position", fmt.Sprintf("step %d of 7, in the loop", step))
		r.Reads(".violator", "peer0 waiting")
	}
}

func followManyHosts(t *testing.T, r reader) {
	r.open("criers", pageOf(t, criers(7), model.Scope{}))
	r.Finds("six messages are in flight", `document.querySelectorAll(".channels .message").length == 6`)

	// Each host in turn requests, and the next one hears of it. There is no violation, so nothing else is in the way.
	m, run := must(lamport.Protocol.New(8, nil)), engine.Run{}
	for host := range m.Hosts {
		run.Moves = append(run.Moves, engine.Move{Kind: engine.RequestMove, Host: host})
		for other := range host {
			run.Moves = append(run.Moves, engine.Move{Kind: engine.ReceiveMove, Host: other, From: host})
		}
	}
	var page strings.Builder
	must(0, Write(&page, verdict.Replayed(must(trace.New(m, model.DefaultScope(), nil, run)), nil)))
	r.open("eight", page.String())
	for _, size := range [][2]int64{{1280, 720}, {1920, 950}, {900, 600}, {390, 780}} {
		browser.Resize(r.Ctx, t, size[0], size[1])
		r.Presses(kb.Home)
		for step := 1; step <= len(run.Moves); step++ {
			r.Presses(kb.ArrowRight)
			r.Sees(".acting h3", m.HostName(run.Moves[step-1].Host))
			r.Sees(".channels .changed", "")
			r.Finds("the step is in sight", `(p => document.elementFromPoint(p.x + p.width / 2, p.y + p.height / 2)?.closest(".current"))(
				document.querySelector(".current .pill").getBoundingClientRect())`)
		}
		r.fits()
		r.Photographs(fmt.Sprint("report-eight-", size[0]))
	}

	browser.Resize(r.Ctx, t, 1280, 720)
	r.Presses(kb.Home)
	for tabs := 0; tabs < 10 && !browser.Eval[bool](r.Ctx, t, `document.activeElement.matches(".hosts")`); tabs++ {
		r.Presses(kb.Tab)
	}
	r.Finds("the last host is out of sight", `(pane => pane.scrollHeight > pane.clientHeight)(document.querySelector(".hosts"))`)
	r.Presses(slices.Repeat([]string{kb.ArrowDown}, 3)...)
	r.Sees(".card h3", "host 7")
	r.Reads(".position", "step 0 of")

	r.Presses(kb.ArrowRight)
	r.DoubleClicks(`[data-step="16"] .pill`, "") // near the pane's edge, where the keys would scroll
	r.Reads(".position", "step 16 of")
}

func readLongNames(t *testing.T, r reader) {
	r.open("lanes", pageOf(t, must(river.Protocol.New(0, model.Settings{"scenario": "orphan", "lookup-order": "false"})), model.Scope{}))
	r.Reads(".heads", "NotifyEvent(s0,L0)")

	long := must(must(spec.Load("long.yml", []byte(`
templates:
  t:
    variables: {highest_sequence_number_acknowledged_by_a_majority: 0, pendingAcknowledgementsByReplicaIdentifier: [100000, 200000, 300000]}
    rules: {add: {when: "True", do: self.highest_sequence_number_acknowledged_by_a_majority = 123456789}}
matrix: {primary_configuration_coordinator_of_the_region: {template: t, count: 2}}
properties: {zero: {always: all(n.highest_sequence_number_acknowledged_by_a_majority == 0 for n in nodes)}}
`))).New(0, nil))
	r.open("long", pageOf(t, long, model.Scope{}))
	r.Sees(".acting .changed .value", "123456789")
	r.Finds("no word of a name is broken", `[...document.querySelectorAll(".card .name, .card h3 span")].flatMap(name => [...name.childNodes]).every(word => {
		const range = new Range();
		range.selectNodeContents(word);
		return range.getClientRects().length <= 1;
	})`)
}

func readTheOperations(t *testing.T, r reader) {
	m := must(must(spec.Load("cache.yml", []byte(`
templates:
  client:
    variables: {copy: null, did: 0}
    rules:
      write: {on: event, when: self.did == 0, do: 'self.copy, self.did = 1, 1; call("put", value=1)'}
      written: {when: self.did == 1, do: self.did = 3; answer(None)}
      read: {on: event, when: self.did == 0, do: self.did = 2; call("get")}
      got: {when: self.did == 2, do: self.did = 3; answer(self.copy)}
matrix: {client: {template: client, count: 2}}
properties: {atomic: {linearizable: register}}
`))).New(0, nil))
	r.open("operations", pageOf(t, m, model.Scope{}))
	r.Sees(".timeline text", "get() = none: no order explains this")
	r.Finds("the read begins after the write has ended", `(([put, get]) => put.right < get.left)([...document.querySelectorAll(".span")].map(bar => bar.getBoundingClientRect()))`)
	r.Finds("only the clients have cards", `document.querySelectorAll(".card").length == 2`)
}

func readABug(t *testing.T, r reader) {
	m := must(must(spec.Load("bug.yml", []byte(`
templates: {t: {variables: {n: 0}, rules: {add: {when: "True", do: self.n += 1 + 0 // (2 - self.n)}}}}
matrix: {a: {template: t}}
`))).New(0, nil))
	_, err := verdict.Check(t.Context(), m, explore.Defaults())
	bug, _ := errors.AsType[*verdict.BugError](err)
	var page strings.Builder
	must(0, Write(&page, bug.Report()))
	r.open("bug", page.String())
	r.Sees(".conclusion", "division by zero")
	r.Finds("the error keeps its lines", `document.querySelector("p.conclusion").innerText.split("\n").length > 2 && !document.body.innerText.includes("\\n")`)
}

func seeOnlyText(t *testing.T, r reader) {
	r.open("markup", pageOf(t, echoes(), model.Scope{}))
	for _, selector := range []string{"h1", ".action", ".hosts", ".conclusion", ".heads", ".properties", "footer pre"} {
		r.Reads(selector, markup)
	}
	r.Finds("no element was added", `document.getElementById("added") === null`)
}

func readAVerdictThatHolds(t *testing.T, r reader) {
	r.open("holds", pageOf(t, must(lamport.Protocol.New(2, nil)), model.DefaultScope()))
	r.Reads("h1", "Holds")
	r.Sees(".about", "a run in which every host transmits")
	r.Reads("footer", "the whole graph")
}
