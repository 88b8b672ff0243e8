package explore

import (
	"cmp"
	"slices"
)

// Exploration is what a search for the worst moment found.
type Exploration struct {
	Scenario string `json:"scenario"`
	// Faults lists the kinds that were asked for.
	Faults []string `json:"faults"`
	// Moments counts the changes that controllers made in the clean run.
	Moments int `json:"moments"`
	// Possible counts every fault at every moment, Planned those chosen, and Tried those run here.
	Possible int `json:"possible"`
	Planned  int `json:"planned"`
	Tried    int `json:"tried"`
	// Missed counts the trials whose fault hit nothing.
	Missed int `json:"missed"`
	// Untested counts the other trials that found nothing, and in which a change met no requests.
	Untested int `json:"untested,omitempty"`
	// CleanFailures names the checks that fail with no fault at all. They are findings only where they fail for more.
	CleanFailures []string  `json:"cleanFailures,omitempty"`
	Findings      []Finding `json:"findings"`
}

// Finding is one way in which trials went wrong.
type Finding struct {
	// Name is the same for the same cause, and suits a file.
	Name string `json:"name"`
	// Checks failed here, and not or less in the clean run. It is empty where the run only failed to finish.
	Checks []string `json:"checks"`
	// Worse is set if any of its trials is.
	Worse bool `json:"worse"`
	// Cause is from the first trial.
	Cause  string         `json:"cause"`
	Trials []FindingTrial `json:"trials"`
	// Scenario is the smallest found that shows it, as YAML. File is where that was written, and Replay the
	// command that runs it.
	Scenario string `json:"scenario"`
	File     string `json:"file,omitempty"`
	Replay   string `json:"replay,omitempty"`
}

// FindingTrial is a fault, and the moment at which it led to a finding.
type FindingTrial struct {
	// Index is the trial's place in the plan.
	Index   int     `json:"index"`
	Fault   string  `json:"fault"`
	Seconds float64 `json:"seconds"`
	// After is the change that a controller had just made.
	After string `json:"after"`
	// FailedAtRest is how many requests the same fault fails outside an upgrade, or nil if that could not be tried.
	FailedRequests int64  `json:"failedRequests"`
	FailedAtRest   *int64 `json:"failedAtRest"`
	// Worse is set if the trial failed clearly more requests than that, or a check that passed there.
	Worse bool `json:"worse"`
}

// Join returns what one search would have found that tried all that e and other did. They must share a plan.
func (e *Exploration) Join(other *Exploration) *Exploration {
	joined := *e
	joined.Tried, joined.Missed, joined.Findings = e.Tried+other.Tried, e.Missed+other.Missed, []Finding{}
	joined.Untested += other.Untested
	all := slices.Concat(e.Findings, other.Findings)
	all = slices.DeleteFunc(all, func(finding Finding) bool { return len(finding.Trials) == 0 })
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(a.Trials[0].Index, b.Trials[0].Index) })
	for _, finding := range all {
		joined.add(finding)
	}
	joined.rank()
	return &joined
}

// add takes findings in the order of their first trials.
func (e *Exploration) add(finding Finding) {
	i := slices.IndexFunc(e.Findings, func(known Finding) bool { return known.Name == finding.Name })
	if i < 0 {
		e.Findings = append(e.Findings, finding)
		return
	}
	trials := slices.Concat(e.Findings[i].Trials, finding.Trials)
	slices.SortFunc(trials, func(a, b FindingTrial) int { return cmp.Compare(a.Index, b.Index) })
	e.Findings[i].Trials, e.Findings[i].Worse = trials, e.Findings[i].Worse || finding.Worse
}
