// Package markdown writes a report for a pull request or a job summary.
package markdown

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

// MostBytes leaves room for a caller's own lines in a GitHub comment, which holds 65,536 characters.
const MostBytes = 60_000

const (
	// mostListBytes keeps one table or list from crowding out all that follows.
	mostListBytes  = 15_000
	mostViolations = 3
	cutShort       = "_Cut short to fit a comment. The HTML and JSON reports have everything._\n"
)

// document is a list of blocks, any of which can be left out.
type document []string

// Write writes at most MostBytes.
func Write(w io.Writer, report *outline.Outline) error {
	var d document
	d.head("##", report.Head)
	for _, section := range report.Sections {
		d.section(section)
	}
	for _, run := range report.Runs {
		if report.Single {
			d.run(run)
			d.background(run)
		} else if run.Urgent {
			var whole document
			whole.head("###", run.Head)
			whole.run(run)
			d = append(d, whole.within(mostListBytes))
		}
	}
	_, err := io.WriteString(w, strings.TrimRight(d.within(MostBytes), "\n")+"\n")
	return err
}

func (d *document) within(limit int) string {
	var text strings.Builder
	for _, block := range *d {
		if text.Len()+len(block)+len(cutShort)+1 > limit {
			return text.String() + cutShort + "\n"
		}
		text.WriteString(block)
	}
	return text.String()
}

func (d *document) add(format string, args ...any) {
	*d = append(*d, fmt.Sprintf(format, args...)+"\n\n")
}

func cell(c outline.Cell) string {
	signs := map[outline.Tone]string{outline.Good: "✅ ", outline.Bad: "❌ ", outline.Caution: "⚠️ "}
	return signs[c.Tone] + escape(c.Text)
}

func (d *document) head(level string, head outline.Head) {
	head.Verdict.Text = strings.ToUpper(head.Verdict.Text)
	d.add("%s %s: %s", level, cell(head.Verdict), escape(head.Title))
	for _, line := range head.Lead {
		d.add("%s", escape(line))
	}
}

func joined(lines []string) string {
	size := 0
	for i, line := range lines {
		if size += len(line) + 1; size > mostListBytes {
			return fmt.Sprintf("%s\n\n… and %d more", strings.Join(lines[:i], "\n"), len(lines)-i)
		}
	}
	return strings.Join(lines, "\n")
}

func table(columns []string, rows [][]outline.Cell) string {
	line := func(row []outline.Cell) string {
		text := "|"
		for _, c := range row {
			text += " " + cell(c) + " |"
		}
		return text
	}
	lines := []string{line(outline.Cells(columns...)), "|" + strings.Repeat("---|", len(columns))}
	for _, row := range rows {
		lines = append(lines, line(row))
	}
	return joined(lines)
}

func list(indent string, items []string) string {
	var lines []string
	for _, item := range items {
		lines = append(lines, indent+"- "+escape(item))
	}
	return joined(lines)
}

func (d *document) section(section outline.Section) {
	if section.Charts != nil {
		return
	}
	d.add("### %s", escape(section.Heading))
	for _, paragraph := range section.Paragraphs {
		d.add("%s", escape(paragraph))
	}
	if len(section.Rows) > 0 {
		d.add("%s", table(section.Columns, section.Rows))
	}
	if len(section.Items) > 0 {
		d.add("%s", list("", section.Items))
	}
	for _, code := range section.Code {
		*d = append(*d, fenced(code))
	}
}

func (d *document) run(run outline.Run) {
	d.add("%s. %s.", escape(run.Versions), escape(run.Figures))
	for _, check := range run.Checks(sim.Failed, sim.Warned) {
		d.add("%s **%s**: %s", cell(outline.OfStatus(check.Status)), cmp.Or(escape(check.Name), "unnamed"), escape(check.Message))
		if check.Status != sim.Failed {
			continue
		}
		for _, violation := range check.Violations[:min(len(check.Violations), mostViolations)] {
			text := fmt.Sprintf("- At %s, %s. Expected %s.", words.Seconds(violation.Seconds), escape(violation.Seen), escape(violation.Expected))
			d.add("%s", strings.TrimSpace(text+"\n"+list("  ", violation.Reasons)))
		}
		if more := len(check.Violations) - mostViolations; more > 0 {
			d.add("- … and %d more", more)
		}
	}
	if run.Result.Replay != "" {
		*d = append(*d, fenced(run.Result.Replay))
	}
}

func (d *document) folded(summary, body string) {
	d.add("<details><summary>%s</summary>\n\n%s\n\n</details>", summary, body)
}

func (d *document) background(run outline.Run) {
	var checks, events, skews [][]outline.Cell
	for _, check := range run.Checks(sim.Failed, sim.Warned, sim.Passed, sim.Skipped) {
		checks = append(checks, append([]outline.Cell{outline.OfStatus(check.Status)}, outline.Cells(check.Name, check.Message)...))
	}
	d.folded(words.Count(len(checks), "check"), table([]string{"Status", "Check", "Message"}, checks))
	for _, event := range run.Result.Timeline {
		if event.Major {
			events = append(events, outline.Cells(words.Seconds(event.Seconds), event.Text))
		}
	}
	if len(events) > 0 {
		d.folded("Timeline", table([]string{"At", "Event"}, events))
	}
	for _, skew := range run.Result.Skew {
		skews = append(skews, outline.Cells(words.Seconds(skew.Seconds), skew.Object, skew.Path, skew.Change, skew.Lacking, skew.Followed))
	}
	if len(skews) > 0 {
		d.folded("Version skew", table([]string{"At", "Object", "Field", "Change", "CRDs that lack it", "What followed"}, skews))
	}
	if assumptions := run.Result.Assumptions; len(assumptions) > 0 {
		d.folded(words.Count(len(assumptions), "assumption"), list("", assumptions))
	}
}
