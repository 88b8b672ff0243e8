package serve_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/model/internal/serve"
)

// The answers that are no HTTP status.
const (
	refused = "refused"
	hangs   = "hangs"
)

// look is what a client sees of Serve at one moment of a step.
type look struct {
	at      time.Duration
	details serve.Details
	health  string
}

// statuses gives those of applications and deployments, with the target number of replicas.
func (l look) statuses() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(l.details.Applications)) {
		app := l.details.Applications[name]
		parts = append(parts, app.Status)
		for _, deployment := range slices.Sorted(maps.Keys(app.Deployments)) {
			parts = append(parts, fmt.Sprint(app.Deployments[deployment].Status, ":", app.Deployments[deployment].TargetNumReplicas))
		}
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, "/")
}

func (l look) replicas() (replicas []serve.ReplicaDetails) {
	for _, app := range l.details.Applications {
		for _, deployment := range app.Deployments {
			replicas = append(replicas, deployment.Replicas...)
		}
	}
	return replicas
}

func (l look) states() map[string]int {
	states := map[string]int{}
	for _, replica := range l.replicas() {
		states[replica.State]++
	}
	return states
}

func (l look) String() string {
	return fmt.Sprintf("%s, replicas %s, health %s", l.statuses(), counts(l.states()), l.health)
}

func counts(tally map[string]int) string { return strings.TrimPrefix(fmt.Sprint(tally), "map") }

// outcome is all that was seen of one step.
type outcome struct {
	// put is the PUT's status, and answers counts those of the burst's requests.
	put     string
	answers map[string]int
	before  look
	looks   []look
	// request is how one fares afterwards, with the user_config that answers.
	request string
}

func (o outcome) last() look { return o.looks[len(o.looks)-1] }

// phase is a stretch in which something stayed the same.
type phase struct {
	value  string
	lasted time.Duration
}

func (o outcome) phases(of func(look) string) (phases []phase) {
	for i, l := range o.looks {
		if i > 0 {
			phases[len(phases)-1].lasted += l.at - o.looks[i-1].at
		}
		if i == 0 || of(l) != phases[len(phases)-1].value {
			phases = append(phases, phase{value: of(l)})
		}
	}
	return phases
}

func values(phases []phase) (all []string) {
	for _, p := range phases {
		all = append(all, p.value)
	}
	return all
}

// fewestRunning shows how many replicas an update takes away at once.
func (o outcome) fewestRunning() int {
	fewest := o.last().states()["RUNNING"]
	for _, l := range o.looks {
		if len(l.replicas()) > 0 {
			fewest = min(fewest, l.states()["RUNNING"])
		}
	}
	return fewest
}

// kept counts the replicas from before the step that are still there.
func (o outcome) kept() (kept int) {
	for _, replica := range o.last().replicas() {
		if slices.ContainsFunc(o.before.replicas(), func(old serve.ReplicaDetails) bool { return old.ID == replica.ID }) {
			kept++
		}
	}
	return kept
}

func (o outcome) String() string {
	var text string
	if o.put != "" {
		text = "  PUT " + o.put + "\n"
	}
	if len(o.answers) > 0 {
		text += "  burst " + counts(o.answers) + "\n"
	}
	return text + fmt.Sprintf("  %s\n  ends %s\n  kept %d, fewest running %d, request %s\n",
		strings.Join(values(o.phases(look.statuses)), " > "), o.last(), o.kept(), o.fewestRunning(), cmp.Or(o.request, "not sent"))
}
