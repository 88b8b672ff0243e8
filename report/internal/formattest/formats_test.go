package formattest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/sim"
)

var mainElement = regexp.MustCompile(`(?s)<main>.*?</article>`)

func TestGolden(t *testing.T) {
	for name, r := range samples() {
		for ending, format := range map[string]report.Format{".md": report.Markdown, ".xml": report.JUnit, ".html": report.HTML} {
			t.Run(name+ending, func(t *testing.T) {
				got, path := render(t, r, format), filepath.Join("testdata", name+ending+".golden")
				if format == report.HTML {
					got = mainElement.FindString(got) + "\n"
				}
				golden.Equal(t, path, got)
			})
		}
	}
}

func TestSavedReportRendersAlike(t *testing.T) {
	for name, r := range samples() {
		for _, run := range r.Runs {
			run.Logs = nil
		}
		var saved report.Report
		require.NoError(t, json.NewDecoder(bytes.NewBufferString(render(t, r, report.JSON))).Decode(&saved))
		for _, format := range []report.Format{report.HTML, report.Markdown, report.JUnit} {
			assert.Equal(t, render(t, r, format), render(t, &saved, format), "%s as %s", name, format)
		}
	}
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

// countJUnit counts the cases, as servers do, and requires the file's own totals to agree.
func countJUnit(t *testing.T, r *report.Report) (counted junitCounts) {
	t.Helper()
	var file struct {
		junitCounts
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Class   string    `xml:"classname,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(render(t, r, report.JUnit)), &file))
	names := map[string]bool{}
	for _, c := range file.Cases {
		assert.False(t, names[c.Class+" "+c.Name], "%s %s comes twice", c.Class, c.Name)
		names[c.Class+" "+c.Name] = true
		if counted.Tests++; c.Failure != nil {
			counted.Failures++
		} else if c.Error != nil {
			counted.Errors++
		}
	}
	assert.Equal(t, counted, file.junitCounts)
	assert.Positive(t, counted.Tests)
	return counted
}

func TestJUnitFailsExactlyWhenTheCommandDoes(t *testing.T) {
	with := func(r *report.Report, change func(*report.Report)) *report.Report { change(r); return r }
	for name, test := range map[string]struct {
		report           *report.Report
		failures, errors int
	}{
		"a pass, with a warning": {report.New(passing("a")), 0, 0},
		"no run":                 {report.New(), 0, 0},
		"runs of one name":       {report.New(passing("a"), passing("a")), 0, 0},
		"a failure":              {report.New(failing("a")), 1, 0},
		"an expected failure":    {report.New(expecting(failing("a"), sim.Met, "no-dropped-requests")), 0, 0},
		"a failure that is gone": {report.New(expecting(passing("a"), sim.Unmet, "no-dropped-requests")), 1, 0},
		"another failure":        {report.New(expecting(failing("a"), sim.Unmet, "assertions")), 2, 0},
		"inconclusive":           {report.New(inconclusive("a")), 0, 1},
		"interrupted":            {with(report.New(passing("a")), func(r *report.Report) { r.Interrupted = true }), 0, 1},
		"bad input":              {with(suite(), func(r *report.Report) { r.Runs = nil }), 0, 1},
		"a sweep with a winner":  {sweep(), 0, 0},
		"a sweep with none": {with(sweep(), func(r *report.Report) {
			r.Runs, r.Sweep.Variants, r.Sweep.Pareto, r.Sweep.Recommended = r.Runs[4:], r.Sweep.Variants[2:], nil, nil
		}), 3, 0},
		"a finding":                           {exploration(), 2, 0},
		"no finding":                          {with(exploration(), func(r *report.Report) { r.Explore.Findings = nil }), 0, 0},
		"no trial that met requests":          {with(exploration(), func(r *report.Report) { r.Explore.Findings, r.Explore.Missed, r.Explore.Untested = nil, 1, 1 }), 0, 1},
		"no fault that hit":                   {with(exploration(), func(r *report.Report) { r.Explore.Findings, r.Explore.Missed = nil, 2 }), 0, 1},
		"regressions":                         {diff(), 4, 0},
		"no regression, but a run not judged": {with(diff(), func(r *report.Report) { r.Diff.Runs, r.Runs[0] = nil, inconclusive("a") }), 0, 2},
		"only old failures":                   {with(diff(), func(r *report.Report) { r.Diff.Runs = nil }), 0, 0},
		"a plan with a safe order":            {plan(), 0, 0},
		"a plan with none":                    {with(plan(), func(r *report.Report) { r.Plan.Verdict = sim.Fail }), 2, 0},
		"a plan not judged":                   {with(plan(), func(r *report.Report) { r.Plan.Verdict = sim.Inconclusive }), 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			counted := countJUnit(t, test.report)
			assert.Equal(t, test.failures, counted.Failures, "failures")
			assert.Equal(t, test.errors, counted.Errors, "errors")
			headline, _, _ := strings.Cut(render(t, test.report, report.Markdown), "\n")
			assert.Equal(t, test.failures+test.errors == 0, strings.HasPrefix(headline, "## ✅"), headline)
		})
	}
}

func TestLargeReportsStayWithinLimits(t *testing.T) {
	r := report.New()
	for i := range 1000 {
		r.Runs = append(r.Runs, passing(fmt.Sprint("passes-", i)))
	}
	for i := range 150 {
		run := failing(fmt.Sprint("fails-", i))
		run.Description = strings.Repeat("é|", 5000)
		r.Runs = append(r.Runs, run)
	}
	text := render(t, r, report.Markdown)
	assert.LessOrEqual(t, len(text), 60_000)
	assert.Contains(t, text, "FAIL: fails-0")
	assert.Contains(t, text, "Cut short")

	page := render(t, r, report.HTML)
	assert.Equal(t, 200, strings.Count(page, `class="run"`))
	assert.Contains(t, page, `id="run-1150"`, "failing runs get their pages first")
	assert.Contains(t, page, "passes-999")
	assert.NotContains(t, page, `href="#run-1000"`)
}

func TestPageHoldsOnlyTheLogLinesThatLedToAViolation(t *testing.T) {
	run := failing("a")
	var noise []sim.LogLine
	for i := range 100 {
		noise = append(noise, sim.LogLine{Seconds: 95, Controller: "kuberay", Text: fmt.Sprintf("plain line %d.", i)})
	}
	run.Logs = slices.Insert(run.Logs, 3, noise...)
	page := render(t, report.New(run), report.HTML)
	for _, wanted := range []string{"Updating target_capacity", "the dashboard is down", "repeated 10×", "plain line 99."} {
		assert.Contains(t, page, wanted)
	}
	for _, unwanted := range []string{"Of another service", "Too late", "Long before", "<time>5s", "reconcileID", "main.go:1", "plain line 1."} {
		assert.NotContains(t, page, unwanted)
	}
}
