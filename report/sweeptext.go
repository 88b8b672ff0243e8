package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

const (
	shortVariants        = 40
	shortFailingVariants = 3
)

// quantity writes a metric's value, or a difference of two.
func quantity(metric string, value float64) string {
	switch {
	case value < 0:
		return "-" + quantity(metric, -value)
	case strings.HasSuffix(metric, "Seconds"):
		return words.Seconds(value)
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64)
}

func meanWithMargin(metric string, s sim.Statistic) string {
	if s.Interval == nil || s.Interval.High == s.Mean {
		return quantity(metric, s.Mean)
	}
	return quantity(metric, s.Mean) + " ±" + quantity(metric, s.Interval.High-s.Mean)
}

func signed(text string) string {
	if strings.HasPrefix(text, "-") {
		return text
	}
	return "+" + text
}

func (p *page) shardNote(r *Report) {
	if r.Shard != nil && r.Shard.Count > 1 {
		p.WriteString("\n")
		p.item("", yellow, "This is shard %s: %d of the job's %s. raysim merge joins the shards' JSON reports, and judges the whole.",
			r.Shard, len(r.Runs), words.Count(r.Shard.Total, "run"))
	}
}

func (p *page) sweepReport(r *Report) {
	s := r.Sweep
	p.item("", bold, "Sweep of %s: %s × %s", s.Scenario, words.Count(s.Size()/len(s.Seeds), "variant"), words.Count(len(s.Seeds), "seed"))
	if r.Interrupted {
		p.item(p.paint(yellow, "PARTIAL")+"  ", plain, "interrupted after %d of %s", len(r.Runs), words.Count(s.Size(), "run"))
	} else if s.Partial {
		p.item(p.paint(yellow, "PARTIAL")+"  ", plain, "only %d of %s have a result", len(r.Runs), words.Count(s.Size(), "run"))
	}
	p.runErrors(r.Errors)
	if len(s.Variants) == 0 {
		return
	}
	p.variants(s)
	if p.Verbose {
		p.everyMetric(s)
	}
	p.failingVariants(r)
	if len(r.Runs) > 0 {
		p.sweepAssumptions(r)
	}
	p.recommendation(s)
}

func (p *page) variantVerdict(s *sim.Sweep, v sim.Variant) string {
	switch {
	case v.Passing:
		return p.paint(green, "PASS")
	case v.Failed > 0:
		return p.paint(red, "FAIL")
	case v.Runs < len(s.Seeds):
		return p.paint(yellow, "PARTIAL")
	}
	return p.paint(yellow, "INCONCLUSIVE")
}

func (p *page) variants(s *sim.Sweep) {
	header := []string{"", ""}
	for _, axis := range s.Axes {
		header = append(header, printable(strings.TrimPrefix(axis.Path, "params.")))
	}
	rows := [][]string{append(header, "not passing", strings.TrimSuffix(printable(s.DurationMetric), "Seconds")+" time", "median", "p95", "paired", "GPUs")}
	for i, v := range s.Variants {
		row := []string{"", p.variantVerdict(s, v)}
		if slices.Contains(s.Pareto, i) {
			row[0] = "*"
		} else if i >= p.most(len(s.Variants), shortVariants) {
			continue
		}
		for _, axis := range s.Axes {
			row = append(row, words.Clip(printable(v.Values[axis.Path]), 40))
		}
		chance := v.FailureProbability
		row = append(row, fmt.Sprintf("%d/%d (%.0f-%.0f%%)", v.Failed+v.Inconclusive, v.Runs, 100*chance.Low, 100*chance.High))
		figures := []string{"-", "-", "-", "-", "-"}
		if d, found := v.Metrics[s.DurationMetric]; found {
			copy(figures, []string{meanWithMargin(s.DurationMetric, d), words.Seconds(d.Median), words.Seconds(d.P95)})
		}
		if d, found := v.Paired[s.DurationMetric]; found {
			figures[3] = signed(meanWithMargin(s.DurationMetric, d))
		} else if i == s.Reference {
			figures[3] = "reference"
		}
		if gpus, found := v.Metrics["peakGPUs"]; found {
			figures[4] = quantity("peakGPUs", gpus.Max)
		}
		rows = append(rows, append(row, figures...))
	}
	p.WriteString("\n")
	p.table("", rows)
	if hidden := len(s.Variants) + 1 - len(rows); hidden > 0 {
		p.item("", faint, "… %d more (--verbose)", hidden)
	}
	p.WriteString("\n")
	p.item("", faint, "Ranges and ± are 95%% confidence intervals. Paired is the time less the reference's, seed by seed. GPUs is the highest peak. * marks the best trade-offs.")
}

