// Package result holds the types of a run's result, which are also its JSON. Package sim gives them public names, so
// their exported fields and methods can never be taken back.
package result

import (
	"slices"
	"time"

	"github.com/raysim/raysim/model/history"
)

// Seconds is a virtual time as results hold it, to the millisecond.
func Seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

// Verdict is what a run comes to.
type Verdict string

// The verdicts. A run is Inconclusive if no check failed but it did not do what it was asked.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Status is how a check ended.
type Status string

// The statuses of a check.
const (
	Passed  Status = "pass"
	Failed  Status = "fail"
	Warned  Status = "warn"
	Skipped Status = "skipped"
)

// Expectation says whether exactly the checks that a scenario expects to fail did.
type Expectation string

// The expectations. A scenario with no expect has neither.
const (
	Met   Expectation = "met"
	Unmet Expectation = "unmet"
)

// Result is one run, as a report holds it. On the simulated backend all but Cost and Logs is the same for the same
// scenario, seed and version of raysim. Times are virtual seconds from the start of the run.
type Result struct {
	Scenario    string  `json:"scenario"`
	Description string  `json:"description,omitempty"`
	Seed        int64   `json:"seed"`
	Verdict     Verdict `json:"verdict"`
	// ExpectedFailures is the scenario's expect.fail.
	ExpectedFailures []string    `json:"expectedFailures,omitempty"`
	Expectation      Expectation `json:"expectation,omitempty"`
	// Unfinished says in what ways the run did not do what it was asked.
	Unfinished     []string `json:"unfinished,omitempty"`
	Digest         string   `json:"digest"`
	VirtualSeconds float64  `json:"virtualSeconds"`
	// Operators and CRDs name the versions of KubeRay in the order of their use.
	Operators []string `json:"operators"`
	CRDs      []string `json:"crds"`
	// Varied holds what sets this run apart from the others of its scenario, by path.
	Varied map[string]string `json:"varied"`

	Checks []Check `json:"checks"`
	// BeforeChange holds what a plan found wrong before its change. It counts in neither Checks nor FailedRequests.
	BeforeChange []Check `json:"beforeChange,omitempty"`
	Metrics      Metrics `json:"metrics"`
	// Services is keyed by name, or by namespace/name outside the namespace "default".
	Services map[string]Metrics `json:"services"`
	Skew     []Skew             `json:"skew,omitempty"`
	// Calls counts each controller's calls by verb and resource, as in "update rayservices/status".
	Calls map[string]map[string]int `json:"calls,omitempty"`
	// BlindSpots is nil in a report from before there were any.
	BlindSpots []BlindSpot `json:"blindSpots,omitzero"`
	// Assumptions holds first the MainAssumptions that verdicts most often turn on, then the rest.
	Assumptions     []string `json:"assumptions"`
	MainAssumptions int      `json:"mainAssumptions"`
	Timeline        []Event  `json:"timeline"`
	Series          *Series  `json:"series,omitempty"`
	// Replay is a command that runs it again, where the caller knows one.
	Replay string `json:"replay,omitempty"`

	// OtherSeeds holds the abridged runs that were made to tell a regression from noise.
	OtherSeeds []*Result `json:"otherSeeds,omitempty"`
	// WidestRangeSeconds is the most by which another seed could change one of the run's delays.
	WidestRangeSeconds float64 `json:"-"`

	Cost Cost `json:"cost"`
	// Logs and History are kept only if the Runner asks for them.
	Logs    []LogLine        `json:"-"`
	History *history.History `json:"-"`
}

// Check is one check's outcome.
type Check struct {
	Name       string      `json:"name"`
	Status     Status      `json:"status"`
	Message    string      `json:"message"`
	Violations []Violation `json:"violations,omitempty"`
	// ViolationCount includes those that were left out for being like many others. Older reports lack it.
	ViolationCount int `json:"violationCount,omitempty"`
}

// Violation is one thing that was not as it should be.
type Violation struct {
	Seconds float64 `json:"seconds"`
	Object  string  `json:"object,omitempty"`
	// Service is the RayService that the object belongs to.
	Service  string `json:"service,omitempty"`
	Expected string `json:"expected"`
	Seen     string `json:"seen"`
	// Aspects tell apart the violations that share an Object and an Expected. They hold none of KubeRay's wording.
	Aspects []string `json:"aspects,omitempty"`
	// Reasons explain it, or say what to do.
	Reasons []string `json:"reasons,omitempty"`
	// Events led up to it.
	Events []Event `json:"events,omitempty"`
}

