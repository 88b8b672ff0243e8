package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

// The short form of a plan shows at most this much of each service.
const (
	shortFields  = 5
	shortDetails = 3
)

var effectWords = map[sim.Effect]string{
	sim.NewCluster: "new cluster", sim.InPlace: "in-place update", sim.ServeUpdate: "Serve-only update",
	sim.Stored: "stored for later", sim.Invalid: "now invalid", sim.Untried: "not tried",
}

func isHarmful(effect sim.Effect) bool {
	return slices.Contains([]sim.Effect{sim.Ignored, sim.Rejected, sim.Deleted, sim.Replaced, sim.Invalid}, effect)
}

func (p *page) effect(effect sim.Effect) string {
	text := printable(cmp.Or(effectWords[effect], string(effect)))
	if isHarmful(effect) {
		return p.paint(red, text)
	} else if effect == sim.Untried {
		return p.paint(yellow, text)
	}
	return text
}

func isIgnored(field sim.FieldChange) bool { return field.Effect == sim.Ignored }

func (p *page) serviceEffect(service sim.ServiceChange) string {
	text := p.effect(service.Effect)
	if service.Effect != sim.Ignored && slices.ContainsFunc(service.Fields, isIgnored) {
		text += ", " + p.paint(red, "partly ignored")
	}
	if service.Stuck {
		text += ", " + p.paint(red, "stuck")
	}
	return text
}

func (p *page) plan(plan *sim.Plan, runs []*sim.Result) {
	title := "Plan of an edit"
	if plan.Kind == sim.UpgradePlan {
		title = "Plan of an upgrade of KubeRay from " + plan.From + " to " + plan.To
	}
	p.item(p.verdict(&sim.Result{Verdict: plan.Verdict})+"  ", bold, "%s", title)
	p.item("  ", plain, "%s", plan.Summary)
	p.WriteString("\n")
	if plan.Kind == sim.UpgradePlan {
		p.orders(plan.Trials)
	} else {
		p.edits(plan)
	}

	assumptions := slices.Clone(plan.Assumptions)
	for _, trial := range plan.Trials {
		run := runs[trial.Run]
		p.trial(trial, run)
		for _, assumption := range run.Assumptions[:run.MainAssumptions] {
			if !slices.Contains(assumptions, assumption) {
				assumptions = append(assumptions, assumption)
			}
		}
		// Where nothing could be tried, every order has the same story.
		if !p.Verbose && plan.Verdict == sim.Inconclusive && trial.Verdict == sim.Inconclusive {
			break
		}
	}
	p.heading("Assumptions")
	for _, assumption := range assumptions {
		p.item("  - ", plain, "%s", assumption)
	}
}

func (p *page) orders(trials []sim.Trial) {
	rows, verdicts := [][]string{{p.paint(bold, "Service")}}, []string{""}
	for _, trial := range trials {
		rows[0], verdicts = append(rows[0], p.paint(bold, printable(trial.Order.Phrase()))), append(verdicts, p.verdict(&sim.Result{Verdict: trial.Verdict}))
		for i, service := range trial.Services {
			if i+1 == len(rows) {
				rows = append(rows, []string{printable(service.Service)})
			}
			cell := p.serviceEffect(service)
			if failed := service.Metrics.FailedRequests; failed > 0 {
				cell += ", " + p.paint(red, words.Number(failed)+" failed")
			}
			rows[i+1] = append(rows[i+1], cell)
		}
	}
	p.table("  ", append(rows, verdicts))
}

func (p *page) edits(plan *sim.Plan) {
	rows := [][]string{{"Service", "Effect", "Failed requests", "Takes", "Peak GPUs"}}
	for i, heading := range rows[0] {
		rows[0][i] = p.paint(bold, heading)
	}
	for _, trial := range plan.Trials {
		for _, service := range trial.Services {
			metrics, takes := service.Metrics, "-"
			if service.Seconds != nil {
				takes = words.Seconds(*service.Seconds)
			}
			failed := words.Number(metrics.FailedRequests) + " of " + words.Number(metrics.Requests)
			rows = append(rows, []string{printable(service.Service), p.serviceEffect(service), failed, takes, words.Number(metrics.PeakGPUs)})
		}
	}
	p.table("  ", rows)
	if len(plan.Objects) > 0 {
		p.heading("Other objects")
	}
	for _, change := range plan.Objects {
		p.item("  "+p.effect(change.Effect)+": ", plain, "%s", change.Object)
	}
}

// trial explains the services of one run, and the checks that those explanations leave out.
func (p *page) trial(trial sim.Trial, run *sim.Result) {
	prefix := ""
	if trial.Order != "" {
		prefix = trial.Order.Phrase() + ": "
	}
	var told []string
	for _, service := range trial.Services {
		if len(service.Fields)+len(service.Details) == 0 || service.Effect == sim.Rewritten && !service.Stuck && !p.Verbose && len(trial.Services) > 1 {
			continue
		}
		p.heading(prefix + service.Service)
		p.fields(service.Fields)
		shown := p.most(len(service.Details), shortDetails)
		for _, detail := range service.Details[:shown] {
			p.item("  - ", plain, "%s", detail)
		}
		p.hidden(len(service.Details) - shown)
		told = append(told, service.Details...)
	}
	if p.Verbose {
		p.WriteString("\n")
		p.run(run)
		return
	}

	untold := slices.DeleteFunc(slices.Clone(run.Checks), func(check sim.Check) bool {
		if check.Status != sim.Failed && check.Status != sim.Warned {
			return true
		}
		byField := check.Name == checkname.SpecApplied && strings.HasPrefix(check.Message, "the edit of ")
		return byField || len(check.Violations) > 0 && !slices.ContainsFunc(check.Violations, func(v sim.Violation) bool { return !slices.Contains(told, v.Seen) })
	})
	if len(untold)+len(run.Unfinished) > 0 {
		p.heading(prefix + "Checks")
	}
	for _, check := range untold {
		p.check("  "+p.paint(map[sim.Status]style{sim.Failed: red, sim.Warned: yellow}[check.Status], strings.ToUpper(string(check.Status)))+" ", check)
	}
	for _, reason := range run.Unfinished {
		p.item("  "+p.paint(yellow, "Note")+" ", plain, "%s", reason)
	}
	if run.Replay != "" && trial.Verdict != sim.Pass {
		p.WriteString("\n" + p.paint(bold, "Replay") + "  " + printable(run.Replay) + "\n")
	}
}

// fields shows every field that comes with a reason, and a few of the rest.
func (p *page) fields(fields []sim.FieldChange) {
	others := 0
	for _, field := range fields {
		if field.Reason != "" {
			p.item("  "+p.effect(field.Effect)+": ", plain, "%s (%s)", field.Path, field.Reason)
		} else if others++; others == p.most(others, shortFields) {
			p.item("  "+p.effect(field.Effect)+": ", plain, "%s", field.Path)
		}
	}
	p.hidden(others - p.most(others, shortFields))
}

func (p *page) hidden(count int) {
	if count > 0 {
		p.item("  ", faint, "… %d more (--verbose)", count)
	}
}