func (p *page) everyMetric(s *sim.Sweep) {
	for _, v := range s.Variants {
		p.heading(v.Label)
		rows := [][]string{{"", "mean", "median", "p95", "paired"}}
		for _, name := range sim.MetricNames() {
			if m, found := v.Metrics[name]; found {
				row := []string{name, meanWithMargin(name, m), quantity(name, m.Median), quantity(name, m.P95)}
				if paired, found := v.Paired[name]; found {
					row = append(row, signed(meanWithMargin(name, paired)))
				}
				rows = append(rows, row)
			}
		}
		p.table("  ", rows)
	}
}

// failingVariants explains each by the first of its runs that did not pass.
func (p *page) failingVariants(r *Report) {
	var examples []*sim.Result
	seen := map[string]bool{}
	for _, run := range r.Runs {
		if key := (RunID{Varied: run.Varied}).key(); run.Verdict != sim.Pass && !seen[key] {
			examples, seen[key] = append(examples, run), true
		}
	}
	if len(examples) > 0 {
		p.heading("Why variants do not pass")
	}
	shown := p.most(len(examples), shortFailingVariants)
	for _, run := range examples[:shown] {
		p.item("  ", bold, "%s", idOf(run))
		for _, name := range run.Failures() {
			p.item("    ", plain, "%s: %s", name, run.Check(name).Message)
		}
		for _, reason := range run.Unfinished {
			p.item("    ", plain, "%s", reason)
		}
		if run.Replay != "" {
			p.WriteString("    " + p.paint(faint, printable(run.Replay)) + "\n")
		}
	}
	if hidden := len(examples) - shown; hidden > 0 {
		p.item("  ", faint, "… %d more (--verbose)", hidden)
	}
}

// sweepAssumptions are those of the reference, on which the recommendation rests.
func (p *page) sweepAssumptions(r *Report) {
	wanted := RunID{Varied: r.Sweep.Variants[r.Sweep.Reference].Values}.key()
	i := slices.IndexFunc(r.Runs, func(run *sim.Result) bool { return RunID{Varied: run.Varied}.key() == wanted })
	run := r.Runs[max(i, 0)]
	p.assumptions(run.Assumptions, run.MainAssumptions)
}

func (p *page) recommendation(s *sim.Sweep) {
	if s.Recommended == nil {
		p.WriteString("\n")
		p.item("", red, "No variant has passed on every seed, so none is recommended.")
		return
	}
	if len(s.Axes) == 0 {
		p.WriteString("\n" + p.paint(green, "The scenario passed on every seed.") + "\n")
		return
	}
	p.heading("Best for duration against peak GPUs")
	var rows [][]string
	for _, i := range s.Pareto {
		v := s.Variants[i]
		rows = append(rows, []string{words.Count(int64(v.Metrics["peakGPUs"].Max), "GPU"), words.Seconds(v.Metrics[s.DurationMetric].Mean), printable(v.Label)})
	}
	p.table("  ", rows)
	p.heading("Recommended")
	p.item("", plain, "%s", s.Recommended.Reason)
	p.WriteString("\n")
	for line := range strings.Lines(s.Recommended.YAML) {
		p.WriteString(printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	p.WriteString("\n" + printable(s.Recommended.Flags) + "\n")
}
