//go:build long

package checkcmd_test

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"dq/internal/testenv/browser"
)

// An exploring is a user with dq-check, a folder to work in, and a browser.
type exploring struct {
	*browser.User
	program, folder string
}

// start runs dq-check --explore until the test ends, and opens the address that it prints.
func (u exploring) start(args ...string) {
	u.T.Helper()
	command := exec.Command(u.program, append(args, "--explore")...)
	command.Dir = u.folder
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		u.T.Fatal(err)
	}
	u.T.Cleanup(func() {
		if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); err != nil {
			u.T.Errorf("at Ctrl-C: %v", err)
		}
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		u.T.Fatalf("no address was printed: %v", err)
	}
	u.Opens(strings.TrimSpace(address))
}

func (u exploring) write(name, text string) {
	u.T.Helper()
	if err := os.WriteFile(filepath.Join(u.folder, name), []byte(text), 0o644); err != nil {
		u.T.Fatal(err)
	}
}

func (u exploring) takes(text, position string) {
	u.T.Helper()
	u.Clicks(".choice", text)
	u.Reads(".position", position)
}

func (u exploring) picks(menu, item string) {
	u.T.Helper()
	u.Clicks(".menu summary", menu)
	u.Clicks(".menu button", item)
}

func example(name string) string {
	path, _ := filepath.Abs("../../examples/" + name)
	return path
}

func TestExploringInChromium(t *testing.T) {
	window, program := browser.Open(t, "about:blank"), filepath.Join(t.TempDir(), "dq-check")
	if out, err := exec.Command("go", "build", "-o", program, "dq/cmd/dq-check").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, job := range map[string]func(exploring){
		"make a deadlock by hand":      makeADeadlock,
		"branch from a counterexample": branchFromACounterexample,
		"edit the file":                editTheFile,
		"seek a way":                   seekAWay,
		"walk the graph":               walkTheGraph,
		"stop a long check":            stopALongCheck,
		"take 500 steps":               take500Steps,
		"see only text":                seeOnlyText,
	} {
		t.Run(name, func(t *testing.T) {
			browser.Resize(window, t, 1280, 720)
			job(exploring{&browser.User{T: t, Ctx: window}, program, t.TempDir()})
		})
	}
}

func makeADeadlock(u exploring) {
	u.start("2", "--lose", "1")
	u.Reads(".banner", "up to 1 lost message")
	u.DoubleClicks(".choice", "host 1 requests")
	u.Reads(".channels", "host 1 → host 0 request(0)")
	u.Reads(".position", "step 1 of 1")
	u.Reads(".acting", "host 1 waiting")
	u.Reads(".properties", "deadlock 1 waiting")
	u.Photographs("explorer-choices")
	u.takes("LOSES request(0)", "step 2 of 2")
	u.Sees(".conclusion", "deadlock: host 1 waits")
	u.Reads(".diagram", "request(0) is lost")
	u.Misses(".choice", "")

	u.write("mine.json", string(u.Downloads("trace.json", func() { u.picks("Save", "trace") })))
	if out, _ := exec.Command(u.program, "--replay", filepath.Join(u.folder, "mine.json")).Output(); !strings.HasPrefix(string(out), "Violated: a deadlock, in this run of 2 steps") {
		u.T.Errorf("the saved run replays as %s", out)
	}

	u.Finds("the address has the last step", `location.hash.endsWith("step=2")`)
	u.Presses(kb.ArrowLeft)
	u.Finds("the address has the step", `location.hash.endsWith("step=1")`)
	u.Reloads()
	u.Reads(".position", "step 1 of 2")
	u.Clicks("button", "Undo")
	u.Reads(".position", "step 1 of 1")
	u.Clicks("button", "Random step")
	u.Reads(".position", "step 2 of 2")

	u.start("--replay", "mine.json")
	u.Sees(".conclusion", "deadlock: host 1 waits")
	u.Presses(kb.ArrowLeft)
	u.takes("host 0 receives request(0)", "step 2 of 2")
	u.Misses(".conclusion", "")
}

func branchFromACounterexample(u exploring) {
	u.start("2", "--network", "unordered")
	u.Clicks("button", "Check")
	u.Reads("h1", "Violated mutual exclusion, in 6 steps")
	u.Sees(".conclusion", "transmit at once")
	u.Clicks(`[data-step="4"] .pill`, "")
	u.Reads(".choices", "Branch off after step 4")
	u.Photographs("explorer-branch")
	u.takes("host 1 receives request(0)", "step 5 of 5")
	u.Misses(".conclusion", "")
	u.Clicks("button", "Undo")
	u.Reads(".position", "step 4 of 6")

	// The keyboard alone can take step after step.
	u.Reads(".choices", "Branch off after step 4")
	browser.Eval[any](u.Ctx, u.T, `document.querySelector(".choice").focus(), 0`)
	u.Presses(kb.Enter)
	u.Reads(".position", "step 5 of 5")
	u.Presses(kb.Enter)
	u.Reads(".position", "step 6 of 6")
	u.Misses(".conclusion", "")

	browser.Resize(u.Ctx, u.T, 390, 780)
	u.Finds("the page fits a phone", `document.documentElement.scrollWidth <= innerWidth`)
	u.Sees(".choice", "")
	u.Photographs("explorer-phone")
}

