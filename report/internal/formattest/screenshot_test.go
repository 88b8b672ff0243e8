//go:build browser

package formattest

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// TestBrowserScreenshot draws a run of the real operator. With -update it rewrites the picture in the docs.
func TestBrowserScreenshot(t *testing.T) {
	scenario, err := scenarios.Load("gpu-shortage")
	require.NoError(t, err)
	// The picture shows the hazard as someone would meet it who did not expect it.
	scenario.Expect = nil
	result, err := (&sim.Runner{KeepLogs: true}).Run(t.Context(), scenario)
	require.NoError(t, err)

	page := open(t, report.New(result))
	height := evaluate[float64](page, `document.querySelector(".timeline").getBoundingClientRect().bottom`)
	page.do(chromedp.EmulateViewport(1200, int64(height)+13))
	page.hover("a.mark.bad", 0.5)
	assert.Contains(t, page.seen(".readout"), "upgrade-completes")
	if golden.Updating() {
		picture, err := chromedp.Run(page.ctx, chromedp.CaptureScreenshot())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile("../../../docs/images/report.png", picture, 0o644))
	}
	page.click("a.mark.bad")
	assert.Contains(t, page.seen(".log"), "RayService")
}
