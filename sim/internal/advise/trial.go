package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/runner"
)

// trial is the question asked again with some changes.
type trial struct {
	from    *trial
	changes []change
	played  *scenarios.Scenario
	// text is the changed scenario, and proof the same as it is handed to the user.
	text, proof string
	// runs ends at the first that does not pass. refusal is set instead if the changes make no valid scenario.
	runs    []*result.Result
	refusal error
	// hollow says why a pass proves nothing.
	hollow string
}

func (t *trial) rewrite(scenario *scenarios.Scenario) (*scenarios.Scenario, error) {
	for _, c := range t.changes {
		c.apply(scenario)
	}
	return scenario, nil
}

// rulesOut reports whether a change is of a topic that the trial has, would change nothing, or would alter the user's edit.
func (t *trial) rulesOut(c change) bool {
	changed := t.played.Clone()
	c.apply(changed)
	return slices.ContainsFunc(t.changes, func(own change) bool { return own.topic == c.topic }) || textOf(changed) == textOf(t.played) ||
		!intentOf(changed).IsSuperset(intentOf(t.played))
}

func (s *search) try(from *trial, c change) (*trial, error) {
	t := &trial{from: from, changes: append(slices.Clone(from.changes), c)}
	t.played, _ = t.rewrite(s.base.Played.Clone())
	t.text = textOf(t.played)
	answer, err := s.runner.Ask(s.ctx, s.question, t.rewrite)
	if err == nil {
		answer.Varied = map[string]string{"remedy": t.name()}
		t.runs, t.hollow = []*result.Result{result.Abridged(answer.Result)}, whyHollow(s.base, answer)
		if t.hollow == "" && answer.Verdict == result.Pass {
			err = s.prove(t)
		}
	}
	if isRefusal(err) {
		t.refusal, err = err, nil
	}
	return t, err
}

// prove runs the very text that the user gets.
func (s *search) prove(t *trial) error {
	proof := t.played.Clone()
	proof.Name, proof.Source, proof.Expect = proof.Name+"-"+t.name(), "", nil
	proof.Description = fmt.Sprintf("A remedy for %s: %s.", s.base.Played.Name, t.summary())
	s.runner.Pin(proof)
	t.proof, t.runs = textOf(proof), nil
	for seed := range int64(seeds) {
		scenario, err := scenarios.Parse([]byte(t.proof), proof.Name, scenarios.Set(fmt.Sprint("seed=", proof.Seed+seed)))
		if err != nil {
			return err
		}
		run, _, err := s.runner.Run(s.ctx, scenario)
		if err != nil {
			return err
		}
		if t.runs = append(t.runs, result.Abridged(run)); run.Verdict != result.Pass {
			break
		}
	}
	return nil
}

// whyHollow guards against a pass that comes of no request being sent, or of an edit that no longer does anything.
func whyHollow(base, changed runner.Answer) string {
	for name, metrics := range base.Services {
		if metrics.Requests > 0 && changed.Services[name].Requests == 0 {
			return "no request is sent any more"
		}
	}
	if lost := sets.List(editedIn(base.History).Difference(editedIn(changed.History))); len(lost) > 0 {
		return "your edit no longer changes " + lost[0]
	}
	return ""
}

func (t *trial) last() *result.Result { return t.runs[len(t.runs)-1] }

func (t *trial) passes() bool {
	return t.refusal == nil && len(t.runs) == seeds && t.last().Verdict == result.Pass
}

// helped reports whether the last change cured a check, or at least a tenth of the failed requests.
func (t *trial) helped() bool {
	before, after := t.from.last(), t.last()
	return after.Verdict == result.Fail && (after.Metrics.FailedRequests*10 < before.Metrics.FailedRequests*9 ||
		slices.ContainsFunc(before.Failures(), func(name string) bool { return after.Check(name).Status != result.Failed }))
}

func (t *trial) summary() string {
	var parts []string
	for _, c := range t.changes {
		parts = append(parts, c.summary)
	}
	return strings.Join(parts, "; and ")
}

func (t *trial) topics() (topics []string) {
	for _, c := range t.changes {
		topics = append(topics, c.topic)
	}
	slices.Sort(topics)
	return topics
}

func (t *trial) name() string { return strings.Join(t.topics(), "-and-") }

func (t *trial) outcome() string {
	switch {
	case t.refusal != nil:
		return "the scenario no longer works with it: " + t.refusal.Error()
	case t.passes():
		return "it passes"
	case t.last().Verdict == result.Pass:
		return t.hollow
	case t.last().Verdict == result.Inconclusive:
		return "it is inconclusive: " + t.last().Unfinished[0]
	case len(t.runs) > 1:
		return fmt.Sprintf("with seed %d, it fails %s", t.last().Seed, words.List(t.last().Failures(), 3))
	}
	return "it fails " + words.List(t.last().Failures(), 3)
}

func (t *trial) cost() (gpus int64, seconds *float64) {
	for _, run := range t.runs {
		if taken := run.Metrics.UpgradeSeconds; taken != nil && (seconds == nil || *taken > *seconds) {
			seconds = taken
		}
		gpus = max(gpus, run.Metrics.PeakGPUs)
	}
	return gpus, seconds
}

// textOf cannot fail for a scenario that has been run.
func textOf(scenario *scenarios.Scenario) string {
	text, _ := scenario.Marshal()
	return string(text)
}

func difference(before, after *scenarios.Scenario) string {
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: difflib.SplitLines(textOf(before)), B: difflib.SplitLines(textOf(after)), Context: 1})
	return diff
}
