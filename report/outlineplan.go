package report

import (
	"cmp"
	"slices"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

func effectText(effect sim.Effect) string { return cmp.Or(effectWords[effect], string(effect)) }

func serviceCell(service sim.ServiceChange) outline.Cell {
	cell := outline.Cell{Text: effectText(service.Effect), Tone: outline.Muted}
	if isHarmful(service.Effect) {
		cell.Tone = outline.Bad
	} else if service.Effect == sim.Untried {
		cell.Tone = outline.Caution
	}
	if service.Effect != sim.Ignored && slices.ContainsFunc(service.Fields, isIgnored) {
		cell.Text, cell.Tone = cell.Text+", partly ignored", outline.Bad
	}
	if service.Stuck {
		cell.Text, cell.Tone = cell.Text+", stuck", outline.Bad
	}
	return cell
}

func (r *Report) planSections() []outline.Section {
	var sections []outline.Section
	for _, trial := range r.Plan.Trials {
		section := outline.Section{Heading: "Services", Columns: []string{"Service", "Effect", "Failed requests", "Takes", "Peak GPUs"}}
		if trial.Order != "" {
			section.Heading = trial.Order.Phrase() + ": " + string(trial.Verdict)
		}
		for _, service := range trial.Services {
			section.Rows = append(section.Rows, append([]outline.Cell{{Text: service.Service, Run: trial.Run + 1}, serviceCell(service)},
				outline.Cells(failedOfSent(service.Metrics), secondsOrDash(service.Seconds), words.Number(service.Metrics.PeakGPUs))...))
			for _, field := range service.Fields {
				item := service.Service + ", " + field.Path + ": " + effectText(field.Effect)
				if field.Reason != "" {
					item += " (" + field.Reason + ")"
				}
				section.Items = append(section.Items, item)
			}
			for _, detail := range service.Details {
				section.Items = append(section.Items, service.Service+": "+detail)
			}
		}
		sections = append(sections, section)
	}
	if len(r.Plan.Objects) > 0 {
		section := outline.Section{Heading: "Other objects", Columns: []string{"Object", "Effect"}}
		for _, change := range r.Plan.Objects {
			section.Rows = append(section.Rows, outline.Cells(change.Object, effectText(change.Effect)))
		}
		sections = append(sections, section)
	}
	return sections
}
