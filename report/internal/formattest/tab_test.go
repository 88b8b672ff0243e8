//go:build browser

package formattest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/report"
)

var browser context.Context

func TestMain(m *testing.M) { os.Exit(withBrowser(m)) }

func withBrowser(m *testing.M) int {
	path, err := exec.LookPath(cmp.Or(os.Getenv("RAYSIM_CHROMIUM"), "chromium"))
	if err == nil {
		allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
		defer stop()
		browser, stop = chromedp.NewContext(allocator)
		defer stop()
		err = chromedp.Do(browser)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need chromium on PATH, or its path in RAYSIM_CHROMIUM:", err)
		return 1
	}
	return m.Run()
}

// tab is an open report. Its test fails if the page logs anything, throws, or asks for anything but itself.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, r *report.Report) tab {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(render(t, r, report.HTML)), 0o644))
	var lock sync.Mutex
	var requests, complaints []string
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(event.Request.URL, "data:") {
				requests = append(requests, event.Request.URL)
			}
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled, *log.EventEntryAdded:
			text, _ := json.Marshal(event)
			complaints = append(complaints, string(text))
		}
	}))
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	address := (&url.URL{Scheme: "file", Path: file}).String()
	t.Cleanup(func() {
		closeTab()
		cancel()
		lock.Lock()
		defer lock.Unlock()
		assert.Empty(t, complaints)
		assert.Equal(t, []string{address}, slices.Compact(requests))
	})
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1200, 900))
	page.prefer("light")
	page.do(chromedp.Navigate(address))
	return page
}

// do also waits for the page to have drawn what followed.
func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
	evaluate[bool](p, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
}

func evaluate[T any](p tab, format string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return value
}

func (p tab) prefer(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	require.NoError(p.t, err)
}

// seen returns the text that is on show in what the selector matches.
func (p tab) seen(selector string) string {
	p.t.Helper()
	return evaluate[string](p, `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText ?? e.textContent).join(" ").replace(/\s+/g, " ")`, selector)
}

// place scrolls to the first visible match, and returns the point that far across it.
func (p tab) place(selector string, fraction float64) (x, y float64) {
	p.t.Helper()
	point := evaluate[[]float64](p, `{
		const element = [...document.querySelectorAll(%q)].find((e) => e.checkVisibility());
		element.scrollIntoView({ block: "nearest" });
		const box = element.getBoundingClientRect();
		[box.left + box.width * %g, box.top + box.height / 2];
	}`, selector, fraction)
	return point[0], point[1]
}

func (p tab) hover(selector string, fraction float64) {
	p.t.Helper()
	x, y := p.place(selector, fraction)
	p.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.place(selector, 0.5)))
}

func (p tab) press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		// chromedp.KeyEvent sends the character by itself, so it could land wherever the key had moved the focus.
		events := kb.Encode([]rune(key)[0])
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, event)
			require.NoError(p.t, err)
		}
		p.do()
	}
}
