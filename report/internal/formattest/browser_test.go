//go:build browser

package formattest

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/report"
)

func TestBrowserHoverShowsTheState(t *testing.T) {
	page := open(t, report.New(failing("slow-gateway")))
	assert.Regexp(t, "^FAIL slow-gateway", page.seen("body"))
	assert.Empty(t, page.seen(".readout"))

	page.hover(".axis", 100.0/200)
	for _, state := range []string{
		"10 successful, 0 failed", "demo-old active traffic 100%, at capacity 100% replicas 4 of 4 ready", "demo-new pending traffic 0%",
		"GPUs in use 8", "Gateway Programmed True", "Operator v1.8.0 CRDs v1.8.0", "step 2: rollout demo",
	} {
		assert.Contains(t, page.seen(".readout"), state)
	}
	page.hover(".axis", 20.0/200)
	assert.Contains(t, page.seen(".readout"), "False: Pending")
	assert.NotContains(t, page.seen(".readout"), "demo-new")
	page.hover(".axis", 130.0/200)
	assert.Contains(t, page.seen(".readout"), "0 successful, 10 failed")
	page.hover("h1", 0.5)
	assert.Empty(t, page.seen(".readout"))
}

func TestBrowserDrawsOnOneAxis(t *testing.T) {
	page := open(t, report.New(failing("a")))
	want, _ := page.place(".axis", 120.0/200)
	for selector, fraction := range map[string]float64{"a.mark": 0.5, "path.area.bad": 0, ".band.good": 1} {
		x, _ := page.place(selector, fraction)
		assert.InDelta(t, want, x, 1.5, selector)
	}
}

func TestBrowserClickOpensAViolation(t *testing.T) {
	page := open(t, report.New(failing("a")))
	for range 2 {
		assert.NotContains(t, page.seen(".finding"), "Updating target_capacity")
		page.click("a.mark")
		assert.Contains(t, page.seen(".finding"), "step 2: rollout demo")
		assert.Contains(t, page.seen(".finding"), "Updating target_capacity capacity=0")
		assert.True(t, evaluate[bool](page, `document.querySelector(".log").getBoundingClientRect().top < innerHeight`))
		page.click(".finding summary")
	}
}

func TestBrowserDragZooms(t *testing.T) {
	page := open(t, report.New(failing("a")))
	from, y := page.place(".axis", 0.5)
	to, _ := page.place(".axis", 0.7)
	page.do(chromedp.MouseEvent(chromedp.MousePressed, from, y, chromedp.ButtonLeft), chromedp.MouseEvent(chromedp.MouseMoved, to, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, to, y, chromedp.ButtonLeft))
	middle, _ := page.place(".axis", 0.5)
	violation, _ := page.place("a.mark", 0.5)
	assert.InDelta(t, middle, violation, 8)
	page.click(".toolbar button:last-child")
	assert.Regexp(t, "^0s ", page.seen(".tick"))
}

func TestBrowserWorksByKeyboard(t *testing.T) {
	page := open(t, report.New(failing("a")))
	tabTo := func(selector string) {
		for range 10 {
			if page.press(kb.Tab); evaluate[bool](page, "document.activeElement.matches(%q)", selector) {
				return
			}
		}
		require.Fail(t, "Tab never reaches "+selector)
	}
	tabTo("select")
	page.press(kb.ArrowDown)
	assert.NotContains(t, page.seen(".plot"), "demo-old")
	page.press(kb.ArrowUp)
	tabTo(".plot")
	page.press(kb.ArrowRight, kb.ArrowRight)
	assert.Equal(t, "30s", page.seen(".readout > b"))
	page.press(kb.End, kb.ArrowLeft, "+")
	assert.Equal(t, "3m", page.seen(".readout > b"))
	assert.NotRegexp(t, "^0s ", page.seen(".tick"))
	page.press("0", kb.Escape)
	assert.Empty(t, page.seen(".readout"))
	tabTo("a.mark")
	assert.Contains(t, page.seen(".readout"), "300 requests timed out")
	page.press(kb.Enter)
	assert.Contains(t, page.seen(".finding"), "Updating target_capacity")
}

func TestBrowserFollowsTheTheme(t *testing.T) {
	page := open(t, report.New(failing("a")))
	isDark := func() bool {
		levels := evaluate[[]int](page, `["backgroundColor", "color"].map((name) => Number(getComputedStyle(document.body)[name].match(/\d+/)[0]))`)
		assert.Greater(t, max(levels[0]-levels[1], levels[1]-levels[0]), 180, "contrast")
		return levels[0] < levels[1]
	}
	assert.False(t, isDark())
	page.prefer("dark")
	assert.True(t, isDark())
	page.click("#theme")
	assert.False(t, isDark())
}

func TestBrowserFitsANarrowScreen(t *testing.T) {
	for name, r := range samples() {
		t.Run(name, func(t *testing.T) {
			page := open(t, r)
			page.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
			if name == "run" {
				page.do(chromedp.TapXY(page.place("path.area.bad", 0.5)))
				assert.Contains(t, page.seen(".readout"), "10 failed")
				assert.LessOrEqual(t, evaluate[float64](page, `document.querySelector(".readout").getBoundingClientRect().right`), 360.0)
				assert.Greater(t, evaluate[int](page, `document.querySelector(".axis").clientWidth`), 300)
				page.click("a.mark")
			}
			assert.Equal(t, 360, evaluate[int](page, "document.documentElement.scrollWidth"))
		})
	}
}

func TestBrowserSuiteHasAnIndex(t *testing.T) {
	page := open(t, suite())
	assert.Equal(t, "ERROR 6 runs", page.seen("h1"))
	page.click("td a")
	assert.Equal(t, "FAIL slow-gateway", page.seen("h1"))
	page.click("a.mark")
	assert.Contains(t, page.seen(".finding"), "Updating target_capacity")
	page.click("nav a")
	assert.Equal(t, "ERROR 6 runs", page.seen("h1"))
}

func TestBrowserSweepHasCharts(t *testing.T) {
	page := open(t, sweep())
	page.hover("circle.good", 0.5)
	assert.Contains(t, page.seen(".readout"), "params.surge=20 Passed 2 of 2 Upgrade time 10m (9m30s to 10m30s)")
	bestX, bestY := page.place("circle.good", 0.5)
	otherX, otherY := page.place("circle.accent", 0.5)
	assert.Less(t, bestX, otherX, "fewer GPUs are to the left")
	assert.Less(t, bestY, otherY, "slower is higher")
	page.do(chromedp.Focus(chromedp.CSS(".sweep select")))
	page.press(kb.End)
	assert.Equal(t, "surge=20 0% surge=50 0% surge=100 100%", page.seen(".intervals"))
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	for name, r := range samples() {
		t.Run(name, func(t *testing.T) {
			page := open(t, fill(r, awkward))
			if selector, hasChart := map[string]string{"run": ".axis", "sweep": "circle.good"}[name]; hasChart {
				page.hover(selector, 0.5)
				assert.Contains(t, page.seen(".readout"), awkward)
			}
			assert.Contains(t, page.seen("main"), awkward)
			assert.True(t, evaluate[bool](page, `!document.querySelector("img") && !window.ran`))
		})
	}
}

func TestBrowserReadsWithoutScripts(t *testing.T) {
	page := open(t, suite())
	_, err := chromedp.Call(page.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	require.NoError(t, chromedp.Do(page.ctx, chromedp.Reload()))
	assert.Empty(t, page.seen(".plot"))
	assert.Contains(t, page.seen("main"), "300 requests timed out")
}
