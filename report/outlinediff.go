package report

import (
	"fmt"
	"slices"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

// mostDiffSections runs are told in full. The table lists them all.
const mostDiffSections = 50

func (r *Report) diffSections() []outline.Section {
	if len(r.Diff.Runs) == 0 {
		return nil
	}
	sections := []outline.Section{{Heading: "Against the baseline", Columns: []string{"Change", "Run", "Seed", "Before", "After", "Checks"}}}
	for _, changed := range r.Diff.Runs {
		change, name := outline.Cell{Text: string(changed.Change), Tone: outline.Muted}, variedName(changed.Scenario, changed.Varied)
		if changed.Regression {
			if change.Tone = outline.Bad; changed.Change == Changed {
				change.Text = "regression"
			}
		}
		var checks []string
		for _, check := range changed.Checks {
			checks = append(checks, fmt.Sprintf("%s (%s)", check.Name, check.Change))
		}
		sections[0].Rows = append(sections[0].Rows, []outline.Cell{
			change, {Text: name, Run: slices.IndexFunc(r.Runs, changed.isOf) + 1}, {Text: fmt.Sprint(changed.Seed)},
			outline.OfVerdict(changed.Before), outline.OfVerdict(changed.After), {Text: words.List(checks, 3)},
		})
		if items := changed.sentences(); changed.Change == Changed && len(items) > 0 && len(sections) <= mostDiffSections {
			sections = append(sections, outline.Section{Heading: "What changed in " + name, Items: items})
		}
	}
	return sections
}

// sentences tells each change, and then where the runs part.
func (d RunDiff) sentences() []string {
	var lines []string
	if d.Change == Gone {
		lines = append(lines, "The baseline has this run, and this report does not")
	}
	for _, check := range d.Checks {
		lines = append(lines, fmt.Sprintf("%s, %s (%s → %s): %s", check.Name, check.Change, check.Before, check.After, check.Message))
	}
	for _, metric := range d.Metrics {
		value := func(value *float64) string {
			if value == nil {
				return "none"
			}
			return metricText(metric.Name, *value)
		}
		name := metric.Name
		if metric.Service != "" {
			name += " of " + metric.Service
		}
		lines = append(lines, fmt.Sprintf("%s went from %s to %s", name, value(metric.Before), value(metric.After)))
	}
	if parting := d.Parting; parting != nil {
		told := func(event *sim.Event) string {
			if event == nil {
				return "no such event"
			}
			return fmt.Sprintf("at %s, %s", words.Seconds(event.Seconds), event.Text)
		}
		if n := len(parting.Shared); n > 0 {
			lines = append(lines, "The last event that both runs share: "+told(&parting.Shared[n-1]))
		}
		lines = append(lines, "Where they part, the baseline has: "+told(parting.Before), "Where they part, this run has: "+told(parting.After))
	}
	return lines
}
