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

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"dq/internal/testenv"
)

// Open shows a file in a window the size of a projector's, and returns its chromedp
// context. The test fails if the page throws an exception or asks for anything
// outside itself.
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
	ctx, stopTimer := context.WithTimeout(context.Background(), 3*time.Minute)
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
			problems = append(problems, "the page threw "+e.ExceptionDetails.Text)
		case *network.EventRequestWillBeSent:
			if e.Type != network.ResourceTypeDocument && !strings.HasPrefix(e.Request.URL, "data:") {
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

// Show loads another file in the same window.
func Show(ctx context.Context, t testing.TB, path string) {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	Do(ctx, t, chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
}

// Do runs actions, and ends the test if one fails.
func Do(ctx context.Context, t testing.TB, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](ctx context.Context, t testing.TB, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Screenshot saves the window as NAME.png in the folder that $DQ_SCREENSHOTS names, if any.
func Screenshot(ctx context.Context, t testing.TB, name string) {
	t.Helper()
	folder := os.Getenv("DQ_SCREENSHOTS")
	if folder == "" {
		return
	}
	png, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