const counter = `templates:
  t:
    variables: {n: 0}
    rules:
      add: {when: self.n < 9, do: self.n += 1}
matrix: {a: {template: t}}
properties: {small: {always: a.n < 50}}
`

func editTheFile(u exploring) {
	u.write("count.yml", counter)
	u.start("count.yml")
	u.takes("add", "step 1 of 1")
	u.takes("add", "step 2 of 2")
	u.Reads(".acting", "n 2")
	u.write("count.yml", strings.Replace(counter, "+= 1", "+= 3", 1))
	u.Reads(".acting", "n 6")

	u.write("count.yml", strings.Replace(counter, "self.n +=", "self.m +=", 1))
	u.Sees(".problem", "count.yml:5:")
	u.Reads(".acting", "n 6")
	u.Photographs("explorer-mistake")

	u.write("count.yml", strings.Replace(counter, "< 9", "< 1", 1))
	u.Reads(".notice", "step 2 no longer fits")
	u.Reads(".position", "step 1 of 1")
	u.Misses(".problem", "")
	u.write("count.yml", counter)
	u.Reads(".choice", "add")
	u.Clicks("button", "Undo")
	u.Reads(".position", "step 2 of 2")
}

func seekAWay(u exploring) {
	u.start(example("ricart-agrawala.yml"), "3", "--lose", "1")
	u.takes("peer2 requests", "step 1 of 1")
	u.takes("peer0 requests", "step 2 of 2")
	u.takes("peer1 receives", "step 3 of 3")
	u.picks("Shortest way to", "a-request-is-deferred")
	u.Reads(".notice", "From step 3, the shortest way to a-request-is-deferred takes 1 step")
	u.Reads(".properties .changed", "a-request-is-deferred sometimes true")
	u.takes("peer2 receives", "step 5 of 5")
	u.takes("peer1 receives", "step 6 of 6")
	u.takes("peer0 receives", "step 7 of 7")
	browser.Resize(u.Ctx, u.T, 1280, 760)
	u.Reads(".choice", "LOSES")
	u.Photographs("explorer")
	u.picks("Shortest way to", "a violation")
	u.Sees(".conclusion", "deadlock")
}

func walkTheGraph(u exploring) {
	u.start("2", "-p", "ricart-agrawala", "--lose", "1")
	u.Clicks("button", "Graph")
	u.Reads(".graph", "states and")
	u.Clicks(".node.wrong", "deadlock")
	u.Sees(".conclusion", "deadlock")
	u.Finds("the run is marked in the graph", `document.querySelector(".node.here.wrong") && document.querySelectorAll(".link.taken").length == 2`)
	browser.Dark(u.Ctx, u.T, true)
	defer browser.Dark(u.Ctx, u.T, false)
	u.Photographs("explorer-graph")
}

func stopALongCheck(u exploring) {
	u.start("6", "--workers", "1", "--memory", "1GiB")
	u.Clicks("button", "Check")
	u.Reads(".notice", "states")
	u.takes("host 3 requests", "step 1 of 1")
	u.Clicks("button", "Stop")
	u.Reads(".notice", "Stopped, with no result")
	u.Clicks("button", "Graph")
	u.Reads(".graph", "too large to draw")
}

func take500Steps(u exploring) {
	u.start(example("ricart-agrawala.yml"), "3", "--requests", "unlimited")
	u.T.Logf("after 500 steps, a step takes %.0f ms", u.TimesSteps())
	u.Photographs("explorer-long")
	u.Finds("the address has the last step", `location.hash.endsWith("step=520")`)
	u.Reloads()
	u.Reads(".position", "step 520 of 520")
	u.Presses(kb.Home, kb.ArrowRight)
	u.Sees(`[data-step="1"] text`, "1")
}

func seeOnlyText(u exploring) {
	const markup = `<b id=added>x</b>`
	u.write("odd.yml", `templates: {t: {variables: {s: ""}, rules: {say: {when: not self.s, do: 'self.s = "`+markup+`"'}}}}`+"\nmatrix: {a: {template: t}}\n")
	u.start("odd.yml")
	u.Clicks("button", "Graph")
	u.Reads(".node", markup)
	u.takes(markup, "step 1 of 1")
	u.Reads(".hosts", markup)
	u.Finds("no element was added", `document.getElementById("added") === null`)

	page, _, _ := strings.Cut(u.Address(), "#")
	u.Opens(page + "#run=" + markup)
	u.Reads(".notice", "This link is damaged")
	u.Reads(".choice", "say")
	u.Opens(page + "wrong")
	u.Reads(".problem", "Open the whole address")
}
