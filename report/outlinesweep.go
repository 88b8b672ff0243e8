package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

// metricText writes a value, or a difference, of one of sim.MetricNames.
func metricText(metric string, value float64) string {
	if value < 0 {
		return "−" + metricText(metric, -value)
	}
	if strings.HasSuffix(metric, "Seconds") {
		return words.Seconds(value)
	}
	if value >= 100 {
		return words.Number(int64(math.Round(value)))
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64)
}

func meanText(statistics map[string]sim.Statistic, metric string) string {
	statistic, found := statistics[metric]
	if !found {
		return "–"
	}
	text := metricText(metric, statistic.Mean)
	if interval := statistic.Interval; interval != nil && interval.High > interval.Low {
		text += " ± " + metricText(metric, (interval.High-interval.Low)/2)
	}
	return text
}

func sweepSections(sweep *sim.Sweep) []outline.Section {
	if len(sweep.Variants) == 0 {
		return nil
	}
	var sections []outline.Section
	if best := sweep.Recommended; best != nil {
		sections = append(sections, outline.Section{
			Heading: "Recommended", Paragraphs: []string{best.Reason},
			Code: slices.DeleteFunc([]string{best.YAML, best.Flags}, func(code string) bool { return code == "" }),
		})
	}
	duration := "Upgrade"
	if sweep.DurationMetric == "virtualSeconds" {
		duration = "Length of the run"
	}
	table := outline.Section{
		Heading: "Variants", Paragraphs: []string{"Means over the seeds, with 95% intervals. Differences are taken seed by seed."},
		Columns: []string{"Result", "Variant", "Failure probability", duration, "Median", "p95", "Difference", "Peak GPUs", "Failed requests", "Failed checks"},
	}
	if sweep.Partial {
		table.Paragraphs = append(table.Paragraphs, "Some runs have no result, and their variants cannot pass.")
	}
	for i, variant := range sweep.Variants {
		median, p95, difference := "–", "–", meanText(variant.Paired, sweep.DurationMetric)
		if statistic, found := variant.Metrics[sweep.DurationMetric]; found {
			median, p95 = words.Seconds(statistic.Median), words.Seconds(statistic.P95)
		}
		if i == sweep.Reference {
			difference = "reference"
		}
		chance := variant.FailureProbability
		table.Rows = append(table.Rows, append([]outline.Cell{variantCell(sweep, i)}, outline.Cells(
			variant.Label, fmt.Sprintf("%.0f%% (%.0f–%.0f%%)", 100*chance.Value, 100*chance.Low, 100*chance.High),
			meanText(variant.Metrics, sweep.DurationMetric), median, p95, difference,
			meanText(variant.Metrics, "peakGPUs"), meanText(variant.Metrics, "failedRequests"), words.List(variant.FailedChecks, 3))...))
	}
	return append(sections, outline.Section{Heading: "Trade-offs", Charts: sweep}, table)
}

func variantCell(sweep *sim.Sweep, index int) outline.Cell {
	switch variant := sweep.Variants[index]; {
	case sweep.Recommended != nil && sweep.Recommended.Variant == index:
		return outline.Cell{Text: "recommended", Tone: outline.Good}
	case slices.Contains(sweep.Pareto, index):
		return outline.Cell{Text: "best trade-off", Tone: outline.Good}
	case variant.Passing:
		return outline.OfVerdict(sim.Pass)
	case variant.Failed > 0:
		return outline.OfVerdict(sim.Fail)
	}
	return outline.OfVerdict(sim.Inconclusive)
}
