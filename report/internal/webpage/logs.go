package webpage

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

const (
	mostLogLines = 25
	// mostErrors are shown however many other lines followed them.
	mostErrors = 5
	// mostAlike lines may have one message, so that a line for each pod does not crowd out the rest.
	mostAlike = 2
	// A line that has not come for quietSeconds is news again.
	quietSeconds = 30
	longestField = 200
	longestText  = 600
)

// logLine is a structured log line, taken apart.
type logLine struct {
	Seconds         float64
	Source, Message string
	IsError         bool
	Fields          []logField
	// Repeats counts the times that it was logged again, up to the violation.
	Repeats int

	service string
	times   []float64
}

type logField struct{ Name, Value string }

// runLog folds each line's repeats into it. A controller says much the same on every pass: what is new tells the story.
type runLog struct{ lines func() []*logLine }

func newLog(result *sim.Result) runLog {
	return runLog{sync.OnceValue(func() []*logLine { return distinctLines(result) })}
}

func distinctLines(result *sim.Result) []*logLine {
	owners := map[string]string{}
	for _, event := range result.Timeline {
		if cluster, isCluster := strings.CutPrefix(event.Object, "raycluster/"); isCluster && event.Service != "" {
			owners[cluster] = event.Service
		}
	}
	var lines []*logLine
	seen := map[string]*logLine{}
	for _, raw := range result.Logs {
		line := parseLine(raw, owners)
		key := line.Source + "\n" + line.service + "\n" + line.Message
		for _, field := range line.Fields {
			key += "\n" + field.Name + "=" + field.Value
		}
		if earlier := seen[key]; earlier == nil || raw.Seconds-earlier.times[len(earlier.times)-1] > quietSeconds {
			seen[key], lines = line, append(lines, line)
		}
		seen[key].times = append(seen[key].times, raw.Seconds)
	}
	return lines
}

func parseLine(raw sim.LogLine, owners map[string]string) *logLine {
	line := &logLine{Seconds: raw.Seconds, Source: raw.Controller, Message: words.Clip(raw.Text, longestText)}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(raw.Text), &fields) != nil || fields["msg"] == nil {
		return line
	}
	take := func(name string) (text string) {
		if json.Unmarshal(fields[name], &text) != nil {
			text = string(fields[name])
		}
		delete(fields, name)
		return text
	}
	takeName := func(kind string) string {
		var ref struct{ Name, Namespace string }
		if json.Unmarshal(fields[kind], &ref) != nil {
			return ""
		}
		delete(fields, kind)
		return object.Ref{Name: ref.Name, Namespace: ref.Namespace}.Short()
	}
	level := take("level")
	line.IsError, line.Message = level != "info" && level != "debug" && level != "", words.Clip(take("msg"), longestText)
	line.Source = cmp.Or(strings.TrimPrefix(take("logger"), "controllers."), line.Source)
	line.service = takeName("RayService")
	if cluster := takeName("RayCluster"); cluster != "" {
		line.service, line.Fields = cmp.Or(line.service, owners[cluster]), []logField{{"RayCluster", cluster}}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case name == "error":
			line.Fields = append(line.Fields, logField{name, words.Clip(take(name), longestText)})
		case name == "ts" || name == "reconcileID" || name == "stacktrace" || name == "errorVerbose":
		case len(fields[name]) > longestField && fields[name][0] != '"':
			// Whole objects are unreadable on a line, and differ on every pass.
			line.Fields = append(line.Fields, logField{name, "…"})
		default:
			line.Fields = append(line.Fields, logField{name, words.Clip(take(name), longestField)})
		}
	}
	return line
}

// leadingTo returns the last new lines about a service, or about any if it is "". They go back as far as the
// violation's events do, but for errors that were still repeating then.
func (l runLog) leadingTo(violation sim.Violation, service string) []logLine {
	since := 0.0
	if len(violation.Events) > 0 {
		since = max(0, min(violation.Events[0].Seconds, violation.Seconds-quietSeconds))
	}
	var chosen []logLine
	alike, errors := map[string]int{}, 0
	for _, line := range slices.Backward(l.lines()) {
		times := sort.Search(len(line.times), func(i int) bool { return line.times[i] > violation.Seconds })
		if times == 0 || service != "" && line.service != "" && line.service != service {
			continue
		}
		switch {
		case line.IsError && errors < mostErrors && line.times[times-1] >= since:
			errors++
		case line.Seconds >= since && len(chosen) < mostLogLines && alike[line.Message] < mostAlike:
			alike[line.Message]++
		default:
			continue
		}
		shown := *line
		shown.Repeats = times - 1
		chosen = append(chosen, shown)
	}
	slices.Reverse(chosen)
	return chosen
}
