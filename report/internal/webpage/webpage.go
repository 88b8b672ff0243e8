// Package webpage writes a report as one HTML file that needs no network. Its text is rendered here, so that it
// reads with scripts off; the scripts add the charts.
package webpage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

const (
	// mostRuns get a page of their own, the urgent ones first. The index lists them all.
	mostRuns   = 200
	mostEvents = 1000
)

//go:embed assets
var assets embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"time": words.Seconds, "status": outline.OfStatus, "number": words.Number[int64],
}).ParseFS(assets, "assets/*.html"))

type page struct {
	outline.Head
	Single   bool
	Sections []outline.Section
	Runs     []runView
	// Unshown counts the runs that have no page.
	Unshown int
	Style   template.CSS
	Script  template.JS
	Policy  string
}

type runView struct {
	outline.Run
	ID                       string
	Single                   bool
	Problems, Others         []checkView
	Events                   []sim.Event
	UnshownEvents            int
	MainAssumed, AlsoAssumed []string
	Chart                    chartData
}

type checkView struct {
	sim.Check
	Findings []finding
}

// finding is a violation, with what the chart and the log add to it.
type finding struct {
	sim.Violation
	ID       string
	Logs     []logLine
	KeptLogs bool
}

// chartData is what timeline.js draws.
type chartData struct {
	End    float64     `json:"end"`
	Series *sim.Series `json:"series"`
	Marks  []mark      `json:"marks"`
}

// mark is an event, or with a Link a violation.
type mark struct {
	Seconds float64 `json:"seconds"`
	Kind    string  `json:"kind"`
	Service string  `json:"service,omitempty"`
	Text    string  `json:"text"`
	Link    string  `json:"link,omitempty"`
}

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name)
		text.Write(content)
	}
	// Browsers hash a script with Unix line endings, however the checkout had them.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// Write writes the page.
func Write(w io.Writer, report *outline.Outline) error {
	script := read("common.js", "lanes.js", "timeline.js", "sweep.js", "main.js")
	digest := sha256.Sum256([]byte(script))
	p := page{
		Head: report.Head, Single: report.Single, Style: template.CSS(read("page.css", "charts.css")), Script: template.JS(script),
		Policy: "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'",
	}
	shown := map[int]bool{}
	for _, i := range report.ByUrgency()[:min(len(report.Runs), mostRuns)] {
		shown[i+1] = true
		p.Runs = append(p.Runs, viewOf(report.Runs[i], fmt.Sprint("run-", i+1), report.Single))
	}
	p.Unshown = len(report.Runs) - len(shown)
	for _, section := range report.Sections {
		section.Rows = slices.Clone(section.Rows)
		for i, row := range section.Rows {
			section.Rows[i] = slices.Clone(row)
			for j, cell := range row {
				if !shown[cell.Run] {
					section.Rows[i][j].Run = 0
				}
			}
		}
		p.Sections = append(p.Sections, section)
	}
	return pageTemplate.Execute(w, p)
}

func viewOf(run outline.Run, id string, single bool) runView {
	result := run.Result
	view := runView{Run: run, ID: id, Single: single, Events: result.Timeline, Chart: chartData{End: result.VirtualSeconds, Series: result.Series, Marks: []mark{}}}
	view.MainAssumed, view.AlsoAssumed = run.Assumptions()
	if len(view.Events) > mostEvents {
		view.Events = slices.DeleteFunc(slices.Clone(view.Events), func(event sim.Event) bool { return !event.Major })
		view.Events = view.Events[:min(len(view.Events), mostEvents)]
		view.UnshownEvents = len(result.Timeline) - len(view.Events)
	}
	// In a long timeline, an even sample of the failures is enough to say their causes.
	failures, stride := 0, 1+10*(len(result.Timeline)/mostEvents)
	for _, event := range result.Timeline {
		isSampled := event.Kind == "failure" && failures%stride == 0
		if event.Kind == "failure" {
			failures++
		}
		if event.Major || view.UnshownEvents == 0 || isSampled || event.Kind == "fault" {
			view.Chart.Marks = append(view.Chart.Marks, mark{Seconds: event.Seconds, Kind: event.Kind, Service: event.Service, Text: event.Text})
		}
	}
	log, count := newLog(result), 0
	for _, check := range run.Checks(sim.Failed, sim.Warned) {
		problem := checkView{Check: check}
		for _, violation := range check.Violations {
			count++
			link, service := fmt.Sprintf("%s-violation-%d", id, count), serviceOf(result, violation.Object)
			problem.Findings = append(problem.Findings, finding{
				Violation: violation, ID: link, Logs: log.leadingTo(violation, service), KeptLogs: len(result.Logs) > 0,
			})
			view.Chart.Marks = append(view.Chart.Marks, mark{
				Seconds: violation.Seconds, Kind: string(check.Status), Service: service, Text: check.Name + ": " + violation.Seen, Link: link,
			})
		}
		view.Problems = append(view.Problems, problem)
	}
	for _, check := range run.Checks(sim.Passed, sim.Skipped) {
		view.Others = append(view.Others, checkView{Check: check})
	}
	return view
}

// serviceOf returns the service that an object belongs to, or "".
func serviceOf(result *sim.Result, object string) string {
	if service, isService := strings.CutPrefix(object, "rayservice/"); isService {
		return service
	}
	if i := slices.IndexFunc(result.Timeline, func(event sim.Event) bool { return event.Object == object && object != "" }); i >= 0 {
		return result.Timeline[i].Service
	}
	return ""
}