// BlindSpot is a part of the input that could change the verdict, and that raysim does not simulate.
type BlindSpot struct {
	Name string `json:"name"`
	// Object and Field are the first place at which it was found. Field is empty for a whole object.
	Object string `json:"object"`
	Field  string `json:"field"`
	// Why says what it is and what could go wrong, and Remedy what the user can do.
	Why    string `json:"why"`
	Remedy string `json:"remedy"`
	// Subjects are the things that it groups, and Changed those of them that the change under test touches.
	Subjects []string `json:"subjects,omitempty"`
	Changed  []string `json:"changed,omitempty"`
}

// The changes of a Skew.
const (
	Pruned    = "pruned"
	Defaulted = "defaulted"
)

// Skew is a field that the installed CRDs dropped or newly defaulted.
type Skew struct {
	Seconds float64 `json:"seconds"`
	Object  string  `json:"object"`
	Path    string  `json:"path"`
	// Change is "pruned" or "defaulted".
	Change string `json:"change"`
	// Writer is who put the value there: "user", a controller, or "kubernetes" for a default.
	Writer string `json:"writer"`
	// Lacking names the CRDs that lack the field, or its default.
	Lacking  string `json:"lacking"`
	Followed string `json:"followed"`
}

// The kinds of Event.
const (
	StepEvent     = "step"
	FaultEvent    = "fault"
	OperatorEvent = "operator"
	CRDsEvent     = "crds"
	ServiceEvent  = "service"
	ClusterEvent  = "cluster"
	PodEvent      = "pod"
	NodeEvent     = "node"
	ServeEvent    = "serve"
	GatewayEvent  = "gateway"
	RouteEvent    = "route"
	TrafficEvent  = "traffic"
	FailureEvent  = "failure"
)

// Event is one line of a run's timeline.
type Event struct {
	Seconds float64 `json:"seconds"`
	Kind    string  `json:"kind"`
	Service string  `json:"service,omitempty"`
	Object  string  `json:"object,omitempty"`
	Text    string  `json:"text"`
	// Step is the number, from 1, of the step that the event starts.
	Step int `json:"step,omitempty"`
	// Cause is the end of Text, where that says why something failed.
	Cause string `json:"cause,omitempty"`
	// Major events make the short version of the timeline.
	Major bool `json:"major,omitempty"`
	// Routine events follow from timing alone, so two runs that do the same may differ in them.
	Routine bool `json:"routine,omitempty"`
}

// Cost is what a run took, building aside. Runs that overlap in one process share its EngineCPUSeconds equally.
type Cost struct {
	WallSeconds        float64 `json:"wallSeconds"`
	OperatorCPUSeconds float64 `json:"operatorCPUSeconds"`
	EngineCPUSeconds   float64 `json:"engineCPUSeconds"`
	// EnginePeakMB is the resident memory of the whole process, other runs included.
	OperatorPeakMB int64 `json:"operatorPeakMB,omitempty"`
	EnginePeakMB   int64 `json:"enginePeakMB,omitempty"`
	// SkippedPasses counts the reconciles that were not run, because they were sure to repeat an earlier one.
	SkippedPasses int `json:"skippedPasses,omitempty"`
}

// LogLine is a line that a controller logged.
type LogLine struct {
	Seconds    float64 `json:"seconds"`
	Controller string  `json:"controller"`
	Text       string  `json:"text"`
}

// Check returns the check of that name, or the zero Check.
func (r *Result) Check(name string) Check {
	for _, check := range r.Checks {
		if check.Name == name {
			return check
		}
	}
	return Check{}
}

// Failures names the checks that failed.
func (r *Result) Failures() []string {
	var names []string
	for _, check := range r.Checks {
		if check.Status == Failed {
			names = append(names, check.Name)
		}
	}
	return names
}

// Outcome is the verdict once the scenario's expect is taken into account: Pass for a known hazard that showed
// itself, and Fail for one that did not. An unfinished run shows neither, so only an unexpected failure decides it.
func (r *Result) Outcome() Verdict {
	switch {
	case r.Expectation == "":
		return r.Verdict
	case r.Incomplete() && !slices.ContainsFunc(r.Failures(), func(name string) bool { return !slices.Contains(r.ExpectedFailures, name) }):
		return Inconclusive
	case r.Expectation == Met:
		return Pass
	}
	return Fail
}

// Incomplete reports whether the run left something untested, whether or not a check failed as well.
func (r *Result) Incomplete() bool { return r.Verdict == Inconclusive || len(r.Unfinished) > 0 }

// Outcome is one of many runs: its result, or the error that kept it from having one.
type Outcome struct {
	Result *Result
	Err    error
}

// Abridged leaves out what grows with the length of a run, for a report that may hold thousands.
func Abridged(whole *Result) *Result {
	short := *whole
	short.Description, short.Skew, short.Calls, short.Timeline, short.Series, short.Logs = "", nil, nil, []Event{}, nil, nil
	short.History = nil
	return &short
}
