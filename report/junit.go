package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

// A JUnit file has a failure or an error exactly when the command's exit code is not 0. encoding/xml replaces the
// characters that XML forbids.
type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped    int              `xml:"skipped,attr"`
	Properties *[]junitProperty `xml:"properties>property"`
	Cases      []junitCase      `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitReason `xml:"failure"`
	Error   *junitReason `xml:"error"`
	Skipped *junitReason `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

func newJUnitSuite(name string, seconds float64) *junitSuite {
	return &junitSuite{junitTotals: junitTotals{Name: name, Time: junitTime(seconds)}}
}

// add appends a case. Its status is a check's, or Inconclusive, or any other word for an error of that type.
func (s *junitSuite) add(name, status, message, text string) {
	// Servers split a class name at its dots, into packages.
	c := junitCase{Name: name, Class: "raysim." + strings.ReplaceAll(s.Name, ".", "_"), Time: junitTime(0)}
	if len(s.Cases) == 0 {
		// Some servers add up the cases' times and ignore the suite's.
		c.Time = s.Time
	}
	switch sim.Status(status) {
	case sim.Passed:
		c.Output = message
	case sim.Warned:
		c.Output = "Warning: " + text
	case sim.Skipped:
		if c.Skipped = (&junitReason{Message: message}); text != message {
			c.Output = text
		}
		s.Skipped++
	case sim.Failed:
		c.Failure = &junitReason{Message: message, Type: name, Text: text}
		s.Failures++
	default:
		c.Error = &junitReason{Message: message, Type: status, Text: text}
		s.Errors++
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

func writeJUnit(w io.Writer, r *Report) error {
	ruled, seconds := r.ruling(), 0.0
	file := junitFile{junitTotals: junitTotals{Name: "raysim"}}
	if summary := r.junitSummary(ruled); summary.Tests > 0 {
		file.Suites = append(file.Suites, summary)
	}
	for i, name := range r.runNames() {
		file.Suites = append(file.Suites, junitOfRun(r.Runs[i], name, ruled))
		seconds += r.Runs[i].Cost.WallSeconds
	}
	for _, failure := range r.Errors {
		suite := newJUnitSuite(failure.Scenario, 0)
		suite.add("run", map[bool]string{true: "bad-input", false: "raysim-failed"}[failure.BadInput], words.Clip(failure.Message, 300), failure.Message)
		file.Suites = append(file.Suites, suite)
	}
	for _, suite := range file.Suites {
		file.Tests, file.Failures, file.Errors = file.Tests+suite.Tests, file.Failures+suite.Failures, file.Errors+suite.Errors
	}
	file.Time = junitTime(seconds)
	encoded, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

// junitSummary holds the cases that are about the command as a whole.
func (r *Report) junitSummary(ruled ruling) *junitSuite {
	suite := newJUnitSuite("summary", 0)
	// Servers refuse a file with no case, as a shard with no run would write.
	if ruled.question != "" || len(r.Runs)+len(r.Errors) == 0 {
		message := ruled.title + ". " + ruled.summary
		suite.add(cmp.Or(ruled.question, "runs"), string(ruled.verdict), message, message)
	}
	if r.Interrupted {
		suite.add("completed", string(sim.Inconclusive), interruptedNote, interruptedNote)
	}
	if r.Explore != nil {
		for _, finding := range r.Explore.Findings {
			suite.add(finding.Name, string(sim.Failed), finding.Cause, strings.Join([]string{finding.Cause, triggers(finding), finding.Replay}, "\n"))
		}
	}
	if r.Diff != nil {
		for _, changed := range r.Diff.Runs {
			if lines := changed.sentences(); changed.Regression {
				name := fmt.Sprintf("%s (seed %d)", variedName(changed.Scenario, changed.Varied), changed.Seed)
				suite.add(name, string(sim.Failed), append(lines, "regressed")[0], strings.Join(lines, "\n"))
			}
		}
	}
	return suite
}

func junitOfRun(run *sim.Result, name string, ruled ruling) *junitSuite {
	suite := newJUnitSuite(name, run.Cost.WallSeconds)
	suite.Properties = &[]junitProperty{
		{"verdict", string(run.Verdict)}, {"seed", fmt.Sprint(run.Seed)}, {"digest", run.Digest},
		{"operators", strings.Join(run.Operators, ",")}, {"crds", strings.Join(run.CRDs, ",")}, {"virtualSeconds", junitTime(run.VirtualSeconds)},
	}
	// What does not count against the command is skipped, with its text kept.
	addProblem := func(name, status, message, text, excuse string) {
		if run.Replay != "" {
			text += "\n\nReplay: " + run.Replay
		}
		if excuse != "" {
			status, message = string(sim.Skipped), fmt.Sprintf("%s (%s)", message, excuse)
		}
		suite.add(name, status, message, text)
	}
	for _, check := range run.Checks {
		switch {
		case check.Status != sim.Failed:
			suite.add(check.Name, string(check.Status), check.Message, checkStory(check))
		case slices.Contains(run.ExpectedFailures, check.Name):
			addProblem(check.Name, string(sim.Failed), check.Message, checkStory(check), "failed as expected")
		default:
			addProblem(check.Name, string(sim.Failed), check.Message, checkStory(check), ruled.excuse(run, check.Name))
		}
	}
	expected := "expected exactly " + strings.Join(run.ExpectedFailures, ", ") + " to fail"
	switch {
	case run.Expectation == sim.Met:
		suite.add("expect", string(sim.Passed), expected, expected)
	case run.Expectation == sim.Unmet:
		message := fmt.Sprintf("%s, but %s did", expected, cmp.Or(strings.Join(run.Failures(), ", "), "no check"))
		addProblem("expect", string(sim.Failed), message, strings.Join(append([]string{message}, run.Unfinished...), "\n"), ruled.excuse(run, ""))
	case run.Verdict == sim.Inconclusive:
		message := "inconclusive: " + strings.Join(run.Unfinished, "; ")
		addProblem("conclusive", string(sim.Inconclusive), message, message, ruled.excuse(run, ""))
	}
	return suite
}

// checkStory is a check's message and violations, as plain lines.
func checkStory(check sim.Check) string {
	text := check.Message
	for _, violation := range check.Violations {
		text += "\n\nAt " + words.Seconds(violation.Seconds)
		if violation.Object != "" {
			text += ", " + violation.Object
		}
		text += fmt.Sprintf("\n  Expected: %s\n  Seen: %s", violation.Expected, violation.Seen)
		for _, reason := range violation.Reasons {
			text += "\n  - " + reason
		}
		for _, event := range violation.Events {
			text += fmt.Sprintf("\n  %8s  %s", words.Seconds(event.Seconds), event.Text)
		}
	}
	return text
}
