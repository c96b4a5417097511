// Package browser opens a page in headless Chromium for a test.
package browser

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"dq/internal/testenv"
)

// Open shows a file, or the address of the test's own server, in a window the size of a
// projector's, and returns its chromedp context. The test fails if the page throws an
// exception, or asks for anything outside itself and that server.
func Open(t testing.TB, path string) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// A page that is still gliding moves between the aiming of a click and its landing.
		chromedp.Flag("disable-smooth-scrolling", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it will not start as root otherwise
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var mu sync.Mutex
	var problems []string
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopTimer()
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			t.Error(problem)
		}
	})
	Do(ctx, t, chromedp.EmulateViewport(1280, 720))
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			problems = append(problems, "the page threw "+describe(e.ExceptionDetails))
		case *network.EventRequestWillBeSent:
			if e.Type != network.ResourceTypeDocument && !isOwn(e.Request.URL, e.DocumentURL) {
				problems = append(problems, "the page asked for "+e.Request.URL)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	Show(ctx, t, path)
	return ctx
}

// isOwn reports whether an address is a part of a page, or on the server of that page.
func isOwn(address, page string) bool {
	asked, err := url.Parse(address)
	return err == nil && (asked.Scheme == "data" || asked.Scheme == "blob" || strings.HasPrefix(page, "http://"+asked.Host+"/"))
}

func describe(e *runtime.ExceptionDetails) string {
	if e.Exception != nil {
		return e.Exception.Description
	}
	return e.Text
}

// Show loads another file or address in the same window.
func Show(ctx context.Context, t testing.TB, path string) {
	t.Helper()
	address := path
	if !strings.HasPrefix(path, "http:") && path != blank {
		path, err := filepath.Abs(path)
		if err != nil {
			t.Fatal(err)
		}
		address = (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	}
	// By way of a blank page, since an address that differs only after its # would not be loaded.
	for _, address := range []string{blank, address} {
		load(ctx, t, func() error {
			_, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address})
			return err
		})
	}
}

const blank = "about:blank"

// load waits for the new document that leave asks for. chromedp's own wait can miss it, if the old page was changing its address.
func load(ctx context.Context, t testing.TB, leave func() error) {
	t.Helper()
	Eval[bool](ctx, t, "window.isOld = true")
	if err := leave(); err != nil {
		t.Fatal(err)
	}
	loaded := func() bool {
		done, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](`!window.isOld && document.readyState == "complete"`)) // it fails between two documents
		return done
	}
	if !await(loaded) {
		t.Fatal("the page did not load")
	}
}

// Do runs actions, and ends the test if one fails.
func Do(ctx context.Context, t testing.TB, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](ctx context.Context, t testing.TB, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Screenshot saves the whole page as NAME.png in the folder that $DQ_SCREENSHOTS names, if any.
func Screenshot(ctx context.Context, t testing.TB, name string) {
	t.Helper()
	save(ctx, t, name, chromedp.FullScreenshot(100))
}

func save(ctx context.Context, t testing.TB, name string, capture chromedp.Action[[]byte]) {
	t.Helper()
	folder := os.Getenv("DQ_SCREENSHOTS")
	if folder == "" {
		return
	}
	png, err := chromedp.Run(ctx, capture)
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Resize sets the size of the window.
func Resize(ctx context.Context, t testing.TB, width, height int64) {
	t.Helper()
	Do(ctx, t, chromedp.EmulateViewport(width, height))
}

// Dark sets whether the user prefers a dark colour scheme.
func Dark(ctx context.Context, t testing.TB, dark bool) {
	t.Helper()
	scheme := map[bool]string{true: "dark", false: "light"}[dark]
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		t.Fatal(err)
	}
}
