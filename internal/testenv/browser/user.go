package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// patience is how long a User waits for something to come true.
const patience = time.Minute

// A User does to a page what a person would, and waits for what that person expects to see.
// Each method ends the test if that does not come.
type User struct {
	T   testing.TB
	Ctx context.Context
}

// NewUser opens a page, as [Open] does.
func NewUser(t testing.TB, path string) *User {
	t.Helper()
	return &User{t, Open(t, path)}
}

// Opens loads another page.
func (u *User) Opens(path string) {
	u.T.Helper()
	Show(u.Ctx, u.T, path)
}

// Reloads loads the page again.
func (u *User) Reloads() {
	u.T.Helper()
	load(u.Ctx, u.T, func() error {
		_, err := chromedp.Call(u.Ctx, page.Reload, page.ReloadParams{})
		return err
	})
}

// Photographs is [Screenshot] for only what is in the window.
func (u *User) Photographs(name string) {
	u.T.Helper()
	save(u.Ctx, u.T, name, chromedp.CaptureScreenshot())
}

func await(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Finds waits until a JavaScript expression is true. What says that in words.
func (u *User) Finds(what, expression string) {
	u.T.Helper()
	if !await(func() bool { return Eval[bool](u.Ctx, u.T, "Boolean("+expression+")") }) {
		u.Photographs("failure")
		u.T.Fatalf("it is false that %s; the page says:\n%.3000s", what, Eval[string](u.Ctx, u.T, "document.body.innerText"))
	}
}

// find is JavaScript for the first rendered element that matches a selector and has some text in it.
func find(selector, text string) string {
	arguments, _ := json.Marshal([]string{selector, text}) // strings always marshal
	return fmt.Sprintf(`(([selector, text]) => [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && !e.closest("[inert]") &&
		(e.innerText ?? e.textContent).replace(/\s+/g, " ").includes(text)))(%s)`, arguments)
}

// Reads waits until an element has some text, in which any white space counts as one space.
func (u *User) Reads(selector, text string) {
	u.T.Helper()
	u.Finds(fmt.Sprintf("%s says %q", selector, text), find(selector, text))
}

// Misses waits until no such element is rendered.
func (u *User) Misses(selector, text string) {
	u.T.Helper()
	u.Finds(fmt.Sprintf("no %s says %q", selector, text), "!"+find(selector, text))
}

// Sees waits until such an element's middle is in the window, with nothing over it.
func (u *User) Sees(selector, text string) {
	u.T.Helper()
	u.Finds(fmt.Sprintf("%s with %q is in sight", selector, text), `(e => {
		const box = e?.getBoundingClientRect();
		return box && e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})(`+find(selector, text)+`)`)
}

// Clicks clicks an element that has some text.
func (u *User) Clicks(selector, text string) {
	u.T.Helper()
	u.click(selector, text, 1)
}

// DoubleClicks clicks twice on one spot, whatever lies there after the first time.
func (u *User) DoubleClicks(selector, text string) {
	u.T.Helper()
	u.click(selector, text, 2)
}

func (u *User) click(selector, text string, times int) {
	u.T.Helper()
	var at []float64
	u.Reads(selector, text)
	await(func() bool {
		at = Eval[[]float64](u.Ctx, u.T, `(e => {
			e?.scrollIntoView({block: "nearest", inline: "nearest"});
			const box = e?.getBoundingClientRect();
			return box ? [box.x + box.width / 2, box.y + box.height / 2] : [];
		})(`+find(selector, text)+`)`)
		return len(at) == 2
	})
	for count := 1; count <= times; count++ {
		if count > 1 {
			time.Sleep(150 * time.Millisecond) // as long as a hand takes, in which the page may change
		}
		Do(u.Ctx, u.T, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count)))
	}
}

// Presses presses keys, such as those of chromedp's package kb.
func (u *User) Presses(keys ...string) {
	u.T.Helper()
	Do(u.Ctx, u.T, chromedp.KeyEvent(strings.Join(keys, "")))
}

// Replaces selects all the text of an input or an editor, and pastes another over it.
func (u *User) Replaces(selector, text string) {
	u.T.Helper()
	u.Clicks(selector, "")
	Do(u.Ctx, u.T, chromedp.KeyEvent("a", func(key *input.DispatchKeyEventParams) { key.Modifiers, key.Text = int64(chromedp.ModifierCtrl), "" }))
	if _, err := chromedp.Call(u.Ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		u.T.Fatal(err)
	}
}

// Downloads returns the file of some name that an action makes the browser save.
func (u *User) Downloads(name string, action func()) (text []byte) {
	u.T.Helper()
	folder := u.T.TempDir()
	allow := cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	if _, err := chromedp.CallBrowser(u.Ctx, cdpbrowser.SetDownloadBehavior, allow); err != nil {
		u.T.Fatal(err)
	}
	action()
	arrived := func() bool {
		text, _ = os.ReadFile(filepath.Join(folder, name)) // it has another name until it is whole
		return len(text) > 0
	}
	if !await(arrived) {
		u.T.Fatalf("%s was not downloaded", name)
	}
	return text
}

// Address is the page's present one.
func (u *User) Address() string {
	u.T.Helper()
	return Eval[string](u.Ctx, u.T, "location.href")
}
